//! One iteration's card.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::base::text::{count, thousands};
use rebound_core::base::time::spoken;
use rebound_core::report::ending::failed_request;
use rebound_core::report::summary;
use rebound_core::trace::{Iteration, Marks, Reply, Run, Spot, Status};

use super::{Context, attempts, call, marks, raw};
use crate::ui::kit::{
    Icon, Tone, all, badge, bullets, code_block, each, fold, labelled, live, maybe, said, tag, watch,
};

/// The iteration as it is now. It is gone for a moment when Present mode steps back past its start.
pub type Current = ArcMemo<Option<Arc<Iteration>>>;

pub fn card(context: Context, position: usize, run: &ArcRwSignal<Arc<Run>>, number: usize) -> AnyView {
    let (source, later, outcome) = (run.clone(), run.clone(), run.clone());
    let current: Current = ArcMemo::new_with_compare(
        move |_| source.with(|run| run.iterations.get(number).cloned()),
        |before, after| {
            before.and_then(Option::as_ref).map(Arc::as_ptr) != after.and_then(Option::as_ref).map(Arc::as_ptr)
        },
    );
    let next_move = ArcMemo::new(move |_| later.with(|run| summary::next_move(run, number)));
    let [headed, opened, asked, counted, listed] = [(); 5].map(|()| current.clone());
    let is_over = ArcMemo::new(move |_| outcome.with(|run| run.ending.is_some()));
    let [draft_opened, draft_shown] = [(); 2].map(|()| is_over.clone());
    // Only an iteration that is simply the answer has nothing to tell.
    let has_story = move || {
        opened.get().is_some_and(|it| {
            !it.calls.is_empty()
                || !it.failed_requests.is_empty()
                || it.rejection.is_some()
                || is_draft(&it, &draft_opened)
        })
    };
    let calls = each(
        move || counted.get().map_or(0, |it| it.calls.len()),
        move |position| call::card(context, &listed, &next_move, number, position),
    );
    view! {
        <details class="iteration" class:marked=move || context.thread.marked.get() == Some(Spot::Iteration(number)) data-iteration=(number + 1).to_string() open=has_story>
            {tag("summary", "", [live(move || maybe(headed.get().map(|it| heading(&it, number, &is_over))))])}
            {tag("div", "inside", [
                live(move || maybe(asked.get().map(|it| before_calls(context, &it, is_draft(&it, &draft_shown))))),
                calls,
                watch(move || current.get().map(|it| it.reply.is_some()), {
                    let run = run.clone();
                    move |_| maybe(run.get().iterations.get(number).map(|it| after_calls(context, position, number, it.reply.as_ref())))
                }),
            ])}
        </details>
    }
    .into_any()
}

fn is_plain_text(iteration: &Iteration) -> bool {
    iteration.rejection.is_none()
        && iteration.reply.as_ref().is_some_and(|reply| reply.calls.is_empty() && reply.defect().is_none())
}

/// Present mode can pause between a reply and its verdict.
fn is_draft(iteration: &Iteration, is_over: &ArcMemo<bool>) -> bool {
    is_plain_text(iteration) && !is_over.get()
}

fn heading(iteration: &Iteration, number: usize, is_over: &ArcMemo<bool>) -> AnyView {
    let (is_draft, is_over) = (is_draft(iteration, is_over), is_over.get());
    let has = |status| iteration.calls.iter().any(|call| call.status() == Some(status));
    let is_unusable = iteration.rejection.is_some()
        || iteration.reply.as_ref().map_or(!iteration.failed_requests.is_empty(), |it| it.defect().is_some());
    let (tone, icon) = match &iteration.reply {
        _ if is_draft => (Tone::Plain, Icon::Pencil),
        _ if is_unusable || has(Status::Error) => (Tone::Trouble, Icon::Warning),
        None if is_over => (Tone::Plain, Icon::Stop),
        Some(_) if has(Status::Degraded) => (Tone::Helped, Icon::Cached),
        Some(_) if iteration.unfinished_call().is_none() => (Tone::Good, Icon::Check),
        _ => (Tone::Plain, Icon::Spinner),
    };
    let words = match summary::headline(iteration) {
        _ if is_draft => "draft".into(),
        Some(headline) => headline,
        None if is_over => "no reply".into(),
        None => "asking the model".into(),
    };
    let Marks { injected, defences } = iteration.marks();
    let time = (iteration.last_event > iteration.started).then(|| said("span", "time", &spoken(iteration.duration())));
    all([
        tag(
            "span",
            "line",
            [
                said("strong", "", &format!("Iteration {}", number + 1)),
                badge(tone, icon, &words),
                marks(&injected, &defences),
            ],
        ),
        maybe(time),
    ])
}

fn before_calls(context: Context, iteration: &Iteration, is_draft: bool) -> AnyView {
    let notes = iteration.plan.notes.iter().map(|note| labelled("The model was first told", code_block(&note.text)));
    let failures = iteration.failed_requests.iter().map(|(_, failed)| {
        let partial = (!failed.partial.is_empty()).then(|| code_block(&failed.partial));
        labelled("Failed request", all([said("p", "", &failed_request(&failed.error)), maybe(partial)]))
    });
    let attempts = attempts::of_request(context.thread, iteration).map(|timeline| labelled("Attempts", timeline));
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
    let unrun = unrun.map(|call| labelled("Not run", said("code", "", &call.function.signature())));
    let findings = iteration.findings().map(|findings| labelled("Why", bullets(summary::problems(findings))));
    all(notes.chain(attempts).chain(failures).chain(written).chain(unrun).chain(findings))
}

fn after_calls(context: Context, position: usize, number: usize, reply: Option<&Reply>) -> AnyView {
    let thinking = reply.map(|reply| reply.thinking.clone()).filter(|thinking| !thinking.trim().is_empty());
    let tokens = reply.map(|reply| {
        said(
            "span",
            "hint",
            &format!("{} in, {} out", count(reply.prompt_tokens as usize, "token"), thousands(reply.reply_tokens)),
        )
    });
    all([
        maybe(thinking.map(|thinking| labelled("Thinking", said("p", "thinking", thinking.trim())))),
        tag(
            "div",
            "footer",
            [fold("Raw request and reply", move || raw::view(context, position, number)), maybe(tokens)],
        ),
    ])
}
