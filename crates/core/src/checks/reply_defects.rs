//! Finds what makes a reply with no calls useless: it is empty, cut, or a call or a result written as text.

use rebound_llm::Reply;

use super::text_calls;
use crate::trace::{RejectionReason, Run};

/// Gives what is wrong with the form of `reply`, whatever it says.
pub fn find(run: &Run, reply: &Reply) -> Option<RejectionReason> {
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
