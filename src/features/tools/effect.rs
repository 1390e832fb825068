//! Draws a tool's effect: the badge that shows it, and the control with which the user states it.

use leptos::prelude::*;
use rebound_core::config::{Effect, Scenario, ToolMetadata};

use crate::components::{Binding, Icon, Tone, badge, select};

/// Puts the effect in words, which say so where it is only guessed or not known.
pub fn words(metadata: &ToolMetadata) -> &'static str {
    match metadata.effect {
        Effect::Reads if metadata.is_guessed => "reads, guessed from its name",
        Effect::Unknown => "unknown, so assume it writes",
        stated => stated.name(),
    }
}

/// Draws the effect as a badge.
pub fn view(metadata: &ToolMetadata) -> AnyView {
    let (tone, icon) = match metadata.effect {
        Effect::Reads => (Tone::Plain, Icon::Download),
        Effect::Repeatable => (Tone::Helped, Icon::Retry),
        Effect::Writes => (Tone::Trouble, Icon::Pencil),
        Effect::Unknown => (Tone::Trouble, Icon::Ask),
    };
    badge(tone, icon, words(metadata))
}

/// Lets the user state an effect, or leave it unstated.
pub fn choice(label: &str, stated: Binding<Option<Effect>>) -> AnyView {
    let options = ["not stated"].into_iter().chain(Effect::STATED.map(Effect::name)).map(str::to_owned);
    let chosen = stated.position_in([None].into_iter().chain(Effect::STATED.map(Some)).collect(), 0);
    select(label, options.collect(), chosen)
}

/// Binds what a scenario states about the effect of a tool that it does not define.
pub fn stated_in(scenario: Binding<Scenario>, tool: &str) -> Binding<Option<Effect>> {
    let (read, written) = (tool.to_owned(), tool.to_owned());
    scenario.map(
        move |scenario| scenario.tools.get(&read)?.effect,
        move |scenario, effect| {
            scenario.tools.entry(written.clone()).or_default().effect = effect;
            scenario.tools.retain(|_, rules| *rules != Default::default());
        },
    )
}
