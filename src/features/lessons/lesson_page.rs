//! Draws one lesson, in which the learner reads, predicts, runs, changes something, and meets the goal.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::text::quote;
use rebound_core::config::{Limits, Policy};
use rebound_core::trace::Run;
use rebound_core::wording::faults;
use rebound_demo::lessons::{Lesson, LessonProgress, Prediction};
use rebound_demo::sample::catalogue;
use rebound_eval::grading::Condition;

use super::{Lessons, ListedLesson, challenge, take_home};
use crate::components::{
    Binding, Button, Icon, Tone, all, badge, fold, hint, link, live, maybe, nothing, problem, row, section, tag,
    text_tag, watch, when, whole_number,
};
use crate::features::cards::CardButtons;
use crate::features::model_server::Connection;
use crate::features::shell::{App, Page};
use crate::features::tools::code_approval;
use crate::features::{cards, lab, model_server};

/// Draws the lesson at this position in the list, with its last two runs.
pub fn page(app: &'static App, lessons: &'static Lessons, position: usize) -> AnyView {
    let (connection, tool_store) = (app.connection, app.setup.tool_store);
    let Some(listed) = lessons.get(position) else { return nothing() };
    lessons.show(&listed.key);
    let (pane, lesson, progress) = (lessons.pane, listed.lesson.clone(), lessons.progress(&listed.key));
    let usual = lesson.scenario.policy.clone();
    let policy =
        progress.map(move |it| it.policy.unwrap_or_else(|| usual.clone()), |it, policy| it.policy = Some(policy));
    let finished = move || pane.last_run().filter(|run| run.outcome.is_some());
    let checked = lesson.clone();
    let reading = [
        link(&Page::Lessons.href(), "back", all([Icon::Back.view(), text_tag("span", "", "All lessons")])),
        text_tag("h2", "title", &lesson.title),
        text_tag("p", "", &lesson.explanation),
        maybe(lesson.prediction.as_ref().map(|it| section("1. Predict", [prediction(it, progress.clone())]))),
        section(
            if lesson.prediction.is_some() { "2. Run it, then change something" } else { "Your task" },
            [text_tag("p", "", &lesson.task), switches(&lesson, policy)],
        ),
    ];
    let snippet =
        lesson.python.clone().map(|python| tag("div", "snippet", [take_home::snippet(python, progress.clone())]));
    let staged = faults::faults(&lesson.scenario, &catalogue());
    let missing = lesson.missing_tools(&catalogue());
    let earlier = move || {
        all([text_tag("h2", "side", "The run before"), cards::last_run(app, lessons.earlier, CardButtons::None)])
    };
    let doing = [
        maybe(lesson.challenge.is_none().then(|| model_server::diagnosis(connection, app.navigation))),
        code_approval::prompts(tool_store, &lesson.scenario.own_tools),
        tag(
            "div",
            "goal",
            [
                text_tag("p", "asked", &lesson.scenario.question),
                maybe((!staged.is_empty()).then(|| hint(&format!("Injected: {}.", staged.join("; "))))),
                all(missing.into_iter().map(|tool| {
                    problem(&format!("This lesson names the tool {}, which does not exist here.", quote(tool)))
                })),
                match lesson.challenge {
                    Some(challenge) => challenge::view(lessons, tool_store, listed, challenge, progress),
                    None => all([
                        controls(lessons, connection, listed, progress),
                        live(move || goal(lessons, position, &checked, finished().as_ref())),
                    ]),
                },
            ],
        ),
        cards::last_run(app, pane, CardButtons::Analysis),
        when(move || lessons.earlier.run_count() > 0, earlier),
    ];
    let parts = [tag("div", "stack", reading), tag("div", "stack doing", doing), maybe(snippet)];
    tag("div", "scroller", [tag("div", "lesson", parts)])
}

/// Draws the switches that matter in this lesson, with all others behind More.
fn switches(lesson: &Lesson, policy: Binding<Policy>) -> AnyView {
    let main = lesson.switches();
    let shown: Vec<AnyView> = main.iter().map(|defence| lab::defence_switch(&policy, *defence)).collect();
    let is_about_the_cap = lesson.goal.iter().any(|condition| matches!(condition, Condition::EndsWithin(_)));
    let cap = is_about_the_cap
        .then(|| whole_number("Most iterations (the cap)", Limits::CAP, policy.field(|it| &mut it.limits.cap)));
    let more = move || all([lab::defence_switches(&policy, &main), lab::limit_fields(&policy)]);
    all([maybe(cap), tag("div", "switches", shown), fold("More defences, and limits", more)])
}

fn prediction(prediction: &Prediction, progress: Binding<LessonProgress>) -> AnyView {
    let option = |text: &String| {
        let (chosen, own) = (progress.field(|it| &mut it.predicted), Some(text.clone()));
        let (shown, compared, settled) = (chosen.clone(), own.clone(), progress.clone());
        let radio = view! {
            <input
                type="radio"
                name="prediction"
                prop:checked=move || shown.get() == compared
                disabled=move || settled.get().has_seen_outcome
                on:change=move |_| chosen.set(own.clone())
            />
        };
        tag("label", "", [radio.into_any(), text_tag("span", "", text)])
    };
    let options =
        tag("fieldset", "", [text_tag("legend", "", &prediction.question), all(prediction.options.iter().map(option))]);
    let Prediction { expected, because, .. } = prediction.clone();
    let reveal = move |LessonProgress { predicted, has_seen_outcome, passed, .. }| {
        let lead = if has_seen_outcome && predicted.as_ref() == Some(&expected) {
            "As you predicted"
        } else {
            "What to expect"
        };
        let words = [text_tag("strong", "", &format!("{lead}: {expected}. ")), because.clone().into_any()];
        maybe((has_seen_outcome || passed).then(|| tag("p", "reveal", words)))
    };
    all([options, watch(move || progress.get(), reveal)])
}

fn controls(
    lessons: &'static Lessons,
    connection: &'static Connection,
    listed: ListedLesson,
    progress: Binding<LessonProgress>,
) -> AnyView {
    let pane = lessons.pane;
    let start = move || connection.model().map_or((), |model| lessons.run(listed.clone(), model));
    let run = Button::new("Run").icon(Icon::Play).class("primary");
    row([
        run.disabled(move || connection.model().is_none() || pane.running.get()).on_click(start),
        when(move || pane.running.get(), move || Button::new("Stop").icon(Icon::Stop).on_click(move || pane.stop())),
        Button::new("Undo my changes").class("quiet").on_click(move || progress.update(|it| it.policy = None)),
    ])
}

fn goal(lessons: &'static Lessons, position: usize, lesson: &Lesson, run: Option<&Arc<Run>>) -> AnyView {
    let condition = |condition: &Condition| {
        let mark = match run.map(|run| condition.holds(run)) {
            None => badge(Tone::Plain, Icon::Ask, "goal"),
            Some(true) => badge(Tone::Good, Icon::Check, "met"),
            Some(false) => badge(Tone::Trouble, Icon::Cross, "not yet"),
        };
        tag("li", "", [mark, text_tag("span", "", &rebound_eval::grading::descriptions::condition(condition))])
    };
    let (next, words) = if position + 1 < lessons.count() {
        (Page::Lesson(position + 1), "Next lesson")
    } else {
        (Page::Trials, "Now measure it in Trials")
    };
    let passed = run.is_some_and(|run| lesson.is_met_by(run)).then(|| {
        row([
            text_tag("strong", "", "You have reached this lesson's goal."),
            link(&next.href(), "", words.to_owned().into_any()),
        ])
    });
    all([tag("ul", "conditions", lesson.goal.iter().map(condition).collect::<Vec<_>>()), maybe(passed)])
}
