//! Draws the runs of the conversation that a pane shows: all of them, or only the last.

use leptos::prelude::*;

use super::context::{CardButtons, Context};
use super::gradual_drawing::{CARDS_AT_ONCE, gradually, size_in_cards};
use super::run;
use crate::components::{all, hint, said, tag, watch, when_some};
use crate::features::runs::Thread;
use crate::features::shell::App;

/// Draws every run. A conversation that is opened shows its newest runs at once, and older ones fill in above them.
pub fn all_runs(app: &'static App, thread: Thread, buttons: CardButtons) -> AnyView {
    let card = move |position| run::card(Context { app, thread, buttons, position });
    let runs = move |_| {
        let sizes = thread.read(|conversation| conversation.runs().iter().map(size_in_cards).collect());
        gradually(sizes, CARDS_AT_ONCE, move || thread.run_count(), card)
    };
    all([watch(move || thread.generation.get(), runs), unstarted(thread)])
}

/// Draws only the last run.
pub fn last_run(app: &'static App, thread: Thread, buttons: CardButtons) -> AnyView {
    let card =
        move |(_, runs): (u32, usize)| run::card(Context { app, thread, buttons, position: runs.wrapping_sub(1) });
    all([watch(move || (thread.generation.get(), thread.run_count()), card), unstarted(thread)])
}

/// Shows a question that has been sent, and has no run yet.
fn unstarted(thread: Thread) -> AnyView {
    let waiting = |question: String| {
        tag("div", "run", [said("h2", "question", &question), hint("Waiting for the MCP servers to list their tools…")])
    };
    when_some(move || thread.unstarted_question(), waiting)
}
