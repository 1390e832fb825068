use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use rebound_base::time::{Clock, SimulatedClock};
use rebound_core::config::{Effect, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::tools::TextResult;
use rebound_core::tools::custom::{Sandbox, Script};
use rebound_core::trace::world_state;
use rebound_harness::stage::*;
use serde_json::{Value, json};

/// A call takes as many seconds as its argument says. It notes when each began.
struct Slow(Rc<SimulatedClock>, RefCell<Vec<u64>>);

impl Sandbox for Slow {
    fn run<'a>(&'a self, script: Script<'a>) -> LocalBoxFuture<'a, TextResult> {
        Box::pin(async move {
            self.1.borrow_mut().push(self.0.now().since(NOON).as_secs());
            self.0.sleep(Duration::from_secs(script.arguments["s"].as_u64().unwrap())).await;
            Ok(script.arguments["s"].to_string())
        })
    }
}

fn making(wanted: &[(&str, u64)]) -> Stage {
    let made: Vec<Value> =
        wanted.iter().map(|(name, s)| json!({ "function": { "name": name, "arguments": { "s": s } } })).collect();
    let stage = Stage::basic().tool("read", json!({ "type": "object" }), "+ok").tool(
        "write",
        json!({ "type": "object" }),
        "ok",
    );
    stage.that(Effect::Writes).model([replies(json!({ "tool_calls": made })), says("Done.")])
}

/// When each call began, what the model was told, and how long it all took.
fn timed(wanted: &[(&str, u64)]) -> (Vec<u64>, Vec<String>, u64) {
    let stage = making(wanted);
    let sandbox = Rc::new(Slow(stage.clock.clone(), RefCell::default()));
    let run = stage.with(|it| it.sandbox = sandbox.clone()).ask("Go.");
    (sandbox.1.take(), run.calls().map(|call| told(call).into()).collect(), run.duration().as_secs())
}

#[test]
fn reading_calls_wait_together_and_are_recorded_in_order() {
    assert_eq!(
        timed(&[("read", 3), ("read", 1), ("read", 4), ("read", 2)]),
        (vec![0; 4], ["3", "1", "4", "2"].map(String::from).into(), 4)
    );
}

#[test]
fn nothing_overtakes_a_write_or_is_overtaken_by_one() {
    assert_eq!(
        timed(&[("read", 2), ("read", 3), ("write", 1), ("write", 2), ("read", 1), ("read", 2)]).0,
        [0, 0, 3, 4, 6, 6]
    );
}

#[test]
fn a_head_start_does_not_stretch_the_timeout() {
    assert_has(&timed(&[("read", 7), ("read", 9)]).1[1], &["timed out"]);
}

#[test]
fn staged_delays_overlap_too() {
    let run = making(&[("read", 1), ("read", 2), ("read", 3), ("read", 4)])
        .fault(FaultKind::Slow, Trigger::Always)
        .ask("Go.");
    assert_eq!(run.duration().as_secs(), 3);
}

#[test]
fn a_reading_tool_that_changes_the_state_after_all_still_does_so_once_and_in_order() {
    let run = making(&[("read", 1), ("read", 2), ("read", 3)]).ask("Go.");
    assert_eq!(world_state::after(&[run])["log"], json!([{ "s": 1 }, { "s": 2 }, { "s": 3 }]));
}
