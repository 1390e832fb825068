//! `rebound trials` runs a batch, and prints its totals as a table with one column for each arm.

use anyhow::Result;
use rebound_base::text::percent;
use rebound_core::verdict::Verdict;
use rebound_core::wording::Label;
use rebound_eval::grading::Grade;
use rebound_eval::trials::batch::ArmStats;
use rebound_eval::trials::results::{DEMO_CAVEAT, Results};
use rebound_eval::trials::summary;

use crate::batch::{Flags, Plan, ResultsFiles};
use crate::exit_status::ExitStatus;
use crate::output_guard::OutputGuard;
use crate::{batch, terminal};

/// More arms than this would not fit a terminal as columns, so each gets a row instead.
const MAX_COLUMNS: usize = 4;

/// The command's `--help` ends with this text.
pub const EXIT_STATUSES: &str = "Exits with 0 when --min-rate holds, 1 when it does not, and 2 when the trials could not all run.\n\
    Ctrl-C stops them, and reports those that finished.";

/// Runs the batch, prints its table, and holds the policy that was named last against `--min-rate`.
pub async fn run(flags: &Flags) -> Result<ExitStatus> {
    let files = ResultsFiles::allow(flags, &mut OutputGuard::new(flags.inputs(), flags.force))?;
    let Plan { batch, judged } = batch::plan(flags, None)?;
    if flags.check {
        return Ok(batch::print_size(&batch));
    }
    let report = |results: &Results| Ok(terminal::print(lines(results))?);
    let results = batch::run(flags, batch, files, &report).await?;
    Ok(results.map_or(ExitStatus::NotMeasured, |results| batch::judge(&results, judged, flags.min_rate.unwrap_or(0.0))))
}

fn lines(results: &Results) -> Vec<String> {
    let model = &results.batch.model;
    let title = if model.demo { format!("{}. {DEMO_CAVEAT}", model.name) } else { model.name.clone() };
    let rows = if results.batch.arms.len() > MAX_COLUMNS { brief_rows(results) } else { rows(results) };
    [
        vec![title, String::new()],
        terminal::table(&rows),
        vec![String::new()],
        results.comparisons(),
        results.gaps(None, "question"),
    ]
    .concat()
}

fn brief_rows(results: &Results) -> Vec<Vec<String>> {
    [summary::COLUMNS.map(str::to_owned)].into_iter().chain(summary::rows(results)).map(Vec::from).collect()
}

fn rows(Results { batch, arm_stats, .. }: &Results) -> Vec<Vec<String>> {
    let mut rows = vec![[String::new()].into_iter().chain(batch.arm_names()).collect()];
    let mut row = |title: &str, cell: &dyn Fn(&ArmStats) -> String| {
        rows.push([title.to_owned()].into_iter().chain(arm_stats.iter().map(cell)).collect());
    };
    row("Correct", &|tally| match tally.graded() {
        0 if tally.trials() > 0 => tally.score().words(),
        graded => format!("{} of {graded} ({})", tally.count(Grade::Correct), percent(tally.rate())),
    });
    row("95% interval", &|tally| {
        let (low, high) = tally.interval();
        if tally.graded() == 0 { "-".into() } else { format!("{} to {}", percent(low), percent(high)) }
    });
    let mut groups = batch.groups();
    groups.sort_unstable();
    for group in groups {
        row(&format!("Group \"{group}\""), &|tally| tally.of_group(batch, group).words());
    }
    // In a batch that was stopped, the last policy may be a trial behind.
    let k = arm_stats.iter().map(|tally| tally.pass_k().len()).min().unwrap_or(0);
    row(&format!("pass^{k}"), &|tally| tally.pass_k().into_iter().take(k).next_back().map_or("-".into(), percent));
    row("Requests", &|tally| tally.requests.to_string());
    row("Requests per correct answer", &|tally| rounded(tally.per_correct(tally.requests as f64), 1));
    row("Tokens per correct answer", &|tally| rounded(tally.per_correct(tally.tokens as f64), 0));
    let mut failures = Grade::FAILURES;
    failures.sort_unstable_by_key(Label::label);
    for grade in failures {
        row(&format!("Failures: {}", grade.label()), &|tally| tally.count(grade).to_string());
    }
    for verdict in Verdict::ALL {
        row(&format!("Verdict: {}", verdict.name()), &|tally| tally.with_verdict(verdict).to_string());
    }
    row("Wrong, and not flagged", &|tally| tally.unflagged.to_string());
    row("Runs with a double write", &|tally| tally.double_writes.to_string());
    rows
}

/// Rounds a figure with halves going up, and gives a dash where there is none.
fn rounded(figure: Option<f64>, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    figure.map_or("-".into(), |figure| format!("{:.decimals$}", (figure * scale).round() / scale))
}
