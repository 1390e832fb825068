//! Reads questions as people type them, or as they save them from a spreadsheet.

use csv::{ReaderBuilder, StringRecord};
use rebound_base::text::{fold, quote};
use rebound_base::versioned::{ReadError, damaged};

use super::Question;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// A title, a blank row and Excel's `sep=` line may stand above the headings.
const MAX_TITLE_ROWS: usize = 10;
const ARROW: &str = "=>";
/// People also type these, but a question may have one of its own, as in "5 km -> miles".
const OTHER_ARROWS: [&str; 4] = ["-->", "->", "→", "⇒"];

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Question,
    Must,
    MustNot,
    Group,
    Name,
    /// It holds something for people, which no rule depends on.
    Remark,
    Unknown,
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
        Some(table) if table.columns.len() > 1 || table.rows.iter().all(|row| row.len() == 1) => table.questions(text),
        // One heading above lines that have commas of their own is only a title.
        Some(_) => lines(text).skip_while(|(_, line)| column(line) != Column::Question).skip(1).map(line).collect(),
        None => lines(text).map(line).collect(),
    }
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.split(['\r', '\n']).filter(|line| !line.trim().is_empty()))
}

/// Splits a question from the patterns after its arrow, if it has one.
fn split_at_arrow(text: &str) -> Option<(&str, &str)> {
    let ends_a_sentence = |(question, _): &(&str, &str)| question.trim_end().ends_with(['?', '.', '!']);
    text.split_once(ARROW).or_else(|| OTHER_ARROWS.iter().find_map(|it| text.rsplit_once(it).filter(ends_a_sentence)))
}

/// Whether a comma or a semicolon has no space after it and is no part of a number, as between the cells of a row.
fn has_bare_separator(text: &str) -> bool {
    let characters: Vec<char> = text.trim().chars().collect();
    characters.windows(3).any(|three| match three {
        [before, ',', after] if before.is_ascii_digit() && after.is_ascii_digit() => false,
        [_, ',' | ';', after] => !after.is_whitespace() && !"\"”".contains(*after),
        _ => false,
    })
}

/// Reads one typed line, such as "What is 6 times 7? => 42; 7".
fn line((number, text): (usize, &str)) -> Result<Question, ReadError> {
    let (question, must) = split_at_arrow(text).unwrap_or((text, ""));
    if let Some(arrow) = OTHER_ARROWS.iter().find(|arrow| question == text && text.contains(**arrow)) {
        return Err(damaged(format!(
            "line {number} has {arrow}, which may be part of the question. Put {ARROW} between a question and its patterns"
        )));
    }
    let has_columns = question.trim().contains('\t')
        || ["?,", "?;", "\",", "\";"].iter().any(|it| question.contains(it))
        || (question == text && has_bare_separator(text));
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

    fn questions(&self, text: &str) -> Result<Vec<Question>, ReadError> {
        let is_stray = |heading: &&str| column(heading) == Column::Unknown && !heading.trim().is_empty();
        if let Some(stray) = self.headings.iter().find(is_stray) {
            return Err(damaged(format!(
                "the column {} is not known. Name it must, must_not, group or name, or notes if it holds no rule",
                quote(stray)
            )));
        }
        (1..).zip(&self.rows).map(|(number, row)| self.question(number, row, text)).collect()
    }

    fn question(&self, number: usize, row: &StringRecord, text: &str) -> Result<Question, ReadError> {
        if let Some(figure) = self.split_figure(row).filter(|figure| text.contains(figure)) {
            return Err(damaged(format!(
                "in question {number}, {figure} may be one number or two cells. Put quotes around each cell"
            )));
        }
        let is_unnamed = |position: usize| self.columns.get(position).is_none_or(|column| *column == Column::Unknown);
        if row.iter().enumerate().any(|(position, cell)| is_unnamed(position) && !cell.trim().is_empty()) {
            return Err(damaged(format!(
                "question {number} has a cell with no heading. Put quotes around a cell with a comma"
            )));
        }
        let mut question = Question::default();
        for (column, cell) in self.columns.iter().zip(row) {
            match column {
                Column::Question => {
                    let has_rules = self.columns.iter().any(|it| matches!(it, Column::Must | Column::MustNot));
                    let (asked, must) = split_at_arrow(cell).filter(|_| !has_rules).unwrap_or((cell, ""));
                    question.question = asked.trim().replace("\r\n", "\n");
                    question.must.extend(patterns(must));
                }
                Column::Must => question.must.extend(patterns(cell)),
                Column::MustNot => question.must_not.extend(patterns(cell)),
                Column::Group => question.group = cell.trim().into(),
                Column::Name => question.name = cell.trim().into(),
                Column::Remark | Column::Unknown => {}
            }
        }
        Ok(question)
    }

    /// Finds two neighbouring cells that would be one number with a comma between them, such as 9 and 898.73.
    fn split_figure(&self, row: &StringRecord) -> Option<String> {
        let digits = |text: &mut dyn Iterator<Item = char>| text.take_while(char::is_ascii_digit).count();
        let mut pairs = self.columns.iter().zip(row).zip(row.iter().skip(1));
        pairs.find_map(|((column, left), right)| {
            let fits = (1..=3).contains(&digits(&mut left.chars().rev())) && digits(&mut right.chars()) == 3;
            (fits && *column != Column::Remark).then(|| format!("{left},{right}"))
        })
    }
}

fn column(heading: &str) -> Column {
    match fold(heading).trim_end_matches(|c: char| c.is_ascii_digit()) {
        "question" | "questions" | "prompt" => Column::Question,
        "must" | "musthave" | "mustcontain" | "answer" | "expected" | "expectedanswer" => Column::Must,
        "mustnot" | "mustnothave" | "mustnotcontain" | "mustnt" | "forbidden" => Column::MustNot,
        "group" | "category" => Column::Group,
        "name" | "title" => Column::Name,
        "note" | "notes" | "comment" | "comments" | "id" | "no" | "number" => Column::Remark,
        _ if heading.trim() == "#" => Column::Remark,
        _ => Column::Unknown,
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
    fn no_pattern_is_dropped_without_a_word() {
        let clean = read("Warm, or not? => 16\nWhen? => 9:30").unwrap();
        for text in ["Questions\nWarm, or not? => 16\nWhen? => 9:30", "Warm, or not? -> 16\nWhen? → 9:30"] {
            assert_eq!(read(text).unwrap(), clean, "{text}");
        }
        assert_eq!(read("Questions\nWhen? => 9:30").unwrap()[0].must, ["9:30"]);
        assert_eq!(read("question,mustnt,forbidden\nWhy?,a,b").unwrap()[0].must_not, ["a", "b"]);
        assert_eq!(read("question,must,must_not\nWhy?,\"14\",\"100\"").unwrap()[0].must_not, ["100"]);
        for (text, cause) in [
            ("Weather in Paris -> 16", "line 1 has ->"),
            ("Weather in Paris,16\nWeather in Tokyo,22", "no row names them"),
            ("question,must,avoid\nWhy?,a,b", "\"avoid\" is not known"),
            ("question,must,\nWhy?,a,b", "no heading"),
            ("question,must,must_not\nIn yen?,9,898.73", "9,898.73 may be one number"),
        ] {
            assert!(read(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_file_that_would_be_misread_is_refused() {
        assert_eq!(read("\u{feff} "), Err(ReadError::Empty));
        assert_eq!(read("W\0h\0y\0"), Err(ReadError::NotUnicode));
        assert!(matches!(read("question,solution\nWhy?,42"), Err(ReadError::Damaged(_))));
    }
}
