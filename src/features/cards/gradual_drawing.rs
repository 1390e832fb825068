//! Draws the newest cards of a long conversation first, so that the page answers while the older ones fill in.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use rebound_core::trace::Run;

use crate::components::{after, each};

/// The number of cards that are drawn at once when a conversation is opened, which is about a screenful.
pub const CARDS_AT_ONCE: usize = 15;
/// The number of cards that are drawn at once within one run. It is higher, so that only another agent's long runs fill
/// in.
pub const CARDS_AT_ONCE_IN_A_RUN: usize = 30;
/// Reading so many bytes of results takes about as long as drawing a card.
const BYTES_PER_CARD: usize = 1000;
/// The delay for each card that waits. It is longer than drawing one takes, so that the page answers in between.
const PER_CARD: Duration = Duration::from_micros(1500);

/// Estimates how many cards take as long to draw as this run. Tracing its answer takes longer the more its results
/// hold.
pub fn size_in_cards(run: &Arc<Run>) -> usize {
    let bytes: usize = run.calls().filter_map(|call| call.output()).map(str::len).sum();
    1 + run.iterations.len() + run.calls().count() + (bytes / BYTES_PER_CARD).min(4 * CARDS_AT_ONCE)
}

/// Works like [`each`], but draws only the last `at_once` cards at once, and lets the others fill in above them. For
/// each view that is there from the start, `sizes` says how many cards it has.
pub fn each_gradually(
    sizes: Vec<usize>,
    at_once: usize,
    count: impl Fn() -> usize + Send + Sync + 'static,
    draw: impl Fn(usize) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    let mut below = 0_usize;
    let delay = |size: &usize| {
        let waiting = below.saturating_sub(at_once);
        below += size;
        PER_CARD.saturating_mul(waiting as u32)
    };
    let mut delays: Vec<Duration> = sizes.iter().rev().map(delay).collect();
    delays.reverse();
    each(count, move |position| match (delays.get(position).filter(|delay| !delay.is_zero()), draw.clone()) {
        (Some(delay), draw) => after(*delay, move || draw(position)),
        (None, draw) => draw(position),
    })
}
