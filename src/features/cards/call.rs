//! Draws the card of one tool call.

use std::ops::Range;

use leptos::prelude::*;
use rebound_base::distinct;
use rebound_base::time::format_duration;
use rebound_base::versioned::compact;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::grounding::Source;
use rebound_core::trace::{Call, CallState, FailedAttempt, FailureKind, KnownFrom, Status, StepIndex};
use rebound_core::wording::{Label, effects, summary};

use super::buttons::{correction, what_if};
use super::context::CardContext;
use super::retry_timeline;
use crate::components::{
    Icon, Tone, all, badge, bullets, code_block, code_block_with_mark, labelled, live, maybe, side_by_side, tag, text,
    text_tag,
};

/// Draws the call's status line and, inside, its arguments, its result and what the model did next.
pub fn card(context: CardContext, call: ArcMemo<Option<Call>>, next_move: ArcMemo<String>, step: StepIndex) -> AnyView {
    let is_external = context.is_external();
    let is_marked = move || context.pane.marked.get() == Some(step);
    let pointed = ArcMemo::new(move |_| match context.pane.pointed.get()? {
        Source::Result { run, step_index, span } if (run, step_index) == (context.position, step) => Some(span),
        _ => None,
    });
    view! {
        <details
            class="call"
            class:marked=is_marked
            class:edited=context.is_edited(step)
            data-call=attribute(&call, |call| Some(call.invocation().name.clone()))
            data-status=attribute(&call, |call| call.status().map(Status::name))
        >
            {tag("summary", "", [redrawn(&call, move |call| heading(context, call))])}
            {tag("div", "inside", [redrawn(&call, move |call| details(call, next_move.clone(), pointed.get(), is_external)), correction(context, step), what_if(context, step)])}
        </details>
    }
    .into_any()
}

fn attribute<T>(call: &ArcMemo<Option<Call>>, read: fn(&Call) -> Option<T>) -> impl Fn() -> Option<T> + use<T> {
    let call = call.clone();
    move || call.with(|call| read(call.as_ref()?))
}

fn redrawn(call: &ArcMemo<Option<Call>>, draw: impl Fn(&Call) -> AnyView + Send + Sync + 'static) -> AnyView {
    let call = call.clone();
    live(move || maybe(call.get().map(|call| draw(&call))))
}

fn heading(context: CardContext, call: &Call) -> AnyView {
    let is_repeated_write = context.read_runs(|runs| runs.last().is_some_and(|run| run.repeats_a_write(call)));
    let label = if is_repeated_write && call.side_effects.len() == 1 { "done again" } else { call.label() };
    let is_guessed = call.result.as_ref().is_some_and(|result| result.known_from == KnownFrom::Guess);
    let (tone, icon) = match call.state() {
        CallState::Paused => (Tone::Helped, Icon::Ask),
        CallState::Waiting | CallState::Running => (Tone::Plain, Icon::Waiting),
        CallState::Ok | CallState::Repaired if call.is_corrupted() => (Tone::Fault, Icon::Bolt),
        CallState::Ok | CallState::Repaired if is_repeated_write => (Tone::Serious, Icon::Warning),
        CallState::Ok => (Tone::Good, Icon::Check),
        CallState::Repaired => (Tone::Helped, Icon::Pencil),
        CallState::Switched => (Tone::Helped, Icon::Fork),
        CallState::Cached | CallState::Supplied => (Tone::Helped, Icon::Cached),
        CallState::CutShort | CallState::NotRun => (Tone::Plain, Icon::Stop),
        CallState::Failed(_) if call.was_skipped_by_user() => (Tone::Plain, Icon::Stop),
        CallState::Failed(Some(FailureKind::Repeated)) => (Tone::Helped, Icon::Shield),
        CallState::Failed(_) => (Tone::Trouble, Icon::Cross),
    };
    // Some defences word nearly every result, so they are marked inside, beside the text that they made.
    let defences = call.result.iter().flat_map(|result| &result.defences).copied();
    let notable: Vec<Defence> = defences.filter(|defence| !only_formats_result(*defence)).collect();
    let hints: Vec<String> = [
        call.stand_in().map(|it| format!("answered by {}", it.name)),
        is_guessed.then(|| "guessed from its wording".into()),
        summary::breaker_pause(call),
    ]
    .into_iter()
    .flatten()
    .collect();
    let line = [
        tag("span", "status", [badge(tone, icon, label)]),
        text_tag("code", "", &call.signature()),
        fault_and_defence_badges(&call.injected(), &notable),
        maybe((!hints.is_empty()).then(|| text_tag("span", "hint", &hints.join(" · ")))),
        maybe(retry_timeline::for_call(context.pane, call)),
    ];
    all([
        tag("span", "line", line),
        maybe(call.duration().map(|time| text_tag("span", "time", &format_duration(time)))),
    ])
}

fn only_formats_result(defence: Defence) -> bool {
    matches!(defence, Defence::ReturnErrors | Defence::HelpfulErrors | Defence::MarkAsData)
}

fn details(call: &Call, next_move: ArcMemo<String>, pointed: Option<Range<usize>>, is_external: bool) -> AnyView {
    let key = call.invocation().idempotency_key().filter(|key| Some(*key) != call.asked.idempotency_key());
    let arguments = all([
        labelled("Arguments", code_block(&compact(&call.asked.arguments))),
        maybe(key.map(|key| labelled("Idempotency key", code_block(&compact(key))))),
    ]);
    let Some(result) = &call.result else { return arguments };
    let repairs: Vec<String> =
        result.repairs.iter().map(|it| format!("{}: {} → {}", it.subject, it.from, it.to)).collect();
    let listed = |caption, items: Vec<String>| maybe((!items.is_empty()).then(|| labelled(caption, bullets(items))));
    let wording: Vec<Defence> =
        result.defences.iter().copied().filter(|defence| only_formats_result(*defence)).collect();
    let was_told = result.status != Status::Error
        || call.was_skipped_by_user()
        || wording.contains(&Defence::ReturnErrors)
        || is_external;
    let told = all([told(&result.text, pointed), fault_and_defence_badges(&[], &wording)]);
    all([
        arguments,
        listed("Repairs", repairs),
        listed("Failed attempts", failures(call)),
        listed("Checked by Safe writes", distinct(call.checks.iter().map(effects::check))),
        listed(
            "Its stand-in",
            call.stand_in().iter().map(|it| format!("{} {}", it.name, compact(&it.arguments))).collect(),
        ),
        listed("On the tool's side", call.tool_side.iter().flat_map(effects::tool_side).collect()),
        match &result.true_output {
            Some(truth) => side_by_side([("The tool really gave", code_block(truth)), ("The model was told", told)]),
            None => labelled(if was_told { "The model was told" } else { "Left in the history" }, told),
        },
        labelled("What it did next", text(move || next_move.get())),
    ])
}

/// Draws what the model was told, and marks the value that an answer points at.
fn told(text: &str, pointed: Option<Range<usize>>) -> AnyView {
    pointed.filter(|span| !span.is_empty()).map_or_else(|| code_block(text), |span| code_block_with_mark(text, span))
}

/// Describes the call's failed attempts. Attempts that failed alike, one after another, share a line.
fn failures(call: &Call) -> Vec<String> {
    let line = |(_, it): &(_, FailedAttempt)| {
        let label = it.kind.label();
        if it.detail.starts_with(label) { it.detail.clone() } else { format!("{label}: {}", it.detail) }
    };
    let lines: Vec<String> = call.failed_attempts.iter().map(line).collect();
    let once = |alike: &[String]| match alike {
        [line, _, ..] => format!("{line} ({} times)", alike.len()),
        _ => alike.concat(),
    };
    lines.chunk_by(|a, b| a == b).map(once).collect()
}

/// Draws a badge for each fault that struck and each defence that acted.
pub fn fault_and_defence_badges(injected: &[FaultKind], defences: &[Defence]) -> AnyView {
    let faults = injected.iter().map(|kind| badge(Tone::Fault, Icon::Bolt, &format!("injected: {}", kind.label())));
    all(faults.chain(defences.iter().map(|defence| badge(Tone::Defence, Icon::Shield, defence.name()))))
}
