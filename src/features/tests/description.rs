//! Says in words what a test or a question stages, and what it expects.

use leptos::prelude::*;
use rebound_eval::grading::descriptions;
use rebound_eval::trials::questions::Question;

use crate::components::{all, bullets, labelled, maybe, text_tag};

/// Draws the earlier turns, the faults and the rules.
pub fn description(test: &Question) -> AnyView {
    let listed = |caption, items: Vec<String>| (!items.is_empty()).then(|| labelled(caption, bullets(items)));
    let rules = listed("It passes if", test.rules().iter().map(descriptions::rule).collect());
    all([
        maybe(listed("Asked first", test.before.iter().map(|turn| turn.question.clone()).collect())),
        maybe(listed("Injected", test.staged())),
        rules.unwrap_or_else(|| labelled("Not graded", text_tag("span", "", "No rule says what a right answer has."))),
    ])
}
