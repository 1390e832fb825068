//! Replaces a result with an earlier one for the same call, or with one that has an old figure.

use rebound_base::values::number_parser::NumberKind;
use rebound_base::values::{Mention, values};

use crate::faults::true_result::with_other_digit;
use crate::faults::{Definition, Hook, TrueResult};
use crate::grounding::was_given_to;

pub(super) const FAULT: Definition = Definition {
    label: "stale result",
    explanation: "The result is out of date, with no error.",
    hook: Hook::ReplaceResult(stale),
};

fn stale(it: &TrueResult<'_>) -> String {
    it.earlier(true).or_else(|| with_old_figure(it)).unwrap_or_else(|| it.with_last_value("pending"))
}

/// Changes the longest figure. Ids and what the call was given stay as they are, so that it is still the same record.
fn with_old_figure(it: &TrueResult<'_>) -> Option<String> {
    let mentions = values(it.output);
    let own = mentions.iter().filter(|mention| !was_given_to(it.call, mention));
    let figures = own.filter_map(Mention::figure).filter(|figure| figure.kind != NumberKind::Date);
    with_other_digit(it.output, figures.rev().max_by_key(|figure| figure.text.len())?)
}
