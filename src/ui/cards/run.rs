//! One run: its question, its iterations, and how it ended.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::trace::{Origin, Outcome, Run};

use super::{Context, ending, iteration, progress};
use crate::ui::kit::{all, each, maybe, nothing, problem, said, tag, watch};

pub fn card(context: Context, position: usize) -> AnyView {
    let Some(run) = context.thread.rows.with(|rows| rows.get(position).cloned()) else { return nothing() };
    let first = run.get();
    let parts = all([
        said("h2", "question", first.question()),
        about(&first),
        iterations(context, position, run.clone()),
        end(context, position, run.clone()),
    ]);
    let outcome = move || run.with(|run| run.outcome().map(Outcome::name));
    view! { <article class="run" data-run=(position + 1).to_string() data-outcome=outcome>{parts}</article> }.into_any()
}

fn iterations(context: Context, position: usize, run: ArcRwSignal<Arc<Run>>) -> AnyView {
    let counted = run.clone();
    each(
        move || counted.with(|run| run.iterations.len()),
        move |number| iteration::card(context, position, &run, number),
    )
}

fn end(context: Context, position: usize, run: ArcRwSignal<Arc<Run>>) -> AnyView {
    let watched = run.clone();
    let draw = move |is_over| {
        if is_over { ending::view(context, position, &run.get()) } else { progress::view(context.thread, run.clone()) }
    };
    watch(move || watched.with(|run| run.ending.is_some()), draw)
}

fn about(run: &Arc<Run>) -> AnyView {
    let start = &run.start;
    let model = if start.model.demo { "Demo model: scripted, not a language model" } else { &start.model.name };
    let facts = [
        model,
        &run.policy().name(),
        &format!("seed {}", start.scenario.seed),
        if start.live_data { "live data" } else { "sample data" },
    ];
    let again = (start.origin == Origin::TriedAgain).then(|| said("span", "", " · tried again"));
    let broken =
        start.scenario.broken_tools().map(|(tool, cause)| problem(&format!("{tool} is off in this run: {cause}.")));
    all([tag("p", "about", [facts.join(" · ").into_any(), maybe(again)]), all(broken)])
}
