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
