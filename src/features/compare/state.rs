//! Holds a finished run, and the rerun that it is compared with.

use rebound_core::agent::RunRequest;
use rebound_core::config::{Policy, Scenario};
use rebound_core::trace::{Conversation, Origin, Run, world_state};
use rebound_llm::ModelSetup;

use crate::features::runs::{DetachedRun, Launcher, Pane};

/// The state of the Compare dialog.
pub struct Comparison {
    /// The conversation whose last run is compared.
    pub original: Pane,
    /// The conversation in which that run is made again.
    pub rerun: Pane,
    launcher: &'static Launcher,
}

impl Comparison {
    /// Makes a comparison with two empty panes.
    pub fn new(launcher: &'static Launcher) -> Self {
        Self { original: Pane::new(), rerun: Pane::new(), launcher }
    }

    /// Turns to the last run of `original`. If that was the last to be compared, its rerun is still there.
    pub fn open(&self, original: Conversation) {
        if self.original.read(|shown| *shown != original) {
            self.original.show_copy(original);
            self.rerun.show_copy(Conversation::default());
        }
    }

    /// Runs the original's scenario again from the same state, under this policy and with this model.
    pub fn run_again(&self, original: &Run, policy: Policy, model: &ModelSetup) {
        let start = &original.start;
        // The same model keeps the original's sampling, so that only one thing changes.
        let model = if model.name == start.model.name { &start.model } else { model }.clone();
        self.rerun.show_copy(self.original.read(Conversation::seen_by_last_run));
        let state = self.original.read(|conversation| world_state::before_last(conversation.runs()));
        let request =
            RunRequest { scenario: Scenario { policy, state, ..start.scenario.clone() }, model, origin: Origin::Rerun };
        self.launcher.run_detached(self.rerun, request, DetachedRun::like_run(start));
    }
}
