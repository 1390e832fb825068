//! A conversation as cards: a run holds its iterations, and an iteration its calls.

mod actions;
mod answer;
mod attempts;
mod call;
mod effects;
mod ending;
mod iteration;
mod progress;
mod raw;
mod run;
mod verdict;

use std::sync::Arc;
use std::time::Duration;

pub use ending::attribution;
use leptos::prelude::*;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{Fork, Run, StepIndex};
pub use verdict::{look, verdict_badge};

use super::chat::Chat;
use super::connection::Connection;
use super::lazy_loading::Wish;
use super::runs::{Thread, Workbench};
use crate::components::{Button, Icon, Tone, after, all, badge, each, hint, maybe, nothing, said, tag, watch, when};

/// About a screenful.
const CARDS_AT_ONCE: usize = 15;
/// Within one run, more are drawn at once, so that only another agent's long runs fill in.
const CARDS_AT_ONCE_IN_A_RUN: usize = 30;
/// Reading so many bytes of results takes about as long as drawing a card.
const BYTES_PER_CARD: usize = 1000;
/// Longer than drawing one takes, so that the page answers in between.
const PER_CARD: Duration = Duration::from_micros(1500);

/// The thread that cards draw, and what their buttons lead to.
#[derive(Clone, Copy)]
pub struct Context {
    thread: Thread,
    /// For the address in a curl command.
    connection: &'static Connection,
    /// Where a run may be compared, forked, searched or saved as a test.
    workbench: Option<&'static Workbench>,
    /// Where a run may be tried again.
    chat: Option<&'static Chat>,
}

impl Context {
    pub fn chat(chat: &'static Chat, workbench: &'static Workbench) -> Self {
        Self { chat: Some(chat), ..Self::comparable(chat.connection, workbench, chat.library.chat) }
    }

    pub fn comparable(connection: &'static Connection, workbench: &'static Workbench, thread: Thread) -> Self {
        Self { workbench: Some(workbench), ..Self::still(connection, thread) }
    }

    /// With no buttons that start a run.
    pub fn still(connection: &'static Connection, thread: Thread) -> Self {
        Self { thread, connection, workbench: None, chat: None }
    }
}

/// A conversation that is opened shows its newest runs at once, and older ones fill in above them.
pub fn all_runs(context: Context) -> AnyView {
    let thread = context.thread;
    let runs = move |_| {
        let sizes = thread.read(|conversation| conversation.runs().iter().map(size_in_cards).collect());
        gradually(
            sizes,
            CARDS_AT_ONCE,
            move || thread.rows.with(Vec::len),
            move |position| run::card(context, position),
        )
    };
    all([watch(move || thread.generation.get(), runs), unstarted(thread)])
}

/// A question that has been sent, and has no run yet.
fn unstarted(thread: Thread) -> AnyView {
    let waiting = |question: String| {
        tag("div", "run", [said("h2", "question", &question), hint("Waiting for the MCP servers to list their tools…")])
    };
    watch(move || thread.unstarted_question(), move |question| maybe(question.map(waiting)))
}

pub fn last_run(context: Context) -> AnyView {
    let thread = context.thread;
    let last = watch(
        move || (thread.generation.get(), thread.rows.with(Vec::len)),
        move |(_, runs)| run::card(context, runs.wrapping_sub(1)),
    );
    all([last, unstarted(thread)])
}

/// How many cards take as long to draw as this run. Tracing its answer takes longer the more its results hold.
fn size_in_cards(run: &Arc<Run>) -> usize {
    let bytes: usize = run.calls().filter_map(|call| call.output()).map(str::len).sum();
    1 + run.iterations.len() + run.calls().count() + (bytes / BYTES_PER_CARD).min(4 * CARDS_AT_ONCE)
}

/// Like [`each`], but only the last `at_once` cards are drawn at once, and the others fill in above them. `sizes` says how
/// many cards each view has that is there from the start.
fn gradually(
    sizes: Vec<usize>,
    at_once: usize,
    count: impl Fn() -> usize + Send + Sync + 'static,
    draw: impl Fn(usize) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    let mut below = 0_usize;
    let delay = |size: &usize| {
        let waiting = below.saturating_sub(at_once);
        below += size;
        PER_CARD.saturating_mul(waiting as u32)
    };
    let mut delays: Vec<Duration> = sizes.iter().rev().map(delay).collect();
    delays.reverse();
    each(count, move |position| match (delays.get(position).filter(|delay| !delay.is_zero()), draw.clone()) {
        (Some(delay), draw) => after(*delay, move || draw(position)),
        (None, draw) => draw(position),
    })
}

/// For a card of run number `position`, once that has ended.
fn what_if(context: Context, position: usize, step_index: StepIndex) -> AnyView {
    let run = context.thread.rows.with_untracked(|rows| rows.get(position).cloned());
    let Some(run) = run.filter(|_| context.workbench.is_some()) else { return nothing() };
    let button = move || {
        Button::new("What if…")
            .icon(Icon::Fork)
            .class("small quiet")
            .on_click(move || Wish::WhatIf(context.thread, position, step_index).perform())
    };
    when(move || run.with(|run| run.ending.is_some() && !run.is_external()), button)
}

fn fork_of(context: Context, position: usize) -> Option<Fork> {
    context.thread.read(|conversation| conversation.runs().get(position)?.start.fork.clone())
}

/// Whether the user wrote what this card says.
fn is_edited(context: Context, position: usize, step_index: StepIndex) -> bool {
    fork_of(context, position).is_some_and(|fork| fork.at == step_index && fork.edited.is_user_written())
}

/// The faults that struck and the defences that acted.
fn marks(injected: &[FaultKind], defences: &[Defence]) -> AnyView {
    let faults = injected.iter().map(|kind| badge(Tone::Fault, Icon::Bolt, &format!("injected: {}", kind.label())));
    all(faults.chain(defences.iter().map(|defence| badge(Tone::Defence, Icon::Shield, defence.name()))))
}
