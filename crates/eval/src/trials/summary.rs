//! Lays out a batch's main figures as a table, with one row for each arm.

use rebound_base::text::{percent, thousands};

use super::batch::ArmStats;
use super::results::Results;
use crate::grading::Grade;

/// The headings of the table.
pub const COLUMNS: [&str; 7] = ["Arm", "Right", "pass^k", "Wrong, not flagged", "Double writes", "Requests", "Tokens"];

/// Gives each arm's cells, in the order of [`COLUMNS`].
pub fn rows(results: &Results) -> Vec<[String; COLUMNS.len()]> {
    let row = |(name, tally): (String, &ArmStats)| {
        let chances = tally.pass_k();
        [
            name,
            format!("{} of {}", thousands(tally.count(Grade::Correct)), thousands(tally.trials())),
            chances.last().map_or("-".into(), |chance| format!("{} (k = {})", percent(*chance), chances.len())),
            thousands(tally.unflagged),
            thousands(tally.double_writes),
            thousands(tally.requests),
            thousands(tally.tokens),
        ]
    };
    results.batch.arm_names().into_iter().zip(&results.arm_stats).map(row).collect()
}
