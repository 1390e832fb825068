//! Writes and reads a batch's results as one JSON file: an opening line, a line for each trial, and the totals.
//!
//! That way a trial's line is made only once, and a file that was cut short loses no trial before the cut.

use std::collections::HashSet;

use rebound_base::json::Object;
use rebound_base::versioned::{FileFormat, ReadError, compact, damaged};
use rebound_core::config::{Policy, ToolCatalogue};
use rebound_core::trace::{Conversation, Entry};
use rebound_core::verdict::Verdict;
use rebound_core::wording::{Label, faults};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::batch::{ArmStats, Batch, Trial, TrialId};
use super::results::{DEMO_CAVEAT, Results};
use super::results_csv::{COLUMNS, row};
use crate::grading::Grade;

/// The format of a file of results.
pub const FORMAT: FileFormat = FileFormat { name: "trials", version: 3, limit_mb: 1000 };

/// The part of the file that is read back. The grades and totals are worked out again from the events, unless secrets
/// are masked in them.
#[derive(Deserialize)]
struct File {
    #[serde(default)]
    masked_secrets: usize,
    batch: Batch,
    trials: Vec<SavedTrial>,
}

#[derive(Deserialize)]
struct VersionOnly {
    version: u64,
}

#[derive(Deserialize)]
struct SavedTrial {
    /// The label of its grade.
    #[serde(default)]
    verdict: Value,
    slot: TrialId,
    events: Vec<Entry>,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    row: Object,
    slot: TrialId,
    events: &'a [Entry],
}

/// Writes the whole file at once.
pub fn write(results: &Results, tools: &dyn ToolCatalogue) -> String {
    let lines: String = (0..results.trials.len()).map(|position| line(results, position)).collect();
    opening(&results.batch) + &lines + &totals(results, tools)
}

/// Writes the first line, which holds the batch.
pub fn opening(batch: &Batch) -> String {
    let FileFormat { name, version, .. } = FORMAT;
    format!("{{\"format\":\"rebound.{name}\",\"version\":{version},\"batch\":{},\"trials\":[\n", compact(batch))
}

/// Writes the line of the trial at this position, which goes before the totals.
pub fn line(results: &Results, position: usize) -> String {
    let Some(trial @ Trial { slot, conversation, .. }) = results.trials.get(position) else { return String::new() };
    let row = COLUMNS.into_iter().map(str::to_owned).zip(row(&results.batch, trial)).collect();
    let comma = if position == 0 { "" } else { "," };
    format!("{comma}{}\n", compact(&Line { row, slot: *slot, events: conversation.entries() }))
}

/// Writes the end of the file, which holds each arm's totals.
pub fn totals(results: &Results, tools: &dyn ToolCatalogue) -> String {
    let Results { batch, arm_stats, .. } = results;
    let Batch { model, base, repeats, .. } = batch;
    let named = batch.arm_names().into_iter().zip(&batch.arms).zip(arm_stats);
    let arms: Vec<Value> = named.map(|((name, it), tally)| arm(batch, &name, &it.policy, tally)).collect();
    let mut totals = json!({
        "model": model, "caveat": model.demo.then_some(DEMO_CAVEAT), "system": base.system, "seed": base.seed,
        "faults": faults::faults(base, tools), "repeats": repeats, "planned": batch.size(), "arms": arms,
    });
    if let Some(totals) = totals.as_object_mut().filter(|_| results.masked_secrets > 0) {
        totals.insert("masked_secrets".into(), results.masked_secrets.into());
    }
    format!("],{}\n", compact(&totals).trim_start_matches('{'))
}

fn arm(batch: &Batch, name: &str, policy: &Policy, tally: &ArmStats) -> Value {
    let failures: Object =
        Grade::FAILURES.into_iter().map(|grade| (grade.label().into(), tally.count(grade).into())).collect();
    let verdicts: Object =
        Verdict::ALL.into_iter().map(|it| (it.name().into(), tally.with_verdict(it).into())).collect();
    let group = |group: &str| (group.to_owned(), json!(tally.of_group(batch, group)));
    json!({
        "name": name, "policy": policy, "trials": tally.trials(), "graded": tally.graded(),
        "correct": tally.count(Grade::Correct),
        "rate": tally.rate(), "interval": tally.interval(), "pass_k": tally.pass_k(), "requests": tally.requests, "tokens": tally.tokens,
        "requests_per_correct": tally.per_correct(tally.requests as f64), "tokens_per_correct": tally.per_correct(tally.tokens as f64),
        "double_writes": tally.double_writes, "unflagged": tally.unflagged, "verdicts": verdicts,
        "failures": failures, "groups": batch.groups().into_iter().map(group).collect::<Object>(),
    })
}

/// Reads a file of results, and grades its trials again. Of a file that was cut short, it reads the trials before the
/// cut.
pub fn read(text: &str, built_in: &dyn ToolCatalogue) -> Result<Results, ReadError> {
    let File { masked_secrets, batch, trials } = match FORMAT.read(text) {
        Err(torn @ ReadError::NotJson(_)) => FORMAT.read(&whole_lines(text)).map_err(|_| torn)?,
        Err(ReadError::Damaged(_)) if FORMAT.read::<VersionOnly>(text).is_ok_and(|file| file.version == 1) => {
            return Err(damaged("it is in format version 1, which holds figures and no runs. Run those trials again"));
        }
        read => read?,
    };
    batch.validate(built_in).map_err(damaged)?;
    let mut open: HashSet<TrialId> = batch.trial_ids().collect();
    let mut results = Results::new(batch);
    results.masked_secrets = masked_secrets;
    for (number, SavedTrial { verdict, slot, events }) in (1..).zip(trials) {
        let conversation =
            Conversation::from_entries(events).map_err(|error| damaged(format!("in trial {number}, {error}")))?;
        let trial = results.batch.grade(slot, conversation).filter(|_| open.remove(&slot));
        let trial = trial.ok_or_else(|| damaged(format!("trial {number} is not a finished run of its batch")))?;
        // A pattern that caught a secret in the answer does not match its mark.
        let mut grades =
            Grade::FAILURES.into_iter().chain([Grade::Correct]).filter(|_| trial.grade != Grade::NotGraded);
        let saved = grades.find(|grade| masked_secrets > 0 && verdict == grade.label());
        results.add(Trial { grade: saved.unwrap_or(trial.grade), ..trial });
    }
    Ok(results)
}

/// Keeps the opening and the trials that were written whole, and closes the JSON again.
fn whole_lines(text: &str) -> String {
    let mut lines = text.lines();
    let opening = lines.next().unwrap_or_default();
    let is_trial = |line: &&str| serde_json::from_str::<IgnoredAny>(line.trim_start_matches(',')).is_ok();
    format!("{opening}{}]}}", lines.take_while(is_trial).collect::<String>())
}
