//! A conversation as cards: a run holds its iterations, and an iteration its calls.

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
use rebound_core::scenario::{Defence, FaultKind};
use rebound_core::trace::{Conversation, Run};
pub use verdict::verdict_badge;

use super::kit::{Icon, Tone, after, all, badge, each, watch};
use crate::state::{Chat, Comparison, Connection, Thread};

/// About a screenful.
const CARDS_AT_ONCE: usize = 15;
/// Longer than drawing one takes, so that the page answers in between.
const PER_CARD: Duration = Duration::from_micros(1500);

/// The thread that cards draw, and what their buttons lead to.
#[derive(Clone, Copy)]
pub struct Context {
    thread: Thread,
    /// For the address in a curl command.
    connection: &'static Connection,
    /// Where a run may be compared.
    comparison: Option<&'static Comparison>,
    /// Where a run may be tried again.
    chat: Option<&'static Chat>,
}

impl Context {
    pub fn chat(chat: &'static Chat, comparison: &'static Comparison) -> Self {
        Self { chat: Some(chat), ..Self::comparable(chat.connection, comparison, chat.library.chat) }
    }

    pub fn comparable(connection: &'static Connection, comparison: &'static Comparison, thread: Thread) -> Self {
        Self { comparison: Some(comparison), ..Self::still(connection, thread) }
    }

    /// With no buttons that start a run.
    pub fn still(connection: &'static Connection, thread: Thread) -> Self {
        Self { thread, connection, comparison: None, chat: None }
    }
}

/// A conversation that is opened shows its newest runs at once, and older ones fill in above them.
pub fn all_runs(context: Context) -> AnyView {
    let thread = context.thread;
    let runs = move |_| {
        let delays = thread.read(delays);
        let card = move |position: usize| match delays.get(position).filter(|delay| !delay.is_zero()) {
            Some(delay) => after(*delay, move || run::card(context, position)),
            None => run::card(context, position),
        };
        each(move || thread.rows.with(Vec::len), card)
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

/// For each run, how long the cards below it take.
fn delays(conversation: &Conversation) -> Vec<Duration> {
    let mut below = 0_usize;
    let delay = |run: &Arc<Run>| {
        let waiting = below.saturating_sub(CARDS_AT_ONCE);
        below += 1 + run.iterations.len() + run.calls().count();
        PER_CARD.saturating_mul(waiting as u32)
    };
    let mut delays: Vec<Duration> = conversation.runs().iter().rev().map(delay).collect();
    delays.reverse();
    delays
}

/// The faults that struck and the defences that acted.
fn marks(injected: &[FaultKind], defences: &[Defence]) -> AnyView {
    let faults = injected.iter().map(|kind| badge(Tone::Fault, Icon::Bolt, &format!("injected: {}", kind.label())));
    all(faults.chain(defences.iter().map(|defence| badge(Tone::Defence, Icon::Shield, defence.name()))))
}
