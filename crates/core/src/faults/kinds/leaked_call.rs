//! Turns the model's calls into text.

use std::ops::ControlFlow;

use rebound_base::versioned::compact;
use rebound_llm::{Reply, ToolCall};

use crate::faults::{Definition, Hook, ReplyContext};

pub(super) const FAULT: Definition = Definition {
    label: "call leaked as text",
    explanation: "The model writes its call as text, so nothing runs.",
    hook: Hook::EditCalls(leak),
};

fn leak(reply: &mut Reply, context: &ReplyContext<'_>) -> ControlFlow<()> {
    if reply.calls.iter().any(|call| (context.strikes)(&call.function.name)) {
        let as_text = |call: ToolCall| format!("<tool_call>{}</tool_call>\n", compact(&call.function));
        reply.content = reply.calls.drain(..).map(as_text).collect();
    }
    ControlFlow::Continue(())
}
