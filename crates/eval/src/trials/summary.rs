//! Lays out a batch's main figures as a table, with one row for each arm.

use rebound_base::text::{percent, thousands};

use super::batch::ArmStats;
use super::results::Results;

/// The headings of the table.
pub const COLUMNS: [&str; 7] =
    ["Set-up", "Right", "Right every time", "Wrong, but looked fine", "Wrote twice", "Requests", "Tokens"];

/// Gives each arm's cells, in the order of [`COLUMNS`].
pub fn rows(results: &Results) -> Vec<[String; COLUMNS.len()]> {
    let row = |(name, tally): (String, &ArmStats)| {
        let chances = tally.pass_k();
        [
            name,
            if tally.trials() == 0 { "-".into() } else { tally.score().words() },
            chances.last().map_or("-".into(), |chance| format!("{} of questions", percent(*chance))),
            thousands(tally.unflagged),
            thousands(tally.double_writes),
            thousands(tally.requests),
            thousands(tally.tokens),
        ]
    };
    results.batch.arm_names().into_iter().zip(&results.arm_stats).map(row).collect()
}
