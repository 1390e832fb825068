//! Draws one run: its question, its iterations, and how it ended.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::grounding;
use rebound_core::trace::{Origin, OutcomeKind, Run};
use rebound_core::verdict::VerdictReasons;
use rebound_core::wording::summary;
use rebound_core::wording::verdict::VerdictText;
use rebound_eval::fork::descriptions;

use super::context::{CardContext, RunSignals};
use super::gradual_drawing::{CARDS_AT_ONCE_IN_A_RUN, each_gradually};
use super::{in_progress, iteration, outcome, side_effects, verdict};
use crate::components::{all, hint, maybe, nothing, prepare_markdown, problem, tag, text_tag, watch};

/// Draws the run that `context` names, or nothing if the pane has no such run.
pub fn card(context: CardContext) -> AnyView {
    let Some(run) = context.pane.run_signals.with(|rows| rows.get(context.position).cloned()) else { return nothing() };
    prepare_markdown();
    let (first, answered) = (run.get(), run.clone());
    let claims = ArcMemo::new(move |_| {
        let Some(answer) = answered.with(|run| run.answer()) else { return Vec::new() };
        context.read_runs(|runs| grounding::claims(runs, &answer))
    });
    let signals = RunSignals { run: run.clone(), claims, repeats_unfolded: ArcRwSignal::new(false) };
    let judged = verdict_text(context, signals.clone());
    let shown = judged.clone();
    let parts = all([
        text_tag("h2", "question", first.question()),
        about(&first),
        all(context.read_runs(summary::tool_changes).iter().map(|change| hint(change))),
        watch(move || shown.get(), verdict::line),
        iterations(context, signals.clone()),
        end(context, signals),
    ]);
    let outcome = move || run.with(|run| run.outcome_kind().map(OutcomeKind::name));
    let verdict = move || judged.with(|text| text.as_ref().map(|it| it.verdict.name()));
    view! { <article class="run" data-run=(context.position + 1).to_string() data-outcome=outcome data-verdict=verdict>{parts}</article> }.into_any()
}

fn verdict_text(context: CardContext, RunSignals { run, claims, .. }: RunSignals) -> ArcMemo<Option<VerdictText>> {
    ArcMemo::new(move |_| {
        let claims = run.with(|run| run.outcome.is_some()).then(|| claims.get())?;
        context.read_runs(|runs| Some(VerdictText::of(runs.last()?, &VerdictReasons::given(runs, &claims)?)))
    })
}

fn iterations(context: CardContext, signals: RunSignals) -> AnyView {
    let counted = signals.run.clone();
    let sizes = counted.with_untracked(|run| run.iterations.iter().map(|it| 1 + it.calls.len()).collect());
    each_gradually(
        sizes,
        CARDS_AT_ONCE_IN_A_RUN,
        move || counted.with(|run| run.iterations.len()),
        move |number| iteration::card(context, &signals, number),
    )
}

fn end(context: CardContext, RunSignals { run, claims, .. }: RunSignals) -> AnyView {
    let watched = run.clone();
    let draw = move |is_over| {
        if is_over {
            outcome::view(context, &run.get(), &claims.get())
        } else {
            let (acted, drawn) = (run.clone(), run.clone());
            let so_far = move |count: usize| {
                let effects = side_effects::view(&drawn.get()).filter(|_| count > 0);
                maybe(effects.map(|effects| all([text_tag("p", "caption", "What really happened"), effects])))
            };
            all([
                in_progress::view(context.pane, run.clone()),
                watch(move || acted.with(|run| run.side_effects().count()), so_far),
            ])
        }
    };
    watch(move || watched.with(|run| run.outcome.is_some()), draw)
}

fn about(run: &Arc<Run>) -> AnyView {
    let start = &run.start;
    let again = (start.origin == Origin::TriedAgain).then(|| text_tag("span", "", " · tried again"));
    let broken =
        start.scenario.broken_tools().map(|(tool, cause)| problem(&format!("{tool} is off in this run: {cause}.")));
    all([
        tag("p", "about", [summary::about(start).into_any(), maybe(again)]),
        maybe(descriptions::origin(start).map(|origin| text_tag("p", "forked", &origin))),
        maybe(summary::notes_in_use(start).map(|notes| hint(&notes))),
        all(broken.chain(start.notes.iter().map(|note| problem(note)))),
    ])
}
