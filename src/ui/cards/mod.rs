//! A conversation as cards: a run holds its iterations, and an iteration its calls.

mod attempts;
mod call;
mod ending;
mod iteration;
mod progress;
mod raw;
mod run;

use std::time::Duration;

use leptos::prelude::*;

use super::kit::{Binding, Icon, Tone, all, badge, each, watch};
use super::state::{App, Thread};
use crate::agent::Defence;
use crate::faults::FaultKind;
pub use ending::attribution;

/// How many iterations and calls are drawn at once, so that the page answers in between.
const CARDS_AT_ONCE: usize = 20;

#[derive(Clone, Copy)]
pub struct Context {
    app: App,
    thread: Thread,
    may_compare: bool,
    may_try_again: bool,
}

impl Context {
    pub fn chat(app: App) -> Self {
        Self { may_try_again: true, ..Self::comparable(app, app.library.chat) }
    }

    pub fn comparable(app: App, thread: Thread) -> Self {
        Self { may_compare: true, ..Self::still(app, thread) }
    }

    /// With no buttons that start a run.
    pub fn still(app: App, thread: Thread) -> Self {
        Self { app, thread, may_compare: false, may_try_again: false }
    }
}

/// The newest runs come first, and older ones fill in above them.
pub fn all_runs(context: Context) -> AnyView {
    let thread = context.thread;
    let runs = move |_| {
        let first = Binding::new(batch_before(thread, thread.rows.with(Vec::len)));
        let filling = first.clone();
        Effect::new(move || {
            let (drawn, filling) = (filling.get(), filling.clone());
            if drawn > 0 {
                set_timeout(move || filling.set(batch_before(thread, drawn)), Duration::from_millis(15));
            }
        });
        each(move || first.get()..thread.rows.with(Vec::len), move |position| run::card(context, position))
    };
    watch(move || thread.generation.get(), runs)
}

pub fn last_run(context: Context) -> AnyView {
    let thread = context.thread;
    watch(
        move || (thread.generation.get(), thread.rows.with(Vec::len)),
        move |(_, runs)| run::card(context, runs.wrapping_sub(1)),
    )
}

/// Where the batch of runs that ends before `end` begins.
fn batch_before(thread: Thread, end: usize) -> usize {
    thread.read(|conversation| {
        let mut cards = 0;
        let batch = conversation.runs().iter().take(end).rev().take_while(|run| {
            let has_room = cards < CARDS_AT_ONCE;
            cards += 1 + run.iterations.len() + run.calls().count();
            has_room
        });
        end.min(conversation.runs().len()) - batch.count()
    })
}

/// The faults that struck and the defences that acted.
fn marks(injected: &[FaultKind], defences: &[Defence]) -> AnyView {
    let faults = injected.iter().map(|kind| badge(Tone::Fault, Icon::Bolt, &format!("injected: {}", kind.label())));
    all(faults.chain(defences.iter().map(|defence| badge(Tone::Defence, Icon::Shield, defence.name()))))
}
