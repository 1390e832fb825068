//! Draws what a learner takes away: a lesson's defence as Python, and the button that downloads all of them.

use leptos::prelude::*;
use rebound_base::secrets::Masker;
use rebound_demo::lessons::{LessonProgress, take_home};

use super::Lessons;
use crate::components::{Binding, Button, Icon, all, copy_button, fold, row, section, watch};
use crate::features::export::{self, Download};
use crate::features::model_server::Connection;

/// Draws a lesson's snippet. It gives the solution away, so it is folded until the goal is met.
pub fn snippet(python: String, progress: Binding<LessonProgress>) -> AnyView {
    let code = move || {
        let copied = python.clone();
        let shown = python.trim_end().to_owned();
        all([
            view! { <pre class="code python" tabindex="0" role="group" aria-label="Python code">{shown}</pre> }
                .into_any(),
            row([copy_button("Copy the code", Box::new(move || Some(copied.clone())))]),
        ])
    };
    let shown = move |has_passed| if has_passed { code() } else { fold("The defence, in Python", code.clone()) };
    section("3. Use it in your own agent", [watch(move || progress.get().passed, shown)])
}

/// Draws the button that downloads the learner's results, the snippets and a checklist as one page.
pub fn button(lessons: &'static Lessons, connection: &'static Connection) -> AnyView {
    let write = move |masker: &mut Masker| {
        let listed = lessons.all.get_untracked();
        let results: Vec<_> = listed.iter().map(|it| (&*it.lesson, lessons.progress(&it.key).get())).collect();
        let text = take_home::page(&results, masker);
        Ok(Download { name: "rebound-take-it-home.html".into(), media_type: "text/html", text })
    };
    export::button(Button::new("Take it home").icon(Icon::Download), connection, Box::new(write))
}
