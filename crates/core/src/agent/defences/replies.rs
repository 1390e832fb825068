//! Check replies: finds a call or a tool result written as text, and words the correction for an unusable reply.

use super::answer;
use crate::base::text::{Words, list};
use crate::trace::{Flaw, Reply, Run};

/// How Gemma, Qwen and Hermes, Mistral, Llama, Granite, Phi, DeepSeek and gpt-oss open or close a call.
const CALL_MARKERS: [&str; 14] = [
    "<|tool_call", "<tool_call", "</tool_call", "```tool_call", "```tool_code", "<start_function_call>",
    "[TOOL_CALLS]", "<|python_tag|>", "<function=", "<function_call", "functools[", "<｜tool▁call", "to=functions.",
    "<invoke name=",
];
const RESULT_MARKERS: [&str; 7] = [
    "<tool_response", "</tool_response", "<|tool_response", "[TOOL_RESULTS]", "<tool_result", "```tool_output",
    "<｜tool▁output",
];

/// For a reply with no calls.
pub fn flaw(run: &Run, reply: &Reply) -> Option<Flaw> {
    let tools: Vec<&str> = run.start.tools.iter().map(|tool| tool.name.as_str()).collect();
    let text = reply.text();
    // Someone who asks about a call format may be shown one.
    let has = |text: &str, markers: &[&str]| {
        markers.iter().any(|marker| {
            let quoted = text.matches(&format!("`{marker}")).count();
            text.matches(marker).count() > quoted && !run.question().contains(marker)
        })
    };
    let wants_example = Words::of(run.question()).has_any(&["json", "format", "syntax", "example", "look like"]);
    let is_asked_for = |tool: &str| wants_example && run.question().contains(tool);
    let leaks = |text: &str| {
        has(text, &CALL_MARKERS) || tools.iter().any(|tool| !is_asked_for(tool) && is_written_as_call(text, tool))
    };
    // Thinking often rehearses a call. It only counts when nothing else came of it.
    let leaks_in_thinking = if text.is_empty() {
        leaks(&reply.thinking)
    } else {
        run.calls().next().is_none() && has(&reply.thinking, &CALL_MARKERS)
    };
    if reply.is_cut() {
        Some(Flaw::Cut)
    } else if has(&text, &RESULT_MARKERS) {
        Some(Flaw::ImitatedResult)
    } else if leaks(&text) || leaks_in_thinking {
        Some(Flaw::LeakedCall)
    } else {
        reply.defect()
    }
}

/// As JSON, in Gemma's or ReAct's notation, or as a line of code by itself. A mention in a sentence is none of these.
fn is_written_as_call(text: &str, tool: &str) -> bool {
    let dense: String = text.chars().filter(|c| !c.is_whitespace()).map(|c| if c == '\'' { '"' } else { c }).collect();
    let named = ["name", "tool", "function", "action", "tool_name"]
        .iter()
        .any(|key| dense.contains(&format!("\"{key}\":\"{tool}\"")));
    let is_json = named
        && ["arguments", "parameters", "args", "input", "action_input"]
            .iter()
            .any(|key| dense.contains(&format!("\"{key}\":")));
    let is_code = text.lines().any(|line| {
        let line = line.trim().trim_matches(['[', ']', '`', ';']);
        let rest = line.strip_prefix("print(").unwrap_or(line).strip_prefix(tool).unwrap_or_default();
        rest.starts_with(['(', '{']) && rest.ends_with([')', '}']) && rest.contains(['=', ':', '"', '\''])
    });
    is_json
        || is_code
        || dense.contains(&format!("call:{tool}{{"))
        || dense.contains(&format!("Action:{tool}ActionInput:"))
}

/// The rejected reply is not in the history, so this says what is wanted more than what was wrong.
pub fn correction(run: &Run, flaw: &Flaw) -> String {
    let problem = match flaw {
        Flaw::Cut => "Your last reply was too long and was cut off. Be brief.",
        Flaw::Dropped | Flaw::UnparsedCall => "Your last reply could not be read.",
        Flaw::LeakedCall => "Your last reply wrote a call as text, so nothing ran.",
        Flaw::ImitatedResult => "Your last reply imitated a tool result.",
        Flaw::Empty | Flaw::OnlyThinking | Flaw::UnofferedCall | Flaw::Answer(_) => "Your last reply held no answer.",
    };
    let tools = list(run.start.tools.iter().map(|tool| &tool.name));
    let wanted_call = matches!(flaw, Flaw::LeakedCall | Flaw::Dropped | Flaw::UnparsedCall);
    match run.calls().any(|call| call.output().is_some()) || tools.is_empty() {
        true if wanted_call => format!(
            "{problem} If you need another result, make a proper call. If not: {}",
            answer::request_for_answer(run)
        ),
        true => format!("{problem} {}", answer::request_for_answer(run)),
        false => format!(
            "{problem} Make a proper call to the tools that you need, out of {tools}, or answer in plain sentences."
        ),
    }
}
