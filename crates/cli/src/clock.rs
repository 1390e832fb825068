//! This gives the core the real time, in place of the browser's or a simulated one.

use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use rebound_base::time::{Clock, Timestamp, millis};

/// Reads the system's time, and sleeps on Tokio's timer.
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp(millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()))
    }

    fn sleep(&self, wait: Duration) -> LocalBoxFuture<'static, ()> {
        tokio::time::sleep(wait).boxed_local()
    }
}
