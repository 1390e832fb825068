//! Finds the ids and times in a text that differ from one run of an agent to the next.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

const UUID: &str = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const DATE: &str = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?|\d\d?/\d\d?/\d{4}";
const WEEKDAY: &str = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day";
const MONTH: &str = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
const TIME: &str = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?|1\d{9}(?:\d{3}|\.\d+)?";
/// A long run of letters and digits, with a digit after a letter and a letter after a digit, is random.
const RANDOM: &str = r"[a-z_]*(?:[0-9a-f]{12,}|[a-z0-9]*\d[a-z]+\d[a-z0-9]{8,}|[a-z0-9]{8,}\d[a-z]+\d[a-z0-9]*)";
/// These also name things that matter, such as the order that the user asks about.
const SHORT_ID: &str = r"[a-z]+[-_]?\d[\w-]*|\d+[a-f][0-9a-f]{4,}|\d+(?:\.\d+)? ?(?:ms|s|min)";
/// A plain number is only an id under a name that says so.
const NAMED_NUMBER: &str = r#"((?:\b|_)id["'\\]*\s*[:=]\s*["'\\]*|#)(\d+)\b"#;

fn pattern(more: &str, named: &str) -> Option<Regex> {
    let written_date = format!(r"(?:{WEEKDAY},? )?(?:\d\d? {MONTH}|{MONTH} \d\d?),? \d{{4}}");
    Regex::new(&format!(r"(?i)\b(?:{UUID}|{DATE}|{written_date}|{TIME}|{RANDOM}{more})\b{named}")).ok()
}

static IN_PROMPTS: LazyLock<Option<Regex>> = LazyLock::new(|| pattern("", ""));
static IN_RESULTS: LazyLock<Option<Regex>> =
    LazyLock::new(|| pattern(&format!("|{SHORT_ID}"), &format!("|{NAMED_NUMBER}")));

/// Splits a text into what stays the same, with a mark for each changing value, and those values. In what the agent's
/// author wrote, only times and random ids count. In what tools and the model wrote, any id does.
pub fn split(text: &str, is_authored: bool) -> (String, Vec<String>) {
    let (pattern, mut values) = (if is_authored { &IN_PROMPTS } else { &IN_RESULTS }, Vec::new());
    let Some(pattern) = pattern.as_ref() else { return (text.into(), values) };
    let mark = |found: &Captures| {
        let part = |number| found.get(number).map(|it| it.as_str());
        values.extend(part(2).or(part(0)).map(str::to_owned));
        format!("{}…", part(1).unwrap_or_default())
    };
    (pattern.replace_all(text, mark).into_owned(), values)
}

/// Puts each value of today's run in place of the recorded one.
pub fn replace(text: &str, today: &HashMap<String, String>) -> String {
    let Some(pattern) = IN_RESULTS.as_ref() else { return text.into() };
    let swap = |found: &Captures| {
        let part = |number| found.get(number).map(|it| it.as_str());
        let value = part(2).or(part(0)).unwrap_or_default();
        format!("{}{}", part(1).unwrap_or_default(), today.get(value).map_or(value, String::as_str))
    };
    pattern.replace_all(text, swap).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn are_alike([one, other]: [&str; 2], is_authored: bool) -> bool {
        split(one, is_authored).0 == split(other, is_authored).0
    }

    #[test]
    fn times_and_random_ids_may_differ_anywhere() {
        for pair in [
            ["It is 2026-03-01T09:15:02.118Z.", "It is 2027-11-30T23:59:59+01:00."],
            ["Today is Monday, March 2, 2026, 9:15 AM", "Today is Friday, 27 November 2026, 11:40 PM"],
            ["at 1772356502", "at 1798717906016"],
            ["3f2b8c1e-9a4d-4e7b-8c21-5d6e7f809a1b", "00000000-1111-4222-8333-444444444444"],
            ["session re_3Nk2x9LkdIwHu7ix0B", "session 9f86d081884c7d65"],
        ] {
            assert!(are_alike(pair, true) && are_alike(pair, false), "{pair:?}");
        }
    }

    #[test]
    fn a_short_id_may_only_differ_in_a_result_and_an_amount_nowhere() {
        for pair in [["refund R-1", "refund R-208"], [r#"{"ticket_id": 7}"#, r#"{"ticket_id": 81}"#], ["#4", "#5"]] {
            assert!(!are_alike(pair, true) && are_alike(pair, false), "{pair:?}");
        }
        assert!(!are_alike([r#"{"paid": 20}"#, r#"{"paid": 40}"#], false));
    }

    #[test]
    fn only_whole_values_are_replaced() {
        let today = HashMap::from([("R-1".into(), "R-9".into()), ("7".into(), "81".into())]);
        assert_eq!(replace("R-1, R-12, #7 and 7 EUR", &today), "R-9, R-12, #81 and 7 EUR");
    }
}
