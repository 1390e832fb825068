//! Chooses the events of a conversation at which a presenter stops.

use std::collections::HashSet;

use super::{CheckResult, Conversation, Event};

/// Lists every step that an audience would notice, each as the number of events that it shows.
pub fn all(conversation: &Conversation) -> Vec<usize> {
    chosen(conversation, is_noticeable)
}

fn is_noticeable(event: &Event) -> bool {
    match event {
        // These only lead up to an event that changes what is on screen.
        Event::IterationStarted(_) | Event::CallStarted | Event::CallAmended(_) | Event::Struck(_) => false,
        Event::Checked(check) => !matches!(check.finding, CheckResult::Before(_)),
        _ => true,
    }
}

/// Lists only the steps that tell the story. It leaves out what has happened before in the same run, and a reply in
/// words, which the next step shows as rejected or as the answer.
pub fn key(conversation: &Conversation) -> Vec<usize> {
    let mut seen = HashSet::new();
    chosen(conversation, |event| match event {
        Event::RunStarted(_) => {
            seen.clear();
            true
        }
        Event::Replied { reply, .. } => {
            let calls = reply.calls.iter().map(|call| call.function.signature());
            calls.filter(|call| seen.insert(format!("call {call}"))).count() > 0
        }
        Event::AttemptFailed(attempt) => seen.insert(format!("attempt {:?}", attempt.kind)),
        Event::RequestFailed(failed) => seen.insert(format!("request {:?}", failed.error.kind)),
        Event::CallFinished(result) => seen.insert(format!("result {}", result.fingerprint)),
        _ => is_noticeable(event),
    })
}

/// The last event is always a step, so that stepping ends at the whole conversation.
fn chosen(conversation: &Conversation, mut is_a_step: impl FnMut(&Event) -> bool) -> Vec<usize> {
    let entries = conversation.entries();
    (1..).zip(entries).filter(|(shown, it)| is_a_step(&it.event) || *shown == entries.len()).map(|it| it.0).collect()
}
