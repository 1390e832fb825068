//! Says in words how far a batch of trials has come.

use std::time::Duration;

use rebound_base::text::{count, thousands};
use rebound_base::time::format_duration;

/// Says how many trials are done, and about how long the rest will take. `pace` is the time that a trial has taken so
/// far, once there is one to go by.
pub fn running(done: usize, planned: usize, pace: Option<Duration>) -> String {
    let Some(pace) = pace else { return format!("{}.", share(done, planned)) };
    let left = pace.saturating_mul(planned.saturating_sub(done) as u32);
    format!("{}, about {} left.", share(done, planned), format_duration(Duration::from_secs(left.as_secs() + 1)))
}

/// Says whether the batch finished or was stopped, and after how many trials.
pub fn ended(done: usize, planned: usize) -> String {
    let how = if done == planned { "Finished:" } else { "Stopped after" };
    format!("{how} {}.", share(done, planned))
}

fn share(done: usize, planned: usize) -> String {
    format!("{} of {}", thousands(done), count(planned, "trial"))
}
