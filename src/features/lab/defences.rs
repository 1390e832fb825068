//! Draws the controls of a policy. The Lab, lessons and comparisons each bind them to their own policy.

use leptos::prelude::*;
use rebound_core::config::{LIMITS, Policy, Preset};
use rebound_core::defences::{Concern, Defence};

use crate::components::{Binding, select_or, switch, tag, text_tag, whole_number};

/// Draws the list of presets. A mix of the user's own is shown by its name.
pub fn preset_choice(label: &'static str, policy: Binding<Policy>) -> AnyView {
    let chosen = policy.map(
        |policy| Preset::ALL.iter().position(|preset| Some(*preset) == policy.preset()).unwrap_or(usize::MAX),
        |policy, position| {
            if let Some(preset) = Preset::ALL.get(position) {
                policy.defences = preset.defences();
            }
        },
    );
    let presets = Preset::ALL.map(|preset| preset.name().to_owned()).into();
    select_or(label, presets, chosen, Box::new(move || policy.get().name()))
}

/// Draws a switch for each defence, grouped by what it is concerned with.
pub fn defence_switches(policy: &Binding<Policy>) -> AnyView {
    let one = |defence: Defence| {
        switch(
            defence.name(),
            defence.about().explanation,
            policy.map(move |it| it.has(defence), move |it, on| it.set(defence, on)),
        )
    };
    let group = |concern: Concern| {
        let members: Vec<AnyView> =
            Defence::ALL.into_iter().filter(|defence| defence.about().concern == concern).map(one).collect();
        tag("fieldset", "concern", [text_tag("legend", "caption", concern.title()), tag("div", "switches", members)])
    };
    tag("div", "stack", Concern::ALL.map(group))
}

/// Draws a number field for each of the policy's limits.
pub fn limit_fields(policy: &Binding<Policy>) -> AnyView {
    let limits = policy.field(|policy| &mut policy.limits);
    tag(
        "div",
        "stack",
        LIMITS.each_ref().map(|limit| whole_number(limit.label, limit.range.clone(), limits.field(limit.field))),
    )
}
