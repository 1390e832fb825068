//! Tracks whether Present mode is on, and how far into the conversation it has stepped.

use leptos::prelude::*;
use rebound_core::trace::Conversation;

use crate::features::history::ChatHistory;
use crate::features::runs::Pane;
use crate::features::shell::{Navigation, Page};

/// The state of Present mode.
pub struct Presenter {
    /// Whether the page is in Present mode.
    pub on: RwSignal<bool>,
    /// The chat's generation and the event that is shown. The generation keeps the step from applying to another
    /// conversation.
    step: RwSignal<Option<(u32, usize)>>,
    /// The pane that shows the chat as it was at `step`.
    pub replay: Pane,
    history: &'static ChatHistory,
    navigation: &'static Navigation,
}

impl Presenter {
    /// Makes the state, with Present mode off.
    pub fn new(history: &'static ChatHistory, navigation: &'static Navigation) -> Self {
        Self { on: RwSignal::default(), step: RwSignal::default(), replay: Pane::new(), history, navigation }
    }

    /// Gives the position of the event that is shown, or `None` while the newest is followed.
    pub fn step(&self) -> Option<usize> {
        self.step
            .get()
            .filter(|(generation, _)| *generation == self.history.pane.generation.get())
            .map(|(_, step)| step)
    }

    /// Shows the conversation up to this event, or with `None` follows the newest.
    pub fn go_to(&self, step: Option<usize>) {
        self.step.set(step.map(|step| (self.history.pane.generation.get_untracked(), step)));
    }

    /// Turns Present mode on, closes the panels, and goes to the chat.
    pub fn enter(&self) {
        self.on.set(true);
        self.go_to(None);
        self.navigation.lab_open.set(false);
        self.navigation.history_open.set(false);
        self.navigation.go(Page::Chat);
    }

    /// Turns Present mode off.
    pub fn leave(&self) {
        self.on.set(false);
        self.go_to(None);
    }

    /// Presents a recording from its first event.
    pub fn play(&self, title: String, conversation: Conversation) {
        self.history.show_recording(title, conversation);
        self.enter();
        self.go_to(Some(0));
    }

    /// Clears the stage by starting a new chat.
    pub fn reset(&self) {
        self.history.new_chat();
    }

    /// Says how many events the whole conversation has.
    pub fn events(&self) -> usize {
        self.history.pane.event_count.get()
    }

    /// Says how many of the events are shown.
    pub fn events_shown(&self) -> usize {
        self.step().map_or(self.events(), |step| self.events().min(step + 1))
    }

    /// Steps forward or back by this many events. From the last one on, the newest is followed.
    pub fn step_by(&self, change: isize) {
        let shown = self.events_shown().saturating_add_signed(change).max(1);
        self.go_to((shown < self.events()).then_some(shown - 1));
    }

    /// Gives a copy of the conversation that ends at the event that is shown.
    pub fn shown_so_far(&self) -> Conversation {
        let shown = self.events_shown();
        self.history.pane.read(|conversation| conversation.after_events(shown))
    }
}
