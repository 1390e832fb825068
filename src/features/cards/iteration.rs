//! Draws the card of one iteration: a reply of the model, and its calls.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::text::{count, thousands};
use rebound_base::time::format_duration;
use rebound_core::trace::{
    Annotations, ForcedCallResult, Grounding, Iteration, RejectionReason, Run, Status, StepIndex,
};
use rebound_core::wording::no_answer::{failed_request, is_technical};
use rebound_core::wording::{grounding, summary};
use rebound_llm::Reply;

use super::buttons::what_if;
use super::call::fault_and_defence_badges;
use super::context::{CardContext, RunSignals};
use super::gradual_drawing::{CARDS_AT_ONCE_IN_A_RUN, each_gradually};
use super::{call, raw_request, retry_timeline};
use crate::components::{
    Button, Icon, Tone, all, badge, bullets, code_block, fold, labelled, live, maybe, row, tag, text_tag, watch,
    when_some,
};

/// The iteration as it is now. It is gone for a moment when Present mode steps back past its start.
type IterationSignal = ArcMemo<Option<Arc<Iteration>>>;

/// Draws the card of the iteration at position `number` in its run.
pub fn card(context: CardContext, signals: &RunSignals, number: usize) -> AnyView {
    let run = &signals.run;
    let current = current(run.clone(), number);
    let is_over = of_run(run, |run| run.outcome.is_some());
    let next_move = of_run(run, move |run| summary::next_move(run, number));
    let head = live_heading(current.clone(), number, is_over.clone(), signals.clone());
    let inside = [
        live_before_calls(context, current.clone(), is_over.clone()),
        repeats(signals, number),
        calls(context, current.clone(), next_move, number),
        footer(context, current.clone(), number),
    ];
    let is_rejected = of_run(run, move |run| run.iterations.get(number).is_some_and(|it| it.rejection.is_some()));
    let (is_repeat, unfolded) = (of_run(run, move |run| is_repeat(run, number)), signals.repeats_unfolded.clone());
    let is_open = move || current.get().is_some_and(|iteration| starts_open(&iteration, &is_over));
    let is_marked = move || context.pane.marked.get() == Some(StepIndex::Iteration(number));
    view! {
        <details class="iteration" class:marked=is_marked class:edited=context.is_edited(StepIndex::Iteration(number)) data-iteration=(number + 1).to_string() open=is_open data-rejected=move || is_rejected.get() hidden=move || is_repeat.get() && !unfolded.get()>
            {tag("summary", "", [head])}
            {tag("div", "inside", inside)}
        </details>
    }
    .into_any()
}

/// Follows one iteration of the run. An iteration that has changed is a new `Arc`, so its pointer is all there is to
/// compare.
fn current(run: ArcRwSignal<Arc<Run>>, number: usize) -> IterationSignal {
    fn pointer(value: Option<&Option<Arc<Iteration>>>) -> Option<*const Iteration> {
        value?.as_ref().map(Arc::as_ptr)
    }
    ArcMemo::new_with_compare(
        move |_| run.with(|run| run.iterations.get(number).cloned()),
        |before, after| pointer(before) != pointer(after),
    )
}

fn of_run<T: PartialEq + Send + Sync + 'static>(
    run: &ArcRwSignal<Arc<Run>>,
    read: impl Fn(&Run) -> T + Send + Sync + 'static,
) -> ArcMemo<T> {
    let run = run.clone();
    ArcMemo::new(move |_| run.with(|run| read(run)))
}

/// Says whether the card is drawn open. Only an iteration that is simply the answer has nothing to tell.
fn starts_open(iteration: &Iteration, is_over: &ArcMemo<bool>) -> bool {
    !iteration.calls.is_empty()
        || !iteration.failed_requests.is_empty()
        || iteration.rejection.is_some()
        || iteration.forced_call.is_some()
        || is_draft(iteration, is_over)
}

fn live_heading(current: IterationSignal, number: usize, is_over: ArcMemo<bool>, signals: RunSignals) -> AnyView {
    live(move || maybe(current.get().map(|iteration| heading(&iteration, number, &is_over, &signals))))
}

fn is_repeat(run: &Run, number: usize) -> bool {
    let before = number.checked_sub(1).and_then(|before| run.iterations.get(before));
    run.iterations.get(number).zip(before).is_some_and(|(iteration, before)| iteration.repeats_draft_of(before))
}

/// Draws a note on the first of several identical drafts, which stands for the others until they are asked for.
fn repeats(signals: &RunSignals, number: usize) -> AnyView {
    let times = of_run(&signals.run, move |run| (number + 1..).take_while(|later| is_repeat(run, *later)).count());
    let (unfolded, watched) = (signals.repeats_unfolded.clone(), signals.repeats_unfolded.clone());
    let draw = move |times: usize| {
        let unfolded = unfolded.clone();
        let show = Button::new("Show each").class("small quiet").on_click(move || unfolded.set(true));
        let words = format!("The model wrote this draft {} in a row.", count(times + 1, "time"));
        labelled("Repeated", row([text_tag("span", "", &words), show]))
    };
    when_some(move || Some(times.get()).filter(|times| *times > 0 && !watched.get()), draw)
}

fn live_before_calls(context: CardContext, current: IterationSignal, is_over: ArcMemo<bool>) -> AnyView {
    live(move || {
        maybe(current.get().map(|iteration| before_calls(context, &iteration, is_draft(&iteration, &is_over))))
    })
}

fn calls(context: CardContext, current: IterationSignal, next_move: ArcMemo<String>, number: usize) -> AnyView {
    let counted = current.clone();
    let call_count = move || counted.get().map_or(0, |iteration| iteration.calls.len());
    let card = move |position| {
        let iteration = current.clone();
        let call = ArcMemo::new(move |_| iteration.get()?.calls.get(position).cloned());
        call::card(context, call, next_move.clone(), StepIndex::Call { iteration: number, call: position })
    };
    each_gradually(vec![1; untrack(&call_count)], CARDS_AT_ONCE_IN_A_RUN, call_count, card)
}

/// Draws the end of the card. It is drawn again only when the reply arrives, so that an open fold stays open.
fn footer(context: CardContext, current: IterationSignal, number: usize) -> AnyView {
    let watched = current.clone();
    watch(
        move || watched.get().map(|iteration| iteration.reply.is_some()),
        move |_| maybe(current.get().map(|iteration| after_calls(context, number, iteration.reply.as_ref()))),
    )
}

fn is_plain_text(iteration: &Iteration) -> bool {
    iteration.rejection.is_none()
        && iteration.calls.is_empty()
        && iteration.reply.as_ref().is_some_and(|reply| reply.calls.is_empty() && RejectionReason::of(reply).is_none())
}

/// Says whether a plain reply has yet to be accepted as the answer. Present mode can pause between a reply and its
/// verdict.
fn is_draft(iteration: &Iteration, is_over: &ArcMemo<bool>) -> bool {
    is_plain_text(iteration) && !is_over.get()
}

fn heading(iteration: &Iteration, number: usize, is_over: &ArcMemo<bool>, signals: &RunSignals) -> AnyView {
    let (is_draft, is_over) = (is_draft(iteration, is_over), is_over.get());
    let is_answer = is_over && is_plain_text(iteration) && signals.run.with(|run| run.answer().is_some());
    let grounded = is_answer.then(|| signals.claims.with(|claims| signals.run.with(|run| Grounding::of(run, claims))));
    let has = |status| iteration.calls.iter().any(|call| call.status() == Some(status));
    let is_unusable = iteration.rejection.is_some()
        || iteration
            .reply
            .as_ref()
            .map_or(!iteration.failed_requests.is_empty(), |it| RejectionReason::of(it).is_some());
    let (tone, icon) = match &iteration.reply {
        _ if is_draft => (Tone::Plain, Icon::Pencil),
        _ if signals.run.with_untracked(|run| iteration.calls.iter().any(|call| run.repeats_a_write(call))) => {
            (Tone::Serious, Icon::Warning)
        }
        _ if grounded == Some(Grounding::NoCalls) => (Tone::Plain, Icon::Check),
        _ if grounded == Some(Grounding::Cached) => (Tone::Helped, Icon::Cached),
        _ if grounded.is_some_and(|grounded| grounded != Grounding::Results) => (Tone::Trouble, Icon::Warning),
        _ if is_unusable || iteration.calls.iter().any(|call| call.has_failed() || call.is_corrupted()) => {
            (Tone::Trouble, Icon::Warning)
        }
        _ if has(Status::Error) => (Tone::Plain, Icon::Stop),
        None if is_over => (Tone::Plain, Icon::Stop),
        Some(_) if has(Status::Degraded) => (Tone::Helped, Icon::Cached),
        Some(_) if iteration.unfinished_call().is_none() => (Tone::Good, Icon::Check),
        _ => (Tone::Plain, Icon::Waiting),
    };
    let words = match grounded.map(grounding::headline).or_else(|| summary::headline(iteration)) {
        _ if is_draft => "draft".into(),
        Some(headline) => headline,
        None if is_over => "no reply".into(),
        None => "asking the model".into(),
    };
    let Annotations { injected, defences } = iteration.annotations();
    let time = (iteration.last_event > iteration.started)
        .then(|| text_tag("span", "time", &format_duration(iteration.duration())));
    let title = text_tag("strong", "", &format!("Iteration {}", number + 1));
    all([
        tag("span", "line", [title, badge(tone, icon, &words), fault_and_defence_badges(&injected, &defences)]),
        maybe(time),
    ])
}

fn before_calls(context: CardContext, iteration: &Iteration, is_draft: bool) -> AnyView {
    let notes = iteration.options.notes.iter().map(|note| labelled("The model was first told", code_block(&note.text)));
    let failures = iteration.failed_requests.iter().map(|(_, failed)| {
        let partial = (!failed.partial.is_empty()).then(|| code_block(&failed.partial));
        let detail = is_technical(&failed.error).then(|| failed.error.detail.clone());
        let detail = detail.map(|detail| fold("Details", move || code_block(&detail)));
        labelled(
            "Failed request",
            all([text_tag("p", "", &failed_request(&failed.error)), maybe(detail), maybe(partial)]),
        )
    });
    let attempts = retry_timeline::for_request(context.pane, iteration).map(|timeline| labelled("Attempts", timeline));
    let caption = match &iteration.rejection {
        Some(_) if iteration.findings().is_some() => "Rejected draft",
        Some(_) => "Rejected reply",
        None => "The model wrote",
    };
    let written = iteration.reply.as_ref().filter(|reply| !reply.content.trim().is_empty());
    // A plain answer stands below the cards, and would only be repeated here.
    let is_answer = is_plain_text(iteration) && !is_draft;
    let written = written.filter(|_| !is_answer).map(|reply| labelled(caption, code_block(&reply.content)));
    let unrun = iteration.reply.iter().filter(|_| iteration.calls.is_empty()).flat_map(|reply| &reply.calls);
    let unrun = unrun.map(|call| labelled("Not run", text_tag("code", "", &call.function.signature())));
    let findings = iteration.findings().map(|findings| labelled("Why", bullets(summary::problems(findings))));
    all(notes
        .chain(attempts)
        .chain(failures)
        .chain(written)
        .chain(unrun)
        .chain(iteration.forced_call.as_ref().map(forced_request))
        .chain(findings))
}

fn forced_request(forced_call: &ForcedCallResult) -> AnyView {
    let asked = labelled("The model was then asked", code_block(&forced_call.forced_request.note.text));
    all([asked, labelled("Its choice", text_tag("p", "", &summary::response(forced_call)))])
}

fn after_calls(context: CardContext, number: usize, reply: Option<&Reply>) -> AnyView {
    let thinking = reply.map(|reply| reply.thinking.clone()).filter(|thinking| !thinking.trim().is_empty());
    // The request of a copied iteration was made under the set-up of the fork's parent.
    let step = StepIndex::Iteration(number);
    let is_copied = context.fork().is_some_and(|fork| number <= fork.at.iteration() && fork.at != step);
    let has_request = !context.is_external() && !is_copied;
    let raw = has_request.then(|| fold("Raw request and reply", move || raw_request::view(context, number)));
    let tokens = reply.filter(|reply| reply.tokens() > 0).map(|reply| {
        let (prompt, reply) = (count(reply.prompt_tokens as usize, "token"), thousands(reply.reply_tokens));
        text_tag("span", "hint", &format!("{prompt} in, {reply} out"))
    });
    all([
        maybe(thinking.map(|thinking| labelled("Thinking", text_tag("p", "thinking", thinking.trim())))),
        tag("div", "footer", [maybe(raw), maybe(tokens), what_if(context, step)]),
    ])
}
