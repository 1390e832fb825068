//! One tool in a list: its switch, its effect and its health.

use leptos::prelude::*;
use rebound_base::text::clip;
use rebound_core::config::{Effect, ToolMetadata};

use super::{effect, health};
use crate::components::{Binding, all, maybe, switch, tag, watch};
use crate::features::chat::Chat;
use crate::features::lab::RunSetup;

pub struct ToolRow<'a> {
    pub name: &'a str,
    pub description: &'a str,
    /// As its definition has them.
    pub metadata: &'a ToolMetadata,
    pub on: Binding<bool>,
    /// A control of its own.
    pub extra: Option<AnyView>,
}

impl ToolRow<'_> {
    pub fn view(self, chat: &'static Chat) -> AnyView {
        let Self { name, description, metadata, on, extra } = self;
        let is_open = metadata.is_guessed || metadata.effect == Effect::Unknown;
        let effect = if is_open { open_effect(chat.setup, name, metadata.clone()) } else { effect::view(metadata) };
        let metadata = tag("div", "row", [effect, maybe(extra)]);
        tag("div", "tool", [switch(name, &clip(description, 160), on), metadata, health::view(chat, name.into())])
    }
}

/// The effect of a tool whose definition does not state one, with the control that lets the user do so.
fn open_effect(setup: &'static RunSetup, name: &str, metadata: ToolMetadata) -> AnyView {
    let stated = effect::stated_in(setup.scenario_binding(), name);
    let choice = effect::choice(&format!("What {name} does"), stated.clone());
    let draw = move |stated: Option<Effect>| {
        effect::view(&stated.map_or(metadata.clone(), |effect| ToolMetadata { effect, ..ToolMetadata::default() }))
    };
    all([watch(move || stated.get(), draw), tag("div", "inline-field", [choice])])
}

/// The switch of a tool that is on unless the scenario names it.
pub fn tool_switch(setup: &'static RunSetup, name: &str) -> Binding<bool> {
    let is_off = setup.scenario_binding().field(|scenario| &mut scenario.tools_off).contains(name.to_owned());
    is_off.map(|is_off| !is_off, |is_off, on: bool| *is_off = !on)
}
