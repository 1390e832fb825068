//! Plans and judges the runs of `rebound run`, in which Rebound stands on both sides of another agent.

mod fault_plan;
mod findings;
mod joined_trace;

pub use fault_plan::faults_for;
pub use findings::{Finding, find_loop, findings};
pub use joined_trace::joined_trace;
