//! `rebound trials`.

mod arms;
mod flags;
mod model;
mod plan;
mod progress;
mod report;
mod saving;
mod servers;

use std::rc::Rc;

use anyhow::Result;
pub use flags::{Flags, policy};
use futures::TryStreamExt;
pub use plan::{Plan, plan};
use progress::Progress;
use rebound_core::base::text::{count, percent};
use rebound_core::lab::results::Results;
use rebound_core::lab::runner::{self, Runner};
use rebound_core::lab::trials::Batch;
use rebound_core::report::progress::ended;
use rebound_core::scenario::Catalogue;
use rebound_worlds::sample;
use rebound_worlds::sample::Extras;
use saving::{Kind, Output};

use crate::clock::SystemClock;
use crate::sandbox::QuickJs;
use crate::{Finding, files, terminal};

pub const EXIT_STATUSES: &str = "Exits with 0 when --min-rate holds, 1 when it does not, and 2 when the trials could not all run.\n\
    Ctrl-C stops them, and reports those that finished.";

pub async fn run(flags: &Flags) -> Result<Finding> {
    files::keep_apart(&flags.inputs(), &flags.outputs())?;
    let Plan { batch, judged } = plan(flags, None, &sample::catalogue())?;
    if flags.check {
        return Ok(say_size(&batch));
    }
    let results =
        carry_out(flags, batch, &|_| Ok(()), &|results| Ok(terminal::print(&report::lines(results))?)).await?;
    Ok(results.map_or(Finding::NotMeasured, |results| judge(&results, judged, flags.min_rate.unwrap_or(0.0))))
}

pub fn say_size(batch: &Batch) -> Finding {
    terminal::tell(&format!("That is {}.", count(batch.size(), "trial")));
    Finding::Holds
}

/// Runs and saves the batch, unless `check_tools` refuses their names. `report` gets whatever finished, and `None` means
/// that Ctrl-C cut it short.
pub async fn carry_out(
    flags: &Flags,
    mut batch: Batch,
    check_tools: &dyn Fn(&[String]) -> Result<()>,
    report: &dyn Fn(&Results) -> Result<()>,
) -> Result<Option<Results>> {
    let built_in = sample::catalogue();
    let mut tools = batch.tool_names(&built_in);
    let runners = tokio::select! {
        runners = connect(flags, &mut batch, &mut tools) => runners?,
        _ = tokio::signal::ctrl_c() => return Ok(None),
    };
    check_tools(&tools)?;
    let mut results = start(flags, batch, &built_in)?;
    let mut outputs = Vec::new();
    for (kind, path) in [(Kind::Json, &flags.json), (Kind::Csv, &flags.csv)] {
        if let Some(path) = path {
            outputs.push(Output::create(kind, path, &results, &built_in)?);
        }
    }

    let ending = tokio::select! {
        biased;
        _ = tokio::signal::ctrl_c() => Ok(()),
        ending = measure(&runners, flags.parallel as usize, &mut results, &mut outputs) => ending,
    };
    terminal::tell(&ended(results.trials.len(), results.batch.size()));
    if !results.is_complete() && !results.trials.is_empty() {
        say_how_to_resume(flags, &results, &built_in)?;
    }
    report(&results)?;
    outputs.into_iter().try_for_each(|output| output.finish(&results))?;
    ending.map(|()| Some(results).filter(Results::is_complete))
}

/// One runner for each arm. It gives the batch and its arms their models, and adds the servers' tools to `tools`.
async fn connect(flags: &Flags, batch: &mut Batch, tools: &mut Vec<String>) -> Result<Vec<Runner>> {
    let (model, connect) = model::find(flags, flags.model.as_deref(), None).await?;
    let world = sample::world(&Extras { servers: servers::connect(flags, tools).await?, ..Extras::default() });
    let mut runners =
        vec![Runner { world, sandbox: Rc::new(QuickJs), clock: Rc::new(SystemClock), connect }; batch.arms.len()];
    batch.model = model;
    let varied = batch.arms.iter_mut().zip(&mut runners).rev().zip(flags.arm.iter().rev());
    for ((arm, runner), variation) in varied.filter(|(_, it)| it.model.is_some() || it.address.is_some()) {
        let (model, connect) = model::find(flags, variation.model.as_deref(), variation.address.as_deref()).await?;
        (arm.model, runner.connect) = (Some(model), connect);
    }
    Ok(runners)
}

fn start(flags: &Flags, batch: Batch, built_in: &dyn Catalogue) -> Result<Results> {
    if let Some(path) = &flags.json
        && let Some(earlier) = saving::resume(path, &batch, built_in)?
    {
        terminal::tell(&format!("Resuming after the {} in {}.", count(earlier.trials.len(), "trial"), path.display()));
        return Ok(earlier);
    }
    Ok(Results::new(batch))
}

async fn measure(runners: &[Runner], at_once: usize, results: &mut Results, outputs: &mut [Output<'_>]) -> Result<()> {
    let mut progress = Progress::start(results.trials.len(), results.batch.size());
    let batch = results.batch.clone();
    let mut trials = runner::trials(runners, &batch, results.pending(), at_once);
    while let Some(trial) = trials.try_next().await? {
        results.add(trial);
        outputs.iter_mut().try_for_each(|output| output.add(results))?;
        progress.show(results.trials.len());
        // A simulated trial never waits, and Ctrl-C is only heard in a wait.
        tokio::task::yield_now().await;
    }
    Ok(())
}

fn say_how_to_resume(flags: &Flags, results: &Results, built_in: &dyn Catalogue) -> Result<()> {
    match &flags.json {
        Some(path) if path.is_file() => terminal::tell("Run the same command again to go on."),
        Some(_) => {}
        None => terminal::tell(&format!(
            "To go on, run it again with --json {}",
            saving::rescue(results, built_in)?.display()
        )),
    }
    Ok(())
}

pub fn judge(results: &Results, arm: usize, min_rate: f64) -> Finding {
    match results.batch.arm_names().iter().zip(&results.tallies).nth(arm) {
        None => Finding::NotMeasured,
        Some((_, tally)) if tally.rate() >= min_rate => Finding::Holds,
        Some((name, tally)) => {
            terminal::tell(&format!(
                "{name} is right in {} of runs, which is below {}.",
                percent(tally.rate()),
                percent(min_rate)
            ));
            Finding::FallsShort
        }
    }
}
