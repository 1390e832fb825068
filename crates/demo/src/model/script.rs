//! Works out the demo model's next reply from the history in the request.

use rebound_base::text::{Words, list};
use rebound_core::agent::history::NOTE_PREFIX;
use rebound_core::defences::digest::GAVE;
use rebound_core::tools::{BARE_ERROR, ERROR_PREFIX};
use rebound_llm::{Block, Message, Prompt, Reply, Role, ToolCall, ToolDefinition};

use super::chain_planner::{ChainPlanner, Interruption};
use super::intended_calls::{intended_calls, is_custom};
use super::next_action::{Action, next_action, tries};
use super::result_reader::in_sentences;
use crate::memory::{self, Memory};
use crate::sample::question::needed_calls;
use crate::sample::{TOOL_NAMES, subject};

/// Gives the reply to a prompt: the calls that are still to be made, or else an answer from their results.
pub fn reply(Prompt { messages, tools, format, .. }: &Prompt) -> Reply {
    // It makes every call that it means to without being asked.
    if format.is_some() {
        return Reply::saying(r#"{"name": "none"}"#);
    }
    let questions: Vec<&str> = messages.iter().filter_map(question).collect();
    let this_run = messages.rsplit(|message| question(message).is_some()).next().unwrap_or_default();
    let remembered =
        messages.first().and_then(|first| said_by(Role::System, first)).map(Memory::entries_in).unwrap_or_default();
    if let [only] = this_run
        && let Some(digest) = said_by(Role::User, only)
        && tools.is_empty()
        && digest.contains("\n- ")
    {
        return Reply::saying(
            digest.lines().filter(|line| line.starts_with("- ")).map(without_call).collect::<Vec<_>>().join("\n"),
        );
    }

    let last_question = questions.last().copied().unwrap_or_default();
    let own: Vec<&ToolDefinition> = tools.iter().filter(|tool| is_custom(tool)).collect();
    let is_for_sample_tools =
        tools.iter().any(|tool| needed_calls(last_question, &[]).iter().any(|it| it.name == tool.name));
    let history = history(this_run);
    let planner = ChainPlanner::new(last_question, &own, &history).filter(|_| !is_for_sample_tools);
    if let Some(reply) = planner.and_then(|planner| follow_plan(planner, messages.len())) {
        return reply;
    }

    let (mut calls, mut sentences) = (Vec::new(), Vec::new());
    for (number, intended) in intended_calls(&questions, &remembered, tools).into_iter().enumerate() {
        // The id ties a call to its purpose, even after a fault has garbled it.
        let id = format!("call_{number}_");
        let tries = tries(&history, &id);
        let (name, subject) = (&intended.name, subject(&intended));
        let is_offered = tools.iter().any(|tool| tool.name == *name);
        match next_action(&intended, &tries) {
            Action::Call(function) if is_offered => {
                calls.push(ToolCall { id: format!("{id}{}", messages.len()), function })
            }
            Action::Call(_) if tries.is_empty() => {
                sentences.push(format!("I cannot use {name} here, so I have nothing on {subject}."))
            }
            Action::Call(_) => sentences.push(format!("I could not get a result for {subject}.")),
            Action::Use(told) => sentences.push(in_sentences(told)),
            Action::Admit(sentence) => sentences.push(sentence),
        }
    }
    match sentences.as_slice() {
        _ if !calls.is_empty() => Reply { calls, ..Reply::default() },
        [] if tools.is_empty() && this_run.len() > 1 => Reply::saying(last_result(this_run)),
        [] => Reply::saying(small_talk(last_question, &remembered, tools)),
        [only] => Reply::saying(only),
        several => Reply::saying(format!("- {}", several.join("\n- "))),
    }
}

/// Gives the planner's next call or its answer, or `None` if the question asks for nothing that the tools do. `place`
/// makes a call's id unique.
fn follow_plan(mut planner: ChainPlanner<'_>, place: usize) -> Option<Reply> {
    let mut sentences = Vec::new();
    for goal in planner.goals() {
        match planner.work_towards(goal) {
            Ok(sentence) => sentences.push(sentence),
            Err(Interruption::Call(purpose, function)) => {
                let call = ToolCall { id: format!("{purpose}{place}"), function };
                return Some(Reply { calls: vec![call], ..Reply::default() });
            }
            Err(Interruption::GiveUp(sentence)) => {
                sentences.push(sentence);
                break;
            }
        }
    }
    (!sentences.is_empty()).then(|| Reply::saying(sentences.join("\n\n")))
}

/// Retells the last good result. With the tools taken away, the model cannot tell what it was about to do.
fn last_result(messages: &[Message]) -> String {
    let results = messages.iter().flat_map(Message::results).map(|result| &result.text);
    let last = results.rev().find(|told| !told.starts_with(ERROR_PREFIX) && told.as_str() != BARE_ERROR);
    last.map_or("I could not get a result.".into(), |told| in_sentences(told))
}

fn without_call(line: &str) -> String {
    line.split_once(GAVE).map_or(line.into(), |(_, result)| format!("- {}", in_sentences(result)))
}

/// Gives a message's text if it is the user's own words, and not a defence's note.
fn question(message: &Message) -> Option<&str> {
    said_by(Role::User, message).filter(|text| !text.starts_with(NOTE_PREFIX))
}

/// Gives the text of a message that has this role.
fn said_by(role: Role, message: &Message) -> Option<&str> {
    let text = if let [Block::Text(text)] = message.blocks.as_slice() { text.as_str() } else { "" };
    (message.role == role).then_some(text)
}

/// Pairs each call in `messages` with what the model was told about it.
fn history(messages: &[Message]) -> Vec<(&ToolCall, &str)> {
    let results = messages.iter().flat_map(Message::results).map(|result| result.text.as_str());
    messages.iter().flat_map(Message::calls).zip(results).collect()
}

fn small_talk(question: &str, remembered: &[&str], tools: &[ToolDefinition]) -> String {
    let own: Vec<&str> = tools.iter().filter(|tool| is_custom(tool)).map(|tool| tool.name.as_str()).collect();
    let skills = if own.is_empty() || tools.iter().any(|tool| TOOL_NAMES.contains(&tool.name)) {
        "I can look up the weather, local time or population of a city, and convert currencies.".into()
    } else {
        format!("I can use {}.", list(own))
    };
    let words = Words::of(question);
    let asks_about_user = words.has_any(&["my", "me", "i"]) || words.has(memory::REMEMBER);
    if asks_about_user && !remembered.is_empty() {
        format!("You told me:\n\n- {}", remembered.join("\n- "))
    } else if words.has_any(&["remember", "my"]) {
        format!("I remember nothing about you. {skills}")
    } else if words.iter().next().is_some_and(|first| matches!(first, "hi" | "hello" | "hey" | "thanks" | "thank")) {
        format!("Glad to help. I am a script, not a language model. {skills}")
    } else {
        format!("I did not understand that: I am a script, not a language model. {skills}")
    }
}
