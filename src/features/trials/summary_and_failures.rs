//! Draws what a batch comes to: each arm's figures, which differences are real, and the failures by kind.

use leptos::prelude::*;
use rebound_base::text::{clip, thousands};
use rebound_core::wording::Label;
use rebound_eval::grading::Grade;
use rebound_eval::trials::batch::TrialId;
use rebound_eval::trials::results::Results;
use rebound_eval::trials::summary;

use super::Trials;
use crate::components::{Button, all, bullets, fold, hint, maybe, problem, section, table, tag, watch};
use crate::features::shell::{Dialog, Navigation};

const MAX_LISTED: usize = 100;

/// Draws the table of each arm's figures, and the comparisons between arms.
pub fn summary(results: &Results) -> AnyView {
    let rows = summary::rows(results).into_iter().map(|row| row.map(IntoAny::into_any).into()).collect();
    let gaps = results.gaps(None, "question").into_iter().filter(|_| results.is_complete());
    all([
        tag("div", "pairs", [bullets(results.comparisons())]),
        all(gaps.map(|gap| problem(&gap))),
        table("Each set-up in figures", &summary::COLUMNS, rows),
        hint(
            "A wrong run “looked fine” if nothing in it went visibly wrong, and only a comparison with the expected answer showed the mistake.",
        ),
    ])
}

/// Lists the failed trials by kind, but only once the batch has stopped, so that a fold that is open is not drawn anew
/// with each trial.
pub fn failures(trials: &'static Trials, navigation: &'static Navigation) -> AnyView {
    let kinds = move || {
        let counted =
            |results: &Results| results.failures().into_iter().map(|(grade, trials)| (grade, trials.len())).collect();
        if trials.running.get().is_some() {
            Vec::new()
        } else {
            trials.results.with(|it| it.as_ref().map(counted)).unwrap_or_default()
        }
    };
    let kind = move |(grade, number): (Grade, usize)| {
        fold(&format!("{}: {}", grade.label(), thousands(number)), move || {
            maybe(trials.results.with(|results| results.as_ref().map(|results| of_kind(results, grade, navigation))))
        })
    };
    watch(kinds, move |kinds: Vec<(Grade, usize)>| {
        maybe((!kinds.is_empty()).then(|| section("Failures by kind", kinds.into_iter().map(kind).collect::<Vec<_>>())))
    })
}

fn of_kind(results: &Results, grade: Grade, navigation: &'static Navigation) -> AnyView {
    let names = results.batch.arm_names();
    let failed = results.trials.iter().filter(|trial| trial.grade == grade);
    let buttons = failed.clone().take(MAX_LISTED).map(|trial| {
        let TrialId { question, arm, repeat } = trial.slot;
        let label = format!(
            "{}, trial {}: {}",
            names.get(arm).map_or("", String::as_str),
            repeat + 1,
            clip(trial.run.question(), 70)
        );
        let open = move || navigation.dialog.set(Some(Dialog::Trial { question, arm, repeat: Some(repeat) }));
        Button::new(&label).class("small quiet").on_click(open)
    });
    let more = (failed.count() > MAX_LISTED).then(|| hint("The table by question opens the others."));
    tag("div", "failed-trials", [all(buttons), maybe(more)])
}
