//! A tool whose effect nobody has stated, or has stated wrongly, is still not made to act twice or unasked.

use rebound_core::config::{Effect, ToolRules, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::tools::custom::parameters::read_pasted;
use rebound_core::trace::FailureKind::Undone;
use rebound_core::verdict::Verdict;
use rebound_eval::{corrections, import};
use rebound_harness::stage::*;
use serde_json::json;

fn pasted(name: &str) -> Stage {
    let definition = json!({ "name": name, "parameters": strings(&["account"]) });
    let tool = read_pasted(&definition.to_string()).unwrap().remove(0).with_a_table().unwrap();
    Stage::guarded().with(|it| it.scenario.own_tools.push(tool))
}

#[test]
fn a_pasted_tool_is_retried_after_a_lost_reply_only_if_its_name_plainly_reads() {
    for (name, retries) in [("send_payment", 0), ("delete_account", 0), ("reimburse", 0), ("get_account", 2)] {
        let mut stage = pasted(name).fault(FaultKind::ReplyLost, Trigger::Always);
        assert_eq!(stage.call(name, json!({ "account": "Ana" })).retries(), retries, "{name}");
    }
}

#[test]
fn a_scenario_can_state_the_effect_of_a_tool_whose_definition_does_not() {
    for (name, effect, retries) in [("balance", Effect::Reads, 2), ("get_token", Effect::Writes, 0)] {
        let mut stage = pasted(name).fault(FaultKind::ReplyLost, Trigger::Always);
        stage.scenario.tools.insert(name.into(), ToolRules { effect: Some(effect), ..ToolRules::default() });
        assert_eq!(stage.call(name, json!({ "account": "Ana" })).retries(), retries, "{name}");
    }
}

#[test]
fn code_that_never_names_the_state_is_known_to_read() {
    for (body, effect) in [("return 4; // The estate", Effect::Reads), ("return state.rate;", Effect::Unknown)] {
        let stage = Stage::guarded().tool("rate", strings(&[]), body).that(None);
        let metadata = stage.scenario.own_tools[0].metadata();
        assert_eq!((metadata.effect, metadata.is_guessed), (effect, false));
    }
}

#[test]
fn the_user_can_correct_what_an_imported_tool_was_taken_to_do() {
    let call = json!({ "role": "assistant", "tool_calls": [{ "function": { "name": "get_paid", "arguments": {} } }] });
    let (result, text) =
        (json!({ "role": "tool", "content": "Fine." }), |role| json!({ "role": role, "content": "Fine." }));
    let messages = json!([text("user"), call, result, call, result, text("assistant")]);
    let guessed = import::read(&messages.to_string()).unwrap()[0].conversation().unwrap();
    assert!(guessed.runs()[0].start.tools[0].metadata.is_guessed);

    let writing = corrections::with_effect(&guessed, "get_paid", Effect::Writes).unwrap();
    assert_eq!((writing.runs()[0].effect_count("get_paid"), writing.verdict()), (2, Some(Verdict::Doubtful)));
    let reading = corrections::with_effect(&writing, "get_paid", Effect::Reads).unwrap();
    assert_eq!((reading.runs()[0].effect_count("get_paid"), reading.verdict()), (0, Some(Verdict::Clean)));
}

#[test]
fn an_own_tool_that_changes_the_state_does_so_once_whatever_was_stated() {
    let pay = || calls("get_paid", json!({ "account": "Ana" }));
    for stated in [None, Some(Effect::Reads), Some(Effect::Repeatable)] {
        let stage = Stage::guarded().tool("get_paid", strings(&["account"]), "+Paid.").that(stated);
        let stage =
            stage.fault(FaultKind::ReplyLost, Trigger::Always).model([pay(), pay(), says("Hm."), pay(), says("Hm.")]);
        assert_eq!(stage.ask("Pay Ana.").effect_count("get_paid"), 1, "{stated:?}");
        assert_eq!(stage.ask("Well?").effect_count("get_paid"), 0, "{stated:?}");
    }
}

#[test]
fn an_own_tool_that_changes_the_state_and_then_refuses_is_not_called_again() {
    let pay = calls("pay", json!({}));
    let stage = Stage::guarded().tool("pay", strings(&[]), r#"+{"error": "no funds"}"#).that(Effect::Writes);
    assert_eq!(stage.model([pay.clone(), pay, says("Hm.")]).ask("Pay.").effect_count("pay"), 1);
}

#[test]
fn a_forced_call_that_turns_out_to_write_is_undone_and_not_forced_again() {
    let forced = says(r#"{"name": "get_ticket", "parameters": {}}"#);
    let stage = Stage::guarded().tool("get_ticket", strings(&[]), "+Number 4.");
    let stage = stage.model([says("Let me see."), forced, says("Let me see.")]);
    let run = stage.ask("Which ticket is next?");
    assert_eq!((states(&run), run.side_effects().count()), (vec![failed(Undone)], 0));
    assert_eq!(run.effect_of_tool("get_ticket"), Effect::Writes);
    assert_eq!(stage.ask("And now?").read_only_tools().filter(|tool| tool.name == "get_ticket").count(), 0);
}
