//! This prints to the terminal. Whatever a server or a file supplied is only ever text there too.

use std::io::{self, Write};

use rebound_base::secrets::Masker;

/// Prints a line to standard error. If that is closed, there is nobody to tell, so a failure is ignored.
pub fn eprint(text: &str) {
    writeln!(io::stderr(), "{}", printable(text)).ok();
}

/// Prints lines to standard output.
pub fn print(lines: impl IntoIterator<Item = String>) -> io::Result<()> {
    lines.into_iter().try_for_each(|line| writeln!(io::stdout(), "{}", printable(&line)))
}

/// Masks secrets, since CI keeps its logs, and blanks control characters, which could move the cursor or rewrite what
/// is on the screen.
fn printable(text: &str) -> String {
    Masker::default().text(text).replace(char::is_control, " ")
}

/// Lays out a Markdown table, which reads in a terminal and pastes into a document. The first row is its heading.
pub fn table(rows: &[Vec<String>]) -> Vec<String> {
    let columns = rows.first().map_or(0, Vec::len);
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).fold(3, usize::max)
    };
    let widths: Vec<usize> = (0..columns).map(width).collect();
    let line = |row: &Vec<String>| {
        let padded = |(cell, width): (&String, &usize)| cell.clone() + &" ".repeat(width - cell.chars().count());
        format!("| {} |", row.iter().zip(&widths).map(padded).collect::<Vec<_>>().join(" | "))
    };
    let rule = widths.iter().map(|width| "-".repeat(*width)).collect();
    rows.iter().take(1).chain([&rule]).chain(rows.iter().skip(1)).map(line).collect()
}
