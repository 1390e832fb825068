//! Holds back a call with an id that the model was never given, since that can only be a guess.

use rebound_llm::Invocation;

use super::{About, Concern, Hooks};
use crate::checks::guessed_ids::{guesses, ids, may_be_chosen};
use crate::config::{Effect, ToolSpec};
use crate::pipeline::CallContext;
use crate::tools::ToolError;
use crate::trace::FailureKind;

const MAX_LOOKUPS: usize = 4;

const EXPLANATION: &str =
    "An id that is in no message and no result changes nothing, and is questioned once in a lookup.";

/// The hooks of Check the arguments' sources.
pub struct CheckSources;

impl Hooks for CheckSources {
    fn about(&self) -> About {
        let about = About::new(Concern::BadCall, "Check the arguments' sources", EXPLANATION);
        About { goes_first: true, works_in_proxy: true, ..about }
    }

    /// A model that was told, and insists, may look its guess up or name something new with it. It may never change
    /// something by it, since a guess can be the id of somebody else's record.
    fn hold(&self, context: &CallContext<'_>, call: &Invocation, tool: &ToolSpec) -> Option<ToolError> {
        let run = context.runs.last()?;
        let earlier_replies = run.iterations.split_last()?.1.iter().flat_map(|iteration| &iteration.calls);
        let held_back = earlier_replies.filter(|it| it.failure() == Some(FailureKind::Unsourced));
        let held: Vec<_> = held_back.flat_map(|it| ids(&it.asked)).map(|(_, id)| id).collect();
        let is_harmless =
            |name: &str| run.effect_of(call) == Effect::Reads || tool.metadata.remembers || may_be_chosen(tool, name);
        let (argument, value) = guesses(context.runs, call, tool, usize::MAX)
            .find(|(name, id)| !(held.contains(id) && is_harmless(name)))?;
        // A tool that needs the same id cannot find it.
        let needs_it =
            |tool: &ToolSpec| tool.parameters.get("properties").is_some_and(|it| it.get(&argument).is_some());
        let lookups = run.read_only_tools().filter(|tool| tool.name != call.name && !needs_it(tool));
        let lookups = lookups.take(MAX_LOOKUPS).map(|tool| tool.name.clone()).collect();
        Some(ToolError::Unsourced { argument, value, lookups })
    }
}
