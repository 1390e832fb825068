//! Tracks one piece of background work: whether it is running, and why it last failed.

use std::time::Duration;

use futures::channel::oneshot;
use futures::future::{Either, LocalBoxFuture, select};
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::time::Clock;
use rebound_eval::trials::runner::TrialError;

use crate::platform::clock::BrowserClock;

/// A slot for one piece of stoppable work at a time.
#[derive(Clone, Copy, Default)]
pub struct BackgroundJob {
    /// Whether work is under way.
    pub running: RwSignal<bool>,
    /// The reason why the last work could not go on.
    pub error: RwSignal<Option<TrialError>>,
    stop: StoredValue<Option<oneshot::Sender<()>>>,
}

impl BackgroundJob {
    /// Starts `work`, and stops any work that is under way.
    pub fn start(self, work: LocalBoxFuture<'static, Result<(), TrialError>>) {
        let (stop, stopped) = oneshot::channel();
        self.stop.set_value(Some(stop));
        self.running.set(true);
        self.error.set(None);
        spawn_local(async move {
            if let Either::Right((outcome, _)) = select(stopped, work).await {
                self.stop();
                self.error.set(outcome.err());
            }
        });
    }

    /// Drops the work that is under way, and forgets the last error.
    pub fn stop(self) {
        self.stop.set_value(None);
        self.running.set(false);
        self.error.set(None);
    }

    /// Lets the page draw and take input. Simulated runs never wait, and the page must get its turn between them.
    pub async fn yield_to_page() {
        BrowserClock.sleep(Duration::ZERO).await;
    }
}
