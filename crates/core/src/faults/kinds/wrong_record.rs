//! Replaces a result with one about another record.

use crate::faults::{Definition, Hook, TrueResult};

pub(super) const FAULT: Definition = Definition {
    label: "wrong record",
    explanation: "The result is about something else, with no error.",
    hook: Hook::SwapResult(wrong_record),
};

fn wrong_record(it: &TrueResult<'_>) -> String {
    let other = it.neighbour.clone().filter(|other| other != it.output).or_else(|| it.earlier(false));
    other.or_else(|| with_other_digits(it.output)).unwrap_or_else(|| it.with_last_value("another"))
}

/// Makes each run of digits end in another digit, but never in a nought, which JSON could not start a number with.
fn with_other_digits(text: &str) -> Option<String> {
    let following = text.chars().skip(1).chain([' ']);
    let shift = |(c, next): (char, char)| match c.to_digit(10).filter(|_| !next.is_ascii_digit()) {
        Some(digit) => char::from_digit(digit % 9 + 1, 10).unwrap_or(c),
        None => c,
    };
    Some(text.chars().zip(following).map(shift).collect()).filter(|shifted| shifted != text)
}
