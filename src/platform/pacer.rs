//! Breaks long work into short tasks, so that the page can draw and take input in between.

use std::cell::Cell;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::time::{Clock, Timestamp};

use super::clock::BrowserClock;

/// How long work may go on before the browser gets a turn.
const MAX_TASK: Duration = Duration::from_millis(25);

/// Knows when the browser last had a turn.
pub struct Pacer(Cell<Timestamp>);

impl Pacer {
    /// Starts timing from now.
    pub fn start() -> Self {
        Self(Cell::new(BrowserClock.now()))
    }

    /// Gives the browser a turn if one is due, and calls `before` first.
    pub fn pause(&self, before: impl FnOnce()) -> LocalBoxFuture<'static, ()> {
        // A hidden tab draws nothing, and its timers fire only once a second.
        if BrowserClock.now().since(self.0.get()) < MAX_TASK || leptos::prelude::document().hidden() {
            return ready(()).boxed_local();
        }
        before();
        self.0.set(BrowserClock.now());
        BrowserClock.sleep(Duration::ZERO)
    }
}
