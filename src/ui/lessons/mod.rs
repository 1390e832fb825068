//! The list of lessons.

mod lesson;

use std::rc::Rc;

use leptos::prelude::*;
pub use lesson::page;
use rebound_core::lab::lesson::{FORMAT, read};
use rebound_worlds::sample::catalogue;

use super::kit::{Icon, Tone, badge, each, file_button, hint, link, maybe, row, said, tag, when};
use super::route;
use crate::state::{App, Page};

pub fn index(app: App) -> AnyView {
    let open = move |_: &str, text: &str| {
        let lesson = read(text, &catalogue())?;
        app.lessons.update(|lessons| lessons.push(lesson));
        route::go(app, Page::Lesson(app.lessons.with(Vec::len) - 1));
        Ok(())
    };
    let content = [
        said("h2", "title", "Lessons"),
        said(
            "p",
            "lead",
            "Each takes about ten minutes: predict, run, change one thing, and run again. They work with the demo model or a real one.",
        ),
        tag("ol", "lessons", [each(move || app.lessons.with(Vec::len), move |position| entry(app, position))]),
        row([
            file_button("Open a lesson file", &FORMAT, Rc::new(open), app.notices.about_files()),
            hint("A lesson is one JSON file, so you can write your own."),
        ]),
    ];
    tag("div", "scroller", [tag("div", "sheet", content)])
}

fn entry(app: App, position: usize) -> AnyView {
    maybe(app.lessons.with(|lessons| lessons.get(position).cloned()).map(|lesson| {
        let passed = when(
            move || app.passed_lessons.with(|passed| passed.contains(&position)),
            || badge(Tone::Good, Icon::Check, "goal met"),
        );
        tag(
            "li",
            "",
            [
                row([link(&route::href(Page::Lesson(position)), "", lesson.title.into_any()), passed]),
                hint(&lesson.prediction.question),
            ],
        )
    }))
}
