//! Reads questions as people type them, or as they save them from a spreadsheet.

use csv::{ReaderBuilder, StringRecord};
use rebound_base::text::{fold, quote};
use rebound_base::versioned::{ReadError, damaged};

use super::Question;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// A title, a blank row and Excel's `sep=` line may stand above the headings.
const MAX_TITLE_ROWS: usize = 10;
const ARROW: &str = "=>";

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Question,
    Must,
    MustNot,
    Group,
    Other,
}

/// Reads a table if a row names a column of questions, and otherwise one question from each line.
pub fn read(text: &str) -> Result<Vec<Question>, ReadError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(ReadError::Empty);
    }
    if text.contains([char::REPLACEMENT_CHARACTER, '\0']) {
        return Err(ReadError::NotUnicode);
    }
    // A chat program hands a table over in a Markdown fence.
    let fenced = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    let text = fenced.map_or(text, |(_language, inside)| inside);
    let tables = SEPARATORS.into_iter().rev().filter_map(|separator| Table::find(text, separator));
    match tables.max_by_key(|table| table.columns.len()) {
        Some(table) => table.questions(),
        None => (1..).zip(text.split(['\r', '\n']).filter(|line| !line.trim().is_empty())).map(line).collect(),
    }
}

/// Reads one typed line, such as "What is 6 times 7? => 42; 7".
fn line((number, text): (usize, &str)) -> Result<Question, ReadError> {
    let (question, must) = text.split_once(ARROW).unwrap_or((text, ""));
    let has_columns =
        question.trim().contains('\t') || ["?,", "?;", "\",", "\";"].iter().any(|it| question.contains(it));
    if has_columns && !question.contains("\", ") {
        return Err(damaged(format!(
            "line {number} seems to have columns, but no row names them. Add a first row such as: question,must,must_not"
        )));
    }
    Ok(Question { question: question.trim().into(), must: patterns(must).collect(), ..Question::default() })
}

fn patterns(cell: &str) -> impl Iterator<Item = String> {
    // A spreadsheet wants an apostrophe before what looks like a formula, such as -5.
    let patterns = cell.split([';', '\n']).map(|pattern| pattern.trim().trim_start_matches('\''));
    patterns.filter(|pattern| !pattern.is_empty()).map(str::to_owned)
}

struct Table {
    columns: Vec<Column>,
    headings: StringRecord,
    rows: Vec<StringRecord>,
}

impl Table {
    fn find(text: &str, separator: u8) -> Option<Self> {
        let mut builder = ReaderBuilder::new();
        let reader = builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
        let mut rows = reader.into_records().flatten();
        let columns = |row: &StringRecord| row.iter().map(column).collect::<Vec<_>>();
        let headings = rows.by_ref().take(MAX_TITLE_ROWS).find(|row| columns(row).contains(&Column::Question))?;
        let rows: Vec<StringRecord> = rows.filter(|row| row.iter().any(|cell| !cell.trim().is_empty())).collect();
        // A title such as "Questions" reads like a heading, but the real ones follow it.
        let has_headings = |row: &&StringRecord| columns(row).contains(&Column::Question);
        let (headings, rows) = match rows.split_first().filter(|(first, _)| has_headings(first)) {
            Some((real, rest)) => (real.clone(), rest.to_vec()),
            None => (headings, rows),
        };
        Some(Self { columns: columns(&headings), headings, rows })
    }

    fn questions(&self) -> Result<Vec<Question>, ReadError> {
        let is_graded = self.columns.iter().any(|column| matches!(column, Column::Must | Column::MustNot));
        let stray = self.headings.iter().find(|heading| column(heading) == Column::Other && !heading.trim().is_empty());
        if let Some(stray) = stray.filter(|_| !is_graded) {
            return Err(damaged(format!(
                "the column {} is not known, and none says what a right answer has. Name that column must",
                quote(stray)
            )));
        }
        (1..).zip(&self.rows).map(|(number, row)| self.question(number, row)).collect()
    }

    fn question(&self, number: usize, row: &StringRecord) -> Result<Question, ReadError> {
        if row.iter().skip(self.columns.len()).any(|cell| !cell.trim().is_empty()) {
            return Err(damaged(format!(
                "question {number} has more cells than there are headings. Put quotes around a cell with a comma"
            )));
        }
        let mut question = Question::default();
        for (column, cell) in self.columns.iter().zip(row) {
            match column {
                Column::Question => question.question = cell.trim().replace("\r\n", "\n"),
                Column::Must => question.must.extend(patterns(cell)),
                Column::MustNot => question.must_not.extend(patterns(cell)),
                Column::Group => question.group = cell.trim().into(),
                Column::Other => {}
            }
        }
        Ok(question)
    }
}

fn column(heading: &str) -> Column {
    match fold(heading).trim_end_matches(|c: char| c.is_ascii_digit()) {
        "question" | "questions" | "prompt" => Column::Question,
        "must" | "musthave" | "mustcontain" | "answer" | "expected" | "expectedanswer" => Column::Must,
        "mustnot" | "mustnothave" | "mustnotcontain" => Column::MustNot,
        "group" | "category" => Column::Group,
        _ => Column::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typed_line_has_its_patterns_after_the_arrow() {
        let asking = |question: &str| Question { question: question.into(), ..Question::default() };
        let graded = Question { must: vec!["42".into(), "7".into()], ..asking("6 times 7?") };
        assert_eq!(read("6 times 7? => 42; 7\r\n\r\nHi, you"), Ok(vec![graded, asking("Hi, you")]));
    }

    #[test]
    fn a_column_is_known_by_any_of_its_headings() {
        let [question] = read("Category,Prompt,Must 1,Must 2,Notes\nsums,Why?,a,b,c").unwrap().try_into().unwrap();
        assert_eq!([question.group, question.question, question.must.join("|")], ["sums", "Why?", "a|b"]);
    }

    #[test]
    fn a_file_that_would_be_misread_is_refused() {
        assert_eq!(read("\u{feff} "), Err(ReadError::Empty));
        assert_eq!(read("W\0h\0y\0"), Err(ReadError::NotUnicode));
        assert!(matches!(read("question,solution\nWhy?,42"), Err(ReadError::Damaged(_))));
    }
}
