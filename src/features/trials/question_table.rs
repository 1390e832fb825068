//! Draws the results by question and arm, and any one trial as cards.

use leptos::prelude::*;
use rebound_core::trace::Conversation;
use rebound_core::wording::Label;
use rebound_eval::grading::{Grade, descriptions};
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::results::Results;
use rebound_eval::trials::statistics::Score;

use super::Trials;
use crate::components::{
    Binding, Button, Icon, all, bullets, labelled, maybe, nothing, problem, section, select, table, text, text_tag,
    watch,
};
use crate::features::cards::{self, CardButtons};
use crate::features::shell::{App, Dialog, Navigation};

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
    let questions = batch
        .questions
        .iter()
        .enumerate()
        .map(|(question, it)| line(it.question.clone().into_any(), &|arm| cell(trials, navigation, question, arm)));
    let parts = [table("Right answers by question", &columns, questions.chain(groups).collect())];
    section("Right answers by question", parts)
}

fn read<T: Default>(trials: &'static Trials, read: impl FnOnce(&Results) -> Option<T>) -> T {
    trials.results.with(|results| read(results.as_ref()?)).unwrap_or_default()
}

fn total(trials: &'static Trials, group: String, arm: usize) -> AnyView {
    text(move || {
        let Score { correct, trials: made } =
            read(trials, |results| Some(results.arm_stats.get(arm)?.of_group(&results.batch, &group)));
        format!("{correct} of {made}")
    })
}

fn cell(trials: &'static Trials, navigation: &'static Navigation, question: usize, arm: usize) -> AnyView {
    let button = move |Score { correct, trials: made }| {
        let (icon, class) = if correct == made { (Icon::Check, "small good") } else { (Icon::Cross, "small trouble") };
        let button = Button::new(&format!("{correct} of {made}")).icon(icon).class(class);
        maybe((made > 0).then(|| {
            button.on_click(move || navigation.dialog.set(Some(Dialog::Trial { question, arm, repeat: None })))
        }))
    };
    watch(move || read(trials, |results| Some(results.arm_stats.get(arm)?.of_question(question))), button)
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
    let rules = asked.rules().iter().map(descriptions::rule).collect();
    let names = listed.iter().map(|trial| format!("{}: {}", trial.slot.repeat + 1, trial.grade.label())).collect();
    let first_failed =
        listed.iter().position(|it| repeat.map_or(it.grade != Grade::Correct, |repeat| it.slot.repeat == repeat));
    let (pane, chosen) = (trials.inspected, Binding::new(first_failed.unwrap_or(0)));
    let choice = select("Trial", names, chosen.clone());
    let cards = move |position: usize| {
        let Some(trial) = listed.get(position) else { return nothing() };
        pane.show_copy(Conversation::clone(&trial.conversation));
        let broken = all(asked.failure_reasons(trial.conversation.runs()).iter().map(|complaint| problem(complaint)));
        all([broken, cards::all_runs(app, pane, CardButtons::Analysis)])
    };
    all([choice, labelled("A right answer", bullets(rules)), watch(move || chosen.get(), cards)])
}
