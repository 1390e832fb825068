//! Holds the checks against public test data, which stays outside the project: `scripts/bench --outside FOLDER`.

// A benchmark is no place to go on after an error.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod replay;
mod schemas;

use std::path::Path;

use serde_json::Value;

fn main() {
    let Some(folder) = std::env::args().skip(1).find(|argument| !argument.starts_with("--")) else {
        return eprintln!("Give the folder that holds the data. docs/figures.md names the files.");
    };
    let read = |name: &str| -> Vec<Value> {
        let text =
            std::fs::read_to_string(Path::new(&folder).join(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
        serde_json::from_str(&text).unwrap()
    };
    println!("| What | Measured | Target | Holds |\n| --- | --- | --- | --- |");
    replay::measure(&read("tau-airline.json"), &read("tau-airline-tools.json"));
    schemas::measure(&read("schema-cases.json"));
}

enum Target {
    AtMost(f64),
    AtLeast(f64),
}

fn row(what: &str, part: usize, whole: usize, target: Target) {
    let share = 100.0 * part as f64 / whole as f64;
    let (target, holds) = match target {
        Target::AtMost(most) => (format!("at most {most}%"), share <= most),
        Target::AtLeast(least) => (format!("at least {least}%"), share >= least),
    };
    println!("| {what} | {part} of {whole} ({share:.1}%) | {target} | {} |", if holds { "yes" } else { "no" });
}
