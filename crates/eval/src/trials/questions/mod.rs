//! Reads a file of questions for trials, whether it is JSON, a spreadsheet's CSV or typed lines.

mod question;
mod text_parser;

pub use question::{Question, QuestionTurn};
use rebound_base::versioned::{FileFormat, ReadError, damaged};
use serde::Deserialize;

/// The format of a JSON file of questions. Its size limit holds for the other forms too.
pub const FORMAT: FileFormat = FileFormat { name: "questions", version: 2, limit_mb: 1 };
const MAX_QUESTIONS: usize = 500;

#[derive(Deserialize)]
struct File {
    questions: Vec<Question>,
}

/// Reads and checks questions from JSON, from a spreadsheet's CSV, or from a text with one to a line.
pub fn read(text: &str) -> Result<Vec<Question>, ReadError> {
    FORMAT.check_size(text.len() as u64)?;
    let is_json = text.trim_start_matches('\u{feff}').trim_start().starts_with(['{', '[']);
    let questions = if is_json { FORMAT.read::<File>(text)?.questions } else { text_parser::read(text)? };
    validate(&questions, is_json, "question")?;
    Ok(questions)
}

/// Checks the number of questions and each of them, calling each a `noun`. `needs_a_rule` is set for JSON, where a
/// question that expects nothing is more likely a slip than a wish.
pub(crate) fn validate(questions: &[Question], needs_a_rule: bool, noun: &str) -> Result<(), ReadError> {
    if !(1..=MAX_QUESTIONS).contains(&questions.len()) {
        return Err(damaged(format!("it has {} {noun}s, and must have from 1 to {MAX_QUESTIONS}", questions.len())));
    }
    (1..).zip(questions).try_for_each(|(number, question)| {
        question.validate(needs_a_rule).map_err(|cause| damaged(format!("in {noun} {number}, {cause}")))
    })
}
