//! Lets a write happen at most once.
//!
//! One that may have happened goes again only under the same idempotency key, after its tool's check has shown that it
//! did not, or when a person allows it. A lookup by the model is not enough.

mod declared_check;
mod earlier_writes;

use std::sync::Arc;

use declared_check::Finding;
use earlier_writes::{EarlierWrite, earlier_writes};
use rebound_llm::Invocation;
use serde_json::Value;

use super::{About, Answer, Concern, Edit, Hooks, Moment, Pending, Recovery, Verification};
use crate::config::{Effect, ToolSpec};
use crate::pipeline::{CallContext, Runtime};
use crate::schema::keywords::{properties, required};
use crate::tools::{ToolError, messages};
use crate::trace::{Call, Choice, Event, FailureKind, Run, world_state};

const MAX_LOOKUPS: usize = 3;
const EXPLANATION: &str = "A write that may have happened is not made again, unless its tool's check or you allow it.";

/// The hooks of Safe writes.
pub struct SafeWrites;

impl Hooks for SafeWrites {
    fn about(&self) -> About {
        About { goes_first: true, works_in_relay: true, ..About::new(Concern::Write, "Safe writes", EXPLANATION) }
    }

    /// Gives a write its idempotency key. That is no repair, so the card does not call it one.
    fn repair(&self, context: &CallContext<'_>, call: &mut Invocation) -> Vec<Edit> {
        let parameter = context.tools.spec(&call.name).and_then(ToolSpec::idempotency_key);
        let needs_key = context.effect_of(call).may_write() && call.unreadable().is_none();
        if let Some(parameter) = parameter.filter(|_| needs_key) {
            call.arguments.extend(idempotency_key(context.runs, call).map(|key| (parameter.clone(), key)));
        }
        Vec::new()
    }

    fn hold(&self, context: &CallContext<'_>, call: &Invocation, tool: &ToolSpec) -> Option<ToolError> {
        let run = context.runs.last().filter(|run| run.effect_of(call).may_write())?;
        let earlier = earlier_writes(context.runs, call);
        if earlier.iter().any(|write| write.call.succeeded()) {
            return Some(ToolError::Repeated);
        }
        let has_same_key = |write: &EarlierWrite| {
            is_keyed(tool, call) && call.idempotency_key() == write.call.invocation().idempotency_key()
        };
        (!earlier.iter().all(has_same_key)).then(|| ToolError::Unchecked { lookups: lookups(run, call) })
    }

    fn release<'a>(&self, runtime: &'a Runtime<'a>, call: &'a Invocation, reason: &'a ToolError) -> Pending<'a, ()> {
        Box::pin(async move {
            (matches!(reason, ToolError::Unchecked { .. }) && may_go_again(runtime, call).await).then_some(())
        })
    }

    fn prepare<'a>(&self, runtime: &'a Runtime<'a>, call: &'a Invocation) -> Pending<'a, ()> {
        Box::pin(declared_check::record_value_before(runtime, call))
    }

    /// A call that is stated to be repeatable must change nothing if it repeats the last change, which gave no outcome.
    fn forbid_change(&self, context: &CallContext<'_>, call: &Invocation) -> Option<ToolError> {
        let runs = (context.effect_of(call) == Effect::Repeatable).then(|| world_state::since_reset(context.runs))?;
        let last = runs.iter().flat_map(|run| run.calls()).rfind(|it| it.changed_state())?;
        (last.gave_no_outcome() && last.invocation().is_same_as(call)).then_some(ToolError::Repeated)
    }

    fn verify<'a>(
        &self,
        runtime: &'a Runtime<'a>,
        call: &'a Invocation,
        error: Option<&'a ToolError>,
    ) -> Pending<'a, Verification> {
        Box::pin(async move {
            let is_in_doubt = match error {
                Some(error) => error.kind().leaves_doubt() || runtime.open_call_is(Call::changed_state),
                // A slow service may have carried the write out during the wait.
                None => runtime.open_call_is(Call::is_ruled_out),
            };
            let tool = runtime.tools.spec(&call.name).filter(|_| is_in_doubt && runtime.effect_of(call).may_write())?;
            Some(match declared_check::verify_open_call(runtime).await {
                Finding::Happened { lookup, result } => {
                    let note = messages::confirmed(&call.name, &lookup);
                    Verification::Happened(Answer { output: result.into(), note: Some(note), ..Answer::default() })
                }
                Finding::Unknown if !is_keyed(tool, call) => Verification::InDoubt,
                Finding::Unknown | Finding::NotHappened => Verification::SafeToRetry,
            })
        })
    }

    /// An earlier attempt counts too: with an idempotency key, one that timed out may be followed by a plain refusal.
    fn recover<'a>(
        &self,
        runtime: &'a Runtime<'a>,
        call: &'a Invocation,
        error: &'a ToolError,
    ) -> Pending<'a, Recovery> {
        Box::pin(async move {
            let left_doubt = |it: &Call| it.changed_state() || it.had_doubtful_attempt();
            let may_have_acted = (error.kind().leaves_doubt() || runtime.open_call_is(left_doubt))
                && !runtime.open_call_is(Call::is_ruled_out);
            let conversation = runtime.journal.conversation();
            let run = conversation.open_run().filter(|_| may_have_acted && runtime.effect_of(call).may_write())?;
            Some(Recovery::Fail(messages::in_doubt(&call.name, error, &lookups(run, call))))
        })
    }

    /// A model that is not told why its write was held would only try again.
    fn explains_errors(&self, has_acted: bool) -> bool {
        has_acted
    }

    fn review(&self, run: &Run, moment: &Moment<'_>) -> Option<String> {
        let Moment::Finished(call) = moment else { return None };
        (run.is_in_doubt(call) && call.has_failed()).then(|| {
            format!("would have told the model that {} may have happened, and not to repeat it", call.signature())
        })
    }
}

/// Whether `call` may run although it repeats a write in doubt. Within one request, the user is only asked if they have
/// chosen to be: they have not yet read that anything went wrong, and a model may insist many times.
async fn may_go_again(runtime: &Runtime<'_>, call: &Invocation) -> bool {
    let (earlier, has_heard): (Vec<Call>, Vec<bool>) = runtime.read(|context| {
        earlier_writes(context.runs, call).iter().map(|it| (it.call.clone(), it.is_from_earlier_request)).unzip()
    });
    if declared_check::are_ruled_out(runtime, &earlier).await {
        return true;
    }
    let was_refused = |it: &Call| {
        it.asked.name == call.name && it.failure() == Some(FailureKind::Repeated) && it.was_skipped_by_user()
    };
    let has_said_no = runtime.journal.conversation().open_run().is_some_and(|run| run.calls().any(was_refused));
    let may_ask = (!has_heard.contains(&false) || runtime.scenario.policy.asks_the_user()) && !has_said_no;
    match may_ask.then(|| runtime.user.consent()).flatten() {
        Some(answer) => runtime.ask(answer, Event::RepeatAsked).await == Choice::Allow,
        None => false,
    }
}

/// Whether the call has an idempotency key that its tool asks for. A tool ignores one that the model made up for it.
fn is_keyed(tool: &ToolSpec, call: &Invocation) -> bool {
    tool.idempotency_key().is_some() && call.idempotency_key().is_some()
}

/// Gives the idempotency key for a write: that of the same write if it is in doubt, else the model's own, else a new one. A call
/// with other words never inherits a key, since the tool would drop what may be a second message.
fn idempotency_key(runs: &[Arc<Run>], call: &Invocation) -> Option<Value> {
    let mut earlier_writes = earlier_writes(runs, call).into_iter().map(|write| write.call);
    let in_doubt = earlier_writes.rfind(|write| !write.succeeded() && write.invocation().is_same_as(call));
    let given = call.idempotency_key().filter(|key| key.as_str().is_some_and(|text| !text.trim().is_empty()));
    in_doubt.and_then(|write| write.invocation().idempotency_key()).or(given).cloned().or_else(new_key)
}

/// Makes a key. It is random, and not made from the seed, because a real server remembers it across trials, arms and batches.
fn new_key() -> Option<Value> {
    Some(format!("{:016x}{:016x}", getrandom::u64().ok()?, getrandom::u64().ok()?).into())
}

/// Lists the tools that could show what came of a write: they only read, and need nothing that it was not given.
pub fn lookups(run: &Run, write: &Invocation) -> Vec<String> {
    let fits = |tool: &&ToolSpec| {
        let is_given = |name: &str| write.arguments.contains_key(name);
        let can_be_called = required(&tool.parameters).all(is_given);
        let is_about_it = properties(&tool.parameters).next().is_none()
            || properties(&tool.parameters).any(|(name, _)| is_given(name));
        can_be_called && is_about_it
    };
    run.read_only_tools().filter(fits).take(MAX_LOOKUPS).map(|tool| tool.name.clone()).collect()
}
