//! Drives one run in this tab, whether or not its conversation is on screen.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, pending, select};
use leptos::prelude::*;
use rebound_base::time::Clock;
use rebound_core::agent::{Agent, RunRequest};
use rebound_core::config::Outage;
use rebound_core::pipeline::User;
use rebound_core::trace::{Choice, Conversation, Event, Journal, Observer};
use rebound_demo::sample::{Extras, world};
use rebound_llm::server::ollama;
use rebound_llm::{ModelSetup, Reply};

use crate::components::Binding;
use crate::features::model_server::Connection;
use crate::features::room;
use crate::platform::clock::BrowserClock;
use crate::platform::sandbox::FrameSandbox;
use crate::platform::served;

/// A conversation that a run adds to while a pane and the history read it.
pub type SharedConversation = Rc<RefCell<Conversation>>;

/// Brings the screen up to date. It gets each piece of a streaming reply, and `None` after each recorded event.
type Redraw = Box<dyn Fn(Option<&Reply>)>;

/// Says what a live run is to do.
pub enum RunTask {
    /// It answers a new question.
    Ask(Box<RunRequest>),
    /// It goes on with the conversation's open run, which has this model.
    Resume(ModelSetup),
}

impl RunTask {
    fn model(&self) -> &ModelSetup {
        match self {
            Self::Ask(request) => &request.model,
            Self::Resume(model) => model,
        }
    }
}

/// All that a run needs from the rest of the page.
pub struct RunContext {
    /// The model server that it asks.
    pub connection: &'static Connection,
    /// The live data, memory and MCP servers that its tools may use.
    pub extras: Extras,
    /// The reader of the outage switch, for a run that follows that switch.
    pub outage: Option<Box<dyn Fn() -> Outage>>,
    /// The callback that gets the conversation after each event.
    pub on_event: Box<dyn Fn(&Conversation)>,
}

/// A run that is going. It is the agent's link to the user, and passes each event on to the page.
pub struct LiveRun {
    /// The conversation that the run adds to.
    pub conversation: SharedConversation,
    /// The reply since the last event, for when the user comes back to it.
    pub streamed: RefCell<Reply>,
    /// The text that the user has typed in answer to Ask me.
    pub supplied: Binding<String>,
    /// Whether Ollama is still loading the model.
    pub loading_model: ArcRwSignal<bool>,
    /// The place in a room's queue, while a request waits there.
    pub place_in_queue: ArcRwSignal<Option<usize>>,
    /// The question, while the MCP servers are listing their tools. Only then can the run have its first event.
    pub unstarted: RefCell<Option<String>>,
    has_heard_from_model: Cell<bool>,
    redraw: Redraw,
    context: RunContext,
    stop: Cell<Option<oneshot::Sender<()>>>,
    choice: Cell<Option<oneshot::Sender<Choice>>>,
}

impl LiveRun {
    /// Gives the run, and the future that drives it to its end.
    pub fn start(
        conversation: SharedConversation,
        task: RunTask,
        context: RunContext,
        redraw: Redraw,
    ) -> (Rc<Self>, LocalBoxFuture<'static, ()>) {
        let (stop, stopped) = oneshot::channel();
        let clock: Rc<dyn Clock> = Rc::new(BrowserClock);
        let (transport, world) = (context.connection.connect(task.model())(&clock), world(&context.extras));
        let unstarted = match &task {
            RunTask::Ask(request) if !world.servers.is_empty() => Some(request.scenario.question.clone()),
            _ => None,
        };
        let run = Rc::new(Self {
            unstarted: unstarted.into(),
            conversation,
            streamed: RefCell::default(),
            supplied: Binding::new(String::new()),
            loading_model: ArcRwSignal::default(),
            place_in_queue: ArcRwSignal::default(),
            has_heard_from_model: Cell::default(),
            redraw,
            context,
            stop: Cell::new(Some(stop)),
            choice: Cell::default(),
        });
        let journal = Journal::new(run.conversation.clone(), clock.clone(), run.clone());
        let agent = Agent { transport, clock, user: run.clone(), world, sandbox: Rc::new(FrameSandbox) };
        let watched = run.clone();
        let work = async move {
            let waiting = match served::is_in_a_room() && !task.model().demo {
                true => watched.watch_queue().boxed_local(),
                false => watched.watch_loading(task.model().clone()).boxed_local(),
            };
            let stopped = stopped.map(drop).boxed_local();
            let driving = match task {
                RunTask::Ask(request) => agent.run(*request, &journal, stopped).boxed_local(),
                RunTask::Resume(_) => agent.resume(&journal, stopped).boxed_local(),
            };
            select(driving, waiting).await;
        };
        (run, work.boxed_local())
    }

    /// Tells the agent to stop, which then records the run as stopped.
    pub fn stop(&self) {
        self.stop.take();
    }

    /// Gives the user's choice to the call that waits for it.
    pub fn decide(&self, choice: Choice) {
        self.supplied.set(String::new());
        self.choice.take().and_then(|waiting| waiting.send(choice).ok());
    }

    /// Keeps `loading_model` up to date, and never returns. Ollama sends nothing while it loads a model, so only its
    /// list of loaded models can tell.
    async fn watch_loading(&self, model: ModelSetup) {
        let connection = self.context.connection;
        let server = untrack(|| connection.server().filter(|_| connection.is_ollama()));
        let mut loading = server.as_ref().and_then(|server| server.find(&model.name)).is_some_and(|it| !it.remote);
        while loading {
            BrowserClock.sleep(Duration::from_secs(1)).await;
            loading = !self.has_heard_from_model.get()
                && ollama::is_loaded(&connection.transport(), &model.name).await == Some(false);
            self.loading_model.set(loading && !self.has_heard_from_model.get());
        }
        pending().await
    }

    /// Keeps `place_in_queue` up to date, and never returns.
    async fn watch_queue(&self) {
        loop {
            BrowserClock.sleep(Duration::from_secs(1)).await;
            let is_waiting = self.streamed.borrow().content.is_empty();
            self.place_in_queue.set(if is_waiting { room::place_in_queue().await } else { None });
        }
    }

    fn note_model_is_up(&self) {
        if !self.has_heard_from_model.replace(true) {
            self.loading_model.set(false);
        }
    }
}

impl Observer for LiveRun {
    fn recorded(&self, conversation: &Conversation) {
        self.streamed.take();
        self.unstarted.take();
        if let Some(Event::Replied { .. }) = conversation.entries().last().map(|entry| &entry.event) {
            self.note_model_is_up();
        }
        (self.redraw)(None);
        (self.context.on_event)(conversation);
    }

    fn streamed(&self, piece: &Reply) {
        self.note_model_is_up();
        self.streamed.borrow_mut().append(piece.clone());
        (self.redraw)(Some(piece));
    }
}

impl User for LiveRun {
    fn choose(&self) -> LocalBoxFuture<'static, Choice> {
        let (answer, answered) = oneshot::channel();
        self.choice.set(Some(answer));
        answered.map(|choice| choice.unwrap_or(Choice::Skip)).boxed_local()
    }

    fn consent(&self) -> Option<LocalBoxFuture<'static, Choice>> {
        Some(self.choose())
    }

    fn outage(&self) -> Option<Outage> {
        self.context.outage.as_ref().map(|outage| outage())
    }
}
