//! Find what breaks it: the budget, the map, and the case that is open.

use leptos::prelude::*;
use rebound_base::text::{count, thousands};
use rebound_core::faults::FaultKind;
use rebound_core::report::{Label, faults};
use rebound_core::trace::{Run, StepIndex};
use rebound_core::verdict::Verdict;
use rebound_eval::search::{Diagnosis, FaultMap, SearchCase};

use super::Searching;
use crate::components::{
    Binding, Button, Icon, all, error_message, hint, maybe, nothing, revealed, row, said, table, tag, text, watch,
    when_some, whole_number,
};
use crate::features::cards::CardButtons;
use crate::features::shell::App;
use crate::features::tools::code_approval;
use crate::features::{background_job, cards};

pub fn view(app: &'static App) -> AnyView {
    let searching = app.searching;
    let Some((run, map)) = searching.base.last_run().zip(searching.map.get()) else { return nothing() };
    let refusal = Binding::new(None);
    let refused = error_message(&refusal);
    let start = move || {
        let (refusal, has_begun) = (refusal.clone(), read(searching, |map| Some(!map.cases.is_empty())));
        let button =
            Button::new(if has_begun { "Go on" } else { "Start the search" }).icon(Icon::Play).class("primary");
        let start = move || refusal.set(searching.start().err().map(|cause| format!("It cannot start: {cause}.")));
        maybe((!read(searching, FaultMap::next).is_empty()).then(|| button.on_click(start)))
    };
    let plan = format!(
        "The run is tried again in {}, with one injected fault in each, and then under pairs of those that it got past.",
        count(map.probes.len(), "case")
    );
    let budget = whole_number("Budget of requests", 0..=100_000, searching.budget.clone());
    all([
        said("p", "asked", run.question()),
        hint(&plan),
        code_approval::requests(app.setup.shelf, &run.start.scenario.own_tools),
        row([budget, background_job::control(searching.mapping, "Stop the search", start)]),
        refused,
        tag("p", "search-status", [text(move || status(searching))]),
        tag("div", "map", [grid(searching, &run, &map)]),
        row(Verdict::ALL.map(cards::verdict_badge)),
        hint("A dash means that the fault found nothing to strike. Waits are simulated where they can be."),
        pairs(searching),
        when_some(move || searching.chosen.get(), move |position| case(app, position)),
    ])
}

fn read<T: Default>(searching: &Searching, read: impl FnOnce(&FaultMap) -> Option<T>) -> T {
    searching.map.with(|map| read(map.as_ref()?)).unwrap_or_default()
}

fn status(searching: &Searching) -> String {
    read(searching, |map| {
        map.cases.first()?;
        let state = if map.next().is_none() { "Finished: " } else { "" };
        let broken = map.cases.iter().filter(|case| case.breaks()).count();
        Some(format!(
            "{state}{} of {} broke it. {} sent, where running each from the top takes {}.",
            thousands(broken),
            count(map.cases.len(), "case"),
            count(searching.sent.get(), "request"),
            thousands(map.requests_from_the_top())
        ))
    })
}

fn grid(searching: &'static Searching, run: &Run, map: &FaultMap) -> AnyView {
    let line = |at: &StepIndex| {
        let name = run.call_at(*at).map_or("The answer".into(), |call| call.asked.signature());
        let cell = |kind: FaultKind| {
            let position = map.probes.iter().position(|probe| probe.at == *at && probe.fault.kind == kind);
            maybe(position.map(|position| cell(searching, position, format!("{} at {name}", kind.label()))))
        };
        [said("code", "", &name)].into_iter().chain(FaultKind::ALL.map(cell)).collect()
    };
    let columns: Vec<&str> = ["Call"].into_iter().chain(FaultKind::ALL.map(FaultKind::label)).collect();
    table("Calls against faults", &columns, map.rows.iter().map(line).collect())
}

fn cell(searching: &'static Searching, position: usize, name: String) -> AnyView {
    let draw = move |found: Option<Option<Verdict>>| match found {
        None => tag("span", "untried", []),
        Some(None) => said("span", "hint", "–"),
        Some(Some(verdict)) => opener(searching, position, verdict, &format!("{name}: {}", verdict.label()), "bare"),
    };
    watch(move || read(searching, |map| Some(map.cases.get(position).map(|case| case.verdict))), draw)
}

fn opener(
    searching: &'static Searching,
    position: usize,
    verdict: Verdict,
    label: &str,
    class: &'static str,
) -> AnyView {
    let (tone, icon) = cards::look(verdict);
    let button = Button::new(label).icon(icon).class(class).pressed(move || searching.chosen.get() == Some(position));
    tag("span", &format!("cell {}", tone.class()), [button.on_click(move || searching.choose(Some(position)))])
}

fn faults(case: &SearchCase) -> String {
    case.probes.iter().map(|probe| faults::fault(&probe.fault)).collect::<Vec<_>>().join(" + ")
}

fn pairs(searching: &'static Searching) -> AnyView {
    let broken = move || {
        read(searching, |map| {
            let broken = (map.probes.len()..).zip(map.pairs()).filter(|(_, case)| case.breaks());
            let entry = |(position, case): (usize, &SearchCase)| Some((position, case.verdict?, faults(case)));
            Some(broken.filter_map(entry).collect::<Vec<_>>())
        })
    };
    let tally = move || match read(searching, |map| Some(map.pairs().len())) {
        0 => String::new(),
        tried => format!("{} of {} broke it.", broken().len(), count(tried, "pair")),
    };
    let button =
        move |(position, verdict, name): (usize, Verdict, String)| opener(searching, position, verdict, &name, "small");
    all([
        tag("p", "hint", [text(tally)]),
        watch(broken, move |broken| row(broken.into_iter().map(button).collect::<Vec<_>>())),
    ])
}

fn case(app: &'static App, position: usize) -> AnyView {
    let searching = app.searching;
    let Some(case) = read(searching, |map| Some(map.cases.get(position).cloned())) else { return nothing() };
    let start =
        move || Button::new("Shrink it and find the cure").icon(Icon::Shield).on_click(move || searching.diagnose());
    let findings = move |diagnosis: Option<Diagnosis>| {
        let Some(diagnosis) = diagnosis else {
            return row([background_job::control(searching.diagnosing, "Stop looking", start)]);
        };
        let sentences = said("p", "difference", &diagnosis.sentences().join(" "));
        let proof = diagnosis.cure.map(|cure| {
            let show = move || searching.inspected.show_copy(cure.proof.clone());
            row([Button::new("Show the cured run").class("small").on_click(show)])
        });
        all([sentences, maybe(proof)])
    };
    let heading = said("h2", "side", &format!("Injected: {}", faults(&case)));
    let findings = case.breaks().then(|| watch(move || searching.diagnosis.get(), findings));
    all([
        revealed(tag("div", "stack", [heading, maybe(findings)])),
        tag("div", "sides", [tag("section", "", [cards::last_run(app, searching.inspected, CardButtons::Analysis)])]),
    ])
}
