//! Corrects whether a tool's result was a failure.

use rebound_core::config::Effect;
use rebound_core::tools::{ToolRegistry, classifier};
use rebound_core::trace::{
    Call, CallResult, Conversation, Entry, Event, KnownFrom, Run, SideEffect, Status, StepIndex,
};

/// Whether the user may know better than Rebound how this call went: its failure was guessed, or its tool is elsewhere
/// and may have reported one in words that the classifier does not know.
pub fn can_correct_outcome(run: &Run, call: &Call) -> bool {
    let Some(result) = call.result.as_ref().filter(|_| run.outcome.is_some()) else { return false };
    match result.known_from {
        KnownFrom::Guess | KnownFrom::User => result.status != Status::Degraded,
        KnownFrom::Tool => call.succeeded() && run.is_remote(call) && !call.is_corrupted() && !call.is_confirmed(),
    }
}

/// Gives a copy of the conversation in which the call on this card of run number `run` has worked if it had failed, and
/// has failed if it had worked. What the model was told stays as it was.
pub fn with_other_outcome(conversation: &Conversation, run: usize, card: StepIndex) -> Option<Conversation> {
    let original = conversation.runs().get(run)?;
    let call = original.call_at(card).filter(|call| can_correct_outcome(original, call))?;
    let effect = original.effect_of(call.invocation());
    let mut copy = Conversation::default();
    for mut entry in conversation.entries().iter().cloned() {
        let open_run = copy.open_run().filter(|_| copy.runs().len() == run + 1);
        let is_its_turn =
            open_run.is_some_and(|run| run.open_call().zip(run.call_at(card)).is_some_and(|(a, b)| std::ptr::eq(a, b)));
        match &mut entry.event {
            // Such a record only rested on the tool's word.
            Event::Acted(acted) if is_its_turn && acted.changes.is_empty() && call.succeeded() => continue,
            Event::CallFinished(result) if is_its_turn => {
                *result = reversed(call, result, effect);
                if result.failure.is_none() && effect != Effect::Reads && call.side_effects.is_empty() {
                    copy.push(Entry { at: entry.at, event: Event::Acted(SideEffect::default()) }).ok()?;
                }
            }
            _ => {}
        }
        copy.push(entry).ok()?;
    }
    Some(copy)
}

fn reversed(call: &Call, result: &CallResult, effect: Effect) -> CallResult {
    let (status, failure, output) = match &result.output {
        Some(output) => (Status::Error, Some(classifier::kind_of(output, effect)), None),
        None if result.repairs.is_empty() => (Status::Ok, None, Some(result.text.clone())),
        None => (Status::Repaired, None, Some(result.text.clone())),
    };
    let mut result = CallResult { status, failure, output, known_from: KnownFrom::User, ..result.clone() };
    result.take_fingerprint(call.invocation(), &ToolRegistry::default());
    result
}
