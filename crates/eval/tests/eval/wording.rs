//! Holds the words that eval shows to people, as snapshots. The other tests assert on enums, so that rewording only touches
//! the snapshots.
//!
//! After a change of wording, run the tests with `INSTA_UPDATE=always`, and read the diff of the `snapshots` folder.

use std::sync::Arc;

use insta::assert_snapshot;
use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{ForkEdit, Run};
use rebound_eval::export::markdown;
use rebound_eval::grading::Expectation;
use rebound_eval::{compare, fork, grading, import, test_case};
use rebound_harness::stage::*;
use serde_json::json;

use crate::comparisons::{flaky_pair, repeating_pair};
use crate::forks::{SECOND_CALL, payments, versions};
use crate::import::{anthropic, open, openai};
use crate::suites::paid_twice;

#[test]
fn comparisons() {
    let described = |[original, rerun]: [Arc<Run>; 2]| {
        let difference = compare::first_difference(&original, &rerun);
        let sentence = compare::descriptions::sentence([&original, &rerun], difference.as_ref());
        format!("{sentence}\n{:#?}", compare::descriptions::caveats([&original, &rerun]))
    };
    assert_snapshot!([flaky_pair(), repeating_pair()].map(described).join("\n\n"));
}

#[test]
fn origins_of_forks() {
    let origin = |edited| {
        let changed = versions(&payments(), SECOND_CALL, edited, "Bo has moved.").unwrap().changed;
        fork::descriptions::origin(&changed.runs()[0].start).unwrap()
    };
    let edits = [
        ForkEdit::Defence(Defence::SafeWrites),
        ForkEdit::Result,
        ForkEdit::Error,
        ForkEdit::System,
        ForkEdit::Description("pay".into()),
    ];
    assert_snapshot!(edits.map(origin).join("\n"));
}

#[test]
fn broken_rules() {
    let runs = [paid_twice()];
    let rules = [Expectation::Has("rainy".into()), Expectation::Lacks("Paid".into())];
    let of_the_answer = rules.map(|rule| grading::descriptions::broken(&rule, &runs));
    assert_snapshot!([test_case::case(&runs, None).failure_reasons(&runs), of_the_answer.into()].concat().join("\n"));
}

#[test]
fn imported_transcripts() {
    let many = import::read(&format!("{}\n{}", anthropic(), json!({ "task_id": 7, "traj": openai() }))).unwrap();
    let summaries = many.iter().map(|transcript| transcript.summary());
    let notes = import::review(&open(&openai().to_string()), 0);
    let notes = notes.iter().map(|(defence, note)| format!("{defence:?}: {note}"));
    assert_snapshot!(summaries.chain(notes).collect::<Vec<_>>().join("\n"));
}

#[test]
fn markdown_exports() {
    let outage = Stage::basic().fault(FaultKind::Outage, Trigger::Always);
    outage.ask("Weather in London?");
    let conversations = [
        ("An outage", outage.conversation.take()),
        ("A payment that is made twice", payments().conversation.take()),
        ("A transcript with no answer", open(&json!(openai().as_array().unwrap()[..3]).to_string())),
    ];
    assert_snapshot!(conversations.map(|(title, conversation)| markdown::write(title, &conversation)).join("\n"));
}
