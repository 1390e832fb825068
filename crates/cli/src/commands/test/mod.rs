//! `rebound test` runs the cases of a suite, and says whether it holds.

mod failure_traces;
mod junit;
mod report;

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use failure_traces::FailureTraces;
use rebound_base::text::count;
use rebound_demo::sample::catalogue;
use rebound_eval::suite;
use rebound_eval::trials::baseline::{self, BaselineComparison};
use rebound_eval::trials::results::Results;

use crate::batch::{Plan, ResultsFiles};
use crate::exit_status::ExitStatus;
use crate::output_guard::OutputGuard;
use crate::{batch, input_files, terminal};

/// The command's `--help` ends with this text.
pub const EXIT_STATUSES: &str = "Exits with 0 when the suite holds, 1 when it does not, and 2 when it could not run.";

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
    let (cases, path) = match &flags.trials.questions {
        Some(path) => (batch.questions.clone(), path.display()),
        None => (suite.cases, flags.suite.display()),
    };
    let check_tools = |tools: &[String]| {
        suite::check_tool_names(&cases, tools).map_err(|cause| anyhow!("{path} has a mistake: {cause}."))
    };
    // A server's tools are only known once it has been asked.
    if flags.trials.mcp.is_empty() && flags.trials.mcp_stdio.is_empty() {
        check_tools(&batch.tool_names(&catalogue()))?;
    }
    if flags.trials.check {
        return Ok(batch::print_size(&batch));
    }
    let report = |results: &Results| {
        terminal::print(report::lines(results, judged, &traces)?)?;
        junit.as_ref().map_or(Ok(()), |destination| junit::write(destination, results))
    };
    let Some(results) = batch::run(&flags.trials, batch, results_files, &check_tools, &report).await? else {
        return Ok(ExitStatus::NotMeasured);
    };
    if let Some(baseline) = &baseline
        && has_fallen(baseline, &results, judged)?
    {
        return Ok(ExitStatus::FallsShort);
    }
    let usual_rate = if baseline.is_some() { 0.0 } else { 1.0 };
    Ok(batch::judge(&results, judged, flags.trials.min_rate.unwrap_or(usual_rate)))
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
