//! These are the flags of `rebound trials`, which `rebound test` takes too.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;
use rebound_base::text::decimal;
use rebound_llm::Sampling;

use super::arms::{self, ExtraArm};
use crate::policy_flag::{Policies, policies};

/// Says which trials to run, on which model, and where their results go.
#[derive(Args)]
#[command(args_override_self = true)]
pub struct Flags {
    /// An installed model, or "demo". By default a Gemma 4, else the first that can use tools
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Ollama, or a server that speaks OpenAI's or Anthropic's API, whose key is read from REBOUND_API_KEY. By default 127.0.0.1:11434
    #[arg(long, value_name = "URL")]
    pub address: Option<String>,
    /// Out of Fragile, Basic and Guarded. Basic+retry adds a defence, and Guarded-fall_back takes one away.
    /// By default Basic,Guarded, and for a suite its own policy or else Guarded
    #[arg(long, value_name = "A,B", value_parser = policies)]
    pub policies: Option<Policies>,
    /// One more arm: the last policy with model=NAME, address=URL, system=FILE or world=SUITE, or several with commas
    /// between. It may be given more than once
    #[arg(long, value_name = "KEY=VALUE", value_parser = arms::parse)]
    pub arm: Vec<ExtraArm>,
    /// Measure the last policy, and the same without each of its defences in turn
    #[arg(long)]
    pub each_defence: bool,
    /// How many trials run at once. The server must allow it too
    #[arg(long, value_name = "N", default_value = "1", value_parser = whole_number(1..=16))]
    pub parallel: u32,
    /// Start a policy that has learn_from_failures with the notes that this results file teaches
    #[arg(long, value_name = "FILE")]
    pub notes: Option<PathBuf>,
    /// JSON, CSV, one to a line, or a suite. By default, the built-in set of the scenario's world
    #[arg(long, value_name = "FILE")]
    pub questions: Option<PathBuf>,
    /// Only the questions of this group
    #[arg(long, value_name = "NAME")]
    pub group: Option<String>,
    /// Only the first N questions
    #[arg(long, value_name = "N", value_parser = whole_number(1..=500))]
    pub first: Option<u32>,
    /// Runs per question and policy
    #[arg(long, value_name = "N", default_value = "3", value_parser = whole_number(1..=1000))]
    pub trials: u32,
    /// Take the own tools, faults, limits, system prompt and seed of a scenario file, or of a link copied from the page
    #[arg(long, value_name = "FILE|LINK")]
    pub scenario: Option<String>,
    /// Offer the tools of this MCP server. It may be given more than once
    #[arg(long, value_name = "URL")]
    pub mcp: Vec<String>,
    /// The environment variable that holds the token of the --mcp in the same place. With HEADER=VARIABLE it goes in that
    /// header, and not as a bearer token. A dash stands for none
    #[arg(long, value_name = "VARIABLE")]
    pub mcp_key: Vec<String>,
    /// Offer the tools of an MCP server that this command starts, such as "node server.js"
    #[arg(long, value_name = "COMMAND")]
    pub mcp_stdio: Vec<String>,
    /// Let every trial really call the servers' tools that change things
    #[arg(long)]
    pub allow_writes: bool,
    /// The chance that an attempt at a tool fails
    #[arg(long, value_name = "R", default_value = "0", value_parser = number(0.0..=1.0))]
    pub fault_rate: f64,
    /// By default 1, or the scenario's
    #[arg(long, value_name = "N", value_parser = whole_number(0..=u32::MAX))]
    pub seed: Option<u32>,
    /// The model's sampling temperature
    #[arg(long, value_name = "T", default_value_t = Sampling::USUAL.temperature, value_parser = number(Sampling::TEMPERATURE))]
    temperature: f64,
    /// The size of the model's context window
    #[arg(long, value_name = "TOKENS", default_value_t = Sampling::USUAL.context_tokens, value_parser = whole_number(Sampling::CONTEXT_TOKENS))]
    context: u32,
    /// Where a reply is cut off
    #[arg(long, value_name = "TOKENS", default_value_t = Sampling::USUAL.reply_tokens, value_parser = whole_number(Sampling::REPLY_TOKENS))]
    longest_reply: u32,
    /// The results file. Each run is added as it finishes, and the same command resumes a batch that was interrupted
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Also save one row for each run
    #[arg(long, value_name = "FILE")]
    pub csv: Option<PathBuf>,
    /// Let an output replace a file that Rebound did not write. An input is never replaced
    #[arg(long)]
    pub force: bool,
    /// The success rate that the last policy must reach, from 0 to 1. By default 0, and for a test 1
    #[arg(long, value_name = "R", value_parser = number(0.0..=1.0))]
    pub min_rate: Option<f64>,
    /// Only check the flags and the files that they name
    #[arg(long)]
    pub check: bool,
}

impl Flags {
    /// Lists the files that these flags read, so that no output replaces one.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let named = [self.questions.clone(), self.scenario.as_ref().map(PathBuf::from), self.notes.clone()];
        named.into_iter().flatten().chain(self.arm.iter().flat_map(ExtraArm::inputs)).collect()
    }

    /// Returns the sampling settings for each request to the model.
    pub fn sampling(&self) -> Sampling {
        Sampling {
            temperature: self.temperature,
            context_tokens: self.context,
            reply_tokens: self.longest_reply,
            ..Sampling::USUAL
        }
    }
}

fn number(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = decimal(text.trim()).filter(|number| range.contains(number));
        number.ok_or_else(|| format!("it must be a number from {} to {}", range.start(), range.end()))
    }
}

fn whole_number(range: RangeInclusive<u32>) -> impl Fn(&str) -> Result<u32, String> + Clone {
    move |text| {
        let exact = decimal(text.trim()).filter(|number| f64::from(*number as u32) == *number);
        let number = exact.map(|number| number as u32).filter(|number| range.contains(number));
        number.ok_or_else(|| format!("it must be a whole number from {} to {}", range.start(), range.end()))
    }
}
