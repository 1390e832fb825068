//! Draws the part of the Trials form that chooses the arms, which are the variants that a batch compares.

use leptos::prelude::*;
use rebound_core::config::Preset;
use rebound_core::defences::Defence;

use super::{ArmDifference, ExtraArm, TrialsForm};
use crate::components::{
    Binding, Button, Icon, all, each, hint, row, section, select, select_or, switch, tag, text_area, text_field, watch,
    when,
};
use crate::features::lab::RunSetup;
use crate::features::shell::App;

const DIFFERENCES: [(&str, ArmDifference); 4] = [
    ("System prompt", ArmDifference::System),
    ("Model", ArmDifference::Model),
    ("Server", ArmDifference::Server),
    ("World", ArmDifference::World),
];

/// Draws a switch for each policy, and an editor for each extra arm.
pub fn view(app: &'static App, form: &Binding<TrialsForm>) -> AnyView {
    let setup = app.setup;
    let extra = form.field(|it| &mut it.extra_arms);
    let (counted, added, with_notes) = (extra.clone(), form.clone(), form.field(|it| &mut it.with_notes));
    let add = move || {
        added.update(|form| {
            let value = setup.scenario_in(setup.tool_store.worlds.get(&form.world).as_deref()).system;
            form.extra_arms.push(ExtraArm { value, ..ExtraArm::default() });
        });
    };
    let learns = move || setup.lab(|lab| lab.scenario.policy.has(Defence::LearnFromFailures));
    let parts = [
        policies(setup, form),
        when(learns, move || {
            switch("Start with my notes", "Otherwise Learn from failures has none.", with_notes.clone())
        }),
        each(move || counted.get().len(), move |position| editor(app, &extra, position)),
        row([Button::new("Add a set-up").icon(Icon::Plus).class("small").on_click(add)]),
    ];
    section("Set-ups to compare", parts)
}

fn policies(setup: &'static RunSetup, form: &Binding<TrialsForm>) -> AnyView {
    let preset =
        |preset: Preset| switch(preset.name(), preset.explanation(), form.field(|it| &mut it.presets).contains(preset));
    let custom = form.field(|it| &mut it.custom);
    let mix = move |name: Option<String>| {
        name.map_or_else(
            || hint("Switch single defences in the Lab, and that mix can run here too."),
            |name| switch(&name, "", custom.clone()),
        )
    };
    all([
        all(Preset::ALL.map(preset)),
        watch(move || setup.lab(|lab| lab.scenario.policy.preset().is_none().then(|| lab.scenario.policy.name())), mix),
    ])
}

fn editor(app: &'static App, arms: &Binding<Vec<ExtraArm>>, position: usize) -> AnyView {
    let &App { connection, notices, setup, .. } = app;
    let (arm, arms) = (arms.item(position, ExtraArm::default()), arms.clone());
    let (watched, value) = (arm.clone(), arm.field(|it| &mut it.value));
    let kind = arm.map(
        |arm| DIFFERENCES.iter().position(|(_, it)| *it == arm.differs_in).unwrap_or(0),
        |arm, chosen| {
            let differs_in = DIFFERENCES.get(chosen).map_or(arm.differs_in, |(_, it)| *it);
            *arm = ExtraArm { differs_in, value: String::new() };
        },
    );
    let options = move || match watched.get().differs_in {
        kind @ ArmDifference::Model => (kind, connection.models().into_iter().map(|model| model.name).collect()),
        kind @ ArmDifference::World => {
            (kind, setup.tool_store.worlds.all().iter().map(|suite| suite.world.name.clone()).collect())
        }
        kind @ (ArmDifference::System | ArmDifference::Server) => (kind, Vec::new()),
    };
    let field = move |(kind, names): (ArmDifference, Vec<String>)| match kind {
        ArmDifference::System => text_area("Its prompt", "", 3, value.clone()),
        ArmDifference::Server => text_field("Its address", value.clone()),
        ArmDifference::Model | ArmDifference::World => {
            let chosen = value.position_in(names.clone(), usize::MAX);
            select_or("Which", names, chosen, Box::new(|| "Choose one".into()))
        }
    };
    let remove = Button::new("Remove").icon(Icon::Trash).class("small quiet");
    let fields = [
        select("The last policy, with another", DIFFERENCES.map(|(name, _)| name.to_owned()).into(), kind),
        watch(options, field),
        row([remove.on_click(move || notices.undo.remove(&arms, position, |_| "Removed a set-up.".into()))]),
    ];
    tag("div", "stack extra-arm", fields)
}
