//! `rebound trials`.

mod flags;
mod model;
mod plan;
mod progress;
mod report;
mod saving;
mod servers;

use std::rc::Rc;

use anyhow::Result;
pub use flags::Flags;
use progress::Progress;
use rebound_core::base::text::{count, percent};
use rebound_core::lab::results::Results;
use rebound_core::lab::runner::Runner;
use rebound_core::lab::trials::Batch;
use rebound_core::report::progress::ended;
use rebound_core::scenario::Catalogue;
use rebound_worlds::sample;
use rebound_worlds::sample::Extras;
use saving::{Kind, Output};

use crate::clock::SystemClock;
use crate::sandbox::QuickJs;
use crate::{Finding, terminal};

pub async fn run(flags: &Flags) -> Result<Finding> {
    let built_in = sample::catalogue();
    let batch = plan::batch(flags, &built_in)?;
    if flags.check {
        terminal::tell(&format!("That is {}.", count(batch.size(), "trial")));
        return Ok(Finding::Holds);
    }
    let ((model, connect), servers) = tokio::select! {
        found = futures::future::try_join(model::find(flags), servers::connect(flags)) => found?,
        _ = tokio::signal::ctrl_c() => return Ok(Finding::NotMeasured),
    };
    let world = sample::world(&Extras { servers, ..Extras::default() });
    let runner = Runner { world, sandbox: Rc::new(QuickJs), clock: Rc::new(SystemClock), connect };
    let mut results = start(flags, Batch { model, ..batch }, &built_in)?;
    let mut outputs = Vec::new();
    for (kind, path) in [(Kind::Json, &flags.json), (Kind::Csv, &flags.csv)] {
        if let Some(path) = path {
            outputs.push(Output::create(kind, path, &results, &built_in)?);
        }
    }

    let ending = tokio::select! {
        biased;
        _ = tokio::signal::ctrl_c() => Ok(()),
        ending = measure(&runner, &mut results, &mut outputs) => ending,
    };
    terminal::tell(&ended(results.trials.len(), results.batch.size()));
    if !results.is_complete() && !results.trials.is_empty() {
        say_how_to_resume(flags, &results, &built_in)?;
    }
    terminal::print(&report::lines(&results))?;
    outputs.into_iter().try_for_each(|output| output.finish(&results))?;
    ending.map(|()| judge(flags, &results))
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

async fn measure(runner: &Runner, results: &mut Results, outputs: &mut [Output<'_>]) -> Result<()> {
    let mut progress = Progress::start(results.trials.len(), results.batch.size());
    for slot in results.pending() {
        let trial = runner.trial(&results.batch, slot).await?;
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

fn judge(flags: &Flags, results: &Results) -> Finding {
    let judged = results.batch.policies.iter().zip(&results.tallies).nth(flags.policies.judged);
    match judged.filter(|_| results.is_complete()) {
        None => Finding::NotMeasured,
        Some((_, tally)) if tally.rate() >= flags.min_rate => Finding::Holds,
        Some((policy, tally)) => {
            let (rate, wanted) = (percent(tally.rate()), percent(flags.min_rate));
            terminal::tell(&format!("{} is right in {rate} of runs, which is below {wanted}.", policy.name()));
            Finding::FallsShort
        }
    }
}
