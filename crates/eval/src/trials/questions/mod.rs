//! Reads a file of questions for trials, whether it is JSON, a spreadsheet's CSV or typed lines.

mod question;
mod text_parser;

pub use question::{Question, QuestionTurn};
pub(crate) use question::{check_names, tidied};
use rebound_base::versioned::{FileFormat, ReadError, damaged};
use serde::Deserialize;

/// The format of a JSON file of questions. Its size limit holds for the other forms too.
pub const FORMAT: FileFormat = FileFormat { name: "questions", version: 3, limit_mb: 1 };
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
    validate(&questions, false, "question")?;
    Ok(questions)
}

/// Checks the number of questions and each of them, calling each a `noun`. `needs_a_rule` is set for the tests of a
/// suite, which would be pointless without one.
pub(crate) fn validate(questions: &[Question], needs_a_rule: bool, noun: &str) -> Result<(), ReadError> {
    if !(1..=MAX_QUESTIONS).contains(&questions.len()) {
        return Err(damaged(format!("it has {} {noun}s, and must have from 1 to {MAX_QUESTIONS}", questions.len())));
    }
    (1..).zip(questions).try_for_each(|(number, question)| {
        question.validate(needs_a_rule).map_err(|cause| damaged(format!("in {noun} {number}, {cause}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_has(text: &str, phrases: &[&str]) {
        assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{text:?} lacks one of {phrases:?}");
    }

    #[test]
    fn a_question_with_no_rule_is_read_and_a_test_with_none_is_refused() {
        let file = r#"{"format": "rebound.questions", "version": 1, "questions": [{"question": "Hi"}]}"#;
        let questions = read(file).unwrap();
        assert_eq!(questions[0].rules(), []);
        assert_has(&validate(&questions, true, "test").unwrap_err().to_string(), &["test 1", "no rule"]);
    }

    #[test]
    fn a_spreadsheet_s_csv_reads_the_same_however_it_was_saved() {
        let clean = read("question,must,must_not\n\"Warm, or not?\",-5; rain,sun\nWhen?,9:30,\n").unwrap();
        assert_eq!((clean[0].question.as_str(), clean[0].must.len(), clean.len()), ("Warm, or not?", 2, 2));
        let variants = [
            "\u{feff}Question,Must,Must not\r\n\"Warm, or not?\",'-5; rain,sun\r\nWhen?,9:30,\r\n,,\r\n",
            "sep=;\nquestion;must;must_not\nWarm, or not?;\"-5\nrain\";sun\nWhen?;9:30;",
            "Questions\t\t\n\t\t\nmust_not\tQuestion\tExpected\nsun\tWarm, or not?\t-5;rain\n\tWhen?\t9:30\n",
        ];
        for text in variants {
            assert_eq!(read(text).unwrap(), clean, "{text}");
        }
        assert_has(&read("When?,9:30").unwrap_err().to_string(), &["line 1", "question,must"]);
        assert_has(&read("question,must\nA, or b?,1").unwrap_err().to_string(), &["question 1", "quotes"]);
    }

    #[test]
    fn a_table_in_a_markdown_fence_reads_as_it_does_without() {
        let table = "question,must\nHow warm?,22\n";
        assert_eq!(read(&format!("```csv\n{table}```\n")), read(table));
    }
}
