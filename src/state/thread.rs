//! A conversation on screen, and the run that may be adding to it. The chat has one, as do lessons and comparisons.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, pending, select};
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::agent::{Agent, Job, User};
use rebound_core::base::time::Clock;
use rebound_core::model::ollama::server;
use rebound_core::scenario::Outage;
use rebound_core::trace::sources::Source;
use rebound_core::trace::{Choice, Conversation, Journal, ModelSetup, Observer, Reply, Run, Spot};
use rebound_worlds::sample::{Extras, world};

use super::connection::Connection;
use super::incoming::Incoming;
use crate::browser::clock::BrowserClock;
use crate::browser::sandbox::FrameSandbox;

pub type Shared = Rc<RefCell<Conversation>>;

/// There are only a few, and each lasts as long as the page.
#[derive(Clone, Copy)]
pub struct Thread(&'static ThreadState);

impl Deref for Thread {
    type Target = ThreadState;

    fn deref(&self) -> &ThreadState {
        self.0
    }
}

#[derive(Default)]
pub struct ThreadState {
    conversation: StoredValue<Shared, LocalStorage>,
    /// Each run has its own signal, so that an event redraws one run.
    pub rows: RwSignal<Vec<ArcRwSignal<Arc<Run>>>>,
    /// Counts the conversations shown, so that one's cards are never kept for another.
    pub generation: RwSignal<u32>,
    /// Changes with every event.
    pub length: RwSignal<usize>,
    pub incoming: Incoming,
    pub running: RwSignal<bool>,
    pub loading_model: RwSignal<bool>,
    /// The card that a comparison points at.
    pub marked: RwSignal<Option<Spot>>,
    /// The source of the value in an answer that was last pointed at.
    pub pointed: RwSignal<Option<Source>>,
    stop: StoredValue<Option<oneshot::Sender<()>>>,
    choice: StoredValue<Option<oneshot::Sender<Choice>>>,
}

/// What a run needs from the rest of the page.
pub struct Hookup {
    pub connection: &'static Connection,
    pub extras: Extras,
    /// The outage switch, for a run that follows it.
    pub outage: Option<Box<dyn Fn() -> Outage>>,
    pub on_event: Box<dyn Fn(&Conversation)>,
}

impl Thread {
    pub fn new() -> Self {
        Self(Box::leak(Box::default()))
    }

    pub fn read<T>(self, read: impl FnOnce(&Conversation) -> T) -> T {
        read(&self.conversation.get_value().borrow())
    }

    pub fn last_run(self) -> Option<Arc<Run>> {
        self.rows.with(|rows| rows.last().map(|row| row.get()))
    }

    /// A run that is still going is stopped, and ends in its own conversation.
    pub fn show(self, conversation: Shared) {
        self.stop();
        self.running.set(false);
        self.marked.set(None);
        self.pointed.set(None);
        self.generation.update(|generation| *generation += 1);
        self.rows.set(Vec::new());
        self.conversation.set_value(conversation);
        self.refresh();
    }

    pub fn show_copy(self, conversation: Conversation) {
        self.show(Rc::new(RefCell::new(conversation)));
    }

    /// Shows another state of the same conversation, keeping open the cards that are open.
    pub fn replace(self, conversation: Conversation) {
        self.conversation.get_value().replace(conversation);
        self.refresh();
    }

    pub fn refresh(self) {
        self.incoming.clear();
        self.read(|conversation| {
            let runs = conversation.runs();
            self.rows.maybe_update(|rows| {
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
            self.length.set(conversation.entries().len());
        });
    }

    pub fn start(self, job: Job, hookup: Hookup) {
        let (stop, stopped) = oneshot::channel();
        self.stop.set_value(Some(stop));
        self.running.set(true);
        let connection = hookup.connection;
        let clock: Rc<dyn Clock> = Rc::new(BrowserClock);
        let watcher = Rc::new(Watcher {
            thread: self,
            generation: self.generation.get_untracked(),
            outage: hookup.outage,
            on_event: hookup.on_event,
        });
        let agent = Agent {
            transport: connection.connect(&job.model)(&clock),
            clock: clock.clone(),
            user: watcher.clone(),
            world: world(&hookup.extras),
            sandbox: Rc::new(FrameSandbox),
        };
        let journal = Journal::new(self.conversation.get_value(), clock, watcher.clone());
        spawn_local(async move {
            let loading = self.watch_loading(connection, job.model.clone()).boxed_local();
            select(agent.run(job, &journal, stopped.map(drop)).boxed_local(), loading).await;
            if watcher.is_shown() {
                self.running.set(false);
                self.loading_model.set(false);
            }
        });
    }

    /// Ollama sends nothing while it loads a model, so only its list of loaded models can tell.
    async fn watch_loading(self, connection: &'static Connection, model: ModelSetup) {
        let mut loading = !model.demo;
        while loading {
            BrowserClock.sleep(Duration::from_secs(1)).await;
            let replied = untrack(|| {
                !self.incoming.content.is_empty() || self.last_run().is_some_and(|run| run.calls().next().is_some())
            });
            loading = !replied && server::is_loaded(&connection.ollama(), &model.name).await == Some(false);
            self.loading_model.set(loading);
        }
        pending().await
    }

    pub fn stop(self) {
        self.stop.set_value(None);
    }

    pub fn choose(self, choice: Choice) {
        self.choice.write_value().take().and_then(|waiting| waiting.send(choice).ok());
    }
}

struct Watcher {
    thread: Thread,
    generation: u32,
    outage: Option<Box<dyn Fn() -> Outage>>,
    on_event: Box<dyn Fn(&Conversation)>,
}

impl Watcher {
    fn is_shown(&self) -> bool {
        self.thread.generation.get_untracked() == self.generation
    }
}

impl Observer for Watcher {
    fn recorded(&self, conversation: &Conversation) {
        if self.is_shown() {
            self.thread.refresh();
        }
        (self.on_event)(conversation);
    }

    fn streamed(&self, piece: &Reply) {
        if self.is_shown() {
            self.thread.incoming.add(piece);
        }
    }
}

impl User for Watcher {
    fn choose(&self) -> LocalBoxFuture<'static, Choice> {
        let (answer, answered) = oneshot::channel();
        self.thread.choice.set_value(Some(answer));
        answered.map(|choice| choice.unwrap_or(Choice::Skip)).boxed_local()
    }

    fn outage(&self) -> Option<Outage> {
        self.outage.as_ref().map(|outage| outage())
    }
}
