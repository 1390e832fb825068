//! Finds the figures in a text, however their writer groups, rounds and scales them.

use std::ops::{Range, RangeInclusive};

use crate::text::{decimal, tail};

/// A number or a time of day in a text, with each way in which it can be read.
#[derive(Clone, Debug, PartialEq)]
pub struct NumberMention {
    /// The number as it is written, with its scale word or am/pm.
    pub text: String,
    /// The bytes that `text` takes up in the whole text.
    pub span: Range<usize>,
    /// What the words around it say that it measures.
    pub kind: NumberKind,
    /// The values that it may have. There are several where locales disagree, as on "1.200", and the English reading
    /// comes first.
    pub(super) readings: Vec<Reading>,
    /// The unit of mass, volume or length that goes with it, such as "kg".
    pub measure: Option<&'static str>,
}

/// These are the units of mass, volume and length whose abbreviations mean little else.
pub(super) const MEASURES: [&str; 11] = ["mg", "g", "kg", "lb", "oz", "ml", "l", "mm", "cm", "km", "mi"];

/// What a number measures, judged by the words around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    /// It is a quantity of any kind that is not listed below.
    Amount,
    /// It is a whole number up to ten with no unit, as in "3 items".
    SmallCount,
    /// It is a temperature in degrees Celsius.
    Celsius,
    /// It is a temperature in degrees Fahrenheit.
    Fahrenheit,
    /// It is a temperature that names no scale.
    Degrees,
    /// It is a time of day, in minutes from midnight.
    Clock,
    /// It is a number of hours or minutes.
    Span,
    /// It is a day, a month or a year.
    Date,
}

/// One value that a written number may have, with how precisely it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reading {
    value: f64,
    /// The place value of the last digit that counts: 0.01 for "9.25", 100,000 for "8.9 million".
    step: f64,
}

const MONTHS: &[&str] = &[
    "january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november",
    "december", "jan", "feb", "mar", "apr", "jun", "jul", "aug", "sep", "sept", "oct", "nov", "dec",
];
const SCALES: [(&[&str], f64); 8] = [
    (&["万"], 1e4),
    (&["億", "亿"], 1e8),
    (&["thousand", "k"], 1e3),
    (&["lakh", "lakhs"], 1e5),
    (&["million", "millions", "m", "mn", "mio"], 1e6),
    (&["crore", "crores"], 1e7),
    (&["billion", "bn"], 1e9),
    (&["trillion"], 1e12),
];

impl NumberKind {
    /// Tells whether this is a temperature, on any scale or none.
    pub fn is_temperature(self) -> bool {
        matches!(self, Self::Celsius | Self::Fahrenheit | Self::Degrees)
    }
}

impl NumberMention {
    /// Makes a number that is known exactly, such as one in JSON.
    pub fn exact(text: &str, span: Range<usize>, value: f64) -> Self {
        let readings = vec![Reading { value, step: 0.0 }];
        Self { text: text.into(), span, kind: NumberKind::Amount, readings, measure: None }
    }

    /// Gives the value of its likeliest reading.
    pub fn value(&self) -> f64 {
        self.values().next().unwrap_or_default()
    }

    /// Tells whether this is a fair way to write `exact`, by rounding it or by cutting it short.
    pub fn stands_for(&self, exact: f64) -> bool {
        self.readings.iter().any(|Reading { value, step }| {
            let error = (value - exact).abs();
            let rounded = error <= step * 0.500_001 && (*step <= 1.0 || error <= exact.abs() * 0.1);
            let truncated = error < *step && value.abs() <= exact.abs() && error <= exact.abs() * 0.01;
            rounded || truncated
        })
    }

    /// Gives, for each reading, a range that holds the size of every number that it [stands for](Self::stands_for).
    pub fn sizes(&self) -> impl Iterator<Item = RangeInclusive<f64>> {
        self.readings.iter().map(|&Reading { value, step }| {
            let rounding = if step <= 1.0 { step * 0.500_001 } else { (step * 0.500_001).min(value.abs() * 0.12) };
            value.abs() - rounding..=value.abs() + rounding.max(step.min(value.abs() * 0.011))
        })
    }

    /// Writes it for a message with its sign and scale, since a temperature can be wrong in those alone.
    pub fn cited(&self) -> String {
        let sign = if self.values().any(|value| value < 0.0) { "-" } else { "" };
        let scale = match self.kind {
            NumberKind::Celsius => "°C",
            NumberKind::Fahrenheit => "°F",
            _ => "",
        };
        let measure = self.measure.map(|measure| format!(" {measure}")).unwrap_or_default();
        format!("{sign}{}{scale}{measure}", self.text)
    }

    /// Gives the value of each reading, the likeliest first.
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.readings.iter().map(|reading| reading.value)
    }
}

/// Finds the numbers and times of day that `text` writes in ASCII digits, in order.
pub fn find_numbers(text: &str) -> Vec<NumberMention> {
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(offset) = text.get(position..).and_then(|rest| rest.find(|c: char| c.is_ascii_digit())) {
        let start = position + offset;
        let Some((before, rest)) = text.split_at_checked(start) else { break };
        let (length, read) =
            clock(rest).map_or_else(|| number(before, rest), |(length, it)| (length, Some((NumberKind::Clock, it))));
        position = start + length;
        let span = start..position;
        let (word_after, _) = next_word(tail(text, position));
        found.extend(read.map(|(kind, readings)| NumberMention {
            text: text.get(span.clone()).unwrap_or_default().into(),
            span,
            kind,
            readings,
            measure: MEASURES.into_iter().find(|measure| word_after == *measure),
        }));
    }
    found
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// Gives the next word in lower case, and how many bytes away its end is.
fn next_word(text: &str) -> (String, usize) {
    let rest = text.strip_prefix([' ', '\u{a0}', '\u{202f}']).unwrap_or(text);
    let word: String = rest.chars().take(12).take_while(|c| c.is_alphabetic()).collect();
    (word.to_lowercase(), text.len() - rest.len() + word.len())
}

fn previous_word(text: &str) -> String {
    let letters: Vec<char> =
        text.trim_end_matches(' ').chars().rev().take(12).take_while(|c| c.is_alphabetic()).collect();
    letters.into_iter().rev().collect()
}

/// Reads a time such as "14:05", "2:05:30 pm" or "2 pm", and gives its length and readings.
fn clock(text: &str) -> Option<(usize, Vec<Reading>)> {
    let sixtieths =
        |at: usize| tail(text, at).strip_prefix(':').filter(|it| digits(it) == 2)?.get(..2)?.parse::<u8>().ok();
    let mut length = digits(text);
    let hour: u8 = text.get(..length)?.parse().ok().filter(|_| length <= 2)?;
    let minute = sixtieths(length);
    length += minute.map_or(0, |_| 3 + sixtieths(length + 3).map_or(0, |_| 3));
    let suffix: String = tail(text, length).chars().take(6).collect::<String>().to_lowercase();
    let half = [" a.m.", " p.m.", " am", " pm", "am", "pm"]
        .into_iter()
        .find(|half| suffix.strip_prefix(half).is_some_and(|rest| !rest.starts_with(char::is_alphabetic)));
    // This is no time of day, so it can only equal the same digits.
    if let Some(minute) = minute.filter(|minute| hour > 24 || *minute >= 60) {
        return Some((length, vec![Reading { value: 1e4 + f64::from(hour) * 100.0 + f64::from(minute), step: 1.0 }]));
    }
    let hours = match (half, minute) {
        (None, None) => return None,
        _ if hour > 24 => return None,
        (Some(half), _) if hour <= 12 => vec![hour % 12 + if half.contains('p') { 12 } else { 0 }],
        (None, _) if hour < 12 && !text.starts_with('0') => vec![hour, hour + 12],
        _ => vec![hour % 24],
    };
    let step = if minute.is_some() { 1.0 } else { 60.0 };
    let reading = |hour: u8| Reading { value: f64::from(hour) * 60.0 + f64::from(minute.unwrap_or(0)), step };
    Some((length + half.map_or(0, str::len), hours.into_iter().map(reading).collect()))
}

/// Gives the length of the number that `text` starts with, and its kind and readings unless it is only a label.
fn number(before: &str, text: &str) -> (usize, Option<(NumberKind, Vec<Reading>)>) {
    let length = numeral_length(text);
    let (numeral, after) = (text.get(..length).unwrap_or_default(), tail(text, length));
    if is_label(before, numeral, after) {
        return (length, None);
    }
    let (word, word_length) = match after.chars().next() {
        Some(sign @ ('万' | '億' | '亿')) => (sign.to_string(), sign.len_utf8()),
        _ => next_word(after),
    };
    // "330 m" is a height and "14m" a scale.
    let is_scale = |words: &[&str]| {
        words.contains(&word.as_str()) && (word.len() > 1 || word_length == 1 || after.starts_with(" M"))
    };
    let scale = SCALES.iter().find(|(words, _)| is_scale(words)).map(|(_, scale)| *scale);
    // After a letter or digit, a dash joins words or spans a range.
    let sign_onwards = before.trim_end_matches(is_money_sign).strip_suffix(['-', '−', '–']);
    let is_signed =
        sign_onwards.is_some_and(|it| !it.ends_with(|c: char| c.is_ascii_alphanumeric() || "-%°\u{1}".contains(c)));
    let is_below_zero = after.chars().take(24).collect::<String>().contains("below zero");
    let negative = is_signed || is_below_zero || previous_word(before) == "minus";
    let factor = scale.unwrap_or(1.0) * if negative { -1.0 } else { 1.0 };
    let readings: Vec<Reading> =
        [('.', ','), (',', '.')].into_iter().filter_map(|marks| read(numeral, marks, factor)).collect();
    let kind = if scale.is_some() { NumberKind::Amount } else { classify(before, numeral, after, &word) };
    (length + scale.map_or(0, |_| word_length), (!readings.is_empty()).then_some((kind, readings)))
}

/// Counts the bytes of the digits that `text` starts with, and of the groups and decimals that follow them.
pub fn numeral_length(text: &str) -> usize {
    let mut length = digits(text);
    let may_group = length <= 3;
    while let Some(mark) = tail(text, length).chars().next() {
        let group = digits(tail(text, length + mark.len_utf8()));
        let joins = match mark {
            '.' | ',' => group > 0,
            ' ' | '\u{a0}' | '\u{202f}' | '\u{2009}' | '\'' | '’' => group == 3 && may_group,
            _ => false,
        };
        if !joins {
            break;
        }
        length += mark.len_utf8() + group;
    }
    length
}

/// Tells whether digits only number a list's item, or stand inside a name such as "CO2" in a script with word gaps.
/// After a code of three capitals they are a figure.
fn is_label(before: &str, numeral: &str, after: &str) -> bool {
    let line_start = before.trim_end_matches([' ', '*', '#', '(']);
    let numbering = numeral.len() <= 2
        && (line_start.is_empty() || line_start.ends_with(['\n', ':']))
        && [". ", ") ", ".*"].iter().any(|it| after.starts_with(it));
    let word = previous_word(before);
    let in_name = before.ends_with(|c: char| c.is_lowercase() || c.is_uppercase() || c == '_')
        && !(word.len() == 3 && word == word.to_ascii_uppercase());
    numbering || in_name
}

fn read(numeral: &str, (point, comma): (char, char), factor: f64) -> Option<Reading> {
    let (whole, fraction) = numeral.split_once(point).unwrap_or((numeral, ""));
    let groups: Vec<&str> = whole.split(|c: char| c == comma || !(c.is_ascii_digit() || c == point)).collect();
    // Pairs of digits are the grouping by lakh and crore.
    let grouped = match groups.as_slice() {
        [first, middle @ .., last] => {
            first.len() <= 3 && last.len() == 3 && middle.iter().all(|it| matches!(it.len(), 2 | 3))
        }
        _ => true,
    };
    let whole = groups.concat();
    let value: f64 = decimal(&format!("{whole}.{fraction}0")).filter(|_| grouped)?;
    let zeros =
        if value * factor.abs() >= 100.0 { whole.bytes().rev().take_while(|digit| *digit == b'0').count() } else { 0 };
    let place = if fraction.is_empty() { zeros as i32 } else { -(fraction.len() as i32) };
    Some(Reading { value: value * factor, step: 10f64.powi(place) * factor.abs() })
}

fn classify(before: &str, numeral: &str, after: &str, word: &str) -> NumberKind {
    let previous = previous_word(before);
    let whole: Option<u32> = numeral.parse().ok();
    let joined = |mark: char| {
        after.strip_prefix(mark).is_some_and(|it| digits(it) >= 2)
            || before.strip_suffix(mark).is_some_and(|it| it.ends_with(|c: char| c.is_ascii_digit()))
    };
    let by_month = MONTHS.contains(&word)
        || MONTHS.contains(&previous.to_lowercase().as_str())
        || matches!(word, "st" | "nd" | "rd" | "th");
    let code_follows = word.len() == 3 && after.trim_start().starts_with(&word.to_ascii_uppercase());
    let has_unit = code_follows
        || after.starts_with('%')
        || before.ends_with(is_money_sign)
        || matches!(word, "times" | "percent" | "people");
    let unit: String =
        after.chars().take(24).collect::<String>().to_ascii_lowercase().replace('℃', "°c").replace('℉', "°f");
    if unit.trim_start().starts_with(['°', 'º'])
        || matches!(word, "degree" | "degrees" | "c" | "f" | "celsius" | "fahrenheit")
    {
        match unit.split(|c: char| !c.is_ascii_alphabetic()).find(|part| !matches!(*part, "" | "degree" | "degrees")) {
            Some("c" | "celsius") => NumberKind::Celsius,
            Some("f" | "fahrenheit") => NumberKind::Fahrenheit,
            _ => NumberKind::Degrees,
        }
    } else if matches!(word, "hour" | "hours" | "h" | "minute" | "minutes" | "min")
        || matches!(previous_word(before.trim_end_matches(['+', '-'])).as_str(), "UTC" | "GMT")
    {
        NumberKind::Span
    } else if has_unit {
        NumberKind::Amount
    } else if whole
        .is_some_and(|whole| (whole <= 31 && (by_month || joined('/') || joined('-'))) || (1900..2100).contains(&whole))
    {
        NumberKind::Date
    } else if whole.is_some_and(|whole| whole <= 10) {
        NumberKind::SmallCount
    } else {
        NumberKind::Amount
    }
}

/// Tells whether `c` is a currency's sign: one of those in Latin-1, or in Unicode's block of them.
pub fn is_money_sign(c: char) -> bool {
    matches!(c, '\u{24}' | '\u{a2}'..='\u{a5}' | '\u{20a0}'..='\u{20cf}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(text: &str) -> NumberMention {
        let [number] = find_numbers(text).try_into().unwrap();
        number
    }

    fn readings(text: &str) -> Vec<f64> {
        only(text).values().collect()
    }

    #[test]
    fn groups_signs_and_scales_are_part_of_the_value() {
        for (text, value) in [
            ("1,234.5", 1234.5),
            ("1.234,5", 1234.5),
            ("1 234 567", 1_234_567.0),
            ("12,34,567", 1_234_567.0),
            ("-$42.50", -42.5),
            ("minus 5", -5.0),
            ("5 below zero", -5.0),
            ("8.5 million", 8_500_000.0),
            ("3万", 30_000.0),
            ("14m", 14e6),
            ("330 m", 330.0),
        ] {
            assert_eq!(only(text).value(), value, "{text}");
        }
    }

    #[test]
    fn an_ambiguous_number_or_time_has_each_reading() {
        assert_eq!(readings("1.200"), [1.2, 1200.0]);
        assert_eq!(readings("2:05"), [125.0, 845.0]);
        assert_eq!(["02:05", "2:05 pm", "12 am"].map(readings), [[125.0], [845.0], [0.0]]);
    }

    #[test]
    fn the_words_around_a_number_give_its_kind() {
        use NumberKind::*;
        for (text, kind) in [
            ("22°C", Celsius),
            ("72 degrees Fahrenheit", Fahrenheit),
            ("22°", Degrees),
            ("14:05", Clock),
            ("3 hours", Span),
            ("in 2026", Date),
            ("3 items", SmallCount),
            ("3 EUR", Amount),
            ("11 items", Amount),
        ] {
            assert_eq!(only(text).kind, kind, "{text}");
        }
        assert_eq!(only("5 kg").measure, Some("kg"));
    }

    #[test]
    fn list_numbers_and_digits_in_names_are_no_figures() {
        assert_eq!(find_numbers("1. Cut CO2\n2) Rest"), []);
    }

    #[test]
    fn a_number_stands_for_what_rounds_or_cuts_to_it() {
        assert_eq!(
            [8_860_000.0, 8_982_000.0, 8_840_000.0].map(|it| only("8.9 million").stands_for(it)),
            [true, true, false]
        );
        assert_eq!([9.254, 9.27, -9.25].map(|it| only("9.25").stands_for(it)), [true, false, false]);
    }
}
