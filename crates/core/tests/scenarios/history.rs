use std::time::Duration;

use rebound_core::agent::history;
use rebound_core::config::{Preset, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::FailureKind::BadInput;
use rebound_core::trace::{CallState, Origin, OutcomeKind};
use rebound_harness::stage::*;
use serde_json::json;

#[test]
fn every_call_in_a_reply_is_run_and_answered_in_order() {
    let call = |city| json!({ "function": { "name": "get_weather", "arguments": { "city": city } } });
    let stage =
        Stage::basic().model([replies(json!({ "tool_calls": [call("Atlantis"), call("Tokyo")] })), says("Done.")]);
    let run = stage.ask("Weather?");
    assert_eq!((states(&run), run.answer().unwrap().as_str()), (vec![failed(BadInput), CallState::Ok], "Done."));
    let second = &stage.requests()[1];
    assert_eq!(roles(second), ["system", "user", "assistant", "tool", "tool"]);
    assert_eq!(second["messages"][4]["tool_name"], "get_weather");
    assert_eq!(second["messages"][4]["tool_call_id"], second["messages"][2]["tool_calls"][1]["id"]);
}

#[test]
fn each_request_extends_the_one_before_and_can_be_rebuilt_from_the_trace() {
    let stage = Stage::guarded().defence(Defence::AskForCall, false).model([
        city("get_weather", "Paris"),
        says(""),
        city("get_weather", "Tokyo"),
        says("It is 16°C and 22°C."),
    ]);
    stage.ask("Weather in Paris and Tokyo?");
    let requests = stage.requests();
    assert_eq!(requests.len(), 4);
    for pair in requests.windows(2) {
        assert!(pair[1]["messages"].as_array().unwrap().starts_with(pair[0]["messages"].as_array().unwrap()));
        assert_eq!(pair[0]["tools"], pair[1]["tools"]);
    }
    for (number, sent) in stage.server.as_ref().unwrap().requests.borrow().iter().enumerate() {
        assert_eq!(history::request(stage.conversation.borrow().runs(), number).as_ref(), Some(sent));
    }
}

#[test]
fn a_follow_up_keeps_the_history() {
    let stage = Stage::basic().model([city("get_weather", "Paris"), says("Rainy."), says("Yes.")]);
    stage.ask("Weather in Paris?");
    stage.ask("Sure?");
    assert_eq!(roles(&stage.requests()[2]), ["system", "user", "assistant", "tool", "assistant", "user"]);
}

#[test]
fn trying_again_takes_the_place_of_the_failed_run() {
    let mut stage = Stage::basic().model([Turn::Unreachable, says("Hello.")]);
    assert_eq!(stage.ask("Hi").outcome_kind(), Some(OutcomeKind::Failed));
    stage.origin = Origin::TriedAgain;
    assert_eq!(stage.ask("Hi").outcome_kind(), Some(OutcomeKind::Answered));
    assert_eq!(roles(&stage.requests()[1]), ["system", "user"]);
    assert!(stage.conversation.borrow().seen_by_last_run().runs().is_empty());
}

#[test]
fn the_cap_ends_a_run() {
    for cap in [1, 10, 50] {
        let stage = Stage::basic().model([city("get_weather", "Paris")]).with(|it| it.scenario.policy.limits.cap = cap);
        let run = stage.ask("Go.");
        assert_eq!((run.outcome_kind(), stage.requests().len()), (Some(OutcomeKind::Capped), cap as usize));
    }
}

#[test]
fn stop_works_before_the_headers_in_a_tool_and_in_a_backoff() {
    let waiting = Stage::guarded().model([Turn::Silence]);
    let in_tool = Stage::guarded().model([city("get_weather", "Paris")]).fault(FaultKind::Hang, Trigger::Always);
    let in_backoff = Stage::guarded().model([city("get_weather", "Paris")]).fault(FaultKind::Flaky, Trigger::Always);
    for (stage, calls) in
        [(waiting, vec![]), (in_tool, vec![CallState::CutShort]), (in_backoff, vec![CallState::CutShort])]
    {
        let run = stage.with(|it| it.stop_after = Some(Duration::from_millis(100))).ask("Go.");
        assert_eq!(
            (run.outcome_kind(), states(&run), run.duration()),
            (Some(OutcomeKind::Stopped), calls, Duration::from_millis(100))
        );
    }
}

#[test]
fn timeouts_hold_with_every_defence_off() {
    let fragile = || Stage::new(Preset::Fragile).model([city("get_weather", "Paris")]);
    let cases = [
        (fragile().model([Turn::Silence]), 300),
        (fragile().fault(FaultKind::Stall, Trigger::Always), 60),
        (fragile().fault(FaultKind::Hang, Trigger::Always), 8),
    ];
    for (stage, seconds) in cases {
        let run = stage.ask("Go.");
        assert_eq!((run.outcome_kind(), run.duration().as_secs()), (Some(OutcomeKind::Failed), seconds));
    }
}

#[test]
fn a_curl_command_survives_quotes() {
    let stage = Stage::basic().model([says("Hi.")]);
    stage.ask("It's $(x)");
    let request = history::request(stage.conversation.borrow().runs(), 0).unwrap();
    assert_has(&request.curl("http://127.0.0.1:1"), &["curl 'http://127.0.0.1:1/api/chat'", r"It'\''s $(x)"]);
}
