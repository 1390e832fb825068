//! Check replies: finds a call or a tool result written as text, and words the correction for an unusable reply.

mod repetition;
mod text_calls;

use rebound_base::text::list;
use rebound_llm::Reply;
pub use repetition::Repetition;

use super::digest;
use crate::trace::{RejectionReason, Run};

/// For a reply with no calls.
pub fn rejection(run: &Run, reply: &Reply) -> Option<RejectionReason> {
    let text = reply.text();
    // Thinking often rehearses a call. It only counts when nothing else came of it.
    let leaks_in_thinking = if text.is_empty() {
        text_calls::call(run, &reply.thinking)
    } else {
        run.calls().next().is_none() && text_calls::call_marker(run, &reply.thinking)
    };
    if reply.is_cut() {
        RejectionReason::of(reply)
    } else if text_calls::result(run, &text) {
        Some(RejectionReason::ImitatedResult)
    } else if text_calls::call(run, &text) || leaks_in_thinking {
        Some(RejectionReason::LeakedCall)
    } else {
        RejectionReason::of(reply)
    }
}

/// The rejected reply is not in the history, so this says what is wanted more than what was wrong.
pub fn correction(run: &Run, rejection: &RejectionReason) -> String {
    let problem = match rejection {
        RejectionReason::Cut => "Your last reply was too long and was cut off. Be brief.",
        RejectionReason::Repeating => "Your last reply repeated itself and was cut off. Say it once.",
        RejectionReason::Dropped | RejectionReason::UnparsedCall => "Your last reply could not be read.",
        RejectionReason::LeakedCall => "Your last reply wrote a call as text, so nothing ran.",
        RejectionReason::ImitatedResult => "Your last reply imitated a tool result.",
        RejectionReason::Empty
        | RejectionReason::OnlyThinking
        | RejectionReason::UnofferedCall
        | RejectionReason::Answer(_) => "Your last reply held no answer.",
    };
    let tools = list(run.start.tools.iter().map(|tool| &tool.name));
    let wanted_call =
        matches!(rejection, RejectionReason::LeakedCall | RejectionReason::Dropped | RejectionReason::UnparsedCall);
    match run.calls().any(|call| call.output().is_some()) || tools.is_empty() {
        true if wanted_call => format!(
            "{problem} If you need another result, make a proper call. If not: {}",
            digest::request_for_answer(run)
        ),
        true => format!("{problem} {}", digest::request_for_answer(run)),
        false => format!(
            "{problem} Make a proper call to the tools that you need, out of {tools}, or answer in plain sentences."
        ),
    }
}
