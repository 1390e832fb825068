//! Shows an iteration's request and reply as JSON. The request is built from the trace again, by the code that sent it.

use leptos::prelude::*;
use rebound_base::versioned::indent;
use rebound_core::agent::history;

use super::context::CardContext;
use crate::components::{all, chunks, hint, labelled, maybe, nothing};
use crate::features::lazy_loading::LazyView;

/// Draws the request and the reply of the iteration at position `number`, with a button that copies the request.
pub fn view(context: CardContext, number: usize) -> AnyView {
    let found = context.read_runs(|runs| {
        let run = runs.last()?;
        Some((history::request(runs, number)?, run.iterations.get(number)?.reply.clone(), run.start.model.clone()))
    });
    let Some((request, reply, model)) = found else { return nothing() };
    let forced_request = context.read_runs(|runs| {
        let forced_call = runs.last()?.iterations.get(number)?.forced_call.as_ref()?;
        model
            .wire_format
            .codec()
            .write_request(
                &model,
                &history::with_forced_call(history::prompt(runs, number)?, &forced_call.forced_request),
            )
            .body
    });
    let shown = json("Request", indent(request.body.as_deref().unwrap_or_default()));
    let curl = LazyView::CurlButton(request).draw();
    let demo = model.demo.then(|| {
        hint("The demo model answered this inside the page. To send it to Ollama, change its model and num_ctx.")
    });
    all([
        shown,
        maybe(reply.map(|reply| {
            json("Reply, its pieces joined", indent(&model.wire_format.codec().write_reply(&reply, None)))
        })),
        maybe(forced_request.map(|body| json("The request for a call", indent(&body)))),
        curl,
        maybe(demo),
    ])
}

fn json(caption: &'static str, text: String) -> AnyView {
    labelled(
        caption,
        view! { <pre class="code long" tabindex="0" role="group" aria-label=caption>{chunks(&text)}</pre> }.into_any(),
    )
}
