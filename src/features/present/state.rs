//! Present mode, and how far into the conversation it has stepped.

use leptos::prelude::*;
use rebound_core::trace::Conversation;

use crate::features::history::ChatHistory;
use crate::features::runs::Pane;
use crate::features::shell::{Navigation, Page};

pub struct Presenter {
    pub on: RwSignal<bool>,
    /// With the chat's generation, so that it says nothing about another conversation.
    step: RwSignal<Option<(u32, usize)>>,
    /// The chat as it was at `step`.
    pub replay: Pane,
    history: &'static ChatHistory,
    navigation: &'static Navigation,
}

impl Presenter {
    pub fn new(history: &'static ChatHistory, navigation: &'static Navigation) -> Self {
        Self { on: RwSignal::default(), step: RwSignal::default(), replay: Pane::new(), history, navigation }
    }

    /// The event that is shown. `None` follows the newest.
    pub fn step(&self) -> Option<usize> {
        self.step
            .get()
            .filter(|(generation, _)| *generation == self.history.pane.generation.get())
            .map(|(_, step)| step)
    }

    pub fn go_to(&self, step: Option<usize>) {
        self.step.set(step.map(|step| (self.history.pane.generation.get_untracked(), step)));
    }

    pub fn enter(&self) {
        self.on.set(true);
        self.go_to(None);
        self.navigation.lab_open.set(false);
        self.navigation.history_open.set(false);
        self.navigation.go(Page::Chat);
    }

    pub fn leave(&self) {
        self.on.set(false);
        self.go_to(None);
    }

    /// From its first event.
    pub fn play(&self, title: String, conversation: Conversation) {
        self.history.show_recording(title, conversation);
        self.enter();
        self.go_to(Some(0));
    }

    pub fn reset(&self) {
        self.history.new_chat();
    }

    pub fn events(&self) -> usize {
        self.history.pane.event_count.get()
    }

    pub fn events_shown(&self) -> usize {
        self.step().map_or(self.events(), |step| self.events().min(step + 1))
    }

    pub fn step_by(&self, change: isize) {
        let shown = self.events_shown().saturating_add_signed(change).max(1);
        self.go_to((shown < self.events()).then_some(shown - 1));
    }

    pub fn shown_so_far(&self) -> Conversation {
        let shown = self.events_shown();
        self.history.pane.read(|conversation| conversation.after_events(shown))
    }
}
