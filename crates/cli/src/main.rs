//! This is the `rebound` program. It runs the page's core with a native clock, HTTP client and script sandbox.

mod atomic_write;
mod batch;
mod clock;
mod commands;
mod exit_status;
mod fault_flag;
mod http;
mod input_files;
mod mcp;
mod model_server;
mod output_guard;
mod policy_flag;
mod processes;
mod sandbox;
mod server;
mod terminal;
mod trace_folder;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Error, Result};
use clap::{Parser, Subcommand};
use commands::{proxy, run, serve, test, trials, writes};
use exit_status::ExitStatus;
use tokio::runtime::Builder;
use tokio::task::LocalSet;

/// See, break and prove how a tool-calling agent recovers.
#[derive(Parser)]
#[command(name = "rebound", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Open the page, with your model server behind it, for yourself or for a room
    Serve(serve::Flags),
    /// Run your own agent under faults, and say whether it hangs, crashes, writes twice or claims what did not happen
    #[command(after_help = run::EXIT_STATUSES)]
    Run(run::Flags),
    /// Sit between your own agent and an MCP server, to break its tools for real or to defend it
    #[command(after_help = commands::mcp::AFTER_HELP)]
    Mcp(commands::mcp::Flags),
    /// List or clear the writes that rebound mcp holds in doubt
    Writes(writes::Flags),
    /// Ask every question several times in each arm, with the same seeds, and count the right answers
    #[command(after_help = trials::EXIT_STATUSES)]
    Trials(batch::Flags),
    /// Run the cases of a suite, and say whether it holds
    #[command(after_help = test::EXIT_STATUSES)]
    Test(test::Flags),
    /// Sit between your own agent and its model server, to record it, break it and defend it
    Proxy(proxy::Flags),
}

fn main() -> ExitCode {
    let command = Program::parse().command;
    let outcome = Builder::new_current_thread().enable_all().build().map_err(Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(dispatch(command));
        // A thread may still be waiting for standard input, which nothing can interrupt.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        terminal::eprint(&format!("error: {error:#}"));
        ExitCode::from(ExitStatus::NotMeasured as u8)
    })
}

async fn dispatch(command: Command) -> Result<ExitCode> {
    let status = match command {
        Command::Serve(flags) => with_tasks(serve::run(&flags)).await,
        Command::Run(flags) => with_tasks(run::run(&flags)).await,
        Command::Mcp(flags) => return with_tasks(commands::mcp::run(&flags)).await,
        Command::Writes(flags) => writes::run(&flags),
        Command::Trials(flags) => with_cancellations(trials::run(&flags)).await,
        Command::Test(flags) => with_cancellations(test::run(&flags)).await,
        Command::Proxy(flags) => with_tasks(proxy::run(&flags)).await,
    };
    Ok(ExitCode::from(status? as u8))
}

/// Runs a command, and drops the tasks that it leaves behind while those can still start others.
async fn with_tasks<T>(command: impl Future<Output = T>) -> T {
    let tasks = LocalSet::new();
    let outcome = tasks.run_until(command).await;
    let _context = tasks.enter();
    drop(tasks);
    outcome
}

/// Runs a command, and then gives the cancellations of the MCP calls that it abandoned a moment to get out.
async fn with_cancellations<T>(command: impl Future<Output = T>) -> T {
    let tasks = LocalSet::new();
    let outcome = tasks.run_until(command).await;
    tokio::time::timeout(Duration::from_secs(2), tasks).await.ok();
    outcome
}

#[cfg(test)]
mod tests {
    mod bundled_worlds;
    mod oracle;
    mod support;
}
