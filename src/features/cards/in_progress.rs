//! Draws the end of a run that is still going: the reply that streams in, or the question that Ask me puts.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use rebound_base::time::{Clock, Timestamp};
use rebound_base::versioned::compact;
use rebound_core::trace::{Choice, PendingDecision, Run};
use rebound_llm::Invocation;

use crate::components::{
    Binding, Button, Icon, all, code_block, each, form, nothing, now, row, scrolled_into_view, tag, text, text_field,
    text_tag, when, when_some,
};
use crate::features::runs::{Pane, StreamedText};
use crate::platform::clock::BrowserClock;

/// Draws what the run is doing or waiting for, for as long as this tab is driving it.
pub fn view(pane: Pane, run: ArcRwSignal<Arc<Run>>) -> AnyView {
    let running = move || {
        let Some(live) = pane.live_run() else { return nothing() };
        let (loading, supplied) = (live.loading_model.clone(), live.supplied.clone());
        let place = live.place_in_queue.clone();
        let (asking, waiting) = (run.clone(), run.clone());
        let paused = move || {
            let call = asking.with(|run| run.iterations.last()?.unfinished_call().cloned())?;
            Some((call.awaits?, call.asked))
        };
        let awaited_since =
            move || waiting.with(|run| run.iterations.last().filter(|it| it.reply.is_none()).map(|it| it.started));
        let wait = move || {
            let doing = match place.get() {
                Some(1) => "You are next in the room's queue".into(),
                Some(place) => format!("You are number {place} in the room's queue"),
                None if loading.get() => "Loading the model, which can take a minute".into(),
                None => "Waiting for the model".to_owned(),
            };
            let is_silent = pane.streaming.content.is_empty() && pane.streaming.thinking.is_empty();
            awaited_since()
                .filter(|_| is_silent)
                .map(|since| format!("{doing}… {} s", seconds_since(since)))
                .unwrap_or_default()
        };
        let question = move |(decision, call): (PendingDecision, Invocation)| match decision {
            PendingDecision::WhatNext => choices(pane, &call.signature(), supplied.clone()),
            PendingDecision::Consent => consent(pane, &call, "would change something. May it run?"),
            PendingDecision::Repeat => {
                consent(pane, &call, "gave no result before, so it may have happened already. May it run again?")
            }
        };
        all([
            when_some(paused, move |paused| scrolled_into_view(question(paused))),
            streamed("incoming thinking", pane.streaming.thinking),
            streamed("incoming", pane.streaming.content),
            tag("p", "hint", [text(wait)]),
        ])
    };
    when(move || pane.running.get(), running)
}

/// Counts the seconds since `start`, in steps of five after the first few, since each repaint takes the processor from
/// the model.
fn seconds_since(start: Timestamp) -> u64 {
    const STEP: u64 = 5;
    let waited = BrowserClock.now().since(start);
    let step = if waited.as_secs() < STEP { 1 } else { STEP };
    let shown = waited.as_secs() / step * step;
    now(Duration::from_secs(shown + step).saturating_sub(waited));
    shown
}

fn streamed(class: &'static str, streamed: StreamedText) -> AnyView {
    let block = move |position: usize| {
        text_tag("div", "", &streamed.blocks.with(|blocks| blocks.get(position).cloned()).unwrap_or_default())
    };
    when(
        move || !streamed.is_empty(),
        move || {
            let parts = [
                each(move || streamed.blocks.with(Vec::len), block),
                tag("div", "", [text(move || streamed.tail.get())]),
            ];
            tag("div", class, parts)
        },
    )
}

fn decide(pane: Pane, choice: Choice) {
    if let Some(run) = pane.live_run() {
        run.decide(choice);
    }
}

fn consent(pane: Pane, call: &Invocation, question: &str) -> AnyView {
    let buttons = [
        Button::new("Allow").icon(Icon::Check).on_click(move || decide(pane, Choice::Allow)),
        Button::new("Refuse").icon(Icon::Cross).on_click(move || decide(pane, Choice::Refuse)),
    ];
    let question = text_tag("strong", "", &format!("{} {question}", call.name));
    tag("div", "ask", [question, code_block(&compact(&call.arguments)), row(buttons)])
}

fn choices(pane: Pane, call: &str, result: Binding<String>) -> AnyView {
    let (typed, supplied) = (result.clone(), result.clone());
    let is_empty = move || typed.get().trim().is_empty();
    let own_result =
        [text_field("Or give the result yourself", result), Button::new("Supply it").disabled(is_empty).submits()];
    let parts = [
        text_tag("strong", "", &format!("{call} stays unavailable. What should the run do?")),
        row([
            Button::new("Retry").icon(Icon::Retry).on_click(move || decide(pane, Choice::Retry)),
            Button::new("Skip").icon(Icon::Forward).on_click(move || decide(pane, Choice::Skip)),
            Button::new("End the run").icon(Icon::Stop).on_click(move || pane.stop()),
        ]),
        form(own_result, move || decide(pane, Choice::Supply(supplied.get()))),
    ];
    tag("div", "ask", parts)
}
