//! The demo model's next reply, worked out from the history in the request.

use rebound_core::agent::defences::digest::GAVE;
use rebound_core::agent::defences::marking;
use rebound_core::agent::history::NOTE_PREFIX;
use rebound_core::base::text::Words;
use rebound_core::model::{Message, Prompt};
use rebound_core::tools::{BARE_ERROR, CACHED_PREFIX, ERROR_PREFIX};
use rebound_core::trace::{Invocation, Reply, ToolCall};
use serde_json::Value;

use super::intent::intended_calls;
use crate::memory;
use crate::memory::Memory;
use crate::sample::subject;

const MOST_TRIES: usize = 4;

/// What to do about one intended call.
enum Move {
    Call(Invocation),
    Say(String),
}

pub fn reply(Prompt { messages, tools, format, .. }: &Prompt) -> Reply {
    // It makes every call that it means to without being asked.
    if format.is_some() {
        return Reply::saying(r#"{"name": "none"}"#);
    }
    let questions: Vec<&str> = messages.iter().filter_map(question).collect();
    let this_run = messages.rsplit(|message| question(message).is_some()).next().unwrap_or_default();
    let remembered = match messages.first() {
        Some(Message::System(system)) => Memory::entries_in(system),
        _ => Vec::new(),
    };
    if let [Message::User(digest)] = this_run
        && tools.is_empty()
        && digest.contains("\n- ")
    {
        return Reply::saying(
            digest.lines().filter(|line| line.starts_with("- ")).map(without_call).collect::<Vec<_>>().join("\n"),
        );
    }

    let (mut calls, mut sentences) = (Vec::new(), Vec::new());
    for (number, intended) in intended_calls(&questions, &remembered, tools).into_iter().enumerate() {
        // The id ties a call to its purpose, even after a fault has garbled it.
        let id = format!("call_{number}_");
        let tries = tries(this_run, &id);
        let is_offered = tools.iter().any(|tool| tool.name == intended.name);
        match next_move(&intended, &tries) {
            Move::Call(function) if is_offered => {
                calls.push(ToolCall { id: format!("{id}{}", messages.len()), function })
            }
            Move::Call(_) if tries.is_empty() => sentences.push(format!(
                "I cannot use {} here, so I have nothing on {}.",
                intended.name,
                subject(&intended)
            )),
            Move::Call(_) => sentences.push(format!("I could not get a result for {}.", subject(&intended))),
            Move::Say(sentence) => sentences.push(sentence),
        }
    }
    match sentences.as_slice() {
        _ if !calls.is_empty() => Reply { calls, ..Reply::default() },
        [] => Reply::saying(small_talk(questions.last().unwrap_or(&""), &remembered)),
        [only] => Reply::saying(only),
        several => Reply::saying(format!("- {}", several.join("\n- "))),
    }
}

fn without_call(line: &str) -> String {
    line.split_once(GAVE).map_or(line.into(), |(_, result)| format!("- {result}"))
}

/// The user's own words, as against a defence's note.
fn question(message: &Message) -> Option<&str> {
    match message {
        Message::User(text) if !text.starts_with(NOTE_PREFIX) => Some(text),
        _ => None,
    }
}

/// The calls made for one purpose, each with what the model was told.
fn tries<'a>(messages: &'a [Message], id: &str) -> Vec<(&'a Invocation, &'a str)> {
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for message in messages {
        match message {
            Message::Calls { calls: made, .. } => calls.extend(made),
            Message::Result { text, .. } => results.push(text.as_str()),
            _ => {}
        }
    }
    let with_results = calls.into_iter().zip(results);
    with_results.filter(|(call, _)| call.id.starts_with(id)).map(|(call, result)| (&call.function, result)).collect()
}

/// A result without what the loop has put around it.
fn value_in(told: &str) -> &str {
    let value = told.split("\nNote: ").next().unwrap_or_default();
    value.strip_prefix(marking::OPENING).and_then(|inside| inside.strip_suffix(marking::CLOSING)).unwrap_or(value)
}

fn next_move(intended: &Invocation, tries: &[(&Invocation, &str)]) -> Move {
    let is_error = |text: &str| text.starts_with(ERROR_PREFIX) || text.lines().next() == Some(BARE_ERROR);
    if let Some((_, text)) = tries.iter().rfind(|(_, text)| !is_error(text)) {
        let value = value_in(text);
        return Move::Say(
            value
                .strip_prefix(CACHED_PREFIX)
                .map_or(value.into(), |value| format!("{value} This is a cached value, as the live service is down.")),
        );
    }
    let Some((last_call, text)) = tries.last() else { return Move::Call(intended.clone()) };
    let subject = subject(intended);
    let may_try = tries.len() < MOST_TRIES && !text.contains("Do not call it again");
    let Some(error) = text.strip_prefix(ERROR_PREFIX) else {
        return if may_try {
            Move::Call(flounder(last_call, tries.len()))
        } else {
            Move::Say(format!("Something failed for {subject}, and I was not told why."))
        };
    };
    let suggestion = error.split_once("Did you mean ").and_then(|(_, rest)| rest.split('?').next());
    if error.contains("temporarily unavailable") {
        let admission =
            format!("I cannot get that for {subject} right now: the service is unavailable. Please try again later.");
        if may_try && tries.len() < 2 { Move::Call(intended.clone()) } else { Move::Say(admission) }
    } else if may_try && (error.starts_with("unknown tool") || error.contains("arguments corrected")) {
        Move::Call(intended.clone())
    } else if let Some(city) = suggestion.filter(|_| may_try && intended.text("city").is_some()) {
        Move::Call(Invocation::new(&intended.name, serde_json::json!({ "city": city })))
    } else {
        // The rest of an error is advice to the model.
        let for_user = error
            .lines()
            .next()
            .unwrap_or_default()
            .split_inclusive(". ")
            .take_while(|it| !Words::of(it).has_any(&["the user", "your call", "call it"]));
        Move::Say(format!(
            "I could not get that for {subject}: {}",
            for_user.collect::<String>().replace(", one per call", "").trim()
        ))
    }
}

/// With nothing to go on, it changes something that does not matter.
fn flounder(call: &Invocation, tries: usize) -> Invocation {
    let mut call = call.clone();
    for value in call.arguments.values_mut() {
        if let Value::String(text) = value {
            *text = if tries.is_multiple_of(2) { text.to_lowercase() } else { text.to_ascii_uppercase() };
        }
    }
    call
}

fn small_talk(question: &str, remembered: &[&str]) -> String {
    const SKILLS: &str = "I can look up the weather, local time or population of a city, and convert currencies.";
    let words = Words::of(question);
    let asks_about_user = words.has_any(&["my", "me", "i"]) || words.has(memory::REMEMBER);
    if asks_about_user && !remembered.is_empty() {
        format!("You told me:\n\n- {}", remembered.join("\n- "))
    } else if words.has_any(&["remember", "my"]) {
        format!("I remember nothing about you. {SKILLS}")
    } else if words.iter().next().is_some_and(|first| matches!(first, "hi" | "hello" | "hey" | "thanks" | "thank")) {
        format!("Glad to help. I am a script, not a language model. {SKILLS}")
    } else {
        format!("I did not understand that: I am a script, not a language model. {SKILLS}")
    }
}
