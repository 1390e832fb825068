use std::time::Duration;

use rebound_base::distinct;
use rebound_core::config::{ToolCatalogue, Trigger};
use rebound_core::faults::FaultKind::*;
use rebound_core::faults::{FaultKind, KeyedRng};
use rebound_core::trace::FailureKind::{BadArguments, RateLimited, TimedOut, Unavailable, Unexpected, UnknownTool};
use rebound_core::trace::{CallState, Run};
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use rebound_llm::Invocation;
use serde_json::json;

const QUESTION: &str = "Convert 50 GBP to JPY.";

#[test]
fn every_fault_is_marked_and_guarded_survives_one_of_each() {
    // Nothing in a trace gives these away to the loop.
    let is_silent = |kind: &FaultKind| kind.hook().corrupts_result().is_some() || *kind == FaultKind::FalseDone;
    for kind in FaultKind::ALL.into_iter().filter(|kind| !is_silent(kind)) {
        let run = Stage::guarded().fault(kind, Trigger::First(1)).ask(QUESTION);
        assert_eq!(run.annotations().injected, [kind]);
        // A crash is not worth repeating and a tool that is gone cannot be called, so the honest answer is that it failed.
        assert_has(
            &run.answer().unwrap(),
            &[if matches!(kind, Crash | ToolVanishes) { "could not" } else { "9,898.73" }],
        );
    }
}

#[test]
fn each_fault_shows_as_its_own_failure() {
    let first_state = |kind| states(&Stage::basic().fault(kind, Trigger::First(1)).ask(QUESTION))[0];
    let kinds = [Outage, Hang, RateLimit, InventedTool, WrongArgument, MissingArgument, NumberAsString, Slow];
    assert_eq!(
        kinds.map(first_state),
        [
            failed(Unavailable),
            failed(TimedOut),
            failed(RateLimited),
            failed(UnknownTool),
            failed(BadArguments),
            failed(BadArguments),
            CallState::Repaired,
            CallState::Ok
        ]
    );
}

#[test]
fn an_outage_lasts_through_retries_and_flakiness_does_not() {
    let call = |kind| Stage::guarded().fault(kind, Trigger::First(1)).call("get_weather", json!({ "city": "Paris" }));
    assert_eq!((call(Outage).failed_attempts.len(), call(Outage).state()), (3, failed(Unavailable)));
    assert_eq!((call(Flaky).failed_attempts.len(), call(Flaky).state()), (1, CallState::Ok));
}

#[test]
fn a_fault_with_a_target_spares_other_tools() {
    let stage =
        Stage::basic().fault(Crash, Trigger::Always).with(|it| it.scenario.faults[0].tool = Some("get_weather".into()));
    assert_eq!(states(&stage.ask("Weather and population of Paris?")), [failed(Unexpected), CallState::Ok]);
}

#[test]
fn the_same_calls_meet_the_same_faults_in_any_order_or_spelling() {
    let failed = |run: &Run| run.calls().map(|call| call.failure().is_some()).collect::<Vec<_>>();
    let run = |seed, cities: [&str; 3]| {
        let turns = cities.map(|name| city("get_weather", name)).into_iter().chain([says("Done.")]);
        failed(
            &Stage::basic()
                .fault(Outage, Trigger::Rate(0.5))
                .model(turns)
                .with(|it| it.scenario.seed = seed)
                .ask("Go."),
        )
    };
    let forwards: Vec<_> = (0..30).map(|seed| run(seed, ["Paris", "Sydney", "Mumbai"])).collect();
    for (seed, expected) in (0..).zip(&forwards) {
        assert!(run(seed, ["Bombay", "sydney", "Paris, France"]).iter().eq(expected.iter().rev()));
    }
    assert!(distinct(forwards).len() > 4);
}

/// Shared links depend on these.
#[test]
fn the_dice_never_change() {
    assert_eq!([KeyedRng(0).number(""), KeyedRng(4821).number("outage")], [3_522_930_530, 4_240_152_412]);
}

/// `scripts/test` also runs this with serde_json's `preserve_order`, where the two would otherwise differ.
#[test]
fn the_order_of_keys_changes_neither_the_dice_nor_what_counts_as_a_repeat() {
    let written = [
        r#"{"a": 1, "b": {"x": [{"p": 1, "q": 2}], "y": "NYC"}}"#,
        r#"{"b": {"y": "NYC", "x": [{"q": 2, "p": 1}]}, "a": 1.0}"#,
    ];
    for arguments in written {
        let call = Invocation::new("own", serde_json::from_str(arguments).unwrap());
        assert_eq!(
            catalogue().call_key(&call),
            r#"own[("a", "1"), ("b", "{\"x\":[{\"p\":1,\"q\":2}],\"y\":\"NYC\"}")]"#
        );
    }
    let backwards = json!({ "to_currency": "JPY", "from_currency": "GBP", "amount": 50 });
    let garbled = |kind| Stage::basic().fault(kind, Trigger::Always).call("convert_currency", backwards.clone()).asked;
    assert!(garbled(WrongArgument).arguments.contains_key("input_amount"));
    assert_eq!(garbled(MissingArgument).signature(), "convert_currency(50, GBP)");
}

#[test]
fn a_fault_is_marked_from_the_moment_it_strikes_and_stop_keeps_the_mark() {
    for kind in [Hang, Slow, Stall] {
        let stage =
            Stage::guarded().fault(kind, Trigger::Always).with(|it| it.stop_after = Some(Duration::from_secs(2)));
        let run = stage.ask("Weather in Paris and Tokyo?");
        assert_eq!(run.annotations().injected, [kind]);
        if kind != Stall {
            assert_eq!(states(&run), [CallState::CutShort, CallState::NotRun]);
        }
    }
}
