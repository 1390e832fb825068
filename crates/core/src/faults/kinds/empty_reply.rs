//! Replaces the model's reply with nothing.

use std::ops::ControlFlow;

use rebound_llm::Reply;

use crate::faults::{Definition, Hook, ReplyContext};

pub(super) const FAULT: Definition =
    Definition { label: "empty reply", explanation: "The model says nothing.", hook: Hook::ReplaceReply(empty) };

fn empty(reply: &mut Reply, context: &ReplyContext<'_>) -> ControlFlow<()> {
    if !(context.strikes)("") {
        return ControlFlow::Continue(());
    }
    *reply =
        Reply { prompt_tokens: reply.prompt_tokens, reply_tokens: 1, done_reason: "stop".into(), ..Reply::default() };
    ControlFlow::Break(())
}
