//! Reads the lines of the sessions that Claude Code and Codex save. Each wraps a message, among lines of bookkeeping.

use rebound_base::json::text_at;
use rebound_base::text::clip;
use rebound_llm::wire::chat_messages::{first, read_message};
use rebound_llm::wire::responses::read_item;
use rebound_llm::{Block, Message, Role};
use serde_json::Value;

/// The types of Claude Code's lines that neither the user nor the model has said.
const CLAUDE_BOOKKEEPING: [&str; 14] = [
    "agent-name", "ai-title", "custom-title", "file-history-snapshot", "last-prompt", "mode", "permission-mode",
    "pr-link", "progress", "queue-operation", "rate_limit_event", "result", "summary", "system",
];
/// The same for Codex. Its events only mirror its items.
const CODEX_BOOKKEEPING: [&str; 4] = ["compacted", "event_msg", "session_meta", "turn_context"];
/// How the messages begin that Codex sends in the user's name.
const CODEX_CONTEXT: [&str; 4] =
    ["<environment_context>", "<user_instructions>", "<turn_aborted>", "# AGENTS.md instructions"];

/// What one line of a session holds.
pub enum Line {
    /// A message, with the id of its reply if that may go on in the next line.
    Message(Message, Option<String>),
    /// Nothing that is part of the conversation.
    Bookkeeping,
    /// A part of the conversation that is left out, in words.
    Skipped(String),
}

/// Reads a line, or gives `None` if it is from neither program. `is_subagent` says that the file is a subagent's own.
pub fn read(line: &Value, is_subagent: bool) -> Option<Line> {
    let has_id = ["sessionId", "session_id", "leafUuid", "messageId"].iter().any(|id| line.get(id).is_some());
    if is_codex(line) {
        Some(of_codex(line))
    } else {
        (has_id && line.get("type").is_some() && line.get("role").is_none()).then(|| of_claude_code(line, is_subagent))
    }
}

/// Whether the line is from a session of Codex.
pub fn is_codex(line: &Value) -> bool {
    line.get("payload").is_some_and(Value::is_object) && line.get("type").is_some_and(Value::is_string)
}

/// Whether every message among these lines is a subagent's.
pub fn is_all_sidechain(lines: &[&Value]) -> bool {
    lines.iter().filter(|line| line.get("message").is_some()).all(|line| is_sidechain(line))
}

fn is_sidechain(line: &Value) -> bool {
    is_set(line, "isSidechain") || first(line, &["/parent_tool_use_id"]).is_some()
}

fn is_set(line: &Value, flag: &str) -> bool {
    line.get(flag) == Some(&Value::Bool(true))
}

fn of_claude_code(line: &Value, is_subagent: bool) -> Line {
    let kind = text_at(line, "/type");
    let Some(message) = line.get("message").and_then(read_message) else {
        return match line.get("attachment") {
            Some(context) => Line::Message(Message::saying(Role::System, context.to_string()), None),
            None if CLAUDE_BOOKKEEPING.contains(&kind.as_str()) => Line::Bookkeeping,
            None => unknown(&kind),
        };
    };
    if is_sidechain(line) && !is_subagent {
        Line::Skipped("the work of a subagent".into())
    } else if is_set(line, "isApiErrorMessage") {
        Line::Skipped(format!("a request that failed ({})", clip(&message.text(), 80)))
    } else if is_set(line, "isMeta") || is_set(line, "isCompactSummary") {
        // The program has written this, so it starts no new question.
        Line::Message(Message { role: Role::System, ..message }, None)
    } else {
        Line::Message(message, Some(text_at(line, "/message/id")))
    }
}

fn of_codex(line: &Value) -> Line {
    let (kind, payload) = (text_at(line, "/type"), line.get("payload").unwrap_or(&Value::Null));
    if kind != "response_item" {
        return if CODEX_BOOKKEEPING.contains(&kind.as_str()) { Line::Bookkeeping } else { unknown(&kind) };
    }
    if text_at(payload, "/type") == "ghost_snapshot" {
        return Line::Bookkeeping;
    }
    let (role, mut blocks) = read_item(payload);
    for block in &mut blocks {
        if let Block::Result(result) = block {
            result.is_error |= exit_code(&result.text).is_some_and(|code| code != 0);
        }
    }
    let message = Message::new(role, blocks);
    let is_context = role == Role::User && CODEX_CONTEXT.iter().any(|opening| message.text().starts_with(opening));
    Line::Message(Message { role: if is_context { Role::System } else { role }, ..message }, Some(String::new()))
}

/// Finds the exit code that Codex puts before a command's output, or beside it.
fn exit_code(output: &str) -> Option<i64> {
    let in_line =
        |line: &str| line.strip_prefix("Exit code: ").or(line.strip_prefix("Process exited with code "))?.parse().ok();
    let in_json = || serde_json::from_str::<Value>(output).ok()?.pointer("/metadata/exit_code")?.as_i64();
    output.lines().take(4).find_map(in_line).or_else(in_json)
}

fn unknown(kind: &str) -> Line {
    Line::Skipped(format!("a line of the type “{}”", clip(kind, 60)))
}
