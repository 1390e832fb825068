//! Draws the runs of the conversation that a pane shows: all of them, or only the last.

use leptos::prelude::*;

use super::context::CardContext;
use super::gradual_drawing::{CARDS_AT_ONCE, each_gradually, size_in_cards};
use super::{CardButtons, run};
use crate::components::{all, hint, tag, text_tag, watch, when_some};
use crate::features::runs::Pane;
use crate::features::shell::App;

/// Draws every run. A conversation that is opened shows its newest runs at once, and older ones fill in above them.
pub fn all_runs(app: &'static App, pane: Pane, buttons: CardButtons) -> AnyView {
    let card = move |position| run::card(CardContext { app, pane, buttons, position });
    let runs = move |_| {
        let sizes = pane.read(|conversation| conversation.runs().iter().map(size_in_cards).collect());
        each_gradually(sizes, CARDS_AT_ONCE, move || pane.run_count(), card)
    };
    all([watch(move || pane.generation.get(), runs), unstarted(pane)])
}

/// Draws only the last run.
pub fn last_run(app: &'static App, pane: Pane, buttons: CardButtons) -> AnyView {
    let card =
        move |(_, runs): (u32, usize)| run::card(CardContext { app, pane, buttons, position: runs.wrapping_sub(1) });
    all([watch(move || (pane.generation.get(), pane.run_count()), card), unstarted(pane)])
}

/// Shows a question that has been sent, and has no run yet.
fn unstarted(pane: Pane) -> AnyView {
    let waiting = |question: String| {
        tag(
            "div",
            "run",
            [text_tag("h2", "question", &question), hint("Waiting for the MCP servers to list their tools…")],
        )
    };
    when_some(move || pane.unstarted_question(), waiting)
}
