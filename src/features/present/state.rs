//! Tracks whether Present mode is on, and how far into the conversation it has stepped.

use leptos::prelude::*;
use rebound_core::trace::{Conversation, steps};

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
    /// Whether a recording is played with its retries and repeats too.
    pub every_step: RwSignal<bool>,
    /// The pane that shows the chat as it was at `step`.
    pub replay: Pane,
    history: &'static ChatHistory,
    navigation: &'static Navigation,
}

impl Presenter {
    /// Makes the state, with Present mode off.
    pub fn new(history: &'static ChatHistory, navigation: &'static Navigation) -> Self {
        let (on, step, every_step) = Default::default();
        Self { on, step, every_step, replay: Pane::new(), history, navigation }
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

    /// Lists the steps of the conversation, each as the number of events that it shows.
    fn steps(&self) -> Vec<usize> {
        self.history.pane.event_count.track();
        self.history.pane.read(if self.plays_recording() && !self.every_step.get() { steps::key } else { steps::all })
    }

    /// Says whether a recording is on stage. Only its key steps are played, unless `every_step` is set.
    pub fn plays_recording(&self) -> bool {
        self.history.shows_recording.get()
    }

    /// Says how many of the events are shown.
    fn events_shown(&self) -> usize {
        let events = self.history.pane.event_count.get();
        self.step().map_or(events, |step| events.min(step + 1))
    }

    /// Gives the number of the step that is shown, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        let (steps, shown) = (self.steps(), self.events_shown());
        (steps.partition_point(|events| *events <= shown), steps.len())
    }

    /// Goes forward or back by this many steps. From the last one on, the newest event is followed.
    pub fn step_by(&self, change: isize) {
        let (current, total) = self.progress();
        let wanted = current.saturating_add_signed(change).max(1);
        self.go_to(self.steps().get(wanted - 1).filter(|_| wanted < total).map(|events| events - 1));
    }

    /// Gives a copy of the conversation that ends at the event that is shown.
    pub fn shown_so_far(&self) -> Conversation {
        let shown = self.events_shown();
        self.history.pane.read(|conversation| conversation.after_events(shown))
    }
}
