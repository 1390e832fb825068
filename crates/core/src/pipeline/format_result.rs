//! Words a call's outcome for the model, and notes which defences had a part in it.

use rebound_base::distinct;
use rebound_llm::Invocation;

use super::{CallOutcome, ToolPipeline};
use crate::config::Defence;
use crate::defences::{break_loops, mark_as_data, safe_writes};
use crate::tools::output::Shortened;
use crate::tools::{Fallback, ToolError, messages, output};
use crate::trace::{CallResult, FailureKind, Status};

impl ToolPipeline<'_> {
    pub(super) fn word(
        &self,
        asked: &Invocation,
        call: &Invocation,
        outcome: CallOutcome,
        mut result: CallResult,
    ) -> CallResult {
        let (status, lines) = self.first_lines(call, outcome, &mut result);
        let mut lines: Vec<String> = lines.iter().map(|line| messages::sanitize(line)).collect();
        result.take_fingerprint(if result.checked.is_some() { call } else { asked }, self.tools);
        let guesses = result.repairs.iter().filter(|repair| repair.defence == Defence::RepairNearMisses);
        lines.extend(guesses.map(|repair| messages::sanitize(&messages::repaired(repair))));
        if self.policy.has(Defence::BreakLoops)
            && self
                .journal
                .conversation()
                .open_run()
                .is_some_and(|run| break_loops::is_repeat(run, &result.fingerprint))
        {
            result.defences.push(Defence::BreakLoops);
            lines.push(messages::REPEATED.into());
        }
        CallResult {
            status,
            text: lines.join("\n"),
            defences: distinct(result.repairs.iter().map(|repair| repair.defence).chain(result.defences)),
            injected: self.injector.take_struck(),
            ..result
        }
    }

    /// The value or the error, and what the model must know about it.
    fn first_lines(&self, call: &Invocation, outcome: CallOutcome, result: &mut CallResult) -> (Status, Vec<String>) {
        let output = match &outcome {
            CallOutcome::Value(output)
            | CallOutcome::Supplied(output)
            | CallOutcome::Cached(Fallback { output, .. }) => output,
            CallOutcome::Failed(error) => return (Status::Error, vec![self.word_error(call, error, result)]),
            CallOutcome::InDoubt(error) => {
                result.failure = Some(error.kind());
                result.defences.push(Defence::SafeWrites);
                result.defences.extend(self.policy.has(Defence::ReturnErrors).then_some(Defence::ReturnErrors));
                let lookups = self.journal.conversation().open_run().map(|run| safe_writes::lookups(run, call));
                return (Status::Error, vec![messages::in_doubt(&call.name, error, &lookups.unwrap_or_default())]);
            }
            CallOutcome::SkippedByUser(error) => {
                result.failure = Some(error.kind());
                return (Status::Error, vec![messages::skipped_by_user(&call.name, error)]);
            }
        };
        let Shortened { mut text, left_out } = output::shorten(output, output::MAX_LENGTH);
        let is_from_tool = matches!(outcome, CallOutcome::Value(_));
        let is_marked = is_from_tool && self.policy.has(Defence::MarkAsData) && mark_as_data::has_free_text(&text);
        if is_marked {
            text = mark_as_data::without_fences(&text);
        }
        result.output = Some(messages::sanitize(&text));
        if is_marked {
            result.defences.push(Defence::MarkAsData);
            text = mark_as_data::fenced(&text);
        }
        let (status, text) = match &outcome {
            CallOutcome::Cached(fallback) => (Status::Degraded, messages::cached(&text, &fallback.source)),
            CallOutcome::Supplied(_) => (Status::Degraded, messages::supplied(&text)),
            _ => {
                result.failure = None;
                let lookup = self.open_call(|it| it.confirming_lookup().cloned()).flatten();
                let text = lookup.map_or(text.clone(), |lookup| messages::confirmed(&text, &call.name, &lookup.name));
                (if result.repairs.is_empty() { Status::Ok } else { Status::Repaired }, text)
            }
        };
        (status, [text].into_iter().chain(left_out.as_deref().map(messages::shortened)).collect())
    }

    fn word_error(&self, call: &Invocation, error: &ToolError, result: &mut CallResult) -> String {
        result.failure = Some(error.kind());
        if error.kind() == FailureKind::Unexpected {
            log::error!("{} failed unexpectedly: {}", call.name, error.cause());
        }
        if self.policy.has(Defence::ReturnErrors) {
            result
                .defences
                .extend([Defence::ReturnErrors, Defence::HelpfulErrors].into_iter().filter(|it| self.policy.has(*it)));
        }
        // These are no errors of a tool's, and a model that is not told why would only try again.
        let needs_its_reason = matches!(error.kind(), FailureKind::Refused | FailureKind::Undone)
            || result.defences.contains(&Defence::SafeWrites);
        if !self.policy.has(Defence::HelpfulErrors) && !needs_its_reason {
            return messages::BARE_ERROR.into();
        }
        let cached = self
            .tools
            .get(&call.name)
            .filter(|_| self.policy.has(Defence::FallBack))
            .and_then(|(_, tool)| tool.cached());
        messages::error(&call.name, error, cached)
    }
}
