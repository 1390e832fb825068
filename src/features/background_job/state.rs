//! Many runs in the background, which can be stopped.

use std::time::Duration;

use futures::channel::oneshot;
use futures::future::{Either, LocalBoxFuture, select};
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::time::Clock;
use rebound_eval::trials::runner::TrialError;

use crate::platform::clock::BrowserClock;

#[derive(Clone, Copy, Default)]
pub struct BackgroundJob {
    pub running: RwSignal<bool>,
    /// Why the last one could not go on.
    pub error: RwSignal<Option<TrialError>>,
    stop: StoredValue<Option<oneshot::Sender<()>>>,
}

impl BackgroundJob {
    /// It stops any that is under way.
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

    pub fn stop(self) {
        self.stop.set_value(None);
        self.running.set(false);
        self.error.set(None);
    }

    /// Simulated runs never wait, and the page must get its turn between them.
    pub async fn yield_to_page() {
        BrowserClock.sleep(Duration::ZERO).await;
    }
}
