//! Rejects a reply that is empty, cut, endless or a call written as text, and words the correction for it.

use rebound_base::distinct;
use rebound_base::text::list;
use rebound_llm::{Invocation, ModelError, ModelErrorKind, Reply};

use super::hooks::StreamWatcher;
use super::{About, Concern, Hooks, digest};
use crate::checks::repetition::Repetition;
use crate::checks::{reply_defects, written_calls};
use crate::config::Effect;
use crate::trace::{Failure, Outcome, RejectionReason, Run};

const MAX_SALVAGED: usize = 20;

const EXPLANATION: &str = "A lookup written as text is run. Any other reply of no use gets a correction.";

/// The hooks of Check replies.
pub struct CheckReplies;

impl Hooks for CheckReplies {
    fn about(&self) -> About {
        About { works_in_proxy: true, ..About::new(Concern::Stuck, "Check replies", EXPLANATION) }
    }

    /// Another agent's reply is already whole when it is read, so cutting it off would save nothing.
    fn watch_stream(&self, run: &Run) -> Option<StreamWatcher> {
        let mut repetition = (!run.is_external()).then(|| Repetition::in_reply_to(run.question()))?;
        Some(Box::new(move |text| repetition.is_found_in(text)))
    }

    fn check_reply(&self, run: &Run, reply: Result<&Reply, &ModelError>) -> Option<RejectionReason> {
        match reply.map_err(|error| error.kind) {
            Ok(reply) => reply_defects::find(run, reply),
            // These are the model's own mistakes. The same request, with the same seed, would fail the same way.
            Err(ModelErrorKind::UnparsedCall) => Some(RejectionReason::UnparsedCall),
            Err(ModelErrorKind::Repeating) => Some(RejectionReason::Repeating),
            Err(_) => None,
        }
    }

    /// Only lookups are run like this, and only once each: a model that copies its last call has made no new one.
    fn salvage_calls(&self, run: &Run, rejection: &RejectionReason, text: &str) -> Option<Vec<Invocation>> {
        let tools: Vec<&str> = run.current_tools().iter().map(|tool| tool.name.as_str()).collect();
        let calls = (*rejection == RejectionReason::LeakedCall).then(|| written_calls::read(text, &tools))??;
        let may_run = |call: &Invocation| {
            run.effect_of(call) == Effect::Reads && !run.calls().any(|it| it.output().is_some() && it.asked == *call)
        };
        Some(distinct(calls)).filter(|calls| calls.len() <= MAX_SALVAGED && calls.iter().all(may_run))
    }

    fn correct(&self, run: &Run, rejection: &RejectionReason) -> Option<String> {
        Some(correction(run, rejection))
    }

    fn give_up(&self, run: &Run, rejection: &RejectionReason, rejections: usize) -> Option<Outcome> {
        (rejections > run.policy().limits.corrections as usize)
            .then(|| Outcome::Failed(Failure::Reply(rejection.clone())))
    }
}

/// Words a correction. The rejected reply is not in the history, so this says what is wanted more than what was wrong.
fn correction(run: &Run, rejection: &RejectionReason) -> String {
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
    let tools = list(run.current_tools().iter().map(|tool| &tool.name));
    let wanted_call =
        matches!(rejection, RejectionReason::LeakedCall | RejectionReason::Dropped | RejectionReason::UnparsedCall);
    let answer = || digest::request_for_answer(run);
    match run.calls().any(|call| call.output().is_some()) || tools.is_empty() {
        true if wanted_call => {
            format!("{problem} If you need another result, make a proper call. If not: {}", answer())
        }
        true => format!("{problem} {}", answer()),
        // Nothing shows that the model wanted a tool, and a list of them would make it pick the nearest.
        false if *rejection != RejectionReason::LeakedCall => format!(
            "{problem} If no tool does what was asked, answer in plain sentences. Only if one does, make a proper call."
        ),
        false => format!(
            "{problem} Make a proper call to the tools that you need, out of {tools}, or answer in plain sentences."
        ),
    }
}
