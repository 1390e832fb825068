//! Replaces the model's answer with the calls that it made last.

use std::ops::ControlFlow;

use rebound_llm::{Reply, ToolCall};

use crate::faults::{Definition, Hook, ReplyContext};

pub(super) const FAULT: Definition = Definition {
    label: "repeated call",
    explanation: "The model makes its last calls again instead of answering.",
    hook: Hook::AddCalls(repeat),
};

fn repeat(reply: &mut Reply, context: &ReplyContext<'_>) -> ControlFlow<()> {
    let repeated =
        context.last_calls.iter().filter(|call| reply.calls.is_empty() && (context.strikes)(&call.function.name));
    let calls: Vec<ToolCall> = repeated.map(|call| ToolCall { id: format!("{}r", call.id), ..call.clone() }).collect();
    if calls.is_empty() {
        return ControlFlow::Continue(());
    }
    (reply.content, reply.calls) = (String::new(), calls);
    ControlFlow::Break(())
}
