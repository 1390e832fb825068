//! What the release 81040c4 wrote in a browser opens whole, and its seeds still meet the same faults.

use rebound_base::distinct;
use rebound_base::versioned::compact;
use rebound_core::config::Effect;
use rebound_core::trace::{Run, file, stored};
use rebound_demo::lessons;
use rebound_demo::sample::catalogue;
use rebound_eval::share_link;
use rebound_eval::trials::questions;
use rebound_harness::migration::assert_keeps;
use rebound_harness::stage::*;
use rebound_harness::storage_dump::records;
use serde_json::{Value, json};

macro_rules! fixture {
    ($name:literal) => {
        include_str!(concat!("../../../../tests/fixtures/81040c4/", $name))
    };
}

#[test]
fn the_export_opens_whole_and_is_written_again_in_today_s_version() {
    let (title, conversation) = file::read(fixture!("conversation.json"), &catalogue()).unwrap();
    let written = file::write(&title, &conversation);
    let rewritten: Value = serde_json::from_str(&written).unwrap();
    assert_keeps(&serde_json::from_str(fixture!("conversation.json")).unwrap(), &rewritten);
    assert_eq!(rewritten["version"], file::FORMAT.version);
    assert_eq!(file::read(&written, &catalogue()).unwrap().1, conversation);
    let (failures, results): (Vec<_>, Vec<_>) = conversation.runs()[0].calls().partition(|call| call.has_failed());
    assert_eq!((distinct(results.iter().map(|call| call.fingerprint())).len(), failures.len()), (4, 3));
    let effects: Vec<Effect> = conversation.runs()[0].start.tools.iter().map(|tool| tool.metadata.effect).collect();
    assert_eq!(effects[3..], [Effect::Reads, Effect::Repeatable, Effect::Writes, Effect::Reads]);
}

#[test]
fn every_saved_conversation_opens_whole_and_still_owns_up_to_remembered_text() {
    assert_eq!(records(fixture!("indexeddb.json")).len(), 2);
    for (header, events) in records(fixture!("indexeddb.json")) {
        let (_, conversation) = stored::read(&header, &events, &catalogue()).unwrap();
        let stored: Vec<Value> = events.iter().map(|event| serde_json::from_str(event).unwrap()).collect();
        assert_keeps(&stored.into(), &json!(conversation.entries()));
        assert!(file::contains_remembered_text(&conversation));
    }
}

#[test]
fn a_saved_conversation_can_go_on_with_its_old_events_left_as_they_are() {
    for (header, mut events) in records(fixture!("indexeddb.json")) {
        let (mut header, conversation) = stored::read(&header, &events, &catalogue()).unwrap();
        let stage = Stage::guarded().with(|it| drop(it.conversation.replace(conversation)));
        stage.ask("Weather in Paris?");
        let conversation = stage.conversation.take();
        let added = &conversation.entries()[events.len()..];
        header.note(added);
        events.extend(added.iter().map(compact));
        assert_eq!(stored::read(&header.json(), &events, &catalogue()).unwrap().1, conversation);
    }
}

#[test]
fn the_link_meets_the_faults_that_its_run_met() {
    let encoded = fixture!("link.txt").trim().strip_prefix(share_link::PREFIX).unwrap();
    let scenario = share_link::decode(encoded, &catalogue()).unwrap();
    let then = file::read(fixture!("conversation.json"), &catalogue()).unwrap().1.runs()[0].clone();
    assert_eq!(scenario, then.start.scenario);
    let now = Stage::basic().with(|it| it.scenario = scenario.clone()).ask(&scenario.question);
    let met = |run: &Run| {
        let calls = run.calls().map(|call| {
            let waits: Vec<_> = call.failed_attempts.iter().map(|(_, attempt)| attempt.retry_in_ms).collect();
            (call.signature(), call.state(), call.result.clone().unwrap().injected, waits)
        });
        calls.collect::<Vec<_>>()
    };
    assert_eq!(met(&now), met(&then));
}

#[test]
fn the_lesson_and_the_questions_open_whole() {
    let lesson = lessons::read(fixture!("lesson.json"), &catalogue()).unwrap();
    let written: Value = serde_json::from_str(fixture!("lesson.json")).unwrap();
    assert_keeps(&written["scenario"], &json!(lesson.scenario));
    assert_eq!(lesson.goal.len(), written["goal"].as_array().unwrap().len());
    let written: Value = serde_json::from_str(fixture!("questions.json")).unwrap();
    assert_keeps(&written["questions"], &json!(questions::read(fixture!("questions.json")).unwrap()));
}
