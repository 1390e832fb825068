//! `rebound mcp` carries the messages between an agent and its MCP server, around `rebound_proxy::relay`, which has no I/O.

mod backend;
mod http_link;
mod http_relay;
mod server_process;
mod stdio_relay;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::rc::Rc;

use anyhow::{Context, Result};
use backend::Backend;
use clap::Args;
use rebound_base::text::{clip, list};
use rebound_core::config::{Fault, Policy, Scenario};
use rebound_core::faults::Layer;
use rebound_core::tools::mcp;
use rebound_llm::server::diagnostics::without_query;
use rebound_proxy::relay::Relay;

use crate::clock::SystemClock;
use crate::mcp::run_link::RelaySettings;
use crate::mcp::write_files::{self, WriteFiles};
use crate::{fault_flag, input_files, policy_flag, terminal};

/// The command's `--help` ends with this text.
pub const AFTER_HELP: &str = "With no faults and no policy, every message passes unchanged. Under rebound run, it joins that run by \
                              itself. To list or clear the writes in doubt, use rebound writes.";

/// Names the server, and what is staged and defended in front of it.
#[derive(Args)]
pub struct Flags {
    /// A Streamable HTTP server to stand before, in place of a command
    #[arg(long, value_name = "URL", requires = "port", conflicts_with = "command")]
    url: Option<String>,
    /// Where it listens for that server's clients, on 127.0.0.1 only. With 0, any free port
    #[arg(long, value_name = "N", requires = "url")]
    port: Option<u16>,
    /// Stage the faults of a scenario file, or of a link copied from the page, under its seed, limits and rules for tools
    #[arg(long, value_name = "FILE|LINK")]
    scenario: Option<String>,
    #[arg(long, value_name = "FAULT", value_parser = fault_flag::read, help = fault_flag::HELP)]
    fault: Vec<Fault>,
    /// Defend the agent, as Guarded, or a mix such as Fragile+safe_writes would
    #[arg(long, value_name = "NAME", value_parser = policy_flag::policy)]
    policy: Option<Policy>,
    /// How long one attempt at a tool may take under a policy. By default 8, or the scenario's limit
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
    /// Where writes in doubt are kept. By default ~/.local/state/rebound/writes
    #[arg(long, value_name = "FOLDER")]
    writes: Option<PathBuf>,
    /// The command that starts a stdio server
    #[arg(last = true, value_name = "SERVER COMMAND", required_unless_present = "url")]
    command: Vec<String>,
}

/// Relays until the client or the server ends, or until it is told to stop. Over stdio, it exits as the server did.
pub async fn run(flags: &Flags) -> Result<ExitCode> {
    let (scenario, (identity, label)) = (scenario(flags)?, identify(flags));
    let is_idle = scenario.faults.is_empty() && scenario.policy.defences.is_empty();
    let own = (!is_idle).then(|| -> Result<_> {
        let record = Rc::new(WriteFiles::new(&write_files::root(flags.writes.as_deref())?, &identity));
        Ok(Rc::new(Relay::new(&label, scenario.clone(), Rc::new(SystemClock), record, None)))
    });
    let (own, settings) = (own.transpose()?, RelaySettings { identity, label, scenario });
    if let Some((url, port)) = flags.url.as_ref().zip(flags.port) {
        return http_relay::serve(mcp::endpoint(url).0, port, settings, own).await;
    }
    match Backend::choose(|| Some(std::process::id()), &settings, own).await {
        Some(backend) => stdio_relay::serve(flags.command.clone(), backend).await,
        None => become_server(&flags.command),
    }
}

/// Gathers what the flags stage and defend, and says what of that cannot act here.
fn scenario(flags: &Flags) -> Result<Scenario> {
    let Scenario { mut faults, seed, mut policy, tools, .. } =
        input_files::staging(flags.scenario.as_deref(), flags.policy.as_ref())?;
    faults.extend(flags.fault.clone());
    policy.limits.tool_timeout_s = flags.timeout.unwrap_or(policy.limits.tool_timeout_s);
    let faults_left_out = list(faults.extract_if(.., |it| it.kind.layer() != Layer::Tool).map(|it| it.kind.label()));
    let defences_left_out = list(policy.defences.extract_if(.., |it| !it.about().works_in_relay).map(|it| it.name()));
    for (what, names) in [("faults", faults_left_out), ("defences", defences_left_out)] {
        if !names.is_empty() {
            terminal::eprint(&format!("rebound mcp never sees the model, so these {what} cannot act here: {names}."));
        }
    }
    Ok(Scenario { faults, seed, policy, tools, ..Scenario::default() })
}

/// Gives what tells this server from others, and a label for it that holds no secret.
fn identify(flags: &Flags) -> (String, String) {
    if let Some(url) = &flags.url {
        let (url, label) = mcp::endpoint(url);
        return (without_query(&url).into(), label.rsplit('@').next().unwrap_or_default().into());
    }
    // The same words start another server in another folder if they name a file there.
    let is_file = |word: &&String| {
        let extension = Path::new(word).extension().unwrap_or_default().to_string_lossy();
        word.starts_with('.')
            || (!extension.is_empty() && extension.chars().all(char::is_alphabetic) && !word.starts_with(['@', '-']))
    };
    let is_local =
        flags.command.iter().filter(is_file).any(|word| Path::new(word).is_relative() && !word.contains(':'));
    let folder = is_local.then(|| std::env::current_dir().ok()).flatten().map(|it| it.display().to_string());
    let script = flags.command.iter().find(|word| is_file(word) && Path::new(word).is_file()).or(flags.command.first());
    let label = script.and_then(|word| Path::new(word).file_name()).unwrap_or_default().to_string_lossy();
    (serde_json::json!([folder, flags.command]).to_string(), clip(&label, 60))
}

/// Hands the standard streams to the server itself, so that no message can change on the way.
fn become_server(words: &[String]) -> Result<ExitCode> {
    let (program, arguments) = words.split_first().context("The server's command is missing.")?;
    let mut command = Command::new(program);
    command.args(arguments);
    #[cfg(unix)]
    let ended = Err(std::os::unix::process::CommandExt::exec(&mut command));
    #[cfg(not(unix))]
    let ended = command.status();
    ended.map(server_process::exit_code).with_context(|| format!("{program} could not be started"))
}
