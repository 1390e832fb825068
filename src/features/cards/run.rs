//! One run: its question, its iterations, and how it ended.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::grounding;
use rebound_core::report::summary;
use rebound_core::trace::{Origin, OutcomeKind, Run};
use rebound_core::verdict::VerdictReasons;
use rebound_eval::fork::descriptions;

use super::context::{Context, Shown};
use super::gradual_drawing::{CARDS_AT_ONCE_IN_A_RUN, gradually};
use super::{effects, ending, iteration, progress, verdict};
use crate::components::{all, hint, maybe, nothing, prepare_markdown, problem, said, tag, watch};

pub fn card(context: Context) -> AnyView {
    let Some(run) = context.thread.rows.with(|rows| rows.get(context.position).cloned()) else { return nothing() };
    prepare_markdown();
    let (first, answered) = (run.get(), run.clone());
    let claims = ArcMemo::new(move |_| {
        let Some(answer) = answered.with(|run| run.answer()) else { return Vec::new() };
        context.read_runs(|runs| grounding::claims(runs, &answer))
    });
    let shown = Shown { run: run.clone(), claims, repeats_unfolded: ArcRwSignal::new(false) };
    let reasons = verdict_reasons(context, shown.clone());
    let judged = reasons.clone();
    let parts = all([
        said("h2", "question", first.question()),
        about(&first),
        all(context.read_runs(summary::tool_changes).iter().map(|change| hint(change))),
        watch(move || judged.get(), verdict::line),
        iterations(context, shown.clone()),
        end(context, shown),
    ]);
    let outcome = move || run.with(|run| run.outcome().map(OutcomeKind::name));
    let verdict = move || reasons.with(|reasons| reasons.as_ref().map(|it| it.verdict().name()));
    view! { <article class="run" data-run=(context.position + 1).to_string() data-outcome=outcome data-verdict=verdict>{parts}</article> }.into_any()
}

fn verdict_reasons(context: Context, Shown { run, claims, .. }: Shown) -> ArcMemo<Option<VerdictReasons>> {
    ArcMemo::new(move |_| {
        let claims = run.with(|run| run.ending.is_some()).then(|| claims.get())?;
        context.read_runs(|runs| VerdictReasons::given(runs, &claims))
    })
}

fn iterations(context: Context, shown: Shown) -> AnyView {
    let counted = shown.run.clone();
    let sizes = counted.with_untracked(|run| run.iterations.iter().map(|it| 1 + it.calls.len()).collect());
    gradually(
        sizes,
        CARDS_AT_ONCE_IN_A_RUN,
        move || counted.with(|run| run.iterations.len()),
        move |number| iteration::card(context, &shown, number),
    )
}

fn end(context: Context, Shown { run, claims, .. }: Shown) -> AnyView {
    let watched = run.clone();
    let draw = move |is_over| {
        if is_over {
            ending::view(context, &run.get(), &claims.get())
        } else {
            let (acted, drawn) = (run.clone(), run.clone());
            let so_far = move |acts: usize| {
                let effects = effects::view(&drawn.get()).filter(|_| acts > 0);
                maybe(effects.map(|effects| all([said("p", "caption", "What really happened"), effects])))
            };
            all([
                progress::view(context.thread, run.clone()),
                watch(move || acted.with(|run| run.side_effects().count()), so_far),
            ])
        }
    };
    watch(move || watched.with(|run| run.ending.is_some()), draw)
}

fn about(run: &Arc<Run>) -> AnyView {
    let start = &run.start;
    let again = (start.origin == Origin::TriedAgain).then(|| said("span", "", " · tried again"));
    let broken =
        start.scenario.broken_tools().map(|(tool, cause)| problem(&format!("{tool} is off in this run: {cause}.")));
    all([
        tag("p", "about", [summary::about(start).into_any(), maybe(again)]),
        maybe(descriptions::origin(start).map(|origin| said("p", "forked", &origin))),
        maybe(summary::notes_in_use(start).map(|notes| hint(&notes))),
        all(broken.chain(start.notes.iter().map(|note| problem(note)))),
    ])
}
