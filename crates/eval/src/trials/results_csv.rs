//! Writes a batch's trials as rows for a spreadsheet.

use rebound_base::time::millis;
use rebound_core::trace::OutcomeKind;
use rebound_core::wording::Label;
use serde_json::Value;

use super::batch::{Batch, Trial};
use super::results::Results;

/// The names of the columns, which are also the fields of a trial's line in the JSON file.
pub(super) const COLUMNS: [&str; 18] = [
    "model", "scripted", "policy", "question", "group", "trial", "seed", "verdict", "outcome", "iterations",
    "requests", "tokens", "ms", "calls", "answer", "run_verdict", "effects", "arm",
];

/// Writes the whole file, with a row for each trial.
pub fn write(results: &Results) -> String {
    let lines: String = results.trials.iter().map(|trial| line(&results.batch, trial)).collect();
    heading() + &lines
}

/// Writes the first line. It starts with a BOM, by which Excel knows that the file is UTF-8.
pub fn heading() -> String {
    format!("\u{feff}{}\r\n", COLUMNS.join(","))
}

/// Tells whether a file that starts with `opening` is one that [`write()`] wrote. Later columns may come and go.
pub fn is_own(opening: &str) -> bool {
    let first_columns: Vec<&str> = COLUMNS.into_iter().take(8).collect();
    opening.trim_start_matches('\u{feff}').starts_with(&first_columns.join(","))
}

/// Writes the row that a trial adds to the file.
pub fn line(batch: &Batch, trial: &Trial) -> String {
    row(batch, trial).map(|value| cell(&value)).join(",") + "\r\n"
}

/// Gives a trial's value for each of the [`COLUMNS`].
pub(super) fn row(batch: &Batch, trial: &Trial) -> [Value; COLUMNS.len()] {
    let Trial { slot, grade, reasons, run, .. } = trial;
    let (cost, model) = (trial.cost(), batch.model_of(slot.arm));
    let calls: Vec<String> = run.calls().map(|call| format!("{} {}", call.asked.signature(), call.label())).collect();
    [
        model.name.as_str().into(),
        model.demo.into(),
        run.policy().name().into(),
        run.question().into(),
        batch.questions.get(slot.question).map(|question| question.group.as_str()).into(),
        (slot.repeat + 1).into(),
        run.start.scenario.seed.into(),
        grade.label().into(),
        run.outcome_kind().map(OutcomeKind::name).into(),
        cost.iterations.into(),
        cost.requests.into(),
        cost.tokens.into(),
        millis(cost.time).into(),
        calls.join("; ").into(),
        run.answer().unwrap_or_default().into(),
        reasons.verdict().name().into(),
        run.side_effects().map(|(call, _)| call.asked.signature()).collect::<Vec<_>>().join("; ").into(),
        batch.arm_names().into_iter().nth(slot.arm).into(),
    ]
}

/// Writes one cell. All text is quoted, and text that a spreadsheet would run as a formula gets an apostrophe.
fn cell(value: &Value) -> String {
    let Some(text) = value.as_str() else { return value.to_string() };
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_quoted_and_never_a_formula() {
        for (text, expected) in
            [("a,\"b\"", r#""a,""b""""#), ("=1", "\"'=1\""), (" -1", "\"' -1\""), ("\ta", "\"'\ta\"")]
        {
            assert_eq!(cell(&text.into()), expected);
        }
        assert_eq!([cell(&(-1).into()), cell(&true.into())], ["-1", "true"]);
    }

    #[test]
    fn only_our_own_heading_is_recognised() {
        assert!(is_own(&heading()) && !is_own("model,price\r\n"));
    }
}
