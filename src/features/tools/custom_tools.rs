//! Lists the user's own tools, or while a link is in use, the link's.

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_base::versioned::pretty;
use rebound_core::config::{CustomTool, MAX_TOOLS, read_state};

use super::tool_row::{ToolRow, tool_switch};
use super::{ToolStore, code_approval};
use crate::components::{
    self, Binding, Button, Icon, all, fold, hint, problem, row, text_area, watch, when, when_some,
};
use crate::features::chat::Chat;
use crate::features::lab::RunSetup;
use crate::features::shell::{Dialog, Navigation};
use crate::features::storage::draft;
use crate::settings::SavedTool;

/// Draws the list, with the ways to add a tool and the tools' starting state.
pub fn section(chat: &'static Chat, navigation: &'static Navigation) -> AnyView {
    let (setup, tool_store) = (chat.setup, chat.setup.tool_store);
    let listed = move || match setup.link_lab.get() {
        Some(lab) => (true, lab.scenario.own_tools),
        None => (false, tool_store.saved.with(|own| own.tools.iter().map(|saved| saved.tool.clone()).collect())),
    };
    let draw = move |(is_from_link, tools): (bool, Vec<CustomTool>)| {
        if is_from_link {
            let note =
                hint("While a link's scenario is in use, its tools stand in for yours, and your servers are left out.");
            return all([
                note,
                code_approval::prompts(tool_store, &tools),
                all(tools.into_iter().map(|tool| link_tool_row(chat, tool))),
            ]);
        }
        let is_full = tools.len() >= MAX_TOOLS;
        let write = Button::new("Write a tool").icon(Icon::Plus).disabled(move || is_full);
        let write = write.on_click(move || navigation.dialog.set(Some(Dialog::OwnTool(String::new()))));
        all(tools.iter().map(|tool| saved_tool_row(chat, navigation, tool)).chain([row([write])]))
    };
    let parts = [
        watch(listed, draw),
        fold("Paste a list of definitions", move || paste_box(tool_store)),
        fold("Your tools' starting state", move || {
            watch(move || setup.link_lab.with(Option::is_some), move |_| starting_state(setup))
        }),
    ];
    components::section("Your own tools", parts)
}

/// Draws a link's tool. It has no switch until the user has agreed to it.
fn link_tool_row(chat: &'static Chat, tool: CustomTool) -> AnyView {
    let asked = tool.clone();
    when(
        move || chat.setup.tool_store.is_trusted(&asked),
        move || {
            let CustomTool { name, description, .. } = &tool;
            ToolRow { name, description, metadata: &tool.metadata(), on: tool_switch(chat.setup, name), extra: None }
                .view(chat)
        },
    )
}

fn saved_tool_row(chat: &'static Chat, navigation: &'static Navigation, tool: &CustomTool) -> AnyView {
    let CustomTool { name, description, .. } = tool;
    let (read, written, editor) = (name.clone(), name.clone(), Dialog::OwnTool(name.clone()));
    let on = chat.setup.tool_store.saved.binding().map(
        move |own| own.tools.iter().any(|SavedTool { tool, on }| *on && tool.name == read),
        move |own, on| own.tools.iter_mut().filter(|saved| saved.tool.name == written).for_each(|saved| saved.on = on),
    );
    let edit = Button::icon_only(Icon::Pencil, &format!("Edit {name}"));
    let edit = edit.on_click(move || navigation.dialog.set(Some(editor.clone())));
    ToolRow { name, description, metadata: &tool.metadata(), on, extra: Some(edit) }.view(chat)
}

fn paste_box(tool_store: &'static ToolStore) -> AnyView {
    let (text, outcome) = (draft("pasted-tools"), Binding::new(None));
    let (area, shown) = (text_area("Tool definitions", "mono", 8, text.clone()), outcome.clone());
    let add = move || outcome.set(Some(tool_store.add_with_tables(&text.get()).inspect(|_| text.set(String::new()))));
    let report = |outcome: Result<usize, String>| match outcome {
        Ok(added) => hint(&format!("Added {}. Edit each to give it its results and its effect.", count(added, "tool"))),
        Err(cause) => problem(&format!("Nothing was added: {cause}.")),
    };
    all([
        area,
        hint(
            "In OpenAI's, Anthropic's or MCP's form. Each becomes a tool that answers from a table, with no JavaScript.",
        ),
        row([Button::new("Add these tools").class("small").on_click(add)]),
        when_some(move || shown.get(), report),
    ])
}

/// Draws the editor of the tools' starting state. Each text that is a valid state is saved as it is typed.
fn starting_state(setup: &'static RunSetup) -> AnyView {
    let state = setup.scenario_binding().field(|scenario| &mut scenario.state);
    let typed = Binding::new(pretty(&state.get())).map(
        |text| text,
        move |text, changed: String| {
            read_state(&changed).into_iter().for_each(|read| state.set(read));
            *text = changed;
        },
    );
    let checked = typed.clone();
    all([
        text_area("State, as a JSON object", "mono", 6, typed),
        when_some(move || read_state(&checked.get()).err(), |cause| problem(&format!("It is not saved yet: {cause}."))),
        hint("Each conversation starts from it. A tool's body reads and changes it as state."),
    ])
}
