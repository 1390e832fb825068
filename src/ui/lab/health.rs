//! Each tool's recent outcomes, latency and breaker, in this conversation.

use leptos::prelude::*;
use rebound_core::agent::defences::breaker::State;
use rebound_core::base::time::{Clock, spoken};
use rebound_core::report::health::{Health, health};
use rebound_core::scenario::Policy;
use rebound_core::trace::Status;

use crate::browser::clock::BrowserClock;
use crate::state::{Library, Setup};
use crate::ui::kit;
use crate::ui::kit::{all, maybe, now, problem, said, tag, text, watch};

pub fn section(setup: &'static Setup, library: &'static Library) -> AnyView {
    kit::section(
        "Tool health",
        [watch(move || setup.tool_names(), move |names| all(names.into_iter().map(|name| tool(setup, library, name))))],
    )
}

fn tool(setup: &'static Setup, library: &'static Library, name: String) -> AnyView {
    let (chat, heading) = (library.chat, said("code", "", &name));
    let current = move || {
        chat.length.track();
        let policy: Policy = setup.lab(|lab| lab.scenario.policy.clone());
        chat.read(|conversation| health(conversation.runs(), &name, &policy, BrowserClock.now()))
    };
    tag("div", "health", [heading, watch(current, report)])
}

fn report(Health { recent, latency, breaker, failing_for }: Health) -> AnyView {
    if recent.is_empty() {
        return said("span", "hint", "no calls yet");
    }
    let labels: Vec<&str> = recent.iter().map(|(_, label)| *label).collect();
    let bars = all(recent.iter().map(|(status, _)| tag("i", Status::name(*status), [])));
    let breaker = move || match breaker {
        State::Closed => "breaker closed".into(),
        State::Open { until } if now() < until => {
            format!("breaker open for {} s", until.since(BrowserClock.now()).as_secs() + 1)
        }
        State::Open { .. } | State::HalfOpen => "breaker half open: the next call is a probe".into(),
    };
    let words = format!("Recent calls: {}", labels.join(", "));
    all([
        view! { <span class="outcomes" role="img" title=words.clone() aria-label=words>{bars}</span> }.into_any(),
        tag(
            "p",
            "hint",
            [latency.map(|time| format!("median {} · ", spoken(time))).unwrap_or_default().into_any(), text(breaker)],
        ),
        maybe(failing_for.map(|calls| problem(&format!("It keeps failing: {calls} calls in a row.")))),
    ])
}
