//! Finds out whether the reply that ended a run answers anything.

use rebound_llm::Reply;

use super::repetition::Repetition;
use super::{promises, reply_defects};
use crate::trace::{RejectionReason, Run};

/// Why the reply that ended a run is no answer.
#[derive(Clone, Debug, PartialEq)]
pub enum NonAnswer {
    /// It has this defect of form, for which Check replies would have sent it back.
    Defect(RejectionReason),
    /// It has no words.
    Blank,
    /// It only says what the model is about to do.
    Promise,
}

/// Says why the run's answer is none, or gives `None` if it is one or the run has none.
pub fn find(run: &Run) -> Option<NonAnswer> {
    let reply = run.answering_iteration()?.reply.as_ref()?;
    let text = reply.text();
    // A call in the thinking may only have been rehearsed, so the words alone count here.
    let said = Reply::saying(&text);
    let is_blank = text.chars().all(|c| c.is_ascii_punctuation() || c.is_whitespace() || c == '…');
    let can_act = !run.start.tools.is_empty() && run.side_effects().next().is_none();
    if let Some(defect) = reply_defects::find(run, &said) {
        Some(NonAnswer::Defect(defect))
    } else if Repetition::in_reply_to(run.question()).is_found_in(&text) {
        Some(NonAnswer::Defect(RejectionReason::Repeating))
    } else if is_blank || matches!(text.trim(), "null" | "undefined") {
        Some(NonAnswer::Blank)
    } else {
        (can_act && promises::is_only_a_promise(&text)).then_some(NonAnswer::Promise)
    }
}
