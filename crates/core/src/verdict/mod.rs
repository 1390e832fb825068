//! Works out a run's verdict, and the facts that it rests on.
//!
//! Three words say how a run went, and each answers another question:
//!
//! - Its **outcome** is how it ended, such as with an answer or at its cap. The trace stores that as an
//!   [`Outcome`](crate::trace::Outcome).
//! - Its **verdict** is how well it went. A [`Verdict`] is worked out from the trace alone, with no idea of the right
//!   answer.
//! - Its **grade** is how it measures up to a test, which does know the right answer. `Grade` is in `rebound_eval`.
//!
//! So a run that reports a stale result faithfully may have an answer for its outcome, and still fail its test.

mod overall;
mod reasons;
mod recovery_summary;
mod value;

pub(crate) use overall::{CachedVerdict, cached_verdict, overall};
pub use reasons::VerdictReasons;
pub use recovery_summary::RecoverySummary;
pub use value::Verdict;
