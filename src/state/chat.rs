//! The message box, and asking in the conversation that is open.

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::agent::Job;
use rebound_core::trace::Origin;
use rebound_worlds::sample::catalogue;

use super::{Connection, Launcher, Library, Notices, Presenter, Setup, Topic};

pub struct Chat {
    pub message: RwSignal<String>,
    pub library: &'static Library,
    pub setup: &'static Setup,
    pub connection: &'static Connection,
    pub(super) presenter: &'static Presenter,
    pub(super) launcher: &'static Launcher,
    pub(super) notices: Notices,
}

/// If any of this changes while a question waits for a connection, the user has moved on.
#[derive(PartialEq)]
struct Situation {
    conversation: u32,
    events: usize,
    message: String,
    demo: bool,
}

impl Chat {
    /// If that cannot be done now, the question waits in the message box.
    pub fn ask(&'static self, question: String, origin: Origin) {
        spawn_local(async move {
            if untrack(|| self.connection.model()).is_none() {
                if self.message.with_untracked(|message| message.trim().is_empty()) {
                    self.message.set(question.clone());
                }
                let before = untrack(|| self.situation());
                // This can take minutes.
                self.connection.check().await;
                if untrack(|| self.situation()) != before {
                    return;
                }
            }
            untrack(|| self.start(question, origin));
        });
    }

    fn situation(&self) -> Situation {
        let thread = self.library.chat;
        Situation {
            conversation: thread.generation.get(),
            events: thread.length.get(),
            message: self.message.get(),
            demo: self.setup.settings.with(|settings| settings.demo),
        }
    }

    fn start(&self, question: String, origin: Origin) {
        let thread = self.library.chat;
        let Some(model) = self.connection.model().filter(|_| !thread.running.get()) else { return };
        let scenario = self.setup.scenario_for(question);
        if let Err(cause) = scenario.validate(&catalogue()) {
            return self.notices.tell(Topic::Starting, format!("That cannot be sent: {cause}."));
        }
        self.notices.clear(Topic::Starting);
        if self.message.with(|message| message.trim() == scenario.question) {
            self.message.set(String::new());
        }
        self.presenter.step.set(None);
        self.launcher.run_in_chat(thread, Job { scenario, model, origin }, Box::new(self.library.writer()));
    }
}
