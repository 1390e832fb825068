//! Simulates time, so that tests and scripted runs need not wait for their timeouts and backoffs.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, poll_fn};

use super::{Clock, Timestamp};

/// A clock that jumps to the next deadline instead of waiting for it.
pub struct SimulatedClock {
    now: Cell<Timestamp>,
    /// Time stands still while anyone else has a copy of this.
    hold: Rc<()>,
    sleepers: RefCell<BTreeMap<Timestamp, Vec<oneshot::Sender<()>>>>,
}

impl SimulatedClock {
    /// Makes a clock that stands at `now` until it is [driven](Self::drive).
    pub fn starting_at(now: Timestamp) -> Self {
        Self { now: Cell::new(now), hold: Rc::default(), sleepers: RefCell::default() }
    }

    /// Runs `work`, moving time on whenever it waits. It must wait for nothing but this clock, or else use `pausing`.
    pub async fn drive<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|context| {
            loop {
                let poll = work.as_mut().poll(context);
                if poll.is_ready() || Rc::strong_count(&self.hold) > 1 || !self.wake_next() {
                    return poll;
                }
            }
        })
        .await
    }

    /// Holds the clock still while `work` runs, so that work which takes real time takes none on this clock.
    pub async fn pausing<T>(&self, work: impl Future<Output = T>) -> T {
        let _held = self.hold.clone();
        work.await
    }

    fn wake_next(&self) -> bool {
        while let Some((deadline, sleepers)) = self.sleepers.borrow_mut().pop_first() {
            // A dropped sleep, such as a timeout that was not needed, must not move time.
            if sleepers.into_iter().filter_map(|sleeper| sleeper.send(()).ok()).count() > 0 {
                self.now.set(deadline);
                return true;
            }
        }
        false
    }
}

impl Clock for SimulatedClock {
    fn now(&self) -> Timestamp {
        self.now.get()
    }

    fn sleep(&self, wait: Duration) -> LocalBoxFuture<'static, ()> {
        let (wake, woken) = oneshot::channel();
        self.sleepers.borrow_mut().entry(self.now().after(wait)).or_default().push(wake);
        woken.map(drop).boxed_local()
    }
}
