//! Records what an attempt at a tool has done, however the attempt ends.

use std::cell::Cell;

use rebound_base::json::Object;
use rebound_llm::Invocation;

use crate::config::Effect;
use crate::tools::custom::WorldState;
use crate::trace::{Call, Event, Journal, SideEffect, side_effect, world_state};

/// Watches one attempt. It records when it is dropped, since a timeout and Stop both drop the attempt.
pub struct EffectRecorder<'a> {
    journal: &'a Journal,
    state: &'a WorldState,
    call: &'a Invocation,
    before: Object,
    /// Whether the tool has said that it carried the call out.
    pub succeeded: bool,
    /// If there is one, a change to the state is taken back instead of recorded, and this is set.
    pub undoes: Option<&'a Cell<bool>>,
}

impl<'a> EffectRecorder<'a> {
    /// Starts watching, from the state as it is now.
    pub fn new(journal: &'a Journal, state: &'a WorldState, call: &'a Invocation) -> Self {
        Self { journal, state, call, before: state.borrow().clone(), succeeded: false, undoes: None }
    }

    /// Whether the call has acted although the state shows no change. A tool may act outside the state, so its word is
    /// taken, unless it can have known that the work was done.
    fn acted_unseen(&self) -> bool {
        let conversation = self.journal.conversation();
        let Some(run) = conversation.open_run() else { return false };
        let effect = run.effect_of(self.call);
        if effect == Effect::Unknown && run.acts_only_on_state(self.call) {
            return false;
        }
        let key = self.call.idempotency_key();
        let did_the_work = |earlier: &Call| {
            let is_this_call = earlier.result.is_none();
            let has_same_key = key.is_some() && (is_this_call || earlier.invocation().idempotency_key() == key);
            let is_same =
                !earlier.side_effects.is_empty() && (is_this_call || earlier.invocation().is_same_as(self.call));
            is_same && (effect == Effect::Repeatable || has_same_key || earlier.changed_state())
        };
        self.succeeded
            && effect != Effect::Reads
            && !world_state::since_reset(conversation.runs()).iter().any(|run| run.calls().any(did_the_work))
    }
}

impl Drop for EffectRecorder<'_> {
    fn drop(&mut self) {
        let changes = side_effect::changes(&self.before, &self.state.borrow());
        if let Some(was_undone) = self.undoes.filter(|_| !changes.is_empty()) {
            self.state.replace(std::mem::take(&mut self.before));
            was_undone.set(true);
        } else if !changes.is_empty() || self.acted_unseen() {
            self.journal.record(Event::Acted(SideEffect { changes }));
        }
    }
}
