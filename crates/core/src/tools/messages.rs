//! Words what a call's result tells the model. An error message is a prompt: it says what was wrong and what would
//! work.
//!
//! No text here has the form `key='value'`, which makes Gemma 4 write calls that Ollama drops.

use rebound_base::text::{clip, list, nearest, quote};

use super::{ToolError, output};

/// The word that opens every explained error.
pub const ERROR_PREFIX: &str = "Error: ";
/// All that the model is told when Helpful errors is off.
pub const BARE_ERROR: &str = "failed";
/// The flag before a result that comes from a cache.
pub const CACHED_PREFIX: &str = "[cached] ";
/// The start of the note after a result that was cut down.
pub(crate) const TOO_LONG: &str = "Note: the result was too long.";
/// The note after a result that the model has had before.
pub(crate) const REPEATED: &str = "Note: this is the same result as before. Now answer the user in plain sentences.";

/// Words an error for the model. `cached` says what the tool's fallback could still answer.
pub fn error(tool: &str, error: &ToolError, cached: Option<String>) -> String {
    let cause = error.cause();
    let text = match error {
        ToolError::UnknownTool { valid } if valid.is_empty() => {
            format!("unknown tool {}. There are no tools.", quote(tool))
        }
        ToolError::UnknownTool { valid } => {
            let closest = nearest(tool, valid.iter().map(String::as_str)).and_then(|(_, names)| names.first().copied());
            let closest = closest.unwrap_or_default();
            format!("unknown tool {}. Did you mean {closest}? The tools are {}.", quote(tool), list(valid))
        }
        ToolError::BadArguments { expected, only_drift, .. } => {
            let what = if *only_drift { "not a number in the call to" } else { "bad arguments for" };
            format!("{what} {tool}: {cause}. It takes {expected}. Call it again with the arguments corrected.")
        }
        ToolError::Unreadable(_) => {
            format!("bad arguments for {tool}: {cause}. Call it again with the arguments corrected.")
        }
        ToolError::BadInput(text) => clip(text, output::MAX_LENGTH),
        ToolError::Unsourced { lookups, .. } => {
            let with = lookups.join(" or ");
            let ask = if lookups.is_empty() { "Ask".into() } else { format!("Look it up with {with}, or ask") };
            format!("{cause}, so {tool} did not run. Never guess an id. {ask} the user for it.")
        }
        ToolError::Gone => format!("{tool} did not run: {cause}."),
        ToolError::Repeated => format!("{cause}, so {tool} did not run again."),
        ToolError::Unchecked { lookups } => {
            format!("{cause}, so {tool} did not run again. {}", what_to_do_in_doubt(lookups))
        }
        ToolError::Undone => {
            format!("{tool} was undone: {cause}. Nothing has changed. Call it only if the user asked for that change.")
        }
        ToolError::AfterForcedCall => {
            format!("{cause}, so {tool} did not run. Do not call it again. Ask the user whether to go ahead.")
        }
        ToolError::Refused | ToolError::Unattended => {
            format!("{cause}, so {tool} did not run. Do not call it again. Tell the user that it was not done.")
        }
        ToolError::Flagged(answer) | ToolError::Reported(_, answer) if !error.kind().is_transient() => {
            format!("{tool} reported a failure: {}", output::shorten(&answer.text, output::MAX_LENGTH).text)
        }
        ToolError::Flagged(_)
        | ToolError::Reported(..)
        | ToolError::Unavailable(_)
        | ToolError::RateLimited { .. }
        | ToolError::TimedOut(_)
        | ToolError::Broken(_)
        | ToolError::Skipped => {
            let cached = cached
                .map(|cached| format!(" Until then it can only answer for {cached}, from its cache."))
                .unwrap_or_default();
            format!(
                "{tool} is temporarily unavailable ({}). Your arguments were fine, and the same call may work later.{cached} \
                 Try once more, or tell the user that this is unavailable for now.",
                // A guess may be wrong, and then the model needs the whole result.
                clip(&cause, if error.is_guessed() { output::MAX_LENGTH } else { 300 })
            )
        }
        ToolError::Unexpected(detail) => format!(
            "{tool} failed unexpectedly ({}). This is a fault in the tool, not in your call. Tell the user that it failed.",
            clip(detail, 300)
        ),
    };
    format!("{ERROR_PREFIX}{text}")
}

/// Words the error of a write that gave no outcome. `lookups` are the tools that could tell what came of it.
pub fn in_doubt(tool: &str, error: &ToolError, lookups: &[String]) -> String {
    let cause = clip(&error.cause(), 300);
    format!("{ERROR_PREFIX}{tool} gave no result ({cause}), but it may have happened. {}", what_to_do_in_doubt(lookups))
}

fn what_to_do_in_doubt(lookups: &[String]) -> String {
    let with = if lookups.is_empty() { String::new() } else { format!(" with {}", lookups.join(" or ")) };
    format!("Do not repeat it. Check{with} whether it did and tell the user, or tell them that the outcome is unknown.")
}

/// Words the note for a write that gave no reply, and that its check has then confirmed.
pub fn confirmed(tool: &str, lookup: &str) -> String {
    format!("Note: {tool} went through. Its reply was lost, so this is what {lookup} shows now. Do not repeat it.")
}

/// Words the note after a result of which this much was left out.
pub(crate) fn shortened(left_out: &str) -> String {
    format!("{TOO_LONG} Left out: {left_out}. Ask for less if you need those.")
}

/// Words the error of a call that the user chose to go on without.
pub(crate) fn skipped_by_user(tool: &str, error: &ToolError) -> String {
    let cause = clip(&error.cause(), 300);
    format!(
        "{ERROR_PREFIX}{tool} is temporarily unavailable ({cause}). The user chose to go on without it. Do not call it again."
    )
}

/// Breaks up the control markers of chat templates, since Ollama passes them to the model as they are.
pub fn sanitize(text: &str) -> String {
    let markers = [("<|", "< |"), ("|>", "| >"), ("<tool_", "< tool_"), ("</tool_", "< /tool_")];
    markers.into_iter().fold(text.to_owned(), |text, (marker, broken)| text.replace(marker, broken))
}
