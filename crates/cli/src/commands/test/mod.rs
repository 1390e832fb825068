//! `rebound test` runs the cases of a suite, and says whether it holds.

mod failure_traces;
mod junit;
mod report;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use failure_traces::FailureTraces;
use rebound_base::text::count;
use rebound_core::config::Trigger;
use rebound_eval::trials::baseline::{self, BaselineComparison};
use rebound_eval::trials::results::Results;

use crate::batch::{Plan, ResultsFiles};
use crate::exit_status::ExitStatus;
use crate::output_guard::OutputGuard;
use crate::{batch, input_files, terminal};

/// The command's `--help` ends with this text.
pub const EXIT_STATUSES: &str =
    "Exits with 0 when the suite holds, 1 when it does not, and 2 when it could not run or could not tell.";

/// Names the suite and its reports, beside all the flags of `rebound trials`.
#[derive(Args)]
#[group(id = "test")]
pub struct Flags {
    /// A file with a world and its cases
    suite: PathBuf,
    /// Also write the outcome as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Where each failing trace is saved, for the page to open
    #[arg(long, value_name = "FOLDER", default_value = "rebound-failures")]
    traces: PathBuf,
    /// An earlier --json file. The suite then fails only on a real fall from it
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    trials: batch::Flags,
}

/// Runs the suite and reports each case. Every trial must pass, unless `--min-rate` or `--baseline` says otherwise.
pub async fn run(flags: &Flags) -> Result<ExitStatus> {
    let inputs = flags.trials.inputs().into_iter().chain([flags.suite.clone()]).chain(flags.baseline.clone());
    let mut guard = OutputGuard::new(inputs.collect(), flags.trials.force);
    let results_files = ResultsFiles::allow(&flags.trials, &mut guard)?;
    let junit = flags.junit.as_ref().map(|path| guard.file(junit::KIND, path)).transpose()?;
    let suite = input_files::suite(&flags.suite)?;
    ensure!(!suite.cases.is_empty() || flags.trials.questions.is_some(), "{} has no \"cases\".", flags.suite.display());
    let baseline = flags.baseline.as_ref().map(|path| input_files::results(path)).transpose()?;
    let Plan { batch, judged } = batch::plan(&flags.trials, Some(&suite))?;
    let traces = FailureTraces::allow(&flags.traces, &batch, &mut guard)?;
    if flags.trials.check {
        return Ok(batch::print_size(&batch));
    }
    let report = |results: &Results| {
        terminal::print(report::lines(results, judged, &traces)?)?;
        junit.as_ref().map_or(Ok(()), |destination| junit::write(destination, results))
    };
    let Some(results) = batch::run(&flags.trials, batch, results_files, &report).await? else {
        return Ok(ExitStatus::NotMeasured);
    };
    if let Some(baseline) = &baseline
        && has_fallen(baseline, &results, judged)?
    {
        return Ok(ExitStatus::FallsShort);
    }
    let usual_rate = if baseline.is_some() { 0.0 } else { 1.0 };
    Ok(match batch::judge(&results, judged, flags.trials.min_rate.unwrap_or(usual_rate)) {
        ExitStatus::Holds if !has_tested_everything(&results, judged) => {
            terminal::eprint("Nothing failed, but not everything was tested, so the suite is not known to hold.");
            ExitStatus::NotMeasured
        }
        status => status,
    })
}

/// Whether every test has a rule, and met the faults that it stages. One that strikes at a rate may miss by chance.
fn has_tested_everything(results: &Results, arm: usize) -> bool {
    let unstruck = results.unstruck_faults(Some(arm));
    results.batch.questions.iter().all(|test| !test.rules().is_empty())
        && unstruck.iter().all(|(_, fault)| matches!(fault.trigger, Trigger::Rate(_)))
}

/// Prints how an arm compares with the baseline, and tells whether it is worse by more than chance.
fn has_fallen(baseline: &Results, results: &Results, arm: usize) -> Result<bool> {
    let BaselineComparison { paired, unmatched, has_fallen } = baseline::standing(baseline, results, arm);
    ensure!(paired.pairs > 0, "The baseline has none of these cases, so nothing can be held against it.");
    let (lost, won, pairs) = (paired.only_first, paired.only_second, count(paired.pairs, "pair"));
    let finding = match has_fallen {
        true => "That is a real fall.",
        false if lost > won => "That is within chance.",
        false => "That is no fall.",
    };
    terminal::print([format!("Against the baseline: {lost} lost and {won} won, of {pairs}. {finding}")])?;
    if unmatched > 0 {
        terminal::print([format!("It has nothing to hold {} against.", count(unmatched, "other trial"))])?;
    }
    Ok(has_fallen)
}
