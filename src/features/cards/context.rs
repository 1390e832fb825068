//! Holds what the cards of one run share: where the run is, which buttons it gets, and its signals.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::grounding::Claim;
use rebound_core::trace::{Fork, Run, StepIndex};

use crate::features::runs::Pane;
use crate::features::shell::App;

/// Says which buttons the cards of a run that has ended get.
#[derive(Clone, Copy, PartialEq)]
pub enum CardButtons {
    /// They get no button that starts a run.
    None,
    /// The run can be compared, forked, searched for faults, or saved as a test.
    Analysis,
    /// The run is in the chat, so it can also be tried again.
    Chat,
}

/// Says which run a card belongs to, and what its buttons lead to.
#[derive(Clone, Copy)]
pub struct CardContext {
    /// The state that the buttons act on.
    pub app: &'static App,
    /// The pane that shows the run's conversation.
    pub pane: Pane,
    /// The buttons that the run gets.
    pub buttons: CardButtons,
    /// The run's position in its conversation.
    pub position: usize,
}

impl CardContext {
    /// Reads the runs up to and including this one. There are none if this one is gone.
    pub fn read_runs<T>(self, read: impl FnOnce(&[Arc<Run>]) -> T) -> T {
        self.pane.read(|conversation| read(conversation.runs().get(..=self.position).unwrap_or_default()))
    }

    /// Says whether the run is another agent's.
    pub fn is_external(self) -> bool {
        self.pane.run_at(self.position).is_some_and(|run| run.is_external())
    }

    /// Says where the run was forked from another, if it was.
    pub fn fork(self) -> Option<Fork> {
        self.pane.run_at(self.position)?.start.fork.clone()
    }

    /// Says whether the user wrote what the card of this step says.
    pub fn is_edited(self, step: StepIndex) -> bool {
        self.fork().is_some_and(|fork| fork.at == step && fork.edited.is_user_written())
    }
}

/// The signals that all the cards of one run read.
#[derive(Clone)]
pub struct RunSignals {
    /// The run as it is now.
    pub run: ArcRwSignal<Arc<Run>>,
    /// The values in the run's answer, each with its source.
    pub claims: ArcMemo<Vec<Claim>>,
    /// Whether drafts that repeat the one before have cards of their own.
    pub repeats_unfolded: ArcRwSignal<bool>,
}
