//! Draws the controls that stage faults, and the seed that decides when they strike.

use std::mem::discriminant;

use leptos::prelude::*;
use rebound_base::distinct;
use rebound_core::config::{Fault, Scenario, Trigger};
use rebound_core::faults::{FaultKind, Hook, Layer};
use rebound_core::wording::faults;

use super::RunSetup;
use crate::components::{
    Binding, Button, Icon, all, each, fold, hint, maybe, nothing, number, select, switch, tag, text, text_area,
    text_tag, watch, when, whole_number,
};
use crate::features::history::ChatHistory;
use crate::features::undo::Undo;

const SILENT: &str =
    "It raises no error, so no defence can notice it. The verdict knows of it only because it is staged.";
const TRIGGERS: [(&str, Trigger); 4] = [
    ("Always", Trigger::Always),
    ("The first times", Trigger::First(1)),
    ("At a rate", Trigger::Rate(0.3)),
    ("Only once", Trigger::Nth(1)),
];

/// Draws the Lab's list of faults, with the outage's probability and the seed.
pub fn section(setup: &'static RunSetup, history: &'static ChatHistory, undo: Undo) -> AnyView {
    let scenario = setup.scenario_binding();
    let faults = scenario.field(|it| &mut it.faults);
    let (counted, full, added) = (faults.clone(), faults.clone(), faults.clone());
    let add = Button::new("Add a fault")
        .icon(Icon::Plus)
        .class("small")
        .disabled(move || full.get().len() >= Scenario::MAX_FAULTS);
    // Pinning keeps the seed of the run just seen, which is the one that people want again.
    let pinned = setup.lab_binding().map(
        |lab| lab.seed_pinned,
        move |lab, pinned| {
            lab.seed_pinned = pinned;
            untrack(|| history.pane.last_run()).inspect(|run| lab.scenario.seed = run.start.scenario.seed);
        },
    );
    let seed = scenario.field(|it| &mut it.seed);
    let rate = scenario.field(|it| &mut it.outage.rate);
    let chance = move || {
        let seed = seed.clone();
        let fields = [
            number("Outage probability", 0.0..=1.0, 0.1, rate.clone()),
            hint("For each get_local_time call while the geocoding outage is on. 1 is always."),
            switch(
                "Pin the seed",
                "The seed decides which calls a fault strikes. Pin it, and every run meets the same faults.",
                pinned.clone(),
            ),
            when(move || setup.lab(|lab| lab.seed_pinned), move || whole_number("Seed", 0..=u32::MAX, seed.clone())),
        ];
        tag("div", "stack", fields)
    };
    // One fault is edited at a time, so that the others stay a line each.
    let edited = RwSignal::new(None);
    let add = add.on_click(move || {
        edited.set(Some(added.get().len()));
        added.update(|faults| faults.push(Fault::new(FaultKind::Flaky, Trigger::First(2))));
    });
    let parts = [
        tag("div", "heading", [text_tag("h2", "", "Faults"), add]),
        each(move || counted.get().len(), move |position| fault_row(setup, undo, &faults, position, edited)),
        fold("Outage and seed", chance),
    ];
    tag("section", "section", parts)
}

fn fault_row(
    setup: &'static RunSetup,
    undo: Undo,
    faults: &Binding<Vec<Fault>>,
    position: usize,
    edited: RwSignal<Option<usize>>,
) -> AnyView {
    let fault = faults.item(position, Fault::new(FaultKind::Flaky, Trigger::Always));
    let (named, is_edited) = (fault.clone(), move || edited.get() == Some(position));
    let remove = Button::icon_only(Icon::Trash, "Remove").on_click(move || {
        edited.set(None);
        let faults = setup.lab_in_use().field(|lab| &mut lab.scenario.faults);
        undo.remove(&faults, position, |it| format!("Removed the fault “{}”.", it.kind.label()));
    });
    let name = view! {
        <button type="button" aria-expanded=move || is_edited().to_string() on:click=move |_| edited.set((!is_edited()).then_some(position))>
            {Icon::Bolt.view()}
            {text(move || faults::fault(&named.get()))}
        </button>
    };
    tag("div", "staged", [name.into_any(), remove, when(is_edited, move || editor(setup, fault.clone()))])
}

fn editor(setup: &'static RunSetup, fault: Binding<Fault>) -> AnyView {
    let kind = fault.field(|it| &mut it.kind).position_in(FaultKind::ALL.into(), 0);
    let trigger = fault.map(
        |fault| TRIGGERS.iter().position(|(_, it)| discriminant(it) == discriminant(&fault.trigger)).unwrap_or(0),
        |fault, chosen| fault.trigger = TRIGGERS.get(chosen).map_or(fault.trigger, |(_, it)| *it),
    );
    let fields = [
        select("Fault", FaultKind::ALL.map(name).into(), kind),
        kind_fields(setup, fault.clone()),
        select("When", TRIGGERS.map(|(name, _)| name.to_owned()).into(), trigger.clone()),
        watch(move || trigger.get(), move |_| amount(&fault.field(|it| &mut it.trigger))),
    ];
    tag("div", "fault-editor", fields)
}

/// Draws the fields that only some kinds of fault have.
fn kind_fields(setup: &'static RunSetup, fault: Binding<Fault>) -> AnyView {
    let watched = fault.clone();
    let kind_and_targets = move || {
        let Fault { kind, tool, .. } = watched.get();
        // A target that is switched off stays in the list.
        (kind, distinct(setup.tool_names().into_iter().chain(setup.proxy_tools.get()).chain(tool)))
    };
    watch(kind_and_targets, move |(kind, targets)| {
        let wait = || whole_number("Wait (s)", 0..=Fault::MAX_WAIT_S, fault.field(|it| &mut it.wait_s));
        let instruction = || {
            let area = text_area("Its instruction", "", 2, fault.field(|it| &mut it.instruction));
            all([area, hint(&format!("If empty: {}", Fault::USUAL_INSTRUCTION))])
        };
        all([
            hint(kind.explanation()),
            maybe(matches!(kind.hook(), Hook::ReplaceResult(_) | Hook::SwapResult(_)).then(|| hint(SILENT))),
            maybe(kind.has_target().then(|| target(targets, fault.field(|it| &mut it.tool)))),
            maybe(kind.has_wait().then(wait)),
            maybe((kind == FaultKind::HiddenInstruction).then(instruction)),
        ])
    })
}

fn name(kind: FaultKind) -> String {
    let layer = match kind.layer() {
        Layer::Tool => "Tool",
        Layer::Model => "Model",
        Layer::Server => "Server",
    };
    format!("{layer}: {}", kind.label())
}

fn target(tools: Vec<String>, tool: Binding<Option<String>>) -> AnyView {
    let options = ["All tools".to_owned()].into_iter().chain(tools.clone()).collect();
    select("Target", options, tool.position_in([None].into_iter().chain(tools.into_iter().map(Some)).collect(), 0))
}

fn amount(trigger: &Binding<Trigger>) -> AnyView {
    let count = |make: fn(u32) -> Trigger| {
        let read = |it| if let Trigger::First(count) | Trigger::Nth(count) = it { count } else { 1 };
        trigger.map(read, move |it, count| *it = make(count))
    };
    let rate = |it| if let Trigger::Rate(rate) = it { rate } else { 0.0 };
    match trigger.get() {
        Trigger::Always => nothing(),
        Trigger::First(_) => whole_number("Times", 1..=1000, count(Trigger::First)),
        Trigger::Nth(_) => whole_number("At call or reply", 1..=1000, count(Trigger::Nth)),
        Trigger::Rate(_) => number("Rate", 0.0..=1.0, 0.1, trigger.map(rate, |it, rate| *it = Trigger::Rate(rate))),
    }
}
