//! Lists the defences. Each has a file here that implements [`Hooks`], and a row in the list below.
//!
//! The loop and the tool pipeline name no defence. They consult those that a policy has, through
//! [`Policy::hooks`](crate::config::Policy::hooks).

mod ask_before_writing;
mod ask_for_call;
mod ask_me;
mod break_loops;
mod check_answer;
mod check_replies;
mod check_sources;
pub mod circuit_breaker;
pub mod coerce_types;
pub mod digest;
mod fall_back;
mod helpful_errors;
mod hooks;
pub mod learn_from_failures;
pub mod mark_as_data;
mod repair_near_misses;
mod report_failures;
mod retry;
mod return_errors;
pub mod safe_writes;
mod switch_tools;

pub use hooks::{About, Answer, Concern, Edit, ForcedCall, Gate, Hooks, Moment, Pending, Plan, Recovery, Verification};
use serde::{Deserialize, Serialize};

use crate::table::table;

table! {
    /// One technique of recovery. The page shows them in this order, and a file names each in snake case.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum Defence: &'static dyn Hooks {
        ReturnErrors => &return_errors::ReturnErrors,
        HelpfulErrors => &helpful_errors::HelpfulErrors,
        CoerceTypes => &coerce_types::CoerceTypes,
        SwitchTools => &switch_tools::SwitchTools,
        FallBack => &fall_back::FallBack,
        Retry => &retry::Retry,
        CircuitBreaker => &circuit_breaker::CircuitBreaker,
        RepairNearMisses => &repair_near_misses::RepairNearMisses,
        CheckReplies => &check_replies::CheckReplies,
        BreakLoops => &break_loops::BreakLoops,
        CheckAnswer => &check_answer::CheckAnswer,
        Digest => &digest::Digest,
        CheckSources => &check_sources::CheckSources,
        // Older files have a defence that did the same for the sample tools alone.
        #[serde(alias = "read_question")]
        AskForCall => &ask_for_call::AskForCall,
        SafeWrites => &safe_writes::SafeWrites,
        ReportFailures => &report_failures::ReportFailures,
        MarkAsData => &mark_as_data::MarkAsData,
        AskMe => &ask_me::AskMe,
        AskBeforeWriting => &ask_before_writing::AskBeforeWriting,
        LearnFromFailures => &learn_from_failures::LearnFromFailures,
    }

    /// Gives its name, its explanation and how it is used.
    pub fn about(self) -> About;
}

impl Defence {
    /// Gives what it does.
    pub fn hooks(self) -> &'static dyn Hooks {
        self.row()
    }

    /// Gives its name on the page.
    pub fn name(self) -> &'static str {
        self.about().name
    }
}
