//! The check that a write's tool declares.

use std::time::Duration;

use rebound_core::config::{Effect, Fault, Trigger, WriteCheck};
use rebound_core::faults::FaultKind;
use rebound_core::trace::FailureKind::{Repeated, TimedOut, Unexpected};
use rebound_core::trace::{CallState, CheckResult, Origin};
use rebound_core::verdict::Verdict;
use rebound_harness::stage::*;
use serde_json::json;

use crate::writes::{breaking, pay};

/// A bank whose `pay` is checked by what `count` gives at `changes`.
pub fn checked_bank(changes: &str) -> Stage {
    let stage = Stage::guarded().tool("count", strings(&["account"]), "?");
    let check = WriteCheck { tool: "count".into(), changes: changes.into(), ..WriteCheck::default() };
    stage
        .tool("pay", strings(&["account"]), "+Paid.")
        .that(Effect::Writes)
        .with(|it| it.scenario.own_tools[1].check = Some(check))
}

#[test]
fn a_write_that_its_check_confirms_is_not_sent_again_and_the_model_is_told_so() {
    let stage = breaking(checked_bank("/calls"), FaultKind::ReplyLost, Trigger::Always);
    let stage = stage.model([pay(), pay(), says("Paid.")]);
    let run = stage.ask("Pay Ana.");
    let [first, second] = run.calls().collect::<Vec<_>>()[..] else { panic!("not two calls") };
    assert_eq!((first.is_confirmed(), second.state(), run.side_effects().count()), (true, failed(Repeated), 1));
    assert_has(told(first), &[r#"{"calls":1}"#, "pay went through"]);
    assert_eq!(first.checks[0].lookup.arguments, *json!({ "account": "Ana" }).as_object().unwrap());
    assert_eq!(stage.conversation.borrow().verdict(), Some(Verdict::Recovered));
}

#[test]
fn a_write_that_its_check_rules_out_is_tried_again() {
    for (kind, expected) in [
        (FaultKind::Hang, vec![CallState::Ok, failed(Repeated)]),
        (FaultKind::Crash, vec![failed(Unexpected), CallState::Ok]),
    ] {
        let run = breaking(checked_bank("/calls"), kind, Trigger::First(1))
            .model([pay(), pay(), says("Paid.")])
            .ask("Pay Ana.");
        assert_eq!((states(&run), run.side_effects().count()), (expected, 1));
    }
}

#[test]
fn a_check_that_cannot_tell_leaves_the_write_in_doubt() {
    let down = Fault { tool: Some("count".into()), ..Fault::new(FaultKind::Outage, Trigger::Always) };
    let stages = [
        checked_bank("/cals"),
        checked_bank("/calls").with(|it| it.scenario.tools_off.push("count".into())),
        checked_bank("/calls").with(|it| it.scenario.faults.push(down)),
        checked_bank("/calls").with(|it| it.scenario.own_tools[0].effect = Some(Effect::Writes)),
    ];
    for stage in stages {
        let run =
            breaking(stage, FaultKind::Hang, Trigger::First(1)).model([pay(), pay(), says("Hm.")]).ask("Pay Ana.");
        assert_eq!(states(&run), [failed(TimedOut), failed(Repeated)]);
        assert!(matches!(run.calls().next().unwrap().checks.last().unwrap().finding, CheckResult::Unknown(_)));
    }
}

#[test]
fn a_check_that_watches_the_wrong_place_does_not_outweigh_the_state() {
    let stage = checked_bank("").with(|it| it.scenario.own_tools[0].body = "Always the same.".into());
    let run = breaking(stage, FaultKind::ReplyLost, Trigger::Always).model([pay(), pay(), says("Hm.")]).ask("Pay Ana.");
    assert_eq!((states(&run), run.side_effects().count()), (vec![failed(TimedOut), failed(Repeated)], 1));
}

#[test]
fn a_write_that_stop_cut_short_is_checked_before_it_goes_again() {
    for (kind, state) in [(FaultKind::Hang, CallState::Ok), (FaultKind::ReplyLost, failed(Repeated))] {
        let mut stage = breaking(checked_bank("/calls"), kind, Trigger::Always).model([pay(), pay(), says("Hm.")]);
        stage.stop_after = Some(Duration::from_secs(1));
        stage.ask("Pay Ana.");
        (stage.stop_after, stage.origin, stage.scenario.faults) = (None, Origin::TriedAgain, Vec::new());
        assert_eq!(states(&stage.ask("Pay Ana.")), [state]);
    }
}

#[test]
fn a_key_or_a_check_that_does_not_fit_its_tool_is_refused_with_the_cause() {
    let mut tool = checked_bank("calls").scenario.own_tools.remove(1);
    assert_has(&tool.validate_alone().unwrap_err(), &["must start with a slash"]);
    tool.key = vec!["acount".into()];
    assert_has(&tool.validate_alone().unwrap_err(), &["the key of pay", "acount"]);
}
