//! The real clock.

use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use rebound_base::time::{Clock, Timestamp, millis};

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp(millis(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()))
    }

    fn sleep(&self, wait: Duration) -> LocalBoxFuture<'static, ()> {
        tokio::time::sleep(wait).boxed_local()
    }
}
