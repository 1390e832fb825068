//! One lesson: read, predict, run, change something, and meet the goal.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::lab::lesson::{Lesson, Prediction};
use rebound_core::report;
use rebound_core::report::staging;
use rebound_core::scenario::{Condition, Policy, Scenario};
use rebound_core::trace::{Conversation, Run};
use rebound_worlds::sample::catalogue;

use crate::state::{Binding, Comparison, Connection, Lessons, Navigation, Page, Shelf};
use crate::ui::cards::Context;
use crate::ui::kit::{
    Button, Icon, Tone, all, badge, fold, hint, link, live, maybe, nothing, row, said, section, tag, watch, when,
};
use crate::ui::{approval, cards, connect, lab};

pub fn page(
    lessons: &'static Lessons,
    connection: &'static Connection,
    shelf: &'static Shelf,
    comparison: &'static Comparison,
    navigation: &'static Navigation,
    position: usize,
) -> AnyView {
    let Some(lesson) = lessons.get(position).map(Arc::new) else {
        return nothing();
    };
    let thread = lessons.thread;
    thread.show_copy(Conversation::default());
    let (policy, has_run) = (Binding::new(lesson.scenario.policy.clone()), Binding::new(false));
    let finished = move || thread.last_run().filter(|run| run.ending.is_some());
    let (judged, ran) = (lesson.clone(), has_run.clone());
    Effect::new(move || {
        let Some(run) = finished() else { return };
        ran.set(true);
        if judged.is_met_by(&run) {
            lessons.passed.update(|passed| passed.push(position));
        }
    });
    let (limited, checked) = (policy.clone(), lesson.clone());
    let reading = [
        link(&Page::Lessons.href(), "back", all([Icon::Back.view(), said("span", "", "All lessons")])),
        said("h2", "title", &lesson.title),
        said("p", "", &lesson.explanation),
        section("1. Predict", [prediction(&lesson.prediction, has_run)]),
        section(
            "2. Run it, then change something",
            [
                said("p", "", &lesson.task),
                lab::defence_switches(&policy),
                fold("Limits, such as the cap", move || lab::limit_fields(&limited)),
            ],
        ),
    ];
    let staged = staging::faults(&lesson.scenario, &catalogue());
    let doing = [
        connect::diagnosis(connection, navigation),
        approval::requests(shelf, &lesson.scenario.own_tools),
        tag(
            "div",
            "goal",
            [
                said("p", "asked", &lesson.scenario.question),
                maybe((!staged.is_empty()).then(|| hint(&format!("Injected: {}.", staged.join("; "))))),
                controls(lessons, connection, lesson.clone(), policy),
                live(move || goal(lessons, position, &checked, finished().as_deref())),
            ],
        ),
        cards::last_run(Context::comparable(connection, comparison, thread)),
    ];
    tag("div", "scroller", [tag("div", "lesson", [tag("div", "stack", reading), tag("div", "stack doing", doing)])])
}

fn prediction(prediction: &Prediction, has_run: Binding<bool>) -> AnyView {
    let chosen = Binding::new(None::<String>);
    let option = |text: &String| {
        let (chosen, picked, has_run) = (chosen.clone(), text.clone(), has_run.clone());
        let radio = view! { <input type="radio" name="prediction" disabled=move || has_run.get() on:change=move |_| chosen.set(Some(picked.clone())) /> };
        tag("label", "", [radio.into_any(), said("span", "", text)])
    };
    let options =
        tag("fieldset", "", [said("legend", "", &prediction.question), all(prediction.options.iter().map(option))]);
    let Prediction { expected, because, .. } = prediction.clone();
    let reveal = move || {
        let verdict = if chosen.get().as_ref() == Some(&expected) { "As you predicted" } else { "What to expect" };
        tag("p", "reveal", [said("strong", "", &format!("{verdict}: {expected}. ")), because.clone().into_any()])
    };
    all([options, when(move || has_run.get(), reveal)])
}

fn controls(
    lessons: &'static Lessons,
    connection: &'static Connection,
    lesson: Arc<Lesson>,
    policy: Binding<Policy>,
) -> AnyView {
    let thread = lessons.thread;
    let (original, restored) = (lesson.scenario.policy.clone(), policy.clone());
    let start = move || {
        let Some(model) = connection.model() else { return };
        lessons.run(Scenario { policy: policy.get(), ..lesson.scenario.clone() }, model);
    };
    row([
        Button::new("Run")
            .icon(Icon::Play)
            .class("primary")
            .disabled(move || connection.model().is_none())
            .on_click(start),
        watch(
            move || thread.running.get(),
            move |running| maybe(running.then(|| Button::new("Stop").icon(Icon::Stop).on_click(move || thread.stop()))),
        ),
        Button::new("Undo my changes").class("quiet").on_click(move || restored.set(original.clone())),
    ])
}

fn goal(lessons: &'static Lessons, position: usize, lesson: &Lesson, run: Option<&Run>) -> AnyView {
    let condition = |condition: &Condition| {
        let mark = match run.map(|run| condition.holds(run)) {
            None => badge(Tone::Plain, Icon::Ask, "goal"),
            Some(true) => badge(Tone::Good, Icon::Check, "met"),
            Some(false) => badge(Tone::Trouble, Icon::Cross, "not yet"),
        };
        tag("li", "", [mark, said("span", "", &report::goal::condition(condition))])
    };
    let (next, words) = if position + 1 < lessons.count() {
        (Page::Lesson(position + 1), "Next lesson")
    } else {
        (Page::Trials, "Now measure it in Trials")
    };
    let passed = run
        .is_some_and(|run| lesson.is_met_by(run))
        .then(|| row([said("strong", "", "Goal met."), link(&next.href(), "", words.to_owned().into_any())]));
    all([tag("ul", "conditions", lesson.goal.iter().map(condition).collect::<Vec<_>>()), maybe(passed)])
}
