//! Draws attempts on a timeline, with the wait between each two, and a countdown to the next.

use std::time::Duration;

use leptos::prelude::*;
use rebound_base::time::{Clock, Timestamp, format_duration};
use rebound_core::trace::{Call, Iteration, Status};

use crate::components::{Icon, Tone, all, maybe, nothing, now, tag, text, text_tag};
use crate::features::runs::Pane;
use crate::platform::clock::BrowserClock;

/// The time at which an attempt failed, and the wait in milliseconds before the next.
type Failed = (Timestamp, Option<u64>);

/// Draws the attempts of a tool call, or gives `None` if it was not tried again.
pub fn for_call(pane: Pane, call: &Call) -> Option<AnyView> {
    let failed: Vec<Failed> = call.failed_attempts.iter().map(|(at, attempt)| (*at, attempt.retry_in_ms)).collect();
    let end = call.status().map(|status| match status {
        Status::Ok | Status::Repaired => point(Tone::Good, Icon::Check, "worked"),
        Status::Degraded if call.stand_in().is_some() => text_tag("span", "", "→ stand-in"),
        Status::Degraded => text_tag("span", "", if call.is_supplied() { "→ you" } else { "→ cache" }),
        Status::Error => nothing(),
    });
    timeline(pane, &failed, end)
}

/// Draws the attempts of a request to the model, or gives `None` if it was not tried again.
pub fn for_request(pane: Pane, iteration: &Iteration) -> Option<AnyView> {
    let failed: Vec<Failed> =
        iteration.failed_requests.iter().map(|(at, request)| (*at, request.retry_in_ms)).collect();
    timeline(pane, &failed, iteration.reply.as_ref().map(|_| point(Tone::Good, Icon::Check, "worked")))
}

fn timeline(pane: Pane, failed: &[Failed], end: Option<AnyView>) -> Option<AnyView> {
    failed.iter().find(|(_, wait)| wait.is_some())?;
    let step = |(position, (at, wait)): (usize, &Failed)| {
        let is_pending = end.is_none() && position + 1 == failed.len();
        let wait = wait.map(Duration::from_millis).map(|wait| {
            let words = if is_pending { countdown(pane, *at, wait) } else { format_duration(wait).into_any() };
            tag("span", "wait", [words])
        });
        all([point(Tone::Trouble, Icon::Cross, "failed"), maybe(wait)])
    };
    let steps = all(failed.iter().enumerate().map(step));
    Some(tag("span", "attempts", [text_tag("span", "unseen", "Attempts: "), steps, maybe(end)]))
}

fn point(tone: Tone, icon: Icon, word: &str) -> AnyView {
    tag("span", &format!("point {}", tone.class()), [icon.view(), text_tag("span", "unseen", word)])
}

fn countdown(pane: Pane, since: Timestamp, wait: Duration) -> AnyView {
    // Once the wait is over, the attempt may take minutes, and nothing here needs to tick.
    let is_waiting = move || pane.running.get() && BrowserClock.now() < since.after(wait);
    text(move || match is_waiting().then(|| since.after(wait).since(now(Duration::from_millis(100)))) {
        Some(left) if !left.is_zero() => format!("retry in {:.1} s", left.as_secs_f64()),
        _ => format_duration(wait),
    })
}
