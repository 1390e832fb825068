//! The end of a run that is still going: the reply streaming in, or the question that Ask me puts.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::trace::{Choice, Run};

use crate::state::{Binding, StreamedText, Thread};
use crate::ui::kit::{Button, Icon, all, each, maybe, now, revealed, row, said, tag, text, text_field, watch, when};

pub fn view(thread: Thread, run: ArcRwSignal<Arc<Run>>) -> AnyView {
    let running = move || {
        let (asking, waiting) = (run.clone(), run.clone());
        let paused = move || {
            asking.with(|run| {
                Some(run.iterations.last()?.unfinished_call().filter(|call| call.paused)?.asked.signature())
            })
        };
        let awaited_since =
            move || waiting.with(|run| run.iterations.last().filter(|it| it.reply.is_none()).map(|it| it.started));
        let wait = move || {
            let doing = if thread.loading_model.get() {
                "Loading the model, which can take a minute"
            } else {
                "Waiting for the model"
            };
            let is_silent = thread.incoming.content.is_empty() && thread.incoming.thinking.is_empty();
            awaited_since()
                .filter(|_| is_silent)
                .map(|since| format!("{doing}… {} s", now().since(since).as_secs()))
                .unwrap_or_default()
        };
        all([
            watch(paused, move |call| maybe(call.map(|call| revealed(choices(thread, &call))))),
            streamed("incoming thinking", thread.incoming.thinking),
            streamed("incoming", thread.incoming.content),
            tag("p", "hint", [text(wait)]),
        ])
    };
    when(move || thread.running.get(), running)
}

fn streamed(class: &'static str, streamed: StreamedText) -> AnyView {
    let block = move |position: usize| {
        said("div", "", &streamed.blocks.with(|blocks| blocks.get(position).cloned()).unwrap_or_default())
    };
    when(
        move || !streamed.is_empty(),
        move || {
            tag(
                "div",
                class,
                [
                    each(move || streamed.blocks.with(Vec::len), block),
                    tag("div", "", [text(move || streamed.tail.get())]),
                ],
            )
        },
    )
}

fn choices(thread: Thread, call: &str) -> AnyView {
    let result = Binding::new(String::new());
    let (typed, supplied) = (result.clone(), result.clone());
    let supply = Button::new("Supply it")
        .disabled(move || typed.get().trim().is_empty())
        .on_click(move || thread.choose(Choice::Supply(supplied.get())));
    tag(
        "div",
        "ask",
        [
            said("strong", "", &format!("{call} stays unavailable. What should the run do?")),
            row([
                Button::new("Retry").icon(Icon::Retry).on_click(move || thread.choose(Choice::Retry)),
                Button::new("Skip").icon(Icon::Forward).on_click(move || thread.choose(Choice::Skip)),
                Button::new("End the run").icon(Icon::Stop).on_click(move || thread.stop()),
            ]),
            row([text_field("Or give the result yourself", result), supply]),
        ],
    )
}
