//! This is the `rebound` program. It runs the page's core with a native clock, HTTP client and script sandbox.

mod atomic_write;
mod batch;
mod clock;
mod commands;
mod exit_status;
mod http;
mod input_files;
mod mcp;
mod output_guard;
mod policy_flag;
mod sandbox;
mod terminal;

use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand};
use commands::{proxy, test, trials};
use exit_status::ExitStatus;
use tokio::task::LocalSet;

/// Measure how a tool-calling agent recovers, without a browser.
#[derive(Parser)]
#[command(name = "rebound", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Ask every question several times in each arm, with the same seeds, and count the right answers
    #[command(after_help = trials::EXIT_STATUSES)]
    Trials(batch::Flags),
    /// Run the cases of a suite, and say whether it holds
    #[command(after_help = test::EXIT_STATUSES)]
    Test(test::Flags),
    /// Sit between your own agent and its model server, to record it, break it and defend it
    Proxy(proxy::Flags),
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let outcome = match Program::parse().command {
        Command::Trials(flags) => with_cancellations(trials::run(&flags)).await,
        Command::Test(flags) => with_cancellations(test::run(&flags)).await,
        Command::Proxy(flags) => LocalSet::new().run_until(proxy::run(&flags)).await,
    };
    let status = outcome.unwrap_or_else(|error| {
        terminal::eprint(&format!("error: {error:#}"));
        ExitStatus::NotMeasured
    });
    ExitCode::from(status as u8)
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
