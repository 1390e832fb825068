//! Draws the controls of a policy. The Lab, lessons and comparisons each bind them to their own policy.

use leptos::prelude::*;
use rebound_base::text::list;
use rebound_core::config::{LIMITS, Policy, Preset};
use rebound_core::defences::{Concern, Defence};

use crate::components::{Binding, all, maybe, select_or, switch, tag, text, text_tag, whole_number};

/// Draws the list of presets, with a line that explains the chosen one. A mix of the user's own is shown by its name.
pub fn preset_choice(label: &'static str, policy: Binding<Policy>) -> AnyView {
    let chosen = policy.map(
        |policy| Preset::ALL.iter().position(|preset| Some(*preset) == policy.base_preset()).unwrap_or(usize::MAX),
        |policy, position| Preset::ALL.get(position).map_or((), |preset| policy.choose(*preset)),
    );
    let (presets, named) = (Preset::ALL.map(|preset| preset.name().to_owned()).into(), policy.clone());
    let select = select_or(label, presets, chosen, Box::new(move || named.get().name()));
    all([select, tag("p", "hint", [text(move || explanation(&policy.get()))])])
}

fn explanation(policy: &Policy) -> String {
    let Some(preset) = policy.base_preset() else { return format!("A mix of your own: {}.", policy.name()) };
    let extra = list(policy.defences.difference(&preset.defences()).map(|defence| defence.name()));
    if extra.is_empty() { preset.explanation().into() } else { format!("{} Also on: {extra}.", preset.explanation()) }
}

/// Draws the switch of one defence, with the line that explains it.
pub fn defence_switch(policy: &Binding<Policy>, defence: Defence) -> AnyView {
    let on = policy.map(move |it| it.has(defence), move |it, on| it.set(defence, on));
    switch(defence.name(), defence.about().explanation, on)
}

/// Draws a switch for each defence but those in `except`, grouped by what it is concerned with.
pub fn defence_switches(policy: &Binding<Policy>, except: &[Defence]) -> AnyView {
    let group = |concern: Concern| {
        let members = Defence::ALL.into_iter().filter(|it| it.about().concern == concern && !except.contains(it));
        let members: Vec<AnyView> = members.map(|defence| defence_switch(policy, defence)).collect();
        let title = text_tag("legend", "caption", concern.title());
        maybe((!members.is_empty()).then(|| tag("fieldset", "concern", [title, tag("div", "switches", members)])))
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
