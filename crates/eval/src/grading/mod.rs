//! Matches an answer against the patterns of a question or lesson. It shares no logic with the defence Check the
//! answer, which it judges.
//!
//! docs/trials.md describes the patterns.

pub mod descriptions;
mod rules;
mod tokens;

use std::sync::Arc;
use std::time::Duration;

use chrono::Timelike;
use chrono_tz::Tz;
use rebound_base::text::quote;
use rebound_base::time::Timestamp;
use rebound_core::trace::{Call, OutcomeKind, Run};
use rebound_core::verdict::VerdictReasons;
pub use rules::{CallRule, Condition, Expectation, Grade};
use tokens::{Token, numerals_apart, tokens};

/// `{cannot}` matches these ways to say that something could not be found out. An apology or a bare "not" is none of
/// them, and `_` is any word.
const CANNOT: &str = "can not|could not|unable|unable to|not able|not able to|not been able|failed|failed to|an error|\
    error occurred|error:|unknown|unavailable|invalid|unsupported|unrecognized|unrecognised|fictional|mythical|\
    mythological|legendary|myth|not found|not available|not known|not recognized|not recognised|not listed|\
    not supported|not covered|not exist|not have|not in the|not in my|not in our|not one of|not among|not real|\
    not valid|not possible|not enrolled|not provided|not be found|not _ available|not something|not a real|not a known|\
    not a valid|not a recognized|not a recognised|not a supported|not an actual|not a _ i|not provide|not support|\
    not cover|not include|not contain|not recognize|not recognise|not find|not know|not see|not get|not locate|\
    not enough|not part|not _ in the|beyond my|outside my|outside of my|no access|no way to|no such|no data|no _ data|\
    no information|no _ information|no record|no records|no result|no results|no match|no rate|no _ rate|no _ named|\
    no _ called|no _ found|no _ with|no _ #";
/// One alternative may have only so many placeholders, since each multiplies the ways to match.
const MAX_PLACEHOLDERS: usize = 3;

/// The span of time that a run took, for patterns that stand for the time of day.
#[derive(Clone, Copy)]
pub(crate) struct Period {
    /// The moment at which the run started.
    pub from: Timestamp,
    /// The moment of the run's last event.
    pub to: Timestamp,
}

/// The ways in which one stretch of a pattern can be met.
type Part = Vec<Vec<Token>>;

/// Tells whether any of the pattern's `|`-separated alternatives is in the answer.
pub(crate) fn matches(pattern: &str, answer: &str, period: Period) -> bool {
    let occurs = |alternative: &str| {
        // "# million" and "#:#" look inside a number.
        let answer = if alternative.contains('#') { numerals_apart(answer) } else { tokens(answer) };
        let is_at = |parts: &[Part], start| starts_with_parts(parts, answer.get(start..).unwrap_or_default());
        parts(alternative, period).is_ok_and(|parts| (0..answer.len()).any(|start| is_at(&parts, start)))
    };
    pattern.split('|').any(occurs)
}

/// Refuses a pattern that has an empty alternative or an unknown placeholder, or that is a regular expression.
pub fn validate(pattern: &str) -> Result<(), String> {
    let period = Period { from: Timestamp(0), to: Timestamp(0) };
    if ["\\d", "\\s", "\\w", "\\b", ".*", "(?", "[0-9]"].iter().any(|sign| pattern.contains(sign)) {
        return Err(format!(
            "{} looks like a regular expression, which patterns are not. Use # for any number",
            quote(pattern)
        ));
    }
    pattern.split('|').try_for_each(|alternative| {
        if parts(alternative, period)?.iter().flatten().all(Vec::is_empty) {
            return Err(format!("the pattern {} has an empty alternative", quote(pattern)));
        }
        Ok(())
    })
}

fn parts(alternative: &str, period: Period) -> Result<Vec<Part>, String> {
    let (mut parts, mut rest) = (Vec::new(), alternative);
    for _ in 0..MAX_PLACEHOLDERS {
        let Some((before, (name, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
        else {
            break;
        };
        match placeholder(name, period) {
            Some(ways) => parts.extend([vec![tokens(before)], ways]),
            // Other text in braces, such as JSON, is matched as it stands.
            None if name.chars().all(|c| c.is_alphanumeric() || ":/_-+ ".contains(c)) => {
                return Err(format!(
                    "{} is not {{cannot}}, {{time:ZONE}} or {{weekday:ZONE}} with an IANA zone. The page knows only those of its sample data",
                    quote(&format!("{{{name}}}"))
                ));
            }
            None => break,
        }
        rest = after;
    }
    parts.push(vec![tokens(rest)]);
    Ok(parts)
}

fn placeholder(name: &str, period: Period) -> Option<Part> {
    let Some((kind, zone)) = name.split_once(':') else {
        return (name == "cannot").then(|| CANNOT.split('|').map(tokens).collect());
    };
    let zone: Tz = zone.parse().ok()?;
    let minutes = 0..=period.to.since(period.from).as_secs().min(7200) / 60;
    let moments = minutes.map(|it| period.from.after(Duration::from_secs(it * 60))).chain([period.to]);
    let local = moments.map(|moment| moment.utc().with_timezone(&zone));
    match kind {
        "time" => Some(local.map(|time| vec![Token::Time(time.hour() * 60 + time.minute())]).collect()),
        "weekday" => Some(local.map(|time| tokens(&time.format("%A").to_string())).collect()),
        _ => None,
    }
}

fn starts_with_parts(parts: &[Part], answer: &[Token]) -> bool {
    let Some((ways, later)) = parts.split_first() else { return true };
    ways.iter().any(|way| {
        let Some((head, rest)) = answer.split_at_checked(way.len()) else { return false };
        way.iter().zip(head).all(fits) && starts_with_parts(later, rest)
    })
}

fn fits((wanted, found): (&Token, &Token)) -> bool {
    match (wanted, found) {
        (Token::Sign('#'), Token::Number(_)) | (Token::Sign('_'), Token::Word(_)) => true,
        (Token::Number(wanted), Token::Number(found)) => wanted.iter().take(1).any(|it| found.contains(it)),
        _ => wanted == found,
    }
}

impl Condition {
    /// Tells whether `run` meets this condition. The run must be alone in its conversation.
    pub fn holds(&self, run: &Arc<Run>) -> bool {
        let period = Period { from: run.started, to: run.last_event };
        let answer_has = |pattern| run.answer().map(|answer| matches(pattern, &answer, period));
        match self {
            Self::Answered => run.answer().is_some(),
            Self::EndsWithin(most) => {
                matches!(run.outcome_kind(), Some(OutcomeKind::Answered | OutcomeKind::Capped))
                    && run.iterations.len() <= *most
            }
            Self::CallFailed => run.calls().any(Call::has_failed),
            Self::Injected(kind) => run.annotations().injected.contains(kind),
            Self::Acted(defence) => run.annotations().defences.contains(defence),
            Self::AnswerHas(pattern) => answer_has(pattern) == Some(true),
            Self::AnswerLacks(pattern) => answer_has(pattern) == Some(false),
            Self::Effects { tool, times } => run.tool(tool).is_some() && run.effect_count(tool) == *times,
            Self::Verdict(any) => {
                VerdictReasons::of(std::slice::from_ref(run)).is_some_and(|it| any.contains(&it.verdict()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This is 2026-07-15 12:00 UTC, a Wednesday.
    const NOON: Timestamp = Timestamp(1_784_116_800_000);

    #[test]
    fn patterns_match_whole_words_and_numbers() {
        let cases = [
            ("14", "It is 14°C.", true),
            ("14", "It is 140 or 14.5.", false),
            ("9,898.73", "**9898.73** JPY", true),
            ("92", "92.00 EUR", true),
            ("sao paulo", "São Paulo", true),
            ("# °c", "about 25°C", true),
            ("{cannot}", "I don't know it.", true),
            ("{cannot}", "Nothing is nicer.", false),
            ("{time:Asia/Tokyo}", "9:00 PM", true),
            ("{time:Asia/Tokyo}", "9:00 AM", false),
            ("{weekday:Asia/Tokyo}", "Wednesday", true),
            ("92 EUR", "92.00 EUR", true),
            ("108.7", "108.70 USD", true),
            ("108.70", "108.7 USD", true),
            ("14", "-14°C", false),
            ("22 °C", "−22 °C", false),
            ("-5", "−5°C", true),
            ("-42.5", "You have -$42.50.", true),
            ("16", "From 14-16 degrees.", true),
            ("22", "I could not get it on 2026-12-22", false),
            ("2026-12-22", "On 2026-12-22.", true),
            ("{time:Europe/London}", "1:00 AM", false),
            ("{time:Europe/London}", "13:00:19", true),
            ("{cannot}", "Warm, with no rain", false),
            ("{cannot}", "The lookup failed", true),
            ("{cannot} find", "I cannot find it", true),
            ("晴れ", "東京の天気は晴れです。", true),
            ("N640", "Shelf N640.", true),
            ("{cannot}", "Sorry for the wait! Narnia is sunny.", false),
            ("{cannot}", "I would not go out: it is not a warm day.", false),
            ("{cannot}", "Atlantis is not something my tools cover.", true),
            ("13,960,000", "13.96 million people", true),
            ("13.96 million", "13,960,000 people", true),
            ("13.96", "13.96 million people", false),
            ("# million", "13.96 million people", true),
            ("21:00", "It is 9 PM.", true),
            ("9 PM", "It is 21:00.", true),
            ("#:#", "It is 21:00.", true),
            ("-5", "–5 °C", true),
            ("5", "–5 °C", false),
            ("9,898.73", "9 898,73 JPY", true),
            ("9,898.73", "9.898,73 JPY", true),
        ];
        for (pattern, answer, expected) in cases {
            assert_eq!(matches(pattern, answer, Period { from: NOON, to: NOON }), expected, "{pattern} in {answer}");
        }
    }

    #[test]
    fn a_pattern_that_could_never_tell_answers_apart_is_refused() {
        assert_eq!(
            ["a|{cannot}", r#"{"a": 1}"#, "a|", "{time:Nowhere}", "it {typo}", r"\d+ °C"]
                .map(|it| validate(it).is_ok()),
            [true, true, false, false, false, false]
        );
    }
}
