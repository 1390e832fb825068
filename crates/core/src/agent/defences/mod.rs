//! The defences. Each that needs more than a line has a file of pure functions, which the loop or dispatcher consults.

pub mod answer;
pub mod breaker;
pub mod digest;
pub mod invite;
mod leaks;
pub mod learning;
pub mod loops;
pub mod marking;
pub mod near_miss;
pub mod provenance;
pub mod replies;
pub mod retry;
pub mod safe_writes;

use std::sync::Arc;

use crate::scenario::{Defence, ToolSpec};
use crate::tools::ToolError;
use crate::trace::{Invocation, Run};

/// Why a well-formed call in the last of the runs must not go ahead.
type Hold = fn(&[Arc<Run>], &Invocation, &ToolSpec) -> Option<ToolError>;

/// The first that objects counts.
pub const HOLDS: &[(Defence, Hold)] = &[
    (Defence::CheckSources, |runs, call, tool| provenance::check(runs, call, &tool.parameters)),
    (Defence::SafeWrites, safe_writes::hold),
    (Defence::BreakLoops, |runs, call, _| loops::repeats_a_change(runs.last()?, call).then_some(ToolError::Repeated)),
];
