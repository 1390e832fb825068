//! Finds the dates in a text, whether they are written in digits or with an English month.

use std::ops::Range;

use chrono::{Month, NaiveDate};

/// A day as a text names it. It need not exist in the calendar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Day {
    /// The year, if the text gives one.
    pub year: Option<i32>,
    /// The month, where January is 1.
    pub month: u32,
    /// The day of the month, counted from 1.
    pub day: u32,
}

impl Day {
    /// Tells whether two mentions mean the same day. A day with no year is that day of any year.
    pub fn is(self, other: Self) -> bool {
        (self.month, self.day) == (other.month, other.day) && self.year.zip(other.year).is_none_or(|(a, b)| a == b)
    }

    /// Gives the calendar date, if the year is known and has such a day.
    pub fn date(self) -> Option<NaiveDate> {
        NaiveDate::from_ymd_opt(self.year?, self.month, self.day)
    }
}

/// A run of digits or of ASCII letters, and what stands between it and the next.
struct Token<'a> {
    start: usize,
    text: &'a str,
    gap: &'a str,
}

/// Finds the place of each date in `text`, with the days that it may mean.
pub(super) fn find(text: &str) -> Vec<(Range<usize>, Vec<Day>)> {
    let tokens = tokens(text);
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(rest @ [first, ..]) = tokens.get(position..) {
        // A date that does not stand alone is the end of an id.
        let before = text.get(..first.start).unwrap_or_default();
        let stands_alone = !before.ends_with(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c));
        let date = in_digits(rest).or_else(|| with_month(rest)).filter(|(_, days)| stands_alone && !days.is_empty());
        let (length, days) = date.unwrap_or((1, Vec::new()));
        if let Some(last) = rest.get(length - 1).filter(|_| !days.is_empty()) {
            // The T of an ISO time goes with its date.
            let has_time = last.gap.is_empty() && rest.get(length).is_some_and(|next| next.text == "T");
            found.push((first.start..last.start + last.text.len() + usize::from(has_time), days));
        }
        position += length;
    }
    found
}

fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start_matches(|c: char| !c.is_ascii_alphanumeric()));
    while let Some(first) = rest.chars().next() {
        let after = rest
            .trim_start_matches(|c: char| c.is_ascii_alphanumeric() && c.is_ascii_digit() == first.is_ascii_digit());
        let next = after.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        // These are cut by length, since `strip_suffix` would compare all the rest of the text, for every token.
        let word = rest.get(..rest.len() - after.len()).unwrap_or_default();
        let gap = after.get(..after.len() - next.len()).unwrap_or_default();
        tokens.push(Token { start: text.len() - rest.len(), text: word, gap });
        rest = next;
    }
    tokens
}

fn year(token: &Token<'_>) -> Option<i32> {
    token.text.parse().ok().filter(|_| token.text.len() == 4)
}

fn day_or_month(token: &Token<'_>) -> Option<u32> {
    token.text.parse().ok().filter(|_| token.text.len() <= 2)
}

/// Reads a date such as 2026-05-23, and gives how many tokens it takes and its readings. A day that no month has is
/// still a date, so that a slip in one shows.
fn in_digits(tokens: &[Token<'_>]) -> Option<(usize, Vec<Day>)> {
    let [a, b, c, ..] = tokens else { return None };
    if !((a.gap == b.gap && matches!(a.gap, "-" | "/" | ".")) || (a.gap, b.gap) == ("年", "月")) {
        return None;
    }
    if let Some(year) = year(a) {
        return Some((3, vec![Day { year: Some(year), month: day_or_month(b)?, day: day_or_month(c)? }]));
    }
    let (year, first, second) = (Some(year(c)?), day_or_month(a)?, day_or_month(b)?);
    Some((3, vec![Day { year, month: second, day: first }, Day { year, month: first, day: second }]))
}

/// Reads a date such as "May 23rd, 2026" or "23rd of May", and gives how many tokens it takes and its reading.
fn with_month(tokens: &[Token<'_>]) -> Option<(usize, Vec<Day>)> {
    let month = |token: &Token<'_>| {
        let name = if token.text == "Sept" { "Sep" } else { token.text };
        Some(name.parse::<Month>().ok().filter(|_| name.starts_with(char::is_uppercase))?.number_from_month())
    };
    let is_filler = |token: &Token<'_>| matches!(token.text, "st" | "nd" | "rd" | "th" | "of");
    let joined = tokens.iter().take(5).take_while(|token| matches!(token.gap, "" | " " | ", " | ". ")).count() + 1;
    let mut parts = (1..).zip(tokens.iter().take(joined)).filter(|(count, token)| *count == 1 || !is_filler(token));
    let ((_, first), (length, second)) = (parts.next()?, parts.next()?);
    let (month, day) = month(first).zip(day_or_month(second)).or_else(|| month(second).zip(day_or_month(first)))?;
    if second.gap == ":" || !(1..=31).contains(&day) {
        return None;
    }
    let with_year = parts.next().and_then(|(length, token)| Some((length, Some(year(token)?))));
    let (length, year) = with_year.unwrap_or((length, None));
    Some((length, vec![Day { year, month, day }]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn days(text: &str) -> Vec<(Option<i32>, u32, u32)> {
        find(text).into_iter().flat_map(|(_, days)| days).map(|Day { year, month, day }| (year, month, day)).collect()
    }

    #[test]
    fn a_day_is_read_however_it_is_written() {
        for text in ["2026-05-23", "2026/5/23", "2026年5月23日", "May 23rd, 2026", "23rd of May 2026"] {
            assert_eq!(days(text), [(Some(2026), 5, 23)], "{text}");
        }
        assert_eq!(days("on Sept 3."), [(None, 9, 3)]);
    }

    #[test]
    fn digits_with_the_year_last_have_both_readings() {
        assert_eq!(days("01/02/2026"), [(Some(2026), 2, 1), (Some(2026), 1, 2)]);
    }

    #[test]
    fn ids_versions_verbs_and_times_are_no_dates() {
        for text in ["INV-2026-05-23", "1.2.3", "you may 3 times", "May 32", "May 10:30", "2026-05/23"] {
            assert_eq!(days(text), [], "{text}");
        }
    }

    #[test]
    fn a_day_with_no_year_is_that_day_of_any_year() {
        let day = |year| Day { year, month: 5, day: 23 };
        assert_eq!([None, Some(2026), Some(2025)].map(|year| day(year).is(day(Some(2026)))), [true, true, false]);
    }
}
