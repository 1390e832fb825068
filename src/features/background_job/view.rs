//! The control of something that runs in the background.

use leptos::prelude::*;

use super::Errand;
use crate::components::{Button, Icon, all, problem, watch, when_some};

/// `start`, or while it runs a button that stops it.
pub fn control(errand: Errand, stop: &'static str, start: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let button = move |running| {
        if running { Button::new(stop).icon(Icon::Stop).on_click(move || errand.stop()) } else { start() }
    };
    all([
        watch(move || errand.running.get(), button),
        when_some(move || errand.halt.get(), |it| problem(&it.to_string())),
    ])
}
