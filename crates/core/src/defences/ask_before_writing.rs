//! Makes a call that changes something wait for consent. A tool that acts on the real world needs that under any policy.

use rebound_llm::Invocation;

use super::{About, Concern, Hooks, Pending};
use crate::config::{Effect, ToolCatalogue, ToolMetadata};
use crate::pipeline::Runtime;
use crate::tools::ToolError;
use crate::trace::{Call, Choice, Event};

const EXPLANATION: &str = "A call that changes something waits for your consent.";

/// The hooks of Ask before writing.
pub struct AskBeforeWriting;

impl Hooks for AskBeforeWriting {
    fn about(&self) -> About {
        About { is_opt_in: true, ..About::new(Concern::Write, "Ask before writing", EXPLANATION) }
    }

    fn is_required_by(&self, tool: &ToolMetadata) -> bool {
        tool.asks_first
    }

    /// With nobody to ask, a sandboxed tool goes ahead, and a real one does not.
    fn approve<'a>(&self, runtime: &'a Runtime<'a>, call: &'a Invocation) -> Pending<'a, Result<(), ToolError>> {
        Box::pin(async move {
            let is_real = runtime.tools.metadata(&call.name).is_some_and(|tool| tool.asks_first);
            if (!is_real && runtime.effect_of(call) == Effect::Reads) || runtime.open_call_is(Call::was_allowed_again) {
                return None;
            }
            let Some(answer) = runtime.user.consent() else { return is_real.then_some(Err(ToolError::Unattended)) };
            let choice = runtime.ask(answer, Event::ConsentAsked).await;
            Some(if choice == Choice::Allow { Ok(()) } else { Err(ToolError::Refused) })
        })
    }
}
