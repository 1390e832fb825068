//! `rebound run` runs the user's own agent under faults, stands on both sides of it, and says whether it holds.

mod batch;
mod cases;
mod command;
mod flags;
mod junit;
mod model_side;
mod outcome;
mod relay_hub;
mod report;
mod runner;
mod stage;
mod summary;
mod tape;
mod watch;

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Error, Result};
use batch::Batch;
pub use flags::Flags;
use indicatif::{ProgressBar, ProgressStyle};
use runner::Runner;
use stage::{Current, Defences};
use summary::Summary;
use tape::Tape;
use watch::Board;

use crate::exit_status::ExitStatus;
use crate::output_guard::OutputGuard;
use crate::trace_folder::TraceFolder;
use crate::{policy_flag, processes, terminal};

/// The command's `--help` ends with this text.
pub const EXIT_STATUSES: &str = "To stage real faults, start each of the agent's MCP servers as: rebound mcp -- SERVER COMMAND\n\n\
                                 Exits with 0 when the agent holds, 1 when it does not, and 2 when it could not tell, as when no \
                                 fault struck or traffic went unread.";
const WRITES_ARE_REAL: &str = "Writes are real: each run calls the agent's real tools, and a fault can make it pay or send twice. Use test accounts.";

/// Runs the batch, and reports as far as it has come, however it ends. No process that it has started outlives it.
pub async fn run(flags: &Flags) -> Result<ExitStatus> {
    let inputs = flags
        .scenario
        .iter()
        .chain(&flags.command)
        .map(PathBuf::from)
        .chain(flags.replay.as_deref().map(tape::file_in));
    let mut guard = OutputGuard::new(inputs.collect(), flags.force);
    let report_file = guard.file(report::KIND, &flags.report)?;
    let junit_file = flags.junit.as_ref().map(|path| guard.file(junit::KIND, path)).transpose()?;
    let recording = flags.record.as_ref().map(|folder| Tape::record(folder, &mut guard));
    let tape = recording.or_else(|| flags.replay.as_deref().map(Tape::replay)).transpose()?.map(Rc::new);
    let cases = cases::of(flags)?;
    let policy =
        flags.policy.as_deref().map(policy_flag::policy).transpose().map_err(Error::msg)?.map(|it| it.defences);
    let defences = Defences { model_side: policy.clone().unwrap_or_default(), tool_side: policy };

    let current = Current::default();
    let variables = model_side::start(flags, &current, tape.as_ref()).await?;
    let (_registration, (board, invitation)) = (relay_hub::start(current.clone()).await?, Board::start().await?);
    let runner = Runner {
        flags,
        current,
        variables,
        tape,
        board,
        traces: TraceFolder::open(&flags.traces)?,
        baseline: Vec::new(),
    };
    terminal::print([WRITES_ARE_REAL.into(), invitation])?;
    let progress = ProgressBar::new(1).with_style(ProgressStyle::with_template("{bar:30} {wide_msg}")?);
    let mut batch = Batch { runner, defences, outcomes: Vec::new(), progress };
    processes::adopt_orphans();
    let cut_short = tokio::select! {
        biased;
        _ = processes::stop_signal() => Some("It was stopped before its end.".into()),
        ended = batch.run(cases) => ended.err().map(|error| format!("{error:#}")),
    };
    batch.progress.finish_and_clear();
    processes::kill_descendants(&HashSet::new());

    let (outcomes, agent) = (&batch.outcomes, shlex::try_join(flags.command.iter().map(String::as_str))?);
    let summary = Summary::of(outcomes, cut_short, flags.before.is_some());
    batch.runner.tape.iter().try_for_each(|tape| tape.save())?;
    report_file.write(&[&report::write(&agent, outcomes, &summary)])?;
    if let Some(file) = junit_file {
        file.write(&[&junit::write(outcomes, &summary)?])?;
    }
    let total = format!("{} Report: {}", summary.total, report_file.given.display());
    terminal::print(summary.lines(outcomes).into_iter().chain([total]))?;
    Ok(summary.status)
}
