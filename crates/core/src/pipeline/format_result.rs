//! Words a call's outcome for the model, and notes which defences had a part in it.

use rebound_base::distinct;
use rebound_llm::Invocation;

use super::CallContext;
use crate::config::Policy;
use crate::defences::{Answer, Defence};
use crate::tools::output::Shortened;
use crate::tools::{ToolError, messages, output};
use crate::trace::{CallResult, FailureKind, Status};

/// How a call has ended.
pub(super) enum CallOutcome {
    /// The tool has carried it out.
    Answered(Answer),
    /// Something has stood in for a tool that failed in this way.
    StoodIn(Answer, FailureKind),
    /// It has failed.
    Failed(ToolError),
    /// It has failed in this way, and a defence has worded that.
    Explained(String, FailureKind),
}

impl CallContext<'_> {
    /// Checks a call that another agent is to carry out. One that may run has `checked` and its repairs, and no outcome
    /// yet. Any other has its whole error.
    pub fn vet(&self, policy: &Policy, asked: &Invocation) -> CallResult {
        let (mut call, mut result) = (asked.clone(), CallResult::default());
        match self.admit(policy, &mut call, &mut result) {
            Ok(()) => CallResult { defences: acting_defences(&result), checked: Some(call), ..result },
            Err(error) => self.format_result(policy, [asked, &call], &CallOutcome::Failed(error), result),
        }
    }

    /// Completes `result` with what the model is told. The two calls are the one asked for, and that after its repairs.
    pub(super) fn format_result(
        &self,
        policy: &Policy,
        [asked, call]: [&Invocation; 2],
        outcome: &CallOutcome,
        mut result: CallResult,
    ) -> CallResult {
        let mut lines = match outcome {
            CallOutcome::Answered(answer) => {
                result.status = if result.repairs.is_empty() { Status::Ok } else { Status::Repaired };
                format_answer(policy, answer, &mut result)
            }
            CallOutcome::StoodIn(answer, failure) => {
                (result.status, result.failure) = (Status::Degraded, Some(*failure));
                format_answer(policy, answer, &mut result)
            }
            CallOutcome::Failed(error) => vec![self.format_error(policy, call, error, &mut result)],
            CallOutcome::Explained(text, failure) => {
                result.failure = Some(*failure);
                vec![text.clone()]
            }
        };
        result.take_fingerprint(if result.checked.is_some() { call } else { asked }, self.tools);
        lines.extend(result.repairs.iter().filter_map(|repair| repair.defence.hooks().explain_repair(repair)));
        if let Some((defence, note)) = policy.first(|hooks| hooks.note_result(self.runs.last()?, &result)) {
            result.defences.push(defence);
            lines.push(note);
        }
        CallResult { text: messages::sanitize(&lines.join("\n")), defences: acting_defences(&result), ..result }
    }

    fn format_error(&self, policy: &Policy, call: &Invocation, error: &ToolError, result: &mut CallResult) -> String {
        result.failure = Some(error.kind());
        if matches!(error, ToolError::Unexpected(_)) {
            log::error!("{} failed unexpectedly: {}", call.name, error.cause());
        }
        // These are no errors of a tool's, and a model that is not told why would only try again.
        let is_explained = matches!(error.kind(), FailureKind::Refused | FailureKind::Undone)
            || policy.hooks().any(|(defence, hooks)| hooks.explains_errors(result.defences.contains(&defence)));
        if let Some(returning) = policy.returning_errors() {
            let explaining =
                policy.hooks().filter(|(_, hooks)| hooks.explains_errors(false)).map(|(defence, _)| defence);
            result.defences.extend([returning].into_iter().chain(explaining));
        }
        if !is_explained {
            return messages::BARE_ERROR.into();
        }
        let alternatives = policy.first(|hooks| hooks.alternatives(self.tools.tool(&call.name)?.as_ref()));
        messages::error(&call.name, error, alternatives.map(|(_, text)| text))
    }
}

fn format_answer(policy: &Policy, answer: &Answer, result: &mut CallResult) -> Vec<String> {
    let Answer { output, prefix, note, stand_in, is_trusted } = answer;
    result.stand_in = stand_in.as_deref().cloned();
    let Shortened { mut text, left_out } = output::shorten(&output.text, output::MAX_LENGTH);
    let (defence, wrapped) =
        (!is_trusted).then(|| policy.first(|hooks| hooks.wrap_output(&mut text))).flatten().unzip();
    result.defences.extend(defence);
    result.output = Some(messages::sanitize(&text));
    let first = format!("{prefix}{}", wrapped.unwrap_or(text));
    [first].into_iter().chain(note.clone()).chain(left_out.as_deref().map(messages::shortened)).collect()
}

fn acting_defences(result: &CallResult) -> Vec<Defence> {
    distinct(result.repairs.iter().map(|repair| repair.defence).chain(result.defences.iter().copied()))
}
