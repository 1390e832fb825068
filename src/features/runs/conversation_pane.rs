//! Provides a place on screen for a conversation, and tracks the runs that were started there. The chat has one pane,
//! as do lessons and comparisons.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::time::Clock;
use rebound_core::grounding::Source;
use rebound_core::trace::{Conversation, Run, StepIndex};
use rebound_llm::Reply;

use super::SharedConversation;
use super::live_run::{LiveRun, RunContext, RunTask};
use super::streaming_reply::StreamingReply;
use crate::platform::clock::BrowserClock;

/// A handle to a place that shows one conversation at a time. There are only a few, and each lasts as long as the page.
#[derive(Clone, Copy)]
pub struct Pane(&'static PaneState);

impl Deref for Pane {
    type Target = PaneState;

    fn deref(&self) -> &PaneState {
        self.0
    }
}

/// The signals behind a [`Pane`], which its cards read.
#[derive(Default)]
pub struct PaneState {
    conversation: StoredValue<SharedConversation, LocalStorage>,
    /// The runs on screen. Each run has its own signal, so that an event redraws one run.
    pub run_signals: RwSignal<Vec<ArcRwSignal<Arc<Run>>>>,
    /// A count of the conversations shown, so that one's cards are never kept for another.
    pub generation: RwSignal<u32>,
    /// The number of events on screen. A view reads it to follow every event.
    pub event_count: RwSignal<usize>,
    /// The reply that is streaming in.
    pub streaming: StreamingReply,
    /// Whether the conversation on screen has a live run.
    pub running: RwSignal<bool>,
    /// The card that a comparison points at.
    pub marked: RwSignal<Option<StepIndex>>,
    /// The source of the value in an answer that was last pointed at.
    pub pointed: RwSignal<Option<Source>>,
    live_runs: StoredValue<Vec<Rc<LiveRun>>, LocalStorage>,
}

impl Pane {
    /// Makes a pane that shows an empty conversation.
    pub fn new() -> Self {
        Self(Box::leak(Box::default()))
    }

    /// Reads the conversation on screen, without subscribing to it.
    pub fn read<T>(self, read: impl FnOnce(&Conversation) -> T) -> T {
        read(&self.conversation.get_value().borrow())
    }

    /// Says how many runs are on screen, and subscribes to that.
    pub fn run_count(self) -> usize {
        self.run_signals.with(Vec::len)
    }

    /// Gives the run at this position, without subscribing to it.
    pub fn run_at(self, position: usize) -> Option<Arc<Run>> {
        self.read(|conversation| conversation.runs().get(position).cloned())
    }

    /// Gives the first run on screen, and subscribes to it.
    pub fn first_run(self) -> Option<Arc<Run>> {
        self.run_signals.with(|rows| rows.first().map(|row| row.get()))
    }

    /// Gives the last run on screen, and subscribes to it.
    pub fn last_run(self) -> Option<Arc<Run>> {
        self.run_signals.with(|rows| rows.last().map(|row| row.get()))
    }

    /// Gives the conversation on screen.
    pub fn shown(self) -> SharedConversation {
        self.conversation.get_value()
    }

    /// Says whether this very conversation is on screen, and not merely an equal one.
    pub fn shows(self, conversation: &SharedConversation) -> bool {
        Rc::ptr_eq(&self.shown(), conversation)
    }

    /// Finds the run that was started here and is still going in this conversation.
    pub fn live_run_of(self, conversation: &SharedConversation) -> Option<Rc<LiveRun>> {
        self.live_runs.with_value(|runs| runs.iter().find(|run| Rc::ptr_eq(&run.conversation, conversation)).cloned())
    }

    /// Finds the run that is still going in the conversation on screen.
    pub fn live_run(self) -> Option<Rc<LiveRun>> {
        self.live_run_of(&self.shown())
    }

    /// Gives the question of a run on screen that is still waiting for the MCP servers.
    pub fn unstarted_question(self) -> Option<String> {
        self.event_count.track();
        self.running.get().then(|| self.live_run())??.unstarted.borrow().clone()
    }

    /// Puts a conversation on screen. A run in the conversation that was shown goes on out of sight.
    pub fn show(self, conversation: SharedConversation) {
        self.marked.set(None);
        self.pointed.set(None);
        self.generation.update(|generation| *generation += 1);
        self.run_signals.set(Vec::new());
        self.conversation.set_value(conversation);
        self.refresh();
        self.running.set(self.live_run().inspect(|run| self.streaming.add(&run.streamed.borrow())).is_some());
    }

    /// Shows a conversation that only this pane holds. Nothing leads back to the conversation that was shown, so its
    /// run is stopped.
    pub fn show_copy(self, conversation: Conversation) {
        self.stop();
        self.show(Rc::new(RefCell::new(conversation)));
    }

    /// Shows another state of the same conversation, keeping open the cards that are open.
    pub fn replace(self, conversation: Conversation) {
        self.conversation.get_value().replace(conversation);
        self.refresh();
    }

    /// Brings the signals up to date with the conversation, and touches only those of the runs that have changed.
    pub fn refresh(self) {
        self.streaming.clear();
        self.read(|conversation| {
            let runs = conversation.runs();
            self.run_signals.maybe_update(|rows| {
                for (row, run) in
                    rows.iter().zip(runs).filter(|(row, run)| row.with_untracked(|shown| !Arc::ptr_eq(shown, run)))
                {
                    row.set(run.clone());
                }
                let before = rows.len();
                rows.truncate(runs.len());
                rows.extend(runs.iter().skip(before).cloned().map(ArcRwSignal::new));
                rows.len() != before
            });
            self.event_count.set(conversation.entries().len());
        });
    }

    /// Starts a run in the conversation on screen.
    pub fn start(self, task: RunTask, context: RunContext) {
        let conversation = self.shown();
        let redraw = move |piece: Option<&Reply>| match piece {
            _ if !self.shows(&conversation) => {}
            Some(piece) => self.streaming.add(piece),
            // Judging a long reply and drawing it each take a while, so they get a task each.
            None if self.streaming.is_long() => set_timeout(move || self.refresh(), Duration::ZERO),
            None => self.refresh(),
        };
        let (run, work) = LiveRun::start(self.shown(), task, context, Box::new(redraw));
        self.live_runs.update_value(|runs| runs.push(run.clone()));
        self.running.set(true);
        spawn_local(async move {
            work.await;
            if self.streaming.is_long() {
                BrowserClock.sleep(Duration::ZERO).await;
            }
            self.live_runs.update_value(|runs| runs.retain(|other| !Rc::ptr_eq(other, &run)));
            self.running.set(self.live_run().is_some());
        });
    }

    /// Stops the run in the conversation on screen, if there is one.
    pub fn stop(self) {
        self.live_run().inspect(|run| run.stop());
    }
}
