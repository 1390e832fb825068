//! The list of lessons.

mod lesson;

use std::rc::Rc;

use leptos::prelude::*;
pub use lesson::page;
use rebound_core::lab::lesson::{FORMAT, read};
use rebound_worlds::sample::catalogue;

use super::kit::{Icon, Tone, badge, each, file_button, hint, link, maybe, row, said, tag, when};
use crate::state::{Lessons, Navigation, Notices, Page};

pub fn index(lessons: &'static Lessons, navigation: &'static Navigation, notices: &'static Notices) -> AnyView {
    let open = move |_: &str, text: &str| {
        let lesson = read(text, &catalogue())?;
        lessons.all.update(|lessons| lessons.push(lesson));
        navigation.go(Page::Lesson(lessons.count() - 1));
        Ok(())
    };
    let content = [
        said("h2", "title", "Lessons"),
        said(
            "p",
            "lead",
            "Each takes about ten minutes: predict, run, change one thing, and run again. They work with the demo model or a real one.",
        ),
        tag("ol", "lessons", [each(move || lessons.count(), move |position| entry(lessons, position))]),
        row([
            file_button("Open a lesson file", &FORMAT, Rc::new(open), notices.about_files()),
            hint("A lesson is one JSON file, so you can write your own."),
        ]),
    ];
    tag("div", "scroller", [tag("div", "sheet", content)])
}

fn entry(lessons: &'static Lessons, position: usize) -> AnyView {
    maybe(lessons.get(position).map(|lesson| {
        let passed = when(
            move || lessons.passed.with(|passed| passed.contains(&position)),
            || badge(Tone::Good, Icon::Check, "goal met"),
        );
        tag(
            "li",
            "",
            [
                row([link(&Page::Lesson(position).href(), "", lesson.title.into_any()), passed]),
                hint(&lesson.prediction.question),
            ],
        )
    }))
}
