//! Finds a call or a result that a model wrote as text. Each model has a notation of its own, but there are only three
//! families: markup, data and code.

use rebound_base::text::{Words, name_words};

use crate::trace::Run;

const MAX_MARKER_LENGTH: usize = 80;

/// Whether the text holds a call in any notation.
pub fn call(run: &Run, text: &str) -> bool {
    // Someone who asks about a call format may be shown one.
    let wants_example = Words::of(run.question()).has_any(&["json", "format", "syntax", "example", "look like"]);
    let dense: String = text.chars().filter(|c| !c.is_whitespace()).map(|c| if c == '\'' { '"' } else { c }).collect();
    let is_written = |tool: &str| {
        as_markup(text, &dense, tool) || as_json(&dense, tool) || as_yaml(text, tool) || as_code(text, &dense, tool)
    };
    let mut tools = run.tools_ever_offered().filter(|tool| !(wants_example && run.question().contains(&tool.name)));
    call_marker(run, text) || tools.any(|tool| is_written(&tool.name))
}

/// Whether the text has a marker that opens a call, such as `<tool_call>`.
pub fn call_marker(run: &Run, text: &str) -> bool {
    markers(run, text).any(|words| is_about_tools(&words) && !is_about_results(&words))
}

/// Whether the text has a marker that opens a tool's result.
pub fn result(run: &Run, text: &str) -> bool {
    markers(run, text).any(|words| is_about_tools(&words) && is_about_results(&words))
}

/// Lists the words of each tag, special token, `[NAME]` and fence label, unless the question has it or it is quoted as
/// code.
fn markers<'a>(run: &'a Run, text: &'a str) -> impl Iterator<Item = Vec<String>> + 'a {
    let opens = text.match_indices(['<', '[']).chain(text.match_indices("```"));
    opens.filter_map(|(start, opener)| {
        let (before, rest) = (text.get(..start)?, text.get(start + opener.len()..)?);
        let is_in_name = |c: &char| c.is_alphanumeric() || "_|｜▁/:".contains(*c);
        let name: String = rest.chars().take(MAX_MARKER_LENGTH).take_while(is_in_name).collect();
        let after = rest.get(name.len()..)?;
        let is_marker = match opener {
            "[" => after.starts_with(']') && name.contains('_') && name == name.to_uppercase(),
            "<" => !before.ends_with('`') && (after.starts_with(['>', '=']) || after.starts_with(" name=")),
            _ => name.contains('_'),
        };
        (is_marker && !run.question().contains(&format!("{opener}{name}"))).then(|| name_words(&name))
    })
}

fn is_about_tools(words: &[String]) -> bool {
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    ["tool", "tools", "toolcall", "function", "functioncall", "invoke"].into_iter().any(has)
        || (has("python") && words.len() > 1)
}

fn is_about_results(words: &[String]) -> bool {
    words.iter().any(|word| matches!(word.as_str(), "response" | "result" | "results" | "output" | "outputs"))
}

/// Whether the tool's name stands as a tag, or after a keyword of Gemma's, gpt-oss's or ReAct's.
fn as_markup(text: &str, dense: &str, tool: &str) -> bool {
    let has_attributes = text.contains(&format!("<{tool} ")) && text.contains("=\"");
    let forms = [
        format!("<{tool}>"),
        format!("call:{tool}{{"),
        format!("to=functions.{tool}"),
        format!("Action:{tool}ActionInput:"),
    ];
    has_attributes || forms.iter().any(|form| dense.contains(form))
}

/// Whether the tool's name stands as a value, beside a key for its arguments.
fn as_yaml(text: &str, tool: &str) -> bool {
    let fields = || text.lines().filter_map(|line| line.trim_start_matches([' ', '-']).split_once(':'));
    fields().any(|(_, value)| value.trim() == tool)
        && fields().any(|(key, _)| matches!(key, "arguments" | "parameters" | "args" | "input"))
}

/// Whether the tool's name stands as a value beside an object, or as the key of one.
fn as_json(dense: &str, tool: &str) -> bool {
    let has_arguments = ["\":{", "arguments\":", "input\":"].iter().any(|form| dense.contains(form));
    let is_all_json = dense.starts_with(['{', '[']) && dense.ends_with(['}', ']']);
    (dense.contains(&format!("\":\"{tool}\"")) && (has_arguments || is_all_json))
        || dense.contains(&format!("\"{tool}\":{{"))
}

/// Whether a call to the tool stands on a line by itself, or in a list of calls. A mention in a sentence is neither.
fn as_code(text: &str, dense: &str, tool: &str) -> bool {
    let is_call = |line: &str| {
        let line = line.trim().trim_matches(['[', ']', '`', ';']);
        let leads = ["print(", "await ", "functions.", "default_api."];
        let line = leads.iter().fold(line, |line, lead| line.strip_prefix(lead).unwrap_or(line));
        let rest = line.strip_prefix(tool).unwrap_or_default().trim_start();
        // A bare name in brackets is a signature, as in a list of tools.
        let has_values = rest.starts_with("()") || rest.contains(['=', ':', '"', '\'']);
        rest.starts_with(['(', '{']) && rest.ends_with([')', '}']) && has_values
    };
    text.lines().any(is_call) || dense.contains(&format!("[{tool}("))
}
