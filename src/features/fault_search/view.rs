//! Draws the dialog "Find what breaks it".

use leptos::prelude::*;
use rebound_base::text::{count, thousands};
use rebound_core::faults::FaultKind;
use rebound_core::trace::{Run, StepIndex};
use rebound_core::verdict::Verdict;
use rebound_core::wording::{Label, faults};
use rebound_eval::search::{Diagnosis, FaultMap, SearchCase};

use super::FaultSearchState;
use crate::components::{
    Binding, Button, Icon, Tone, all, badge, error_message, hint, maybe, nothing, row, scrolled_into_view, table, tag,
    text, text_tag, watch, when_some, whole_number,
};
use crate::features::cards::CardButtons;
use crate::features::shell::App;
use crate::features::tools::code_approval;
use crate::features::{background_job, cards};

/// Draws the budget, the map of calls against faults, and the case that is open.
pub fn view(app: &'static App) -> AnyView {
    let search = app.fault_search;
    let Some((run, map)) = search.base.last_run().zip(search.map.get()) else { return nothing() };
    let refusal = Binding::new(None);
    let refused = error_message(&refusal);
    let start = move || {
        let (refusal, has_begun) = (refusal.clone(), read(search, |map| Some(!map.cases.is_empty())));
        let button =
            Button::new(if has_begun { "Go on" } else { "Start the search" }).icon(Icon::Play).class("primary");
        let start = move || refusal.set(search.start().err().map(|cause| format!("It cannot start: {cause}.")));
        maybe((!read(search, FaultMap::next).is_empty()).then(|| button.on_click(start)))
    };
    let plan = format!(
        "The run is tried again {}, with one injected fault each time, and then with pairs of the faults that it got past.",
        count(map.probes.len(), "time")
    );
    let budget = whole_number("Most requests to the model", 0..=100_000, search.budget.clone());
    all([
        text_tag("p", "asked", run.question()),
        hint(&plan),
        code_approval::prompts(app.setup.tool_store, &run.start.scenario.own_tools),
        row([budget, background_job::start_or_stop(search.mapping, "Stop the search", start)]),
        refused,
        tag("p", "search-status", [text(move || status(search))]),
        tag("div", "map", [grid(search, &run, &map)]),
        row(Verdict::ALL.map(cards::verdict_badge)),
        hint("A dash means that the fault found nothing to strike. Waits are simulated where they can be."),
        pairs(search),
        when_some(move || search.chosen.get(), move |position| case(app, position)),
    ])
}

fn read<T: Default>(search: &FaultSearchState, read: impl FnOnce(&FaultMap) -> Option<T>) -> T {
    search.map.with(|map| read(map.as_ref()?)).unwrap_or_default()
}

fn status(search: &FaultSearchState) -> String {
    read(search, |map| {
        map.cases.first()?;
        let state = if map.next().is_none() { "Finished: " } else { "" };
        let broken = map.cases.iter().filter(|case| case.breaks()).count();
        Some(format!(
            "{state}{} of {} broke it. That took {} to the model, instead of {} with each rerun starting afresh.",
            thousands(broken),
            count(map.cases.len(), "rerun"),
            count(search.sent.get(), "request"),
            thousands(map.requests_from_the_top())
        ))
    })
}

fn grid(search: &'static FaultSearchState, run: &Run, map: &FaultMap) -> AnyView {
    let line = |at: &StepIndex| {
        let name = run.call_at(*at).map_or("The answer".into(), |call| call.asked.signature());
        let cell = |kind: FaultKind| {
            let position = map.probes.iter().position(|probe| probe.at == *at && probe.fault.kind == kind);
            maybe(position.map(|position| cell(search, position, format!("{} at {name}", kind.label()))))
        };
        [text_tag("code", "", &name)].into_iter().chain(FaultKind::ALL.map(cell)).collect()
    };
    let columns: Vec<&str> = ["Call"].into_iter().chain(FaultKind::ALL.map(FaultKind::label)).collect();
    table("Calls against faults", &columns, map.rows.iter().map(line).collect())
}

fn cell(search: &'static FaultSearchState, position: usize, name: String) -> AnyView {
    let draw = move |found: Option<Option<Verdict>>| match found {
        None => tag("span", "untried", []),
        Some(None) => text_tag("span", "hint", "–"),
        Some(Some(verdict)) => case_button(search, position, verdict, &format!("{name}: {}", verdict.label()), "bare"),
    };
    watch(move || read(search, |map| Some(map.cases.get(position).map(|case| case.verdict))), draw)
}

fn case_button(
    search: &'static FaultSearchState,
    position: usize,
    verdict: Verdict,
    label: &str,
    class: &'static str,
) -> AnyView {
    let (tone, icon) = cards::verdict_style(verdict);
    let button = Button::new(label).icon(icon).class(class).pressed(move || search.chosen.get() == Some(position));
    tag("span", &format!("cell {}", tone.class()), [button.on_click(move || search.choose(Some(position)))])
}

fn faults(case: &SearchCase) -> String {
    case.probes.iter().map(|probe| faults::fault(&probe.fault)).collect::<Vec<_>>().join(" + ")
}

fn pairs(search: &'static FaultSearchState) -> AnyView {
    let broken = move || {
        read(search, |map| {
            let broken = (map.probes.len()..).zip(map.pairs()).filter(|(_, case)| case.breaks());
            let entry = |(position, case): (usize, &SearchCase)| Some((position, case.verdict?, faults(case)));
            Some(broken.filter_map(entry).collect::<Vec<_>>())
        })
    };
    let tally = move || match read(search, |map| Some(map.pairs().len())) {
        0 => String::new(),
        tried => format!("{} of {} broke it.", broken().len(), count(tried, "pair")),
    };
    let button = move |(position, verdict, name): (usize, Verdict, String)| {
        case_button(search, position, verdict, &name, "small")
    };
    all([
        tag("p", "hint", [text(tally)]),
        watch(broken, move |broken| row(broken.into_iter().map(button).collect::<Vec<_>>())),
    ])
}

fn case(app: &'static App, position: usize) -> AnyView {
    let search = app.fault_search;
    let Some(case) = read(search, |map| Some(map.cases.get(position).cloned())) else { return nothing() };
    let start = move || Button::new("Find the cure").icon(Icon::Shield).on_click(move || search.diagnose());
    let findings = move |diagnosis: Option<Diagnosis>| {
        let Some(diagnosis) = diagnosis else {
            return row([background_job::start_or_stop(search.diagnosing, "Stop looking", start)]);
        };
        let sentences = text_tag("p", "difference", &diagnosis.sentences().join(" "));
        let proof = diagnosis.cure.map(|cure| {
            let show = move || search.inspected.show_copy(cure.proof.clone());
            let (setup, defences) = (app.setup, cure.defences.clone());
            let is_on = move || setup.lab(|lab| defences.iter().all(|defence| lab.scenario.policy.has(*defence)));
            let turn_on = move |is_on| {
                let defences = cure.defences.clone();
                let turn_on = move || setup.edit_lab(|lab| lab.scenario.policy.defences.extend(&defences));
                let button = Button::new("Turn it on in the Lab").icon(Icon::Shield).class("small");
                if is_on { badge(Tone::Good, Icon::Check, "On in the Lab") } else { button.on_click(turn_on) }
            };
            row([Button::new("Show the cured run").class("small").on_click(show), watch(is_on, turn_on)])
        });
        all([sentences, maybe(proof)])
    };
    let heading = text_tag("h2", "side", &format!("Injected: {}", faults(&case)));
    let findings = case.breaks().then(|| watch(move || search.diagnosis.get(), findings));
    all([
        scrolled_into_view(tag("div", "stack", [heading, maybe(findings)])),
        tag("div", "sides", [tag("section", "", [cards::last_run(app, search.inspected, CardButtons::Analysis)])]),
    ])
}
