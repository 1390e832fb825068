//! Gives the agent the browser's real time.

use std::time::Duration;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use gloo_timers::future::TimeoutFuture;
use rebound_base::time::{Clock, Timestamp, millis};

/// The `Clock` that reads `Date.now` and sleeps with `setTimeout`.
pub struct BrowserClock;

impl Clock for BrowserClock {
    fn now(&self) -> Timestamp {
        Timestamp(js_sys::Date::now() as u64)
    }

    fn sleep(&self, wait: Duration) -> LocalBoxFuture<'static, ()> {
        // The wait is capped, since `setTimeout` fires at once for anything longer.
        TimeoutFuture::new(millis(wait).min(i32::MAX as u64) as u32).boxed_local()
    }
}
