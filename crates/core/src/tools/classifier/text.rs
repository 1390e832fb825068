//! Recognises the ways in which tools and frameworks open the text of an error.
//!
//! Only the opening counts, since a page or a log that a tool has fetched may speak of any failure further on.

use rebound_base::text::{Words, clip, normalize};

/// The word for an error in several languages, without accents.
const ERROR_WORDS: &[&str] = &[
    "error", "err", "exception", "fatal", "failed", "failure", "fehler", "erreur", "errore", "erro", "ошибка", "错误",
    "エラー",
];
/// After one of these, "Error" opens a report, as in "Error calling the API". Before a noun it is a topic.
const AFTER_ERROR: &[&str] = &[
    "at", "calling", "code", "connecting", "creating", "deleting", "during", "executing", "fetching", "from",
    "getting", "in", "invoking", "loading", "occurred", "on", "opening", "parsing", "processing", "reading",
    "retrieving", "running", "sending", "updating", "when", "while", "with", "writing",
];
const OPENINGS: &[&str] = &[
    "access denied",
    "an error",
    "an exception",
    "an internal error",
    "an unexpected error",
    "bad gateway",
    "bad request",
    "can not",
    "cannot",
    "could not",
    "deadline exceeded",
    "econnrefused",
    "econnreset",
    "etimedout",
    "failed to",
    "gateway timeout",
    "internal error",
    "internal server error",
    "mcp error",
    "permission denied",
    "rate limit exceeded",
    "rate limit reached",
    "rate limited",
    "service temporarily unavailable",
    "service unavailable",
    "socket hang up",
    "something went wrong",
    "timed out",
    "too many requests",
    "tool error",
    "tool use error",
    "traceback most recent",
    "unable to",
    "unauthorized",
    "unexpected error",
    "unknown tool",
];
/// These end a short statement such as "Payment failed" or "The request timed out".
const OUTCOMES: &[&str] =
    &["failed", "timed out", "connection refused", "connection reset", "is unavailable", "temporarily unavailable"];
const MAX_SUBJECT_WORDS: usize = 3;
/// The first words of the reason phrases of HTTP's error statuses.
const HTTP_REASONS: &[&str] = &[
    "bad gateway", "bad request", "client error", "conflict", "forbidden", "gateway time", "gateway timeout",
    "internal server", "not found", "request timeout", "server error", "service temporarily", "service unavailable",
    "too many", "unauthorized", "unprocessable",
];

/// Whether a result that is no JSON object reads as an error.
pub fn reports_failure(result: &str) -> bool {
    let opening = clip(result.trim_start(), 300);
    let title = opening.split_once("<title>").filter(|_| opening.starts_with('<')).map(|(_, title)| title);
    let line = title.unwrap_or(&opening).lines().next().unwrap_or_default();
    let line = line.trim_start_matches(|c: char| !c.is_alphanumeric());
    let words = Words::of(line);
    let words: Vec<&str> = words.iter().collect();
    opens_with_error_word(line, &words)
        || names_an_exception(line)
        || OPENINGS.iter().any(|phrase| starts_with(&words, phrase))
        || states_an_outcome(&words)
        || has_http_status(&words)
        || has_exit_code(&words)
        // Pydantic AI puts this after whatever was wrong.
        || result.trim_end().ends_with("Fix the errors and try again.")
}

fn starts_with(words: &[&str], phrase: &str) -> bool {
    phrase.split(' ').enumerate().all(|(position, word)| words.get(position) == Some(&word))
}

fn opens_with_error_word(line: &str, words: &[&str]) -> bool {
    let Some(first) = words.first().filter(|first| ERROR_WORDS.contains(first)) else { return false };
    let line = normalize(line);
    let rest = line.strip_prefix(first).unwrap_or_default().trim_start();
    let is_empty_field = words.get(1).is_some_and(|next| matches!(*next, "none" | "null" | "false" | "0"));
    let is_followed_well = words.get(1).is_some_and(|next| AFTER_ERROR.contains(next) || next.parse::<u32>().is_ok());
    !is_empty_field && (!rest.starts_with(char::is_alphanumeric) || is_followed_well)
}

/// Whether the line opens with the name of an exception, such as `ValueError:` or `java.io.IOException`.
fn names_an_exception(line: &str) -> bool {
    let (name, rest) = line.split_at(line.find(|c: char| !c.is_alphanumeric() && c != '.').unwrap_or(line.len()));
    let is_exception = |suffix| name.strip_suffix(suffix).is_some_and(|start: &str| !start.is_empty());
    ["Error", "Exception"].into_iter().any(is_exception) && (rest.is_empty() || rest.starts_with([':', '(']))
}

fn states_an_outcome(words: &[&str]) -> bool {
    let is_a_count = |word: &&str| matches!(*word, "no" | "none" | "nothing") || word.starts_with(char::is_numeric);
    (0..=MAX_SUBJECT_WORDS).filter_map(|length| words.split_at_checked(length)).any(|(subject, rest)| {
        // With no subject, "failed" describes what follows it, as in "Failed logins".
        let is_outcome = |phrase: &&str| starts_with(rest, phrase) && (!subject.is_empty() || *phrase != "failed");
        let is_a_tally =
            starts_with(rest, "failed") && rest.get(1).is_some_and(|next| next.len() < 3 && is_a_count(next));
        !subject.iter().any(is_a_count) && !is_a_tally && OUTCOMES.iter().any(is_outcome)
    })
}

/// Whether an error status opens the line, after "HTTP" or before its reason.
fn has_http_status(words: &[&str]) -> bool {
    let is_lead = |word: &&&str| matches!(**word, "http" | "error" | "status" | "code" | "0" | "1" | "2");
    let lead = words.iter().take_while(is_lead).count();
    let Some([status, reason @ ..]) = words.get(lead..) else { return false };
    status.parse().is_ok_and(|status: u16| (400..600).contains(&status))
        && (words.first() == Some(&"http") || HTTP_REASONS.iter().any(|phrase| starts_with(reason, phrase)))
}

fn has_exit_code(words: &[&str]) -> bool {
    let opening = words.get(..6).unwrap_or(words);
    let is_not_zero =
        |pair: &[&str]| matches!(pair, ["code" | "status", code] if code.parse().is_ok_and(|it: u8| it > 0));
    opening.iter().any(|word| matches!(*word, "exit" | "exited")) && opening.windows(2).any(is_not_zero)
}
