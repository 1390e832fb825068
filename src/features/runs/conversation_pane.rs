//! A place on screen for a conversation, and the runs that were started there. The chat has one, as do lessons and
//! comparisons.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::grounding::Source;
use rebound_core::trace::{Conversation, Run, StepIndex};
use rebound_llm::Reply;

use super::SharedConversation;
use super::live_run::{LiveRun, RunContext, RunTask};
use super::streaming_reply::StreamingReply;

/// There are only a few, and each lasts as long as the page.
#[derive(Clone, Copy)]
pub struct Pane(&'static PaneState);

impl Deref for Pane {
    type Target = PaneState;

    fn deref(&self) -> &PaneState {
        self.0
    }
}

#[derive(Default)]
pub struct PaneState {
    conversation: StoredValue<SharedConversation, LocalStorage>,
    /// Each run has its own signal, so that an event redraws one run.
    pub run_signals: RwSignal<Vec<ArcRwSignal<Arc<Run>>>>,
    /// Counts the conversations shown, so that one's cards are never kept for another.
    pub generation: RwSignal<u32>,
    /// Changes with every event.
    pub event_count: RwSignal<usize>,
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
    pub fn new() -> Self {
        Self(Box::leak(Box::default()))
    }

    pub fn read<T>(self, read: impl FnOnce(&Conversation) -> T) -> T {
        read(&self.conversation.get_value().borrow())
    }

    pub fn run_count(self) -> usize {
        self.run_signals.with(Vec::len)
    }

    pub fn run_at(self, position: usize) -> Option<Arc<Run>> {
        self.read(|conversation| conversation.runs().get(position).cloned())
    }

    /// The first run of the conversation on screen.
    pub fn first_run(self) -> Option<Arc<Run>> {
        self.run_signals.with(|rows| rows.first().map(|row| row.get()))
    }

    pub fn last_run(self) -> Option<Arc<Run>> {
        self.run_signals.with(|rows| rows.last().map(|row| row.get()))
    }

    pub fn shown(self) -> SharedConversation {
        self.conversation.get_value()
    }

    pub fn shows(self, conversation: &SharedConversation) -> bool {
        Rc::ptr_eq(&self.shown(), conversation)
    }

    pub fn live_run_of(self, conversation: &SharedConversation) -> Option<Rc<LiveRun>> {
        self.live_runs.with_value(|runs| runs.iter().find(|run| Rc::ptr_eq(&run.conversation, conversation)).cloned())
    }

    pub fn live_run(self) -> Option<Rc<LiveRun>> {
        self.live_run_of(&self.shown())
    }

    /// The question of a run on screen that is still waiting for the MCP servers.
    pub fn unstarted_question(self) -> Option<String> {
        self.event_count.track();
        self.running.get().then(|| self.live_run())??.unstarted.borrow().clone()
    }

    /// A run in the conversation that was shown goes on out of sight.
    pub fn show(self, conversation: SharedConversation) {
        self.marked.set(None);
        self.pointed.set(None);
        self.generation.update(|generation| *generation += 1);
        self.run_signals.set(Vec::new());
        self.conversation.set_value(conversation);
        self.refresh();
        self.running.set(self.live_run().inspect(|run| self.streaming.add(&run.streamed.borrow())).is_some());
    }

    /// Nothing leads back to the conversation that was shown, so its run is stopped.
    pub fn show_copy(self, conversation: Conversation) {
        self.stop();
        self.show(Rc::new(RefCell::new(conversation)));
    }

    /// Shows another state of the same conversation, keeping open the cards that are open.
    pub fn replace(self, conversation: Conversation) {
        self.conversation.get_value().replace(conversation);
        self.refresh();
    }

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

    /// In the conversation on screen.
    pub fn start(self, task: RunTask, context: RunContext) {
        let conversation = self.shown();
        let redraw = move |piece: Option<&Reply>| match piece {
            _ if !self.shows(&conversation) => {}
            Some(piece) => self.streaming.add(piece),
            None => self.refresh(),
        };
        let (run, work) = LiveRun::start(self.shown(), task, context, Box::new(redraw));
        self.live_runs.update_value(|runs| runs.push(run.clone()));
        self.running.set(true);
        spawn_local(async move {
            work.await;
            self.live_runs.update_value(|runs| runs.retain(|other| !Rc::ptr_eq(other, &run)));
            self.running.set(self.live_run().is_some());
        });
    }

    pub fn stop(self) {
        self.live_run().inspect(|run| run.stop());
    }
}
