//! The controls of a policy. The Lab, lessons and comparisons each bind them to their own.

use leptos::prelude::*;
use rebound_core::scenario::{Defence, LIMITS, Policy, Preset};

use crate::state::Binding;
use crate::ui::kit::{all, hint, maybe, select, switch, tag, watch, whole_number};

/// With a mix of the user's own, no preset is selected, and the mix is named below.
pub fn preset_choice(label: &'static str, policy: Binding<Policy>) -> AnyView {
    let chosen = policy.map(
        |policy| Preset::ALL.iter().position(|preset| Some(*preset) == policy.preset()).unwrap_or(usize::MAX),
        |policy, position| {
            if let Some(preset) = Preset::ALL.get(position) {
                policy.defences = preset.defences();
            }
        },
    );
    let mix = move || Some(policy.get()).filter(|policy| policy.preset().is_none()).map(|policy| policy.name());
    all([
        select(label, Preset::ALL.map(|preset| preset.name().to_owned()).into(), chosen),
        watch(mix, |name| maybe(name.map(|name| hint(&format!("Your own mix: {name}"))))),
    ])
}

pub fn defence_switches(policy: &Binding<Policy>) -> AnyView {
    let one = |defence: Defence| {
        switch(
            defence.name(),
            defence.explanation(),
            policy.map(move |it| it.has(defence), move |it, on| it.set(defence, on)),
        )
    };
    tag("div", "switches", Defence::ALL.map(one))
}

pub fn limit_fields(policy: &Binding<Policy>) -> AnyView {
    let limits = policy.field(|policy| &mut policy.limits);
    tag(
        "div",
        "stack",
        LIMITS.each_ref().map(|limit| whole_number(limit.label, limit.range.clone(), limits.field(limit.field))),
    )
}
