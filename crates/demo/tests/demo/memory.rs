use std::cell::RefCell;
use std::rc::Rc;

use rebound_core::trace::FailureKind::UnknownTool;
use rebound_core::trace::file;
use rebound_demo::memory::{MAX_ENTRIES, Memory};
use rebound_harness::stage::*;
use serde_json::json;

#[test]
fn memory_stays_fixed_in_the_prompt_during_a_run_and_an_export_owns_up_to_it() {
    let store = Rc::new(RefCell::new(Memory { entries: vec!["I like tea".into()] }));
    let mut stage = Stage::basic().model([calls("remember", json!({ "fact": "I live in\nParis" })), says("Noted.")]);
    stage.extras.memory = Some(store.clone());
    stage.ask("Remember where I live.");
    assert_eq!(store.borrow().entries, ["I like tea", "I live in Paris"]);
    let requests = stage.requests();
    assert_eq!(requests[0]["messages"][0], requests[1]["messages"][0]);
    assert_has(requests[0]["messages"][0]["content"].as_str().unwrap(), &["- I like tea"]);
    assert_has(&file::write("", &stage.conversation.borrow()), &["\"contains_remembered_text\": true"]);
    assert!(!format!("{:?}", stage.conversation.borrow().runs()[0].start.scenario).contains("tea"));
}

#[test]
fn memory_is_bounded_and_forgets_only_what_is_meant() {
    let mut memory = Memory::default();
    assert!(memory.remember(&"x".repeat(201)).is_err());
    (0..MAX_ENTRIES).for_each(|number| drop(memory.remember(&format!("Fact {number}")).unwrap()));
    assert!(memory.remember("One more").is_err() && memory.forget("fact").is_err() && memory.forget("").is_err());
    assert_eq!((memory.forget("7"), memory.entries.len()), (Ok("Forgotten: Fact 7".into()), MAX_ENTRIES - 1));
}

#[test]
fn with_memory_off_there_are_no_such_tools() {
    assert_eq!(Stage::basic().call("remember", json!({ "fact": "x" })).state(), failed(UnknownTool));
}

#[test]
fn facts_that_differ_only_in_symbols_are_different() {
    let mut memory = Memory { entries: vec!["I use C++".into()] };
    assert!(
        memory.forget("I use C#").is_err()
            && memory.remember("I use C#").is_ok()
            && memory.remember("i use c#.").is_ok()
    );
    assert_eq!(memory.entries, ["I use C++", "I use C#"]);
}
