//! What the first build of version 2 wrote opens whole.

use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::trace::{Origin, file, stored};
use rebound_demo::sample::catalogue;
use rebound_eval::trials::results_file;
use rebound_eval::{share_link, suite};
use rebound_harness::migration::assert_keeps;
use rebound_harness::storage_dump::records;
use serde_json::{Value, json};

macro_rules! fixture {
    ($name:literal) => {
        include_str!(concat!("../../../../tests/fixtures/version-2/", $name))
    };
}

#[track_caller]
fn assert_is_written_again(old: &str, new: &str) {
    assert_keeps(&serde_json::from_str(old).unwrap(), &serde_json::from_str(new).unwrap());
}

#[test]
fn a_fork_opens_whole() {
    let (title, conversation) = file::read(fixture!("conversation.json"), &catalogue()).unwrap();
    assert_is_written_again(fixture!("conversation.json"), &file::write(&title, &conversation));
    let start = &conversation.runs()[0].start;
    assert!(start.fork.is_some() && start.scenario.policy.has(Defence::SafeWrites));
}

#[test]
fn a_trace_of_the_proxy_opens_whole() {
    let (title, conversation) = file::read(fixture!("proxied.json"), &catalogue()).unwrap();
    assert_is_written_again(fixture!("proxied.json"), &file::write(&title, &conversation));
    assert_eq!(conversation.runs()[0].start.origin, Origin::Proxied);
}

#[test]
fn every_saved_conversation_opens_whole() {
    let records = records(fixture!("indexeddb.json"));
    assert_eq!(records.len(), 2);
    for (header, events) in records {
        let (_, conversation) = stored::read(&header, &events, &catalogue()).unwrap();
        let stored: Vec<Value> = events.iter().map(|event| serde_json::from_str(event).unwrap()).collect();
        assert_keeps(&stored.into(), &json!(conversation.entries()));
    }
}

#[test]
fn the_suite_and_the_results_open_whole() {
    let suite = suite::read(fixture!("suite.json"), &catalogue()).unwrap();
    assert_is_written_again(fixture!("suite.json"), &suite::write(&suite));
    let results = results_file::read(fixture!("trials.json"), &catalogue()).unwrap();
    assert_is_written_again(fixture!("trials.json"), &results_file::write(&results, &catalogue()));
}

#[test]
fn the_link_holds_its_world_and_its_fault() {
    let encoded = fixture!("link.txt").trim().strip_prefix(share_link::PREFIX).unwrap();
    let scenario = share_link::decode(encoded, &catalogue()).unwrap();
    assert!(scenario.own_tools.iter().any(|tool| tool.name == "refund_order"));
    assert!(matches!(scenario.faults.last().unwrap().trigger, Trigger::Nth(_)));
}
