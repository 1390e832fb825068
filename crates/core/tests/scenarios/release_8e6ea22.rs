//! What the release 8e6ea22 wrote opens whole.

use rebound_core::config::Effect;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{file, stored};
use rebound_core::verdict::Verdict;
use rebound_demo::bundled;
use rebound_demo::sample::catalogue;
use rebound_eval::trials::{questions, results_file};
use rebound_eval::{share_link, suite};
use rebound_harness::migration::assert_keeps;
use rebound_harness::storage_dump::records;
use serde_json::{Value, json};

macro_rules! fixture {
    ($name:literal) => {
        include_str!(concat!("../../../../tests/fixtures/8e6ea22/", $name))
    };
}

#[track_caller]
fn assert_is_written_again(old: &str, new: &str) {
    assert_keeps(&serde_json::from_str(old).unwrap(), &serde_json::from_str(new).unwrap());
}

#[test]
fn a_conversation_and_a_trace_of_the_proxy_open_whole() {
    for text in [fixture!("conversation.json"), fixture!("proxied.json")] {
        let (title, conversation) = file::read(text, &catalogue()).unwrap();
        assert_is_written_again(text, &file::write(&title, &conversation));
        assert_eq!(conversation.verdict(), Some(Verdict::Clean));
    }
}

#[test]
fn the_saved_conversation_opens_whole_with_the_verdicts_that_it_had() {
    let [(header, events)] = &records(fixture!("indexeddb.json"))[..] else { panic!() };
    let (_, conversation) = stored::read(header, events, &catalogue()).unwrap();
    let stored: Vec<Value> = events.iter().map(|event| serde_json::from_str(event).unwrap()).collect();
    assert_keeps(&stored.into(), &json!(conversation.entries()));
    assert_eq!(conversation.before(1).verdict(), Some(Verdict::Recovered));
}

#[test]
fn the_suite_the_results_the_questions_and_the_lesson_open_whole() {
    let suite = suite::read(fixture!("suite.json"), &catalogue()).unwrap();
    assert_is_written_again(fixture!("suite.json"), &suite::write(&suite));
    let results = results_file::read(fixture!("trials.json"), &catalogue()).unwrap();
    assert_is_written_again(fixture!("trials.json"), &results_file::write(&results, &catalogue()));
    assert_eq!(questions::read(fixture!("questions.json")).unwrap()[0].faults[0].kind, FaultKind::ReplyLost);
    assert_eq!(bundled::read_lesson(fixture!("lesson.json")).unwrap().scenario.world, "Shop");
}

#[test]
fn the_link_holds_its_fault_and_tools_that_are_still_the_shop_s_own_code() {
    let encoded = fixture!("link.txt").trim().strip_prefix(share_link::PREFIX).unwrap();
    let scenario = share_link::decode(encoded, &catalogue()).unwrap();
    assert_eq!(scenario.faults[0].kind, FaultKind::ReplyLost);
    let (then, now) = (&scenario.own_tools[2], &bundled::suite_of("Shop").unwrap().world.tools[2]);
    assert!(then.effect == Some(Effect::Writes) && then.has_code_of(now));
}
