//! Pauses a run when a tool stays unavailable, and lets the user retry, skip the call or supply its result.

use rebound_llm::Invocation;

use super::{About, Answer, Concern, Hooks, Pending, Recovery};
use crate::pipeline::Runtime;
use crate::tools::{ToolError, messages};
use crate::trace::{Choice, Event};

const EXPLANATION: &str = "When a tool stays unavailable, the run waits for your decision.";

/// The hooks of Ask me.
pub struct AskMe;

impl Hooks for AskMe {
    fn about(&self) -> About {
        About { is_opt_in: true, ..About::new(Concern::ToolFails, "Ask me", EXPLANATION) }
    }

    fn recover<'a>(
        &self,
        runtime: &'a Runtime<'a>,
        call: &'a Invocation,
        error: &'a ToolError,
    ) -> Pending<'a, Recovery> {
        Box::pin(async move {
            if !error.kind().is_transient() {
                return None;
            }
            Some(match runtime.ask(runtime.user.choose(), Event::Paused).await {
                Choice::Retry | Choice::Allow => Recovery::TryAgain,
                Choice::Skip | Choice::Refuse => Recovery::Skip(messages::skipped_by_user(&call.name, error)),
                Choice::Supply(output) => {
                    let note = "Note: the tool was unavailable, and the user supplied this result.";
                    Recovery::StandIn(Answer {
                        output: output.into(),
                        note: Some(note.into()),
                        is_trusted: true,
                        ..Answer::default()
                    })
                }
            })
        })
    }
}
