//! Decides whether a tool's result reports a failure, and of which kind. The loop, the proxy and the importer all ask
//! here, so that the same result counts the same wherever it is met.
//!
//! A flag settles it: MCP's `isError`, or a field such as `"ok": false`. Anything else is a guess from the result's
//! wording, and the card says so.

mod json;
mod kind;
mod text;

pub use kind::kind_of;

use super::{ReportedFailure, ToolError, ToolResult};
use crate::config::Effect;

/// Gives the failure that a result reports, if any. `is_flagged` says that its tool marked it as an error.
pub fn classify(result: &str, is_flagged: bool, effect: Effect) -> Option<ReportedFailure> {
    let is_guessed = match json::read(result, effect) {
        _ if is_flagged => false,
        Some(json::Outcome::Flagged) => false,
        Some(json::Outcome::Worded) => true,
        Some(json::Outcome::Success) => return None,
        None => text::reports_failure(result).then_some(true)?,
    };
    Some(ReportedFailure { kind: kind_of(result, effect), is_guessed })
}

/// Turns an outcome in which the tool itself reports a failure into [`ToolError::Reported`].
pub fn classified(outcome: ToolResult, effect: Effect) -> ToolResult {
    let (output, is_flagged) = match outcome {
        Ok(output) => (output, false),
        Err(ToolError::Flagged(output)) => (output, true),
        Err(error) => return Err(error),
    };
    match classify(&output.text, is_flagged, effect) {
        Some(failure) => Err(ToolError::Reported(failure, output)),
        None => Ok(output),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::FailureKind::*;

    #[test]
    fn a_failure_is_found_however_it_is_worded() {
        for (result, kind) in [
            ("Failed to send email: SMTP connection refused", Unavailable),
            ("503 Service Unavailable", Unavailable),
            ("HTTP/1.1 429 Too Many Requests", RateLimited),
            ("<html><head><title>502 Bad Gateway</title></head></html>", Broken),
            ("Request timed out after 30s", TimedOut),
            ("MCP error -32001: Request timed out", TimedOut),
            ("An error occurred while running the tool. Please try again. Error: boom", Unexpected),
            ("1 validation error: the city is missing\n\nFix the errors and try again.", BadInput),
            ("Error: user not found", Declined),
            ("Error: 500 seats are not available", Declined),
            ("[ERROR] disk quota exceeded", Declined),
            ("Error executing tool refund: no funds", Declined),
            ("requests.exceptions.ConnectionError: connection reset by peer", Broken),
            ("Traceback (most recent call last):\n  File \"a.py\"", Unexpected),
            ("Unable to reach the host", Declined),
            ("Payment failed: card declined", Declined),
            ("Permission denied", Declined),
            ("Command exited with code 1", Declined),
            ("Fehler: Kunde unbekannt", Declined),
            ("\"Error: no such order\"", Declined),
            (r#"{"status":"error"}"#, Declined),
            (r#"{"status":500}"#, Unexpected),
            (r#"{"statusCode":503,"body":""}"#, Unavailable),
            (r#"{"status":"failed","message":"no funds"}"#, Declined),
            (r#"{"errors":[{"message":"rate limit exceeded"}],"data":null}"#, RateLimited),
            (r#"{"error":{"code":7}}"#, Declined),
            ("{'error': 'no such order'}", Declined),
        ] {
            assert_eq!(
                classify(result, false, Effect::Reads),
                Some(ReportedFailure { kind, is_guessed: true }),
                "{result}"
            );
        }
    }

    #[test]
    fn a_result_that_only_speaks_of_failure_is_a_success() {
        for result in [
            "Terror in the Skies, 1979",
            "Error rate: 0.2%",
            "Error handling in Rust, chapter 9",
            "No errors found",
            "0 tests failed",
            "The 1908 expedition failed to reach the pole.",
            "Failed logins today: 3",
            "503 Main Street",
            "404 items in stock",
            "Exit code: 0",
            "Timeout: 30 s",
            "",
            r#"{"error":null}"#,
            r#"{"error":0.02}"#,
            r#"{"error":"none","rows":3}"#,
            r#"{"error":[0.1,0.2]}"#,
            r#"{"ok":true,"error":"x"}"#,
            r#"{"status":200}"#,
            r#"{"job":"j-7","status":"failed"}"#,
            r#"{"file":"a.rs","errors":["unused import"]}"#,
            r#"[{"ok":false}]"#,
        ] {
            assert_eq!(classify(result, false, Effect::Reads), None, "{result}");
        }
    }

    #[test]
    fn a_flag_is_no_guess() {
        for (result, is_flagged) in [("no funds", true), (r#"{"ok":false}"#, false), (r#"{"isError":true}"#, false)] {
            let expected = ReportedFailure { kind: Declined, is_guessed: false };
            assert_eq!(classify(result, is_flagged, Effect::Writes), Some(expected), "{result}");
        }
    }

    #[test]
    fn a_write_that_half_worked_is_left_in_doubt() {
        let kind = |result| classify(result, false, Effect::Writes).unwrap().kind;
        assert_eq!(kind("Error: the payment was made, but the mail service is unavailable"), Unexpected);
        assert_eq!(kind(r#"{"payment":"p-1","status":"failed"}"#), Declined);
    }
}
