//! Draws blocks of text in a fixed-width font, which stay quick to show however long they are.

use std::ops::Range;

use leptos::html::Mark;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;

use super::{all, tag, text_tag};

/// A longer text is cut into chunks of about this many bytes, and the browser lays out only those that are in view.
const CHUNK_BYTES: usize = 10_000;

/// Draws all of `text` in a block. A long text scrolls inside it.
pub fn code_block(text: &str) -> AnyView {
    block(text, chunks(text))
}

/// Draws a [`code_block`] in which the bytes of `span` are marked and scrolled into view.
pub fn code_block_with_mark(text: &str, span: Range<usize>) -> AnyView {
    let (Some(before), Some(value), Some(after)) =
        (text.get(..span.start), text.get(span.clone()), text.get(span.end..))
    else {
        return code_block(text);
    };
    // The lines around the mark are in no chunk, so that they are not broken at the mark.
    let near = before.floor_char_boundary(before.len().saturating_sub(CHUNK_BYTES / 2));
    let (far_before, before) = before.split_at(if near == 0 {
        0
    } else {
        near + chunk_length(before.get(near..).unwrap_or_default(), CHUNK_BYTES / 4)
    });
    let (after, far_after) = after.split_at(chunk_length(after, CHUNK_BYTES));
    let node = NodeRef::<Mark>::new();
    node.on_load(|mark| request_animation_frame(move || centre(&mark)));
    let mark = view! { <mark class="source" node_ref=node>{value.to_owned()}</mark> }.into_any();
    block(text, all([cut(far_before), before.to_owned().into_any(), mark, after.to_owned().into_any(), cut(far_after)]))
}

/// Draws `text` as it is if it is short, and otherwise in chunks.
pub fn chunks(text: &str) -> AnyView {
    if text.len() <= CHUNK_BYTES { text.to_owned().into_any() } else { cut(text) }
}

fn block(text: &str, content: AnyView) -> AnyView {
    if text.len() <= CHUNK_BYTES {
        return tag("pre", "code", [content]);
    }
    view! { <pre class="code long" tabindex="0" role="group" aria-label="A long text">{content}</pre> }.into_any()
}

fn cut(mut text: &str) -> AnyView {
    let mut chunks = Vec::new();
    while !text.is_empty() {
        let (chunk, rest) = text.split_at(chunk_length(text, CHUNK_BYTES));
        chunks.push(text_tag("span", "piece", chunk));
        text = rest;
    }
    all(chunks)
}

/// Gives the length of the first chunk of `text`: at most `limit` bytes, ending with a line if the text has lines.
fn chunk_length(text: &str, limit: usize) -> usize {
    let most = text.floor_char_boundary(limit);
    let line_end = text.get(..most).and_then(|start| start.rfind('\n')).filter(|_| most < text.len());
    line_end.filter(|end| *end > limit / 2).map_or(most, |end| end + 1)
}

/// Scrolls the mark's own block, and leaves the page where it is.
fn centre(mark: &HtmlElement) {
    if let Some(block) = mark.parent_element().and_then(|parent| parent.dyn_into::<HtmlElement>().ok()) {
        block.set_scroll_top(mark.offset_top() - block.client_height() / 2);
    }
}
