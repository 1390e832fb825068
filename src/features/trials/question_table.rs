//! Draws the results by question and arm, and any one trial as cards.

use leptos::prelude::*;
use rebound_core::trace::Conversation;
use rebound_core::wording::Label;
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::results::Results;
use rebound_eval::trials::statistics::Score;

use super::Trials;
use crate::components::{
    Binding, Button, Icon, all, nothing, problem, section, select, table, text, text_tag, watch, when_some,
};
use crate::features::cards::{self, CardButtons};
use crate::features::shell::{App, Dialog, Navigation};
use crate::features::tests;

/// Draws the table of right answers, in which each cell opens its trials.
pub fn view(trials: &'static Trials, navigation: &'static Navigation, batch: &Batch) -> AnyView {
    let names = batch.arm_names();
    let columns: Vec<&str> = ["Question"].into_iter().chain(names.iter().map(String::as_str)).collect();
    let line = |heading: AnyView, cell: &dyn Fn(usize) -> AnyView| {
        [heading].into_iter().chain((0..names.len()).map(cell)).collect()
    };
    let groups = batch.groups().into_iter().map(|group| {
        line(text_tag("strong", "", &format!("All of “{group}”")), &|arm| total(trials, group.into(), arm))
    });
    let questions =
        batch.questions.iter().enumerate().map(|(question, it)| {
            line(it.title().to_owned().into_any(), &|arm| cell(trials, navigation, question, arm))
        });
    let parts = [table("Right answers by question", &columns, questions.chain(groups).collect())];
    section("Right answers by question", parts)
}

fn read<T: Default>(trials: &'static Trials, read: impl FnOnce(&Results) -> Option<T>) -> T {
    trials.results.with(|results| read(results.as_ref()?)).unwrap_or_default()
}

fn total(trials: &'static Trials, group: String, arm: usize) -> AnyView {
    text(move || read(trials, |results| Some(results.arm_stats.get(arm)?.of_group(&results.batch, &group).words())))
}

fn cell(trials: &'static Trials, navigation: &'static Navigation, question: usize, arm: usize) -> AnyView {
    let button = move |score: Score| {
        let (icon, class) = match score.trials {
            0 => (Icon::Ask, "small"),
            all if all == score.correct => (Icon::Check, "small good"),
            _ => (Icon::Cross, "small trouble"),
        };
        let open = move || navigation.dialog.set(Some(Dialog::Trial { question, arm, repeat: None }));
        Button::new(&score.words()).icon(icon).class(class).on_click(open)
    };
    let score = move |results: &Results| {
        let stats = results.arm_stats.get(arm)?;
        let is_ungraded = results.batch.questions.get(question)?.rules().is_empty();
        Some(Some(stats.of_question(question)).filter(|it| it.trials > 0 || (is_ungraded && stats.trials() > question)))
    };
    when_some(move || read(trials, score), button)
}

/// Draws the dialog for one question in one arm. It starts at `repeat`, or else at the first trial that failed.
pub fn inspector(
    app: &'static App,
    trials: &'static Trials,
    question: usize,
    arm: usize,
    repeat: Option<usize>,
) -> AnyView {
    let is_wanted = |trial: &&Trial| (trial.slot.question, trial.slot.arm) == (question, arm);
    let listed: Vec<Trial> = read(trials, |results| Some(results.trials.iter().filter(is_wanted).cloned().collect()));
    let asked = read(trials, |results| results.batch.questions.get(question).cloned());
    let rules = tests::description(&asked);
    let names = listed.iter().map(|trial| format!("{}: {}", trial.slot.repeat + 1, trial.grade.label())).collect();
    let first_failed =
        listed.iter().position(|it| repeat.map_or(it.grade.is_wrong(), |repeat| it.slot.repeat == repeat));
    let (pane, chosen) = (trials.inspected, Binding::new(first_failed.unwrap_or(0)));
    let choice = select("Trial", names, chosen.clone());
    let cards = move |position: usize| {
        let Some(trial) = listed.get(position) else { return nothing() };
        pane.show_copy(Conversation::clone(&trial.conversation));
        let broken = all(asked.failure_reasons(trial.conversation.runs()).iter().map(|complaint| problem(complaint)));
        all([broken, cards::all_runs(app, pane, CardButtons::Analysis)])
    };
    all([choice, rules, watch(move || chosen.get(), cards)])
}
