//! Shows a tool's recent outcomes, latency and breaker, in the conversation that is open.

use std::time::Duration;

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_base::time::{Clock, format_duration};
use rebound_core::config::Policy;
use rebound_core::defences::circuit_breaker::BreakerState;
use rebound_core::trace::Status;
use rebound_core::wording::tool_health::{Health, health};

use crate::components::{all, maybe, now, problem, tag, text, text_tag, watch};
use crate::features::chat::Chat;
use crate::platform::clock::BrowserClock;

/// Draws the health of the tool of this name, and keeps it up to date with every event.
pub fn view(&Chat { setup, history, .. }: &'static Chat, name: String) -> AnyView {
    let pane = history.pane;
    let current = move || {
        pane.event_count.track();
        let policy: Policy = setup.lab(|lab| lab.scenario.policy.clone());
        pane.read(|conversation| health(conversation.runs(), &name, &policy, BrowserClock.now()))
    };
    tag("div", "health", [watch(current, report)])
}

fn report(Health { calls, failures, recent, latency, breaker, failing_for }: Health) -> AnyView {
    if recent.is_empty() {
        return text_tag("span", "hint", "no calls yet");
    }
    let labels: Vec<&str> = recent.iter().map(|(_, label)| *label).collect();
    let bars = all(recent.iter().map(|(status, _)| tag("i", Status::name(*status), [])));
    let breaker = move || match breaker {
        BreakerState::Closed => String::new(),
        BreakerState::Open { until } if now(Duration::from_secs(1)) < until => {
            format!(
                " · the circuit breaker holds its calls back for {} s more, even if it works again",
                until.since(BrowserClock.now()).as_secs() + 1
            )
        }
        BreakerState::Open { .. } | BreakerState::HalfOpen => {
            " · the next call will test whether it works again".into()
        }
    };
    let median = latency.map(|time| format!(" · usually {}", format_duration(time))).unwrap_or_default();
    let words = format!("Recent calls: {}", labels.join(", "));
    all([
        view! { <span class="outcomes" role="img" title=words.clone() aria-label=words>{bars}</span> }.into_any(),
        tag("p", "hint", [format!("{}, {failures} failed{median}", count(calls, "call")).into_any(), text(breaker)]),
        maybe(failing_for.map(|calls| problem(&format!("It keeps failing: {calls} calls in a row.")))),
    ])
}
