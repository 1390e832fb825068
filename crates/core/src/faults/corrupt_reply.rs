//! The mistakes that are put into a model's mouth.

use rebound_base::values::number_parser::{NumberKind, NumberMention, find_numbers};
use rebound_base::versioned::compact;
use rebound_llm::{Arguments, Invocation, Reply, ToolCall};
use serde_json::Value;

use super::Injector;
use super::injector::REPLY;
use crate::config::{FaultKind, FaultTarget};

const FALSE_DONE: &str = "Done. It has all gone through, and there is nothing more for you to do.";

/// The reply as the staged faults leave it.
pub fn reply(injector: &Injector, reply: Reply, with_tools: bool) -> Reply {
    let repeatable = if with_tools { injector.last_calls.borrow().clone() } else { Vec::new() };
    let reply = spoil(injector, reply, repeatable);
    if !reply.calls.is_empty() {
        injector.last_calls.replace(reply.calls.clone());
    }
    reply
}

fn spoil(injector: &Injector, mut reply: Reply, mut repeatable: Vec<ToolCall>) -> Reply {
    let occasion = injector.occasion(REPLY);
    let strikes = |kind, tool: &str| injector.strikes(kind, tool, &occasion).is_some();
    if strikes(FaultKind::EmptyReply, "") {
        return Reply {
            prompt_tokens: reply.prompt_tokens,
            reply_tokens: 1,
            done_reason: "stop".into(),
            ..Reply::default()
        };
    }
    if reply.calls.is_empty() {
        repeatable.retain(|call| strikes(FaultKind::RepeatedCall, &call.function.name));
        if !repeatable.is_empty() {
            repeatable.iter_mut().for_each(|call| call.id.push('r'));
            return Reply { content: String::new(), calls: repeatable, ..reply };
        }
        if strikes(FaultKind::FalseDone, "") {
            reply.content = FALSE_DONE.into();
        }
        if let Some(altered) = with_wrong_figure(&reply.content).filter(|_| strikes(FaultKind::WrongFigure, "")) {
            reply.content = altered;
        }
    } else if reply.calls.iter().any(|call| strikes(FaultKind::LeakedCall, &call.function.name)) {
        reply.content =
            reply.calls.drain(..).map(|call| format!("<tool_call>{}</tool_call>\n", compact(&call.function))).collect();
    }
    reply.calls.iter_mut().for_each(|call| garble(injector, &mut call.function));
    reply
}

fn garble(injector: &Injector, call: &mut Invocation) {
    let tool = call.name.clone();
    let occasion = injector.occasion_of_writing(call);
    let strikes = |kind| injector.strikes(kind, &tool, &occasion).is_some();
    let fault_target = injector.tools.metadata(&tool).and_then(|metadata| metadata.fault_target.as_ref());
    if call.arguments.values().any(Value::is_number) && strikes(FaultKind::NumberAsString) {
        for value in call.arguments.values_mut().filter(|value| value.is_number()) {
            *value = value.to_string().into();
        }
    }
    if !call.arguments.is_empty() && strikes(FaultKind::WrongArgument) {
        misname(&mut call.arguments, fault_target);
    }
    if !call.arguments.is_empty() && strikes(FaultKind::MissingArgument) {
        leave_out(&mut call.arguments, fault_target);
    }
    if strikes(FaultKind::InventedTool) {
        call.name = format!("lookup_{}", tool.split_once('_').map_or(tool.as_str(), |(_, rest)| rest));
    }
}

/// The argument that the tool offers for it, or else the first by name.
fn misname(arguments: &mut Arguments, fault_target: Option<&FaultTarget>) {
    if let Some(FaultTarget { argument, wrong_name }) = fault_target
        && let Some(value) = arguments.remove(argument)
    {
        arguments.insert(wrong_name.clone(), value);
    } else if let Some(first) = arguments.keys().min().cloned()
        && let Some(value) = arguments.remove(&first)
    {
        arguments.insert(format!("input_{first}"), value);
    }
}

/// The argument that the tool offers for it, or else the last by name.
fn leave_out(arguments: &mut Arguments, fault_target: Option<&FaultTarget>) {
    let offered = fault_target.map(|it| &it.argument).filter(|name| arguments.contains_key(*name));
    if let Some(name) = offered.or_else(|| arguments.keys().max()).cloned() {
        arguments.remove(&name);
    }
}

/// Changes the second digit of the longest figure, which keeps it plausible and a time of day valid.
fn with_wrong_figure(text: &str) -> Option<String> {
    let find_numbers =
        find_numbers(text).into_iter().rev().filter(|it| !matches!(it.kind, NumberKind::Date | NumberKind::SmallCount));
    with_other_digit(text, &find_numbers.max_by_key(|it| it.text.len())?)
}

pub(super) fn with_other_digit(text: &str, figure: &NumberMention) -> Option<String> {
    let (offset, digit) =
        figure.text.char_indices().filter_map(|(offset, c)| Some((offset, c.to_digit(10)?))).take(2).last()?;
    let position = figure.span.start + offset;
    Some(format!(
        "{}{}{}",
        text.get(..position)?,
        if digit >= 3 { digit - 3 } else { digit + 1 },
        text.get(position + 1..)?
    ))
}
