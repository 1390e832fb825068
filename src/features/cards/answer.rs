//! Draws an answer, in which each value leads to its source or is marked as having none.

use std::time::Duration;

use leptos::ev::{FocusEvent, MouseEvent};
use leptos::prelude::*;
use rebound_core::defences::Defence;
use rebound_core::grounding::{Claim, Source};
use rebound_core::trace::StepIndex;
use rebound_core::wording::grounding;
use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};

use crate::components::{Highlights, Icon, Tone, all, badge, markdown, maybe, tag, text_tag};
use crate::features::runs::Pane;

/// The time for which the pointer must rest on a value, since one that only crosses it should not open a card.
const HOVER: Duration = Duration::from_millis(300);

/// Draws the answer's text, the notices of Report failures, and a note on the values that have no source.
pub fn view(pane: Pane, answer: &str, claims: &[Claim], notices: &[String]) -> AnyView {
    let parts = claims.iter().map(|Claim { mention, .. }| (mention.span.start, mention.text.clone())).collect();
    let drawn = claims.to_vec();
    let draw = Box::new(move |position: usize, text: &str| {
        maybe(drawn.get(position).map(|claim| value(pane, claim, text.into())))
    });
    let reported = (!notices.is_empty()).then(|| {
        let mark = badge(Tone::Defence, Icon::Shield, Defence::ReportFailures.name());
        tag("div", "reported", [all(notices.iter().map(|notice| text_tag("p", "", notice))), mark])
    });
    let text = view! { <div class="answer" data-answer="">{markdown(answer.into(), Highlights { parts, draw })} {maybe(reported)}</div> };
    all([text.into_any(), maybe(grounding::unverified(claims).map(|note| text_tag("p", "basis", &note)))])
}

fn value(pane: Pane, claim: &Claim, text: String) -> AnyView {
    let title = grounding::support(&claim.support);
    let source = match claim.source() {
        None => return view! { <mark data-unverified="" title=title>{text}</mark> }.into_any(),
        Some(source @ Source::Result { .. }) => source.clone(),
        Some(_) => return view! { <span title=title>{text}</span> }.into_any(),
    };
    let (hovered, focused) = (source.clone(), source.clone());
    let hover = move |event: MouseEvent| {
        let (value, source): (Element, _) = (event_target(&event), hovered.clone());
        let if_still_there = move || {
            if value.matches(":hover").unwrap_or(false) {
                open(pane, &value, &source);
            }
        };
        set_timeout(if_still_there, HOVER);
    };
    let focus = move |event: FocusEvent| drop(open(pane, &event_target(&event), &focused));
    let click = move |event: MouseEvent| {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        if let Some(card) = open(pane, &event_target(&event), &source) {
            card.scroll_into_view_with_scroll_into_view_options(&options);
        }
    };
    view! { <button type="button" class="sourced" title=title on:mouseenter=hover on:focus=focus on:click=click>{text}</button> }.into_any()
}

/// Opens the source's card and gives it, unless its run is not drawn beside `value`.
fn open(pane: Pane, value: &Element, source: &Source) -> Option<Element> {
    let &Source::Result { run, step_index: StepIndex::Call { iteration, call }, .. } = source else { return None };
    pane.pointed.set(Some(source.clone()));
    let runs = value.closest("[data-run]").ok()??.parent_element()?;
    let iteration =
        runs.query_selector(&format!("[data-run='{}'] [data-iteration='{}']", run + 1, iteration + 1)).ok()??;
    let card = iteration.query_selector(&format!("details.call:nth-of-type({})", call + 1)).ok()??;
    for details in [&iteration, &card] {
        details.set_attribute("open", "").ok();
    }
    Some(card)
}
