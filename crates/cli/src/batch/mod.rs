//! This plans a batch of trials from the flags, runs it and saves it, for both `rebound trials` and `rebound test`.

mod arms;
mod flags;
mod mcp_servers;
mod model;
mod plan;
mod progress;
mod results_files;

use std::rc::Rc;

use anyhow::Result;
pub use flags::Flags;
use futures::TryStreamExt;
pub use plan::{Plan, plan};
use progress::Progress;
use rebound_base::secrets::Masker;
use rebound_base::text::{count, percent};
use rebound_core::pipeline::Unattended;
use rebound_demo::sample::{Extras, catalogue, world};
use rebound_eval::export::MaskedResults;
use rebound_eval::trials::batch::Batch;
use rebound_eval::trials::progress::ended;
use rebound_eval::trials::results::Results;
use rebound_eval::trials::runner::{self, Runner};
use rebound_llm::transport::ApiKey;
pub use results_files::ResultsFiles;
use tokio::time::{Instant, sleep_until};

use crate::clock::SystemClock;
use crate::exit_status::ExitStatus;
use crate::sandbox::QuickJs;
use crate::terminal;

/// Says how many trials the batch has, which is how `--check` ends when all is well.
pub fn print_size(batch: &Batch) -> ExitStatus {
    terminal::eprint(&format!("That is {}.", count(batch.size(), "trial")));
    ExitStatus::Holds
}

/// Runs and saves the batch, unless it names a tool that does not exist. `report` gets whatever finished, with
/// its secrets masked. It returns `None` if Ctrl-C cut the batch short.
pub async fn run(
    flags: &Flags,
    mut batch: Batch,
    mut files: ResultsFiles,
    report: &dyn Fn(&Results) -> Result<()>,
) -> Result<Option<Results>> {
    let mut tools = batch.tool_names(&catalogue());
    let runners = tokio::select! {
        runners = connect(flags, &mut batch, &mut tools) => runners?,
        _ = tokio::signal::ctrl_c() => return Ok(None),
    };
    plan::check_tool_names(&batch, &tools)?;
    let mut masked = start(flags, &batch, &files)?;
    files.save(&masked.results)?;

    let ending = tokio::select! {
        biased;
        _ = tokio::signal::ctrl_c() => Ok(()),
        ending = measure(&runners, &batch, flags.parallel as usize, &mut masked, &mut files) => ending,
    };
    let results = &masked.results;
    let saved = files.due(results).map_or(Ok(()), |_| files.save(results));
    terminal::eprint(&ended(results.trials.len(), results.batch.size()));
    masked.masker.notice("the results").inspect(|notice| terminal::eprint(notice));
    if results_files::is_interrupted(results) {
        files.print_how_to_resume(results)?;
    }
    report(results)?;
    files.finish(results)?;
    ending.and(saved).map(|()| Some(masked.results).filter(Results::is_complete))
}

/// Makes one runner for each arm. It gives the batch and its arms their models, and adds the names of the MCP servers'
/// tools to `tools`.
async fn connect(flags: &Flags, batch: &mut Batch, tools: &mut Vec<String>) -> Result<Vec<Runner>> {
    let (model, connect) = model::find(flags, flags.model.as_deref(), None).await?;
    let world = world(&Extras { servers: mcp_servers::connect(flags, tools).await?, ..Extras::default() });
    let (sandbox, clock, user) = (Rc::new(QuickJs), Rc::new(SystemClock), Rc::new(Unattended));
    let mut runners = vec![Runner { world, sandbox, clock, connect, user }; batch.arms.len()];
    batch.model = model;
    let varied = batch.arms.iter_mut().zip(&mut runners).rev().zip(flags.arm.iter().rev());
    for ((arm, runner), extra) in varied.filter(|(_, it)| it.model.is_some() || it.address.is_some()) {
        let (model, connect) = model::find(flags, extra.model.as_deref(), extra.address.as_deref()).await?;
        (arm.model, runner.connect) = (Some(model), connect);
    }
    Ok(runners)
}

/// Returns the results so far: none, or those of the same batch up to where it was interrupted.
fn start(flags: &Flags, batch: &Batch, files: &ResultsFiles) -> Result<MaskedResults> {
    let masker = Masker::with_key(model::key(flags).ok().flatten().as_ref().and_then(ApiKey::distinctive));
    let mut masked = MaskedResults::new(batch, masker.clone())?;
    let earlier = files.resume(&masked.results.batch, masker)?;
    if let Some(path) = flags.json.as_ref().filter(|_| !earlier.is_empty()) {
        terminal::eprint(&format!("Resuming after the {} in {}.", count(earlier.len(), "trial"), path.display()));
    }
    earlier.iter().try_for_each(|trial| masked.add(trial))?;
    Ok(masked)
}

/// Runs the trials that are missing, and saves as it goes. They run on `batch` as it was given, and only what they
/// leave behind is masked.
async fn measure(
    runners: &[Runner],
    batch: &Batch,
    at_once: usize,
    masked: &mut MaskedResults,
    files: &mut ResultsFiles,
) -> Result<()> {
    let mut progress = Progress::start(masked.results.trials.len(), batch.size());
    let mut trials = runner::trials(runners, batch, masked.results.pending(), at_once);
    loop {
        let due = files.due(&masked.results);
        if due.is_some_and(|due| due <= Instant::now()) {
            files.save(&masked.results)?;
            continue;
        }
        let trial = tokio::select! {
            trial = trials.try_next() => trial?,
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => continue,
        };
        let Some(trial) = trial else { return Ok(()) };
        masked.add(&trial)?;
        progress.show(masked.results.trials.len());
        // A simulated trial never waits, and Ctrl-C is only heard in a wait.
        tokio::task::yield_now().await;
    }
}

/// Holds an arm's success rate against `min_rate`, and says so if it falls short.
pub fn judge(results: &Results, arm: usize, min_rate: f64) -> ExitStatus {
    let Some((name, tally)) = results.batch.arm_names().into_iter().zip(&results.arm_stats).nth(arm) else {
        return ExitStatus::NotMeasured;
    };
    if tally.graded() == 0 && min_rate > 0.0 {
        terminal::eprint("No question has a rule, so there is no success rate to hold against the minimum.");
        return ExitStatus::NotMeasured;
    }
    if tally.rate() >= min_rate {
        return ExitStatus::Holds;
    }
    let (rate, min_rate) = (percent(tally.rate()), percent(min_rate));
    terminal::eprint(&format!("{name} is right in {rate} of runs, which is below {min_rate}."));
    ExitStatus::FallsShort
}
