//! A world's state is a fold of the trace.

use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rebound_base::versioned::compact;
use rebound_core::config::{Effect, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::trace::FailureKind::TimedOut;
use rebound_core::trace::{CallState, Conversation, Event, Origin, SideEffect, side_effect, world_state};
use rebound_harness::stage::*;
use serde_json::{Value, json};

use crate::arbitrary::any_json;

fn paying() -> Stage {
    let stage = Stage::basic().tool("pay", strings(&["to"]), "+Paid.").that(Effect::Writes);
    stage.model([
        calls("pay", json!({ "to": "Ana" })),
        says("Paid."),
        calls("pay", json!({ "to": "Bo" })),
        says("Paid."),
    ])
}

fn log(stage: &Stage) -> Value {
    world_state::after(stage.conversation.borrow().runs())["log"].clone()
}

#[test]
fn it_carries_on_from_run_to_run_and_a_rerun_starts_afresh() {
    for (origin, expected) in
        [(Origin::Asked, json!([{ "to": "Ana" }, { "to": "Bo" }])), (Origin::Rerun, json!([{ "to": "Bo" }]))]
    {
        let mut stage = paying();
        stage.ask("Pay Ana.");
        stage.origin = origin;
        stage.ask("Pay Bo.");
        assert_eq!(log(&stage), expected);
    }
}

#[test]
fn a_tool_whose_reply_is_lost_has_acted_also_if_the_run_is_stopped() {
    for stop_after in [None, Some(std::time::Duration::from_secs(1))] {
        let stage = paying().fault(FaultKind::ReplyLost, Trigger::Always).with(|it| it.stop_after = stop_after);
        let run = stage.ask("Pay Ana.");
        assert_eq!(states(&run), [if stop_after.is_some() { CallState::CutShort } else { failed(TimedOut) }]);
        assert_eq!((log(&stage), run.annotations().injected), (json!([{ "to": "Ana" }]), vec![FaultKind::ReplyLost]));
    }
}

#[test]
fn a_tool_that_acts_outside_the_state_is_taken_at_its_word() {
    let cases = [
        (Effect::Writes, "Sent.", 2),
        (Effect::Repeatable, "Set.", 1),
        (Effect::Reads, "7", 0),
        (Effect::Writes, r#"{"ok": false}"#, 0),
    ];
    for (effect, result, acts) in cases {
        let stage = Stage::basic().tool("act", strings(&[]), result).that(effect);
        let run = stage.model([calls("act", json!({})), calls("act", json!({})), says("So.")]).ask("Go.");
        assert_eq!(run.calls().flat_map(|call| &call.side_effects).count(), acts, "{effect:?} {result}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_saved_changes_lead_from_any_state_to_any_other(
        [before, after] in [(); 2].map(|()| btree_map(select(vec!["a", "b", "c"]), any_json(), 0..3)),
    ) {
        let [before, after] = [before, after].map(|it| json!(it).as_object().unwrap().clone());
        let stage = paying().with(|it| it.scenario.state = before.clone());
        stage.ask("Pay Ana.");
        let act: SideEffect = serde_json::from_str(&compact(&SideEffect { changes: side_effect::changes(&before, &after) })).unwrap();
        let mut entries = stage.conversation.take().entries().to_vec();
        entries.iter_mut().filter(|it| matches!(it.event, Event::Acted(_))).for_each(|it| it.event = Event::Acted(act.clone()));
        let folded = world_state::after(Conversation::from_entries(entries).unwrap().runs());
        prop_assert_eq!(side_effect::changes(&folded, &after), []);
    }
}
