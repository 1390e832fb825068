//! Draws the button that starts or stops a background job, and the job's error.

use leptos::prelude::*;

use super::BackgroundJob;
use crate::components::{Button, Icon, all, problem, watch, when_some};

/// Draws `start`, or while the job runs, a button with the label `stop` that stops it.
pub fn start_or_stop(
    job: BackgroundJob,
    stop: &'static str,
    start: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let button = move |running| {
        if running { Button::new(stop).icon(Icon::Stop).on_click(move || job.stop()) } else { start() }
    };
    all([watch(move || job.running.get(), button), when_some(move || job.error.get(), |it| problem(&it.to_string()))])
}
