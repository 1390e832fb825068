//! Matches an answer against the patterns of a question or lesson. It shares no code with Check the answer, which it judges.
//!
//! docs/trials.md describes the patterns.

use std::time::Duration;

use chrono_tz::Tz;

use crate::base::text::{plain, quote};
use crate::base::time::Timestamp;

/// `{cannot}`: ways to say that something could not be found out.
const CANNOT: &str = "not|n't|no|cannot|unable|unknown|unavailable|sorry|unfortunately|fictional|mythical|legendary|myth|invalid|unsupported|unrecognized";

/// The span of time that a run took, for patterns that stand for the time of day.
#[derive(Clone, Copy)]
pub struct Period {
    pub from: Timestamp,
    pub to: Timestamp,
}

/// Whether any of the pattern's `|`-separated alternatives is in the answer.
pub fn matches(pattern: &str, answer: &str, period: Period) -> bool {
    let answer = normalised(answer);
    let mut alternatives =
        pattern.split('|').flat_map(|alternative| expand(alternative.trim(), period).unwrap_or_default());
    alternatives.any(|alternative| occurs(&normalised(&alternative), &answer))
}

pub fn validate(pattern: &str) -> Result<(), String> {
    let period = Period { from: Timestamp(0), to: Timestamp(0) };
    pattern.split('|').map(str::trim).try_for_each(|alternative| match expand(alternative, period) {
        _ if normalised(alternative).is_empty() => {
            Err(format!("the pattern {} has an empty alternative", quote(pattern)))
        }
        None => Err(format!(
            "{} is not {{cannot}}, {{time:ZONE}} or {{weekday:ZONE}} with an IANA zone. The page knows only those of its sample data",
            quote(alternative)
        )),
        Some(_) => Ok(()),
    })
}

fn expand(alternative: &str, period: Period) -> Option<Vec<String>> {
    let Some(placeholder) = alternative.strip_prefix('{').and_then(|it| it.strip_suffix('}')) else {
        return Some(vec![alternative.into()]);
    };
    let (formats, zone): (&[&str], _) = match placeholder.split_once(':') {
        None if placeholder == "cannot" => return Some(CANNOT.split('|').map(str::to_owned).collect()),
        Some(("time", zone)) => (&["%H:%M", "%-H:%M", "%-I:%M %p", "%I:%M %p"], zone),
        Some(("weekday", zone)) => (&["%A"], zone),
        _ => return None,
    };
    let zone: Tz = zone.parse().ok()?;
    let minutes = (0..=period.to.since(period.from).as_secs().min(7200) / 60)
        .map(|it| period.from.after(Duration::from_secs(it * 60)));
    let moments = minutes.chain([period.to]).map(|moment| moment.utc().with_timezone(&zone));
    Some(moments.flat_map(|moment| formats.iter().map(move |format| moment.format(format).to_string())).collect())
}

/// Plain letters, with no Markdown emphasis, no commas inside numbers and no space after a number.
fn normalised(text: &str) -> Vec<char> {
    let text = plain(text).replace(['*', '`'], "").replace("a.m.", "am").replace("p.m.", "pm");
    let spaced: Vec<char> = text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let is_digit = |position: Option<usize>| position.and_then(|it| spaced.get(it)).is_some_and(char::is_ascii_digit);
    let is_padding = |position: usize, c: char| {
        is_digit(position.checked_sub(1)) && if is_digit(Some(position + 1)) { c == ',' } else { c == ' ' }
    };
    spaced.iter().enumerate().filter(|(position, c)| !is_padding(*position, **c)).map(|(_, c)| *c).collect()
}

/// As a whole word or number: "14" is not in "140" or "14.5". A `#` stands for any number.
fn occurs(pattern: &[char], text: &[char]) -> bool {
    let pattern: Vec<char> = pattern.iter().collect::<String>().replace("# ", "#").chars().collect();
    (0..text.len()).filter_map(|start| text.split_at_checked(start)).any(|(before, rest)| {
        strip(&pattern, rest).is_some_and(|after| {
            let is_suffix = pattern.starts_with(&['n', '\'']);
            (is_suffix || !continues(pattern.first(), before.iter().rev()))
                && !continues(pattern.last(), after_zero_decimals(after).iter())
        })
    })
}

fn strip<'a>(pattern: &[char], text: &'a [char]) -> Option<&'a [char]> {
    pattern.iter().try_fold(text, |text, wanted| {
        let length = match wanted {
            '#' if text.first()?.is_ascii_digit() => {
                text.iter().take(40).take_while(|c| c.is_ascii_digit() || **c == '.').count()
            }
            _ => (text.first()? == wanted).then_some(1)?,
        };
        text.get(length..)
    })
}

/// "92" is in "92.00".
fn after_zero_decimals(text: &[char]) -> &[char] {
    match text {
        ['.', '0', '0', rest @ ..] | ['.', '0', rest @ ..] => rest,
        _ => text,
    }
}

/// Whether the characters beyond a pattern's `edge` carry on its word or number.
fn continues<'a>(edge: Option<&char>, mut beyond: impl Iterator<Item = &'a char>) -> bool {
    match (edge, beyond.next()) {
        (Some(edge), Some('.' | ':')) if edge.is_ascii_digit() => beyond.next().is_some_and(char::is_ascii_digit),
        (Some(edge), Some(next)) => {
            (edge.is_ascii_digit() && next.is_ascii_digit()) || (edge.is_alphabetic() && next.is_alphabetic())
        }
        _ => false,
    }
}
