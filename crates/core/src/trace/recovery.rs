//! Works out which failed calls a later call has made good.

use rebound_base::text::has_phrase;
use rebound_llm::Invocation;

use super::{Call, FailureKind, Run};
use crate::config::{Effect, StandIn};

/// Gives the first id that the call names.
fn first_id(call: &Invocation) -> Option<String> {
    let [ids, _] = call.ids_and_contents();
    ids.into_iter().next()
}

impl Run {
    /// Lists the failed calls that no later call made good.
    pub fn unrecovered_calls(&self) -> Vec<&Call> {
        let mut unrecovered: Vec<&Call> = Vec::new();
        for iteration in &self.iterations {
            for good in iteration.calls.iter().filter(|call| call.output().is_some()) {
                unrecovered.retain(|failed| !self.is_recovered_by(failed, good));
            }
            // Once the same change has been made, its earlier failures are history, even if its reply was lost.
            for acted in iteration.calls.iter().filter(|call| !call.side_effects.is_empty()) {
                unrecovered.retain(|failed| !self.is_same_call(failed.invocation(), acted.invocation()));
            }
            let failed = iteration.calls.iter().filter(|call| call.result.is_some() && call.output().is_none());
            let was_held = |call: &Call| matches!(call.failure(), Some(FailureKind::Repeated | FailureKind::Undone));
            let was_shown_done = |call: &Call| call.came_with_a_lookup() && !call.side_effects.is_empty();
            unrecovered.extend(failed.filter(|call| !was_held(call) && !was_shown_done(call)));
        }
        unrecovered
    }

    /// Whether `good` makes up for `failed`. A refusal is put right with other arguments, and any other failure only by
    /// the same call. A lookup that never reached a tool is made good by any result, and a change whose reply was lost
    /// by looking at what it changed.
    fn is_recovered_by(&self, failed: &Call, good: &Call) -> bool {
        let (asked, later) = (failed.invocation(), good.invocation());
        if self.is_another_part(asked, later) {
            return false;
        }
        if !failed.reached_tool() {
            return self.effect_of(asked) == Effect::Reads || self.could_correct(failed, later);
        }
        let is_corrected = self.could_correct(failed, later)
            && match failed.failure() {
                Some(FailureKind::BadInput) => true,
                // It may be a no to the whole request, so only a call about the same record can put it right.
                Some(FailureKind::Declined) => first_id(asked).is_some_and(|id| Some(id) == first_id(later)),
                _ => false,
            };
        let is_confirmed = !failed.side_effects.is_empty() && failed.gave_no_outcome() && self.checks(good, failed);
        let stands_in = |it: &StandIn| {
            self.tool(&it.tool).is_some_and(|tool| it.call_for(asked, &tool.parameters).is_spelled_like(later))
        };
        let is_replaced = self
            .metadata_of(asked)
            .is_some_and(|tool| tool.effect == Effect::Reads && tool.stand_ins.iter().any(stands_in));
        self.is_same_call(asked, later) || is_replaced || is_corrected || is_confirmed
    }

    /// Whether two lookups are about different things that the question names, such as two towns.
    fn is_another_part(&self, asked: &Invocation, later: &Invocation) -> bool {
        let has_own_subject = |call: &Invocation, other: &Invocation| {
            let is_shared = |text: &str| other.texts().any(|it| has_phrase(it, text) || has_phrase(text, it));
            call.texts().any(|text| !is_shared(text) && has_phrase(self.question(), text))
        };
        self.effect_of(asked) == Effect::Reads && has_own_subject(asked, later) && has_own_subject(later, asked)
    }

    /// Whether `later` could be `failed` put right. A change to another record is no correction, unless the first was
    /// nowhere to be found, and so a slip.
    fn could_correct(&self, failed: &Call, later: &Invocation) -> bool {
        let asked = failed.invocation();
        let is_real = |id: String| {
            let mut given = self.calls().filter_map(Call::output).chain([self.question()]);
            given.any(|text| has_phrase(text, &id))
        };
        let moves_on =
            || first_id(asked).filter(|id| first_id(later).is_some_and(|other| other != *id)).is_some_and(is_real);
        asked.name == later.name && (self.effect_of(asked) == Effect::Reads || !moves_on())
    }
}
