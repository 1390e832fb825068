//! Draws the controls that choose, open and save a world, and the list of its tools.

use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::config::{Scenario, ToolCatalogue, ToolMetadata, ToolSpec, WorldSpec};
use rebound_demo::sample::catalogue;
use rebound_demo::{bundled, sample};
use rebound_eval::suite::{self, Suite};

use super::code_approval;
use super::tool_row::{ToolRow, tool_switch};
use crate::components::{self, Button, Icon, all, file_button, maybe, row, tag, text, watch};
use crate::features::chat::Chat;
use crate::features::export;
use crate::features::lab::RunSetup;
use crate::features::notices::Notices;

/// Draws a button for each world, and the chosen one's description.
pub fn choice(chat: &'static Chat) -> AnyView {
    let setup = chat.setup;
    let option = move |name: String| {
        let (button, own) = (Button::new(if name.is_empty() { sample::NAME } else { &name }), name.clone());
        let is_chosen = move || setup.world().map(|suite| suite.world.name.clone()).unwrap_or_default() == own;
        button.class("small").pressed(is_chosen).on_click(move || chat.enter_world(&name))
    };
    let names = move || setup.tool_store.worlds.all().iter().map(|suite| suite.world.name.clone()).collect::<Vec<_>>();
    let options = watch(names, move |names| all([String::new()].into_iter().chain(names).map(option)));
    let about = move || setup.world().map_or(sample::DESCRIPTION.into(), |suite| suite.world.description.clone());
    view! { <div class="row" role="group" aria-label="World">{options} {tag("p", "hint", [text(about)])}</div> }
        .into_any()
}

/// Draws the Tools page's section on the world.
pub fn section(chat: &'static Chat, notices: &'static Notices) -> AnyView {
    let setup = chat.setup;
    let open = move |_: &str, text: &str| {
        chat.enter_world(&setup.tool_store.worlds.add(suite::read(text, &catalogue())?));
        Ok(())
    };
    let save = Button::new("Save as a world")
        .icon(Icon::Download)
        .disabled(move || setup.world().is_none() && setup.scenario().own_tools.is_empty());
    let write = move |masker: &mut _| Ok(export::suite(&current_suite(setup), masker));
    let save = export::button(save, chat.connection, Box::new(write));
    let removal = move |name: Option<String>| {
        let own = name.filter(|name| bundled::suite_of(name).is_none());
        let remove = Button::new("Remove this world").icon(Icon::Trash).class("quiet");
        maybe(own.map(|name| remove.on_click(move || setup.tool_store.worlds.remove(&name))))
    };
    let buttons = [
        file_button("Open a world", &suite::FORMAT, Rc::new(open), notices.file_reporter()),
        save,
        watch(move || setup.world().map(|suite| suite.world.name.clone()), removal),
    ];
    let parts = [choice(chat), watch(move || setup.world(), move |suite| tools(chat, suite)), row(buttons)];
    components::section("World", parts)
}

fn tools(chat: &'static Chat, suite: Option<Arc<Suite>>) -> AnyView {
    let line = |name: &str, description: &str, metadata: &ToolMetadata| {
        ToolRow { name, description, metadata, on: tool_switch(chat.setup, name), extra: None }.view(chat)
    };
    let catalogue = catalogue();
    let is_kept =
        |spec: &&ToolSpec| suite.as_ref().map_or(!spec.metadata.remembers, |it| it.world.built_in.contains(&spec.name));
    let specs = catalogue.specs().iter().filter(is_kept);
    let built_in = all(specs.map(|ToolSpec { name, description, metadata, .. }| line(name, description, metadata)));
    match &suite {
        None => built_in,
        Some(suite) => {
            let lines = suite.world.tools.iter().map(|tool| line(&tool.name, &tool.description, &tool.metadata()));
            all([code_approval::prompts(chat.setup.tool_store, &suite.world.tools), built_in, all(lines)])
        }
    }
}

/// Gives the world that is in use, with the user's own tools that are on.
fn current_suite(setup: &RunSetup) -> Suite {
    let Scenario { system, state, own_tools: tools, .. } = setup.scenario();
    let named = || Suite::of_world(WorldSpec { name: "My world".into(), ..WorldSpec::default() });
    let suite = setup.world().map_or_else(named, Arc::unwrap_or_clone);
    Suite { world: WorldSpec { system, state, tools, ..suite.world }, ..suite }
}
