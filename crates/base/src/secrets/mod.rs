//! Masks secrets in what is about to be saved or exported. What an agent or a model receives never passes through here.

mod patterns;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

pub use patterns::is_distinctive;
use patterns::{MIN_DISTINCTIVE_LENGTH, escape_length, find_secrets};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::json::string_length;
use crate::text::count;
use crate::versioned::compact;

/// A mark consists of this text, a number and a closing bracket.
const MARK: &str = "[secret ";
/// This many bytes of a secret count as a leak where a text was cut off in the middle of it.
const MIN_FRAGMENT_LENGTH: usize = 12;
/// Longer secrets, such as private keys, are only found by their shape.
const MAX_SOUGHT_LENGTH: usize = 1000;

/// The error for a value that no longer reads back, because masking changed a name that its format relies on.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("its secrets could not be masked without damaging it")]
pub struct MaskError;

/// Replaces each secret with a mark such as `[secret 1]`.
///
/// Equal secrets get equal marks, so a masked trace still shows which calls were the same and where an answer got a
/// value. A secret that was recognised once is also masked where it stands alone, as when a model repeats a password.
#[derive(Clone, Default)]
pub struct Masker {
    /// The secrets that are sought wherever they stand.
    sought: BTreeSet<String>,
    /// The number of the mark that each secret has been given.
    numbers: BTreeMap<String, usize>,
    /// The numbers of all marks so far, including those that the input already had.
    marks: BTreeSet<usize>,
}

/// Leaves the numbers out of the marks in `text`, so that texts which were masked apart can be compared.
pub fn without_mark_numbers(text: &str) -> String {
    let mut parts = text.split(MARK);
    let before_any = parts.next();
    let rest = parts.map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit()));
    before_any.into_iter().chain(rest).collect::<Vec<_>>().join(MARK)
}

impl Masker {
    /// Makes a masker that also masks the key of a model server, whatever its shape.
    pub fn with_key(key: Option<&str>) -> Self {
        Self { sought: key.map(str::to_owned).into_iter().collect(), ..Self::default() }
    }

    /// Counts the different secrets that are masked in all that this masker has returned.
    pub fn count(&self) -> usize {
        self.marks.len()
    }

    /// Says in a sentence how many secrets are masked in `subject`, if any are.
    pub fn notice(&self, subject: &str) -> Option<String> {
        let verb = if self.count() == 1 { "is" } else { "are" };
        (self.count() > 0).then(|| format!("{} {verb} masked in {subject}.", count(self.count(), "secret")))
    }

    /// Masks a plain text.
    pub fn text(&mut self, text: &str) -> String {
        self.learn("", text);
        self.replace("", text).unwrap_or_else(|| text.into())
    }

    /// Masks the strings of a JSON text, or of several, and leaves every other byte as it is.
    pub fn json(&mut self, json: &str) -> String {
        let mut has_secret = false;
        for_each_string(json, |_, name, text| has_secret |= self.learn(name, text));
        if !has_secret && self.sought.is_empty() {
            return json.into();
        }
        let mut edits = Vec::new();
        for_each_string(json, |span, name, text| edits.extend(self.replace(name, text).map(|it| (span, compact(&it)))));
        splice(json, edits)
    }

    /// Makes a copy of `value` with its strings masked.
    pub fn value<T: Clone + Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<T, MaskError> {
        let json = compact(value);
        let masked = self.json(&json);
        if masked == json { Ok(value.clone()) } else { serde_json::from_str(&masked).map_err(|_| MaskError) }
    }

    /// Notes the secrets and the marks in `text`, and returns whether it has a secret.
    fn learn(&mut self, name: &str, text: &str) -> bool {
        let spans = find_secrets(name, text);
        let secrets = spans.iter().filter_map(|span| text.get(span.clone()));
        self.sought.extend(secrets.filter(|it| it.len() <= MAX_SOUGHT_LENGTH && is_distinctive(it)).map(str::to_owned));
        let number = |after: &str| after.split_once(']')?.0.parse::<u32>().ok();
        self.marks.extend(text.split(MARK).skip(1).filter_map(number).map(|number| number as usize));
        !spans.is_empty()
    }

    /// Masks the secrets in `text`, or gives `None` if it has none. `name` is that of the field whose value it is.
    fn replace(&mut self, name: &str, text: &str) -> Option<String> {
        let shaped =
            find_secrets(name, text).into_iter().filter_map(|span| Some((text.get(span.clone())?.into(), span)));
        let mut found: Vec<(String, Range<usize>)> = self.occurrences(text).into_iter().chain(shaped).collect();
        found.sort_by_key(|(_, span)| (span.start, std::cmp::Reverse(span.end)));
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (secret, span) in found {
            match edits.last_mut() {
                Some((last, _)) if span.start < last.end => last.end = last.end.max(span.end),
                _ => edits.push((span, self.mark(secret))),
            }
        }
        (!edits.is_empty()).then(|| splice(text, edits))
    }

    fn mark(&mut self, secret: String) -> String {
        let next = self.marks.last().map_or(1, |last| last.saturating_add(1));
        let number = *self.numbers.entry(secret).or_insert(next);
        self.marks.insert(number);
        format!("{MARK}{number}]")
    }

    /// Finds each sought secret that starts a word of `text`, and where it stands.
    fn occurrences(&self, text: &str) -> Vec<(String, Range<usize>)> {
        let (mut found, mut start) = (Vec::new(), 0);
        while let Some(rest) = text.as_bytes().get(start..).filter(|rest| !rest.is_empty() && !self.sought.is_empty()) {
            let secret = text.get(start..).and_then(|rest| self.secret_at(rest));
            found.extend(secret.map(|(secret, length)| (secret.to_owned(), start..start + length)));
            let word = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
            start += secret.map_or(word.max(escape_length(rest)).max(1), |(_, length)| length);
        }
        found
    }

    /// Gives the sought secret that `text` starts with, and how many of its bytes are there before the text is cut off.
    fn secret_at(&self, text: &str) -> Option<(&str, usize)> {
        let mut start = text;
        // The nearest secret in sorted order shares the longest start with the text.
        while start.len() >= MIN_DISTINCTIVE_LENGTH {
            let nearest = self.sought.range::<str, _>((Unbounded, Included(start))).next_back()?;
            let shared = nearest.bytes().zip(text.bytes()).take_while(|(a, b)| a == b).count();
            let is_clipped = shared >= MIN_FRAGMENT_LENGTH && text.get(shared..).is_some_and(|it| it.starts_with('…'));
            if shared == nearest.len() || is_clipped {
                return Some((nearest, shared));
            }
            start = text.get(..text.floor_char_boundary(shared))?;
        }
        None
    }
}

/// Calls `visit` with the place of each string in `json`, the name of its field if it is a value, and its text.
fn for_each_string(json: &str, mut visit: impl FnMut(Range<usize>, &str, &str)) {
    let (mut position, mut previous) = (0, String::new());
    while let Some((gap, _)) = json.get(position..).and_then(|rest| rest.split_once('"')) {
        let start = position + gap.len();
        position = start + string_length(json.get(start..).unwrap_or_default());
        let literal = json.get(start..position).unwrap_or_default();
        // A damaged record may hold a string that cannot be decoded, and that is masked as it stands.
        let text = serde_json::from_str(literal).unwrap_or_else(|_| literal.trim_matches('"').to_owned());
        visit(start..position, if gap.trim() == ":" { &previous } else { "" }, &text);
        previous = text;
    }
}

/// Replaces each range of `text` with its new text. The ranges must be in order, and must not overlap.
fn splice(text: &str, edits: Vec<(Range<usize>, String)>) -> String {
    let (mut spliced, mut kept_from) = (String::with_capacity(text.len()), 0);
    for (span, replacement) in edits {
        spliced.extend([text.get(kept_from..span.start).unwrap_or_default(), &replacement]);
        kept_from = span.end;
    }
    spliced + text.get(kept_from..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_number_of_a_mark_is_left_out() {
        assert_eq!(without_mark_numbers("20 EUR, [secret 12]"), "20 EUR, [secret ]");
    }

    /// The keys here are made up, and are put together at run time so that no scanner takes them for real ones.
    const RANDOM: &str = "q7Zk2Lm9Xw4Rt8Vb3Nc6Hy1Jd5Fg0PsA2e9U";

    fn masked(text: &str) -> String {
        Masker::default().text(text)
    }

    #[test]
    fn a_key_is_known_by_its_prefix_wherever_it_stands() {
        let prefixes =
            ["sk-", "sk-proj-", "sk-ant-api03-", "AIzaSy", "ya29.a0.", "ghp_", "glpat-", "sk_live_", "xoxb-1-", "hf_"];
        let others = [["AKIA", "Q7ZK2LM4XW4RT6VB"].concat(), format!("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{RANDOM}")];
        for key in prefixes.map(|prefix| format!("{prefix}{RANDOM}")).into_iter().chain(others) {
            for place in ["@", "Use @.", "é@é", r"first\n@\nlast", "a%20@&b", "`@`"] {
                assert_eq!(masked(&place.replace('@', &key)), place.replace('@', "[secret 1]"));
            }
        }
    }

    #[test]
    fn a_secret_is_known_by_what_stands_around_it() {
        for (before, secret, after) in [
            ("postgres://app:", "hunter2", "@db.internal:5432/shop"),
            ("redis://:", "p@ssw0rd", "@cache"),
            ("mongodb+srv://app:", "pa/ss#1", "@cluster/a?b=c@d"),
            ("mysql://root:", "12345", "@db"),
            (r"amqp:\/\/guest:", "guest", r"@queue\/"),
            ("Authorization: Bearer ", "abc.def-123", "\nAccept: */*"),
            ("it sent bearer ", RANDOM, "."),
            (r#"{"Authorization": "Basic "#, "dXNlcjpwYXNz", r#""}"#),
            ("GET /v1/chat?alt=sse&key=", "Zk2Lm9Xw4Rt8", "&x=1 failed"),
            ("https://files.example/a?sv=1&sig=", "Zk2Lm9%2BXw4Rt8%3D", ""),
            ("DB_PASSWORD=", "tiger!", "\nDB_USER=app"),
            ("Server=db;Pwd=", "tiger", ";"),
            ("password: ", "Tr0ub4dor&3", ""),
            ("aws_secret_access_key = ", "wJ7lr/K7MD+ENGbPxRfi9YzQ7Zk2Lm9Xw4Rt8Vb3", "\n"),
            (r#"{"clientSecret":""#, "Zk2Lm9~Xw4", r#""}"#),
            (r#""{\"password\": \""#, "tiger", r#"\"}""#),
            ("CI_JOB_TOKEN=", RANDOM, ""),
            ("https://hooks.slack.com/services/", &format!("T01/B02/{RANDOM}"), ""),
        ] {
            assert_eq!(masked(&format!("{before}{secret}{after}")), format!("{before}[secret 1]{after}"));
        }
    }

    #[test]
    fn a_private_key_is_masked_whole_or_as_far_as_it_goes() {
        for (label, line_end) in [("RSA PRIVATE KEY", "\n"), ("PRIVATE KEY", r"\n"), ("OPENSSH PRIVATE KEY", "\r\n")] {
            let opening = format!("-----BEGIN {label}-----{line_end}{RANDOM}{line_end}{RANDOM}+/==");
            assert_eq!(masked(&format!("a: {opening}{line_end}-----END {label}-----, b")), "a: [secret 1], b");
            assert_eq!(masked(&format!("{opening}… (cut)")), "[secret 1]… (cut)");
        }
    }

    #[test]
    fn a_new_secret_never_takes_the_mark_of_one_that_was_masked_before() {
        assert_eq!(masked(&format!("ghp_{RANDOM} and [secret 1]")), "[secret 2] and [secret 1]");
    }
}
