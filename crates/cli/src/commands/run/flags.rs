//! These are the flags of `rebound run`.

use std::path::PathBuf;

use clap::Args;
use rebound_core::config::Fault;

use crate::{fault_flag, policy_flag};

const USUAL_TIMEOUT_S: u32 = 60;

/// Names the agent, and says what to stage, how to judge it, and where to report.
#[derive(Args)]
pub struct Flags {
    /// The model server, or "demo" for a script that speaks Ollama's API. By default, wherever the agent would have gone
    #[arg(long, value_name = "URL")]
    pub upstream: Option<String>,
    /// A scenario or a suite that says what to stage and expect. By default, each fault that fits each call is tried
    #[arg(long, value_name = "FILE|LINK")]
    pub scenario: Option<String>,
    /// Run only the test with this number in the suite
    #[arg(long, value_name = "N", requires = "scenario")]
    pub test: Option<usize>,
    #[arg(long, value_name = "FAULT", value_parser = fault_flag::read, help = fault_flag::HELP)]
    pub fault: Vec<Fault>,
    /// Defend the agent on both sides, as Guarded, or a mix such as Fragile+safe_writes would
    #[arg(long, value_name = "NAME", value_parser = |text: &str| policy_flag::policy(text).map(|_| text.to_owned()))]
    pub policy: Option<String>,
    /// How often the agent runs under each fault
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=10_000))]
    pub runs: u32,
    /// The seed of the first run, which the agent gets as REBOUND_SEED. Each further run has the next
    #[arg(long, value_name = "N")]
    pub seed: Option<u32>,
    /// How long one run may take
    #[arg(long, value_name = "SECONDS", default_value_t = USUAL_TIMEOUT_S, value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: u32,
    /// A shell command that resets your world before each run
    #[arg(long, value_name = "COMMAND")]
    pub before: Option<String>,
    /// A shell command that judges your world after each run, which fails unless this exits with 0
    #[arg(long, value_name = "COMMAND")]
    pub check: Option<String>,
    /// Keep the model's replies in this folder
    #[arg(long, value_name = "FOLDER", conflicts_with = "replay")]
    pub record: Option<PathBuf>,
    /// Serve the replies that --record has kept, so that no model and no key are needed
    #[arg(long, value_name = "FOLDER")]
    pub replay: Option<PathBuf>,
    /// Also write the outcome as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Where the report goes, as one HTML file
    #[arg(long, value_name = "FILE", default_value = "rebound-report.html")]
    pub report: PathBuf,
    /// Where each run's trace is saved, for the page to open
    #[arg(long, value_name = "FOLDER", default_value = "rebound-traces")]
    pub traces: PathBuf,
    /// Replace an output file even if Rebound did not write it
    #[arg(long)]
    pub force: bool,
    /// The command that runs your agent once, to its end
    #[arg(last = true, value_name = "AGENT COMMAND", required = true)]
    pub command: Vec<String>,
}

impl Flags {
    /// Writes the command that repeats one run. `choice` are the flags that pick its faults.
    pub fn command_to_repeat(&self, choice: &[String], seed: u32) -> String {
        let given = [
            ("--upstream", self.upstream.clone()),
            ("--scenario", self.scenario.clone()),
            ("--policy", self.policy.clone()),
            ("--timeout", (self.timeout != USUAL_TIMEOUT_S).then(|| self.timeout.to_string())),
            ("--before", self.before.clone()),
            ("--check", self.check.clone()),
            ("--replay", self.replay.as_ref().or(self.record.as_ref()).map(|folder| folder.display().to_string())),
            ("--seed", Some(seed.to_string())),
            ("--runs", Some("1".into())),
        ];
        let given = given.into_iter().filter_map(|(flag, value)| Some([flag.into(), value?])).flatten().collect();
        let words =
            [vec!["rebound".into(), "run".into()], choice.to_vec(), given, vec!["--".into()], self.command.clone()]
                .concat();
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}
