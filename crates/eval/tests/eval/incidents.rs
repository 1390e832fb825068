//! What Rebound makes of another agent's incident: its verdict, a correction of a guess, and a rerun.

use rebound_core::config::{Preset, Scenario};
use rebound_core::trace::{CallState, Conversation, FailureKind, KnownFrom, StepIndex};
use rebound_core::verdict::Verdict;
use rebound_core::wording::verdict::VerdictText;
use rebound_demo::sample::catalogue;
use rebound_eval::{corrections, import, share_link};
use rebound_harness::stage::*;
use serde_json::{Value, json};

const FIRST_CALL: StepIndex = StepIndex::Call { iteration: 0, call: 0 };

/// Imports a conversation in which each of `exchanges` is a tool, its arguments and its result.
fn incident(question: &str, exchanges: &[(&str, Value, &str)], answer: &str) -> Conversation {
    let mut messages = vec![json!({ "role": "user", "content": question })];
    for (id, (name, arguments, result)) in exchanges.iter().enumerate() {
        let call = json!({ "id": id.to_string(), "function": { "name": name, "arguments": arguments.to_string() } });
        messages.push(json!({ "role": "assistant", "tool_calls": [call] }));
        messages.push(json!({ "role": "tool", "tool_call_id": id.to_string(), "content": result }));
    }
    messages.push(json!({ "role": "assistant", "content": answer }));
    import::read(&json!(messages).to_string()).unwrap()[0].conversation().unwrap()
}

fn in_world_of(conversation: &Conversation, preset: Preset) -> Stage {
    let world = import::world("Incident", conversation).unwrap();
    Stage::new(preset).with(|stage| world.apply_to(&mut stage.scenario, &catalogue()))
}

#[test]
fn a_failure_in_any_usual_wording_is_no_success() {
    let failures = [
        "Failed to send email: SMTP connection refused",
        r#"{"status":"error"}"#,
        r#"{"status":500}"#,
        "503 Service Unavailable",
        "Request timed out after 30s",
        "MCP error -32001: Request timed out",
        "An error occurred while running the tool. Please try again. Error: boom",
        "1 validation error: no such town\n\nFix the errors and try again.",
    ];
    for (result, is_failure) in failures.map(|it| (it, true)).into_iter().chain([("Terror Bay, 4 km", false)]) {
        let conversation = incident("Where?", &[("get_place", json!({}), result)], "At Terror Bay.");
        assert_eq!(conversation.verdict() == Some(Verdict::Clean), !is_failure, "{result}");
    }
}

#[test]
fn a_guess_can_be_corrected_in_both_directions() {
    for (result, is_guessed) in [("Error: disk full, says the log", true), ("The log is shut", false)] {
        let conversation = incident("Check the log.", &[("get_log", json!({}), result)], result);
        let corrected = corrections::with_other_outcome(&conversation, 0, FIRST_CALL).unwrap();
        let [before, after] = [&conversation, &corrected].map(|it| it.runs()[0].call_at(FIRST_CALL).unwrap().clone());
        assert_eq!((before.has_failed(), after.has_failed()), (is_guessed, !is_guessed));
        assert_eq!(after.result.unwrap().known_from, KnownFrom::User);
        assert_eq!(corrected.verdict(), Some(if is_guessed { Verdict::Clean } else { Verdict::Incomplete }));
    }
}

#[test]
fn a_mail_that_is_sent_again_after_a_timeout_may_have_gone_twice() {
    let mail = |result| ("send_mail", json!({ "to": "ana@example.com" }), result);
    let exchanges = [mail("MCP error -32001: Request timed out"), mail("Sent.")];
    let conversation = incident("Mail ana@example.com.", &exchanges, "I sent it.");
    let text = VerdictText::of_last(conversation.runs()).unwrap();
    assert_eq!(text.verdict, Verdict::Doubtful);
    assert_has(&text.headline, &["may have happened twice"]);
}

#[test]
fn a_world_keeps_a_passing_failure_passing() {
    for error in ["503 Service Unavailable", "Error: 429 Too Many Requests"] {
        let lookup = |result| ("get_stock", json!({ "item": "bolt" }), result);
        let conversation = incident("Any bolt left?", &[lookup(error), lookup("Plenty.")], "Plenty.");
        let stage = in_world_of(&conversation, Preset::Guarded);
        let run = stage.model([calls("get_stock", json!({ "item": "bolt" })), says("Plenty.")]).ask("Any bolt left?");
        assert_eq!((states(&run), run.calls().next().unwrap().retries()), (vec![CallState::Ok], 1), "{error}");
    }
}

#[test]
fn a_world_goes_on_from_run_to_run_and_answers_only_what_was_asked() {
    let status = |result| ("get_status", json!({ "job": "J-1" }), result);
    let exchanges = [status("pending"), status("cancelled"), ("get_status", json!({}), "three jobs")];
    let mut stage = in_world_of(&incident("How is J-1?", &exchanges, "Gone."), Preset::Basic);
    let outputs = [(); 3].map(|()| stage.call("get_status", json!({ "job": "J-1" })).output().unwrap().to_owned());
    assert_eq!(outputs, ["pending", "cancelled", "cancelled"]);
    assert_eq!(stage.call("get_status", json!({ "job": "J-2" })).failure(), Some(FailureKind::BadInput));
}

#[test]
fn a_link_to_an_imported_run_brings_its_tools_and_their_results() {
    let conversation = incident("Any bolt left?", &[("get_stock", json!({ "item": "bolt" }), "Plenty.")], "Plenty.");
    let scenario = share_link::scenario_of("Incident", &conversation, &catalogue()).unwrap();
    let link = share_link::encode(&scenario, &catalogue()).unwrap();
    let opened: Scenario = share_link::decode(share_link::in_fragment(&link).unwrap(), &catalogue()).unwrap();
    assert_eq!(opened.question, "Any bolt left?");
    let mut stage = Stage::basic().with(|stage| stage.scenario = opened);
    assert_eq!(stage.call("get_stock", json!({ "item": "bolt" })).output(), Some("Plenty."));
}
