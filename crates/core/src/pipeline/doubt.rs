//! Settles the doubt about a write that gave no outcome, so that it can go again.

use rebound_llm::Invocation;

use super::ToolPipeline;
use super::write_check::Verification;
use crate::config::Defence;
use crate::defences::safe_writes;
use crate::trace::{Call, Choice, Event, FailureKind};

impl ToolPipeline<'_> {
    /// Whether `call` may run although it repeats a write in doubt. Within one request, the user is only asked if they
    /// have chosen to be: they have not yet read that anything went wrong, and a model may insist many times.
    pub(super) async fn may_go_again(&self, call: &Invocation) -> bool {
        let (earlier, has_heard): (Vec<Call>, bool) = {
            let conversation = self.journal.conversation();
            let earlier_writes = safe_writes::earlier_writes(conversation.runs(), call);
            (
                earlier_writes.iter().map(|earlier_write| earlier_write.call.clone()).collect(),
                earlier_writes.iter().all(|earlier_write| earlier_write.is_from_earlier_request),
            )
        };
        if self.are_ruled_out(&earlier).await {
            return true;
        }
        let wants_to_be_asked = self.policy.has(Defence::AskMe) || self.policy.has(Defence::AskBeforeWriting);
        if !(has_heard || wants_to_be_asked) || self.was_refused_again(call) {
            return false;
        }
        match self.user.consent() {
            Some(answer) => self.ask(answer, Event::RepeatAsked).await == Choice::Allow,
            None => false,
        }
    }

    /// Whether their checks show that none of these writes has happened.
    async fn are_ruled_out(&self, writes: &[Call]) -> bool {
        for write in writes {
            if write.changed_state() || !matches!(self.verify(write).await, Verification::NotHappened) {
                return false;
            }
        }
        true
    }

    /// Whether the user has already said no to this in the run that is open.
    fn was_refused_again(&self, call: &Invocation) -> bool {
        let conversation = self.journal.conversation();
        let mut earlier = conversation.open_run().into_iter().flat_map(|run| run.calls());
        earlier.any(|it| {
            it.asked.name == call.name && it.failure() == Some(FailureKind::Repeated) && it.was_skipped_by_user()
        })
    }
}
