//! Decides what the demo model does about a call: make it, try it again, use its result or admit that it failed.

use rebound_base::text::Words;
use rebound_core::tools::{BARE_ERROR, ERROR_PREFIX};
use rebound_llm::{Invocation, ToolCall};
use serde_json::Value;

use crate::sample::subject;

const MAX_TRIES: usize = 4;

/// The next thing to do about one intended call.
pub enum Action<'a> {
    /// The model makes this call.
    Call(Invocation),
    /// The call has a result, and this is what the model was told.
    Use(&'a str),
    /// The model gives up, and tells the user so in these words.
    Admit(String),
}

/// The calls of a run, each with what the model was told about it.
pub type History<'a> = [(&'a ToolCall, &'a str)];

/// Picks out the calls that were made for one purpose, which is how their ids start.
pub fn tries<'a>(history: &History<'a>, purpose: &str) -> Vec<(&'a Invocation, &'a str)> {
    history
        .iter()
        .filter(|(call, _)| call.id.starts_with(purpose))
        .map(|(call, told)| (&call.function, *told))
        .collect()
}

/// Decides what to do about an intended call, given the tries at it so far and what the model was told of each.
pub fn next_action<'a>(intended: &Invocation, tries: &[(&Invocation, &'a str)]) -> Action<'a> {
    let is_error = |text: &str| text.starts_with(ERROR_PREFIX) || text.lines().next() == Some(BARE_ERROR);
    if let Some((_, text)) = tries.iter().rfind(|(_, text)| !is_error(text)) {
        return Action::Use(text);
    }
    let Some((last_call, text)) = tries.last() else { return Action::Call(intended.clone()) };
    let subject = subject(intended);
    let may_try = tries.len() < MAX_TRIES && !text.contains("Do not call it again");
    let Some(error) = text.strip_prefix(ERROR_PREFIX) else {
        return if may_try {
            Action::Call(with_other_case(last_call, tries.len()))
        } else {
            Action::Admit(format!("Something failed for {subject}, and I was not told why."))
        };
    };
    let suggestion = error.split_once("Did you mean ").and_then(|(_, rest)| rest.split('?').next());
    if error.contains("may have happened") {
        Action::Admit(format!("I got no reply for {subject}, and cannot tell whether it went through."))
    } else if error.starts_with("the user refused") {
        Action::Admit(format!("You refused {}, so it was not done.", intended.name))
    } else if error.contains("temporarily unavailable") {
        let admission =
            format!("I cannot get that for {subject} right now: the service is unavailable. Please try again later.");
        if may_try && tries.len() < 2 { Action::Call(intended.clone()) } else { Action::Admit(admission) }
    } else if may_try
        && (error.starts_with("unknown tool")
            || error.contains("arguments corrected")
            || (tries.len() < 2 && error.contains("no tool has that name")))
    {
        Action::Call(intended.clone())
    } else if let Some(city) = suggestion.filter(|_| may_try && intended.text("city").is_some()) {
        Action::Call(Invocation::new(&intended.name, serde_json::json!({ "city": city })))
    } else {
        // The rest of an error is advice to the model.
        let sentences = error.lines().next().unwrap_or_default().split_inclusive(". ");
        let is_for_user = |sentence: &&str| !Words::of(sentence).has_any(&["the user", "your call", "call it"]);
        let for_user = sentences.take_while(is_for_user).collect::<String>().replace(", one per call", "");
        Action::Admit(format!("I could not get that for {subject}: {}", for_user.trim()))
    }
}

/// Changes the case of a call's strings. With nothing to go on, the model changes something that does not matter.
fn with_other_case(call: &Invocation, tries: usize) -> Invocation {
    let mut call = call.clone();
    for value in call.arguments.values_mut() {
        if let Value::String(text) = value {
            *text = if tries.is_multiple_of(2) { text.to_lowercase() } else { text.to_ascii_uppercase() };
        }
    }
    call
}
