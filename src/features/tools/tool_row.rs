//! Draws one tool in a list, with its switch, its effect and its health.

use leptos::prelude::*;
use rebound_base::text::clip;
use rebound_core::config::{Effect, ToolMetadata};

use super::{effect, health};
use crate::components::{Binding, all, maybe, switch, tag, watch};
use crate::features::chat::Chat;
use crate::features::lab::RunSetup;

/// The content of one tool's row.
pub struct ToolRow<'a> {
    /// The name by which the model calls the tool.
    pub name: &'a str,
    /// The description that the model reads, of which the start is shown.
    pub description: &'a str,
    /// The tool's metadata, as its definition has it.
    pub metadata: &'a ToolMetadata,
    /// The value of the tool's switch.
    pub on: Binding<bool>,
    /// A further control that only this kind of tool has.
    pub extra: Option<AnyView>,
}

impl ToolRow<'_> {
    /// Draws the row. A tool whose effect is guessed or unknown also gets a control to state it.
    pub fn view(self, chat: &'static Chat) -> AnyView {
        let Self { name, description, metadata, on, extra } = self;
        let is_open = metadata.is_guessed || metadata.effect == Effect::Unknown;
        let effect = if is_open { open_effect(chat.setup, name, metadata.clone()) } else { effect::view(metadata) };
        let metadata = tag("div", "row", [effect, maybe(extra)]);
        tag("div", "tool", [switch(name, &clip(description, 160), on), metadata, health::view(chat, name.into())])
    }
}

/// Draws the effect of a tool whose definition does not state one, with the control that lets the user do so.
fn open_effect(setup: &'static RunSetup, name: &str, metadata: ToolMetadata) -> AnyView {
    let stated = effect::stated_in(setup.scenario_binding(), name);
    let choice = effect::choice(&format!("What {name} does"), stated.clone());
    let draw = move |stated: Option<Effect>| {
        effect::view(&stated.map_or(metadata.clone(), |effect| ToolMetadata { effect, ..ToolMetadata::default() }))
    };
    all([watch(move || stated.get(), draw), tag("div", "inline-field", [choice])])
}

/// Binds the switch of a tool that is on unless the scenario turns it off.
pub fn tool_switch(setup: &'static RunSetup, name: &str) -> Binding<bool> {
    let is_off = setup.scenario_binding().field(|scenario| &mut scenario.tools_off).contains(name.to_owned());
    is_off.map(|is_off| !is_off, |is_off, on: bool| *is_off = !on)
}
