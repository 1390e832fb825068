//! The defences. Each that needs more than a line has a file of pure functions, which the loop or dispatcher consults.

pub mod ask_for_call;
pub mod break_loops;
pub mod check_answer;
pub mod check_replies;
pub mod check_sources;
pub mod circuit_breaker;
pub mod digest;
pub mod learn_from_failures;
pub mod mark_as_data;
pub mod repair_near_misses;
pub mod retry;
pub mod safe_writes;

use std::sync::Arc;

use rebound_llm::Invocation;

use crate::config::{Defence, ToolSpec};
use crate::tools::ToolError;
use crate::trace::Run;

/// Why a well-formed call in the last of the runs must not go ahead.
type Hold = fn(&[Arc<Run>], &Invocation, &ToolSpec) -> Option<ToolError>;

/// The first that objects counts.
pub const HOLDS: &[(Defence, Hold)] = &[
    (Defence::CheckSources, |runs, call, tool| check_sources::check(runs, call, &tool.parameters)),
    (Defence::SafeWrites, safe_writes::hold),
    (Defence::BreakLoops, |runs, call, _| {
        break_loops::repeats_a_change(runs.last()?, call).then_some(ToolError::Repeated)
    }),
];
