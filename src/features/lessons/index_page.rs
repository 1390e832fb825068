//! Draws the page that lists the lessons.

use std::rc::Rc;

use leptos::prelude::*;
use rebound_demo::lessons::FORMAT;

use super::{Lessons, ListedLesson, take_home};
use crate::components::{
    Button, Icon, Tone, all, badge, file_button, hint, link, maybe, row, tag, text_tag, watch, when,
};
use crate::features::shell::{App, Page};

/// Draws each lesson with a mark if its goal was met, and a button that opens a lesson file.
pub fn index(&App { connection, navigation, notices, .. }: &'static App, lessons: &'static Lessons) -> AnyView {
    let open = move |_: &str, text: &str| {
        navigation.go(Page::Lesson(lessons.open_file(text)?));
        Ok(())
    };
    let entries = move |listed: Vec<ListedLesson>| {
        all(listed.into_iter().enumerate().map(|(position, listed)| entry(lessons, position, listed)))
    };
    let content = [
        text_tag("h2", "title", "Lessons"),
        text_tag(
            "p",
            "lead",
            "Each takes about seven minutes: predict, run, change one thing, and run again. They work with the demo model or a real one.",
        ),
        row([
            take_home::button(lessons, connection),
            hint("One page with your results, each defence in Python, and a checklist for your own agent."),
        ]),
        tag("ol", "lessons", [watch(move || lessons.all.get(), entries)]),
        row([
            file_button("Open a lesson file", &FORMAT, Rc::new(open), notices.file_reporter()),
            hint("A lesson is one JSON file, so you can write your own."),
        ]),
    ];
    tag("div", "scroller", [tag("div", "sheet", content)])
}

fn entry(lessons: &'static Lessons, position: usize, listed: ListedLesson) -> AnyView {
    let (progress, lesson) = (lessons.progress(&listed.key), listed.lesson.clone());
    let passed = when(move || progress.get().passed, || badge(Tone::Good, Icon::Check, "goal met"));
    let remove = listed.is_from_file.then(|| {
        Button::icon_only(Icon::Trash, &format!("Remove {}", lesson.title)).on_click(move || lessons.remove(&listed))
    });
    let title = link(&Page::Lesson(position).href(), "", lesson.title.clone().into_any());
    let parts = [
        row([
            title,
            maybe(lesson.challenge.map(|_| badge(Tone::Fault, Icon::Bolt, "challenge"))),
            passed,
            maybe(remove),
        ]),
        hint(lesson.prediction.as_ref().map_or(&lesson.task, |it| &it.question)),
    ];
    tag("li", "", parts)
}
