//! The buttons under a run that has ended.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::text::list;
use rebound_core::report::faults;
use rebound_core::trace::{Origin, Run, RunStart};
use rebound_core::verdict::Verdict;
use rebound_eval::search::can_search;

use super::Context;
use crate::components::{Button, Icon, all, maybe, tag, text, when};
use crate::features::chat::Chat;
use crate::features::compare;
use crate::features::lazy_loading::Wish;
use crate::features::runs::{Thread, Workbench};

pub fn view(context: Context, position: usize, run: &Run, verdict: Option<Verdict>) -> AnyView {
    let thread = context.thread;
    if run.is_external() {
        let make = |_| {
            Button::new("Make a world from this")
                .icon(Icon::Flask)
                .class("small")
                .on_click(|| Wish::MakeWorld.perform())
        };
        let is_last_foreign = thread.read(|it| it.runs().get(position + 1).is_none_or(|next| !next.is_external()));
        return maybe(context.chat.filter(|_| is_last_foreign && !run.start.tools.is_empty()).map(make));
    }
    let went_badly = run.answer().is_none() || run.warnings().is_some();
    let again = context.chat.filter(|_| went_badly).map(|chat| {
        let start = run.start.clone();
        when(move || thread.rows.with(Vec::len) == position + 1, move || try_again(chat, start.clone()))
    });
    all([maybe(again), maybe(context.workbench.map(|workbench| further(workbench, thread, position, run, verdict)))])
}

fn further(
    workbench: &'static Workbench,
    thread: Thread,
    position: usize,
    run: &Run,
    verdict: Option<Verdict>,
) -> AnyView {
    let what_if = &workbench.what_if;
    let button = |label: &str, icon| Button::new(label).icon(icon).class("small quiet");
    let up_to_it = move || thread.read(|conversation| conversation.before(position + 1));
    let is_last_fork = run.start.fork.is_some();
    let beside = when(
        move || is_last_fork && what_if.shown_fork().is_some_and(|fork| fork.shows(&thread.shown())),
        move || button("Beside the original", Icon::Fork).on_click(move || what_if.show()),
    );
    // A new search would take the place of the map that this run is a cell of.
    let is_cell = thread.shows(&workbench.searching.inspected.shown());
    let search = (verdict.is_some_and(Verdict::is_good) && can_search(run) && !is_cell)
        .then(|| button("Find what breaks it", Icon::Bolt).on_click(move || Wish::Search(up_to_it()).perform()));
    let rival = format!("Compare with {}", compare::rival(run.policy()).name());
    let buttons = [
        beside,
        maybe(search),
        button("Save as test", Icon::Check).on_click(move || Wish::SaveAsTest(up_to_it()).perform()),
        button(&rival, Icon::Compare).on_click(move || Wish::Compare(up_to_it()).perform()),
    ];
    tag("div", "actions", buttons)
}

/// It runs as the Lab is now, so that a change can be tried. It says where that differs from the run.
fn try_again(chat: &'static Chat, start: Arc<RunStart>) -> AnyView {
    let question = start.scenario.question.clone();
    let changes = move || {
        let mut changed = faults::differences(&start.scenario, &chat.setup.scenario());
        changed.extend(chat.connection.model().filter(|model| model.name != start.model.name).map(|_| "model"));
        if changed.is_empty() { String::new() } else { format!("with your own {}, not this run's", list(changed)) }
    };
    let button = Button::new("Try again").icon(Icon::Retry).class("small");
    all([button.on_click(move || chat.ask(question.clone(), Origin::TriedAgain)), tag("span", "hint", [text(changes)])])
}
