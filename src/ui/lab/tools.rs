//! Which tools the model is offered, and where the built-in ones get their data.

use leptos::prelude::*;
use rebound_core::base::document::pretty;
use rebound_core::scenario::{MOST_TOOLS, WorldSpec, read_state};
use rebound_worlds::sample::TOOL_NAMES;

use crate::state::{Binding, Dialog, Navigation, Setup, Shelf, bind};
use crate::ui::cards::attribution;
use crate::ui::kit;
use crate::ui::kit::{Button, Icon, all, fold, hint, maybe, problem, row, said, switch, tag, text_area, watch};

pub fn section(setup: &'static Setup, navigation: &'static Navigation) -> AnyView {
    let shelf = setup.shelf;
    let live = setup.settings.binding().field(|it| &mut it.live_data);
    let of_world = move |world: Option<&'static WorldSpec>| match world {
        None => all(TOOL_NAMES.map(|name| offered(setup, name.into()))),
        Some(world) => all(world.tools.iter().map(|tool| offered(setup, tool.name.clone()))),
    };
    let names = move || match setup.borrowed.get() {
        Some(lab) => (true, lab.scenario.own_tools.into_iter().map(|tool| tool.name).collect::<Vec<_>>()),
        None => (false, shelf.saved.with(|own| own.tools.iter().map(|saved| saved.tool.name.clone()).collect())),
    };
    let own = move |(borrowed, names): (bool, Vec<String>)| {
        if borrowed {
            return all(names
                .into_iter()
                .map(|name| lent(setup, name))
                .chain([hint("While a link's scenario is in use, its own tools stand in for yours.")]));
        }
        let is_full = names.len() >= MOST_TOOLS;
        let write = Button::new("Write a tool")
            .icon(Icon::Plus)
            .disabled(move || is_full)
            .on_click(move || navigation.dialog.set(Some(Dialog::OwnTool(String::new()))));
        all(names
            .iter()
            .enumerate()
            .map(|(position, name)| saved(shelf, navigation, position, name))
            .chain([row([write])]))
    };
    kit::section(
        "Tools",
        [
            switch("Live data", "Any city and currency, from public services. Off, the tools use sample data.", live),
            attribution(),
            watch(move || setup.world(), of_world),
            watch(names, own),
            fold("Your tools' starting state", move || starting_state(setup)),
        ],
    )
}

/// Each text that is a valid state is saved as it is typed.
fn starting_state(setup: &'static Setup) -> AnyView {
    let state = setup.scenario_binding().field(|scenario| &mut scenario.state);
    let typed = Binding::new(pretty(&state.get())).map(
        |text| text,
        move |text, changed: String| {
            read_state(&changed).into_iter().for_each(|read| state.set(read));
            *text = changed;
        },
    );
    let checked = typed.clone();
    let refusal = |cause: Option<String>| maybe(cause.map(|cause| problem(&format!("It is not saved yet: {cause}."))));
    all([
        text_area("State, as a JSON object", "mono", 6, typed),
        watch(move || read_state(&checked.get()).err(), refusal),
        hint("Each conversation starts from it. A tool's body reads and changes it as state."),
    ])
}

/// A link's tool has no switch until the user has agreed to it.
fn lent(setup: &'static Setup, name: String) -> AnyView {
    let asked = name.clone();
    let is_trusted = move || setup.scenario().own_tools.iter().any(|tool| tool.name == asked);
    watch(is_trusted, move |is_trusted| match is_trusted {
        true => offered(setup, name.clone()),
        false => tag("div", "tool", [said("code", "", &name), hint("off until you allow it")]),
    })
}

fn offered(setup: &'static Setup, name: String) -> AnyView {
    let (read, written) = (name.clone(), name.clone());
    let on = setup.scenario_binding().map(
        move |scenario| !scenario.tools_off.contains(&read),
        move |scenario, on: bool| {
            scenario.tools_off.retain(|off| *off != written);
            scenario.tools_off.extend((!on).then(|| written.clone()));
        },
    );
    tag("div", "tool", [switch(&name, "", on)])
}

fn saved(shelf: &'static Shelf, navigation: &'static Navigation, position: usize, name: &str) -> AnyView {
    let on = bind(
        move || shelf.saved.with(|own| own.tools.get(position).is_some_and(|saved| saved.on)),
        move |on| {
            shelf.saved.update(|own| {
                if let Some(saved) = own.tools.get_mut(position) {
                    saved.on = on;
                }
            })
        },
    );
    let editor = Dialog::OwnTool(name.into());
    let edit = Button::icon_only(Icon::Pencil, &format!("Edit {name}"))
        .on_click(move || navigation.dialog.set(Some(editor.clone())));
    tag("div", "tool", [switch(name, "", on), edit])
}
