//! Holds the text of the message box, and asks questions in the conversation that is open.

use std::cell::Cell;
use std::pin::pin;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::time::timeout;
use rebound_core::agent::RunRequest;
use rebound_core::config::{Example, Scenario};
use rebound_core::trace::Origin;
use rebound_demo::bundled;
use rebound_demo::sample::{catalogue, examples};
use rebound_eval::import;
use rebound_eval::suite::Suite;

use crate::features::history::ChatHistory;
use crate::features::lab::RunSetup;
use crate::features::model_server::Connection;
use crate::features::notices::{Notices, Topic};
use crate::features::present::Presenter;
use crate::features::runs::Launcher;
use crate::features::storage::tab_storage;
use crate::platform::clock::BrowserClock;
use crate::platform::lazy::{NOT_FETCHED, lazy_fn};
use crate::settings::LabSetup;

/// The state of the Chat page.
pub struct Chat {
    /// The text in the message box, which outlives a reload.
    pub message: RwSignal<String>,
    /// The saved conversations, with the one that is open.
    pub history: &'static ChatHistory,
    /// The set-up that the next run gets.
    pub setup: &'static RunSetup,
    /// The model server that questions go to.
    pub connection: &'static Connection,
    presenter: &'static Presenter,
    launcher: &'static Launcher,
    notices: Notices,
    /// The example that was picked, until it has run.
    example: StoredValue<Option<PickedExample>>,
    /// The last question that the page put in the message box, as opposed to one that the user typed.
    suggested: StoredValue<String>,
    /// Counts the questions asked, so that only the newest goes on after waiting for a connection.
    asked: StoredValue<u32>,
}

/// An example question that the user picked in an empty chat.
#[derive(Clone)]
pub enum PickedExample {
    /// It is one of the sample world's questions.
    Sample(&'static examples::SampleQuestion),
    /// It comes with another world.
    OfWorld(Example),
}

impl PickedExample {
    /// Gives the example's question.
    pub fn question(&self) -> &str {
        match self {
            Self::Sample(example) => example.question,
            Self::OfWorld(example) => &example.question,
        }
    }

    fn is_outage(&self) -> bool {
        matches!(self, Self::Sample(example) if example.is_outage)
    }

    fn stage(&self, scenario: &mut Scenario) {
        match self {
            Self::Sample(example) => example.stage(scenario),
            Self::OfWorld(example) => example.staging.iter().for_each(|staging| staging.apply(scenario)),
        }
    }
}

/// The state of the chat at one moment. If any of this changes while a question waits for a connection, the user has
/// moved on.
#[derive(PartialEq)]
struct ChatSnapshot {
    asked: u32,
    conversation: u32,
    events: usize,
    message: String,
    demo: bool,
}

const QUESTION_REPLACED: &str = "That question replaced your unsent one.";
const STILL_RUNNING: &str =
    "A run is still going, so your question was not sent. Send it when that ends, or press Stop.";
const NO_MODEL: &str = "No model is connected, so your question was not sent. It waits in the message box.";
const STILL_LOADING: &str = "The rest of Rebound is still loading. Your question will be sent in a moment.";

type Start = fn(&'static Chat, String, Origin);

// Gives the function that starts a run, and with it the whole agent.
lazy_fn!(runs, starter: Start = Chat::start);

impl Chat {
    /// Makes the chat's state, with the message that this tab had before a reload.
    pub fn new(
        history: &'static ChatHistory,
        setup: &'static RunSetup,
        connection: &'static Connection,
        presenter: &'static Presenter,
        launcher: &'static Launcher,
        notices: Notices,
    ) -> Self {
        Effect::new(move || connection.model().map_or((), |_| notices.clear(Topic::Starting)));
        Effect::new(move || {
            if !history.pane.running.get() {
                notices.clear(Topic::Busy);
            }
        });
        let (message, (example, suggested, asked)) = (tab_storage::signal("message"), Default::default());
        Self { message, history, setup, connection, presenter, launcher, notices, example, suggested, asked }
    }

    /// Asks an example's question, with the faults that the example stages.
    pub fn ask_example(&'static self, example: PickedExample) {
        if example.is_outage() {
            self.setup.edit_lab(|lab| lab.scenario.outage.on = true);
        }
        self.example.set_value(Some(example.clone()));
        self.ask(example.question().into(), Origin::Asked);
    }

    /// Switches to the world of this name, and leaves any open link. A conversation keeps its world, so another needs a
    /// new chat.
    pub fn enter_world(&self, name: &str) {
        self.setup.link.replace(None);
        self.setup.edit_lab(|lab| lab.world = name.into());
        if self.history.pane.first_run().is_some_and(|run| run.start.scenario.world != name) {
            self.history.new_chat();
        }
    }

    /// Makes a world from the imported conversation that is open, switches to it, and offers its first question.
    pub fn make_world(&'static self) {
        let Some(world) = self.history.pane.read(|conversation| import::world(&self.history.title(), conversation))
        else {
            return;
        };
        if let Err(cause) = world.validate(&catalogue()) {
            return self.notices.tell(Topic::File, format!("This cannot be run again: {cause}."));
        }
        world.examples.first().inspect(|first| self.suggest(&first.question, QUESTION_REPLACED));
        self.enter_world(&self.setup.tool_store.worlds.add(Suite::of_world(world)));
    }

    /// Sets up a link's scenario in a new chat, and waits for Send.
    pub fn open_link(&'static self, mut scenario: Scenario) {
        bundled::apply_to(&mut scenario);
        if !scenario.question.is_empty() {
            self.suggest(&scenario.question, "The link's question replaced your unsent one.");
        }
        self.history.new_chat();
        self.setup.link.replace(Some(LabSetup { scenario, seed_pinned: true, ..LabSetup::default() }));
    }

    /// Gives the text in the message box, if the user typed or changed it.
    fn typed(&self) -> Option<String> {
        Some(self.message.get_untracked()).filter(|text| !text.trim().is_empty() && *text != self.suggested.get_value())
    }

    /// Puts a question in the message box. If that replaces the user's own words, Undo is offered with `replaced`.
    fn suggest(&'static self, question: &str, replaced: &str) {
        if self.message.with_untracked(|message| message.trim() == question) {
            return;
        }
        if let Some(unsent) = self.typed() {
            self.notices.undo.offer(replaced, move || {
                // What was typed in the meantime stays too.
                let since = self.typed().map(|typed| format!("\n{typed}")).unwrap_or_default();
                self.message.set(unsent + &since);
            });
        }
        self.message.set(question.into());
        self.suggested.set_value(question.into());
    }

    /// Sends the text in the message box. While a run is going, it says why that has to wait.
    pub fn send(&'static self) {
        let question = self.message.get_untracked().trim().to_owned();
        let is_being_asked = self.history.pane.unstarted_question().is_some_and(|asked| asked == question);
        if question.is_empty() || is_being_asked {
            return;
        }
        if self.history.pane.running.get_untracked() {
            self.notices.tell(Topic::Busy, STILL_RUNNING);
        } else {
            self.ask(question, Origin::Asked);
        }
    }

    /// Starts a run for `question`. If that cannot be done now, the question waits in the message box.
    pub fn ask(&'static self, question: String, origin: Origin) {
        self.asked.update_value(|asked| *asked += 1);
        spawn_local(async move {
            if untrack(|| self.connection.model()).is_none() {
                if self.typed().is_none() {
                    self.suggest(&question, QUESTION_REPLACED);
                }
                let before = untrack(|| self.snapshot());
                // The check can take minutes.
                self.connection.check().await;
                if untrack(|| self.snapshot()) != before {
                    return;
                }
            }
            if let Some(start) = self.fetch_agent(&question).await {
                untrack(|| start(self, question, origin));
            }
        });
    }

    /// Waits for the agent's code, and says so if that takes a while. It gives nothing if the user has moved on by then.
    async fn fetch_agent(&'static self, question: &str) -> Option<Start> {
        let place = || (self.asked.get_value(), self.history.pane.generation.get_untracked());
        let (before, mut fetching) = (place(), pin!(starter()));
        let start = match timeout(&BrowserClock, Duration::from_millis(500), &mut fetching).await {
            Some(start) => start,
            None => {
                self.notices.tell(Topic::Starting, STILL_LOADING);
                fetching.await.inspect(|_| self.notices.clear(Topic::Starting))
            }
        };
        if start.is_none() {
            self.suggest(question, QUESTION_REPLACED);
            self.notices.tell(Topic::Starting, NOT_FETCHED);
        }
        start.filter(|_| place() == before)
    }

    fn snapshot(&self) -> ChatSnapshot {
        let pane = self.history.pane;
        ChatSnapshot {
            asked: self.asked.get_value(),
            conversation: pane.generation.get(),
            events: pane.event_count.get(),
            message: self.message.get(),
            demo: self.setup.settings.with(|settings| settings.demo),
        }
    }

    fn start(&'static self, question: String, mut origin: Origin) {
        let pane = self.history.pane;
        let Some(model) = self.connection.model() else {
            self.suggest(&question, QUESTION_REPLACED);
            return self.notices.tell(Topic::Starting, NO_MODEL);
        };
        if pane.running.get() {
            return;
        }
        let mut scenario = self.setup.scenario_for(question);
        if let Err(cause) = scenario.validate(&catalogue()) {
            return self.notices.tell(Topic::Starting, format!("That cannot be sent: {cause}."));
        }
        self.notices.clear(Topic::Starting);
        if self.history.shows_recording.get() {
            self.history.new_chat();
            origin = Origin::Asked;
        }
        let example = self.example.write_value().take().filter(|example| example.question() == scenario.question);
        let live_data = example.as_ref().is_none_or(|example| !example.is_outage());
        example.inspect(|example| example.stage(&mut scenario));
        self.presenter.go_to(None);
        // The message stays in the composer until it is in the conversation, so that a reload in between does not lose
        // it.
        let (write, unsaved) = (self.history.writer(), Cell::new(Some(scenario.question.clone())));
        let save = move || {
            write();
            if unsaved.take().is_some_and(|sent| self.message.with_untracked(|message| message.trim() == sent)) {
                self.message.set(String::new());
            }
        };
        self.launcher.run_in_chat(pane, RunRequest { scenario, model, origin }, live_data, Box::new(save));
    }
}
