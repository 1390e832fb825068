//! Changes one digit in the model's answer.

use rebound_base::values::number_parser::{NumberKind, find_numbers};

use crate::faults::true_result::with_other_digit;
use crate::faults::{Definition, Hook};

pub(super) const FAULT: Definition = Definition {
    label: "wrong figure",
    explanation: "One digit in the model's answer is changed.",
    hook: Hook::EditAnswer(with_wrong_figure),
};

/// Changes the second digit of the longest figure, which keeps it plausible and a time of day valid.
fn with_wrong_figure(text: &str) -> Option<String> {
    let figures =
        find_numbers(text).into_iter().rev().filter(|it| !matches!(it.kind, NumberKind::Date | NumberKind::SmallCount));
    with_other_digit(text, &figures.max_by_key(|it| it.text.len())?)
}
