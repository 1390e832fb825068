//! What Rebound does not understand passes through whole, in every wire format.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rebound_core::config::{Preset, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::trace::file;
use rebound_core::verdict::Verdict;
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use rebound_llm::WireFormat::{self, *};
use rebound_llm::wire::read_whole;
use serde_json::{Value, json};

use crate::wire::*;

fn opaque() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "\\PC{0,8}".prop_map(Value::from)
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map("[a-z]{1,4}", inner, 0..3).prop_map(|it| json!(it))
        ]
    })
}

fn wires(opaque: &Value) -> [Wire; 4] {
    WireFormat::ALL.map(|format| Wire { format, opaque: opaque.clone() })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(24), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_own_loop_sends_signatures_back_also_from_a_saved_conversation(opaque in opaque()) {
        for wire in wires(&opaque) {
            let schema = json!({ "type": "object", "properties": { "number": { "type": "integer" } } });
            let stage = Stage::guarded().tool("get_berth", schema, "9 m").with(|it| it.model.wire_format = wire.format);
            let stage = stage.model([wire.response("r1", wire.calling(json!("4"))), wire.response("r2", wire.saying("It is 9 m."))]);
            prop_assert_eq!(stage.ask(QUESTION).answer(), Some("It is 9 m.".into()));
            wire.assert_marked(&stage.requests()[1].to_string(), &["reasoning", "call"]);
            let saved = file::write("", &stage.conversation.borrow());
            stage.conversation.replace(file::read(&saved, &catalogue()).unwrap().1);
            stage.ask("Thanks.");
            wire.assert_marked(&stage.requests()[2].to_string(), &["reasoning", "call"]);
        }
    }

    #[test]
    fn a_repair_changes_only_the_argument(opaque in opaque(), is_streamed in any::<bool>()) {
        for wire in wires(&opaque) {
            let front = Front::new(wire.format, Stage::guarded().model([wire.response("r1", wire.calling(json!("4")))]));
            let mut request = wire.request(&[wire.question()]);
            request["stream"] = json!(is_streamed);
            let got = front.send(&request);
            prop_assert_eq!(&read_whole(wire.format, &got).unwrap().calls[0].function.arguments["number"], &json!(4));
            wire.assert_marked(&wire.format.whole_response(&got).to_string(), &["reasoning", "call", "response"]);
            prop_assert_eq!(front.stage.requests(), [request]);
        }
    }

    #[test]
    fn a_correction_adds_to_the_request_and_replays_the_signed_reply(opaque in opaque()) {
        for wire in wires(&opaque) {
            let turns = [json!("four"), json!(4)].map(|number| wire.response("r", wire.calling(number)));
            let front = Front::new(wire.format, Stage::guarded().model(turns));
            front.send(&wire.request(&[wire.question()]));
            let second = front.stage.requests()[1].to_string();
            wire.assert_marked(&second, &["request", "question", "reasoning", "call"]);
            assert_has(&second, &[IMAGE, "Error: "]);
        }
    }

    #[test]
    fn a_digest_keeps_the_question_whole_and_has_no_calls(opaque in opaque()) {
        for wire in wires(&opaque) {
            let turns = [wire.calling(json!(4)), wire.saying(""), wire.saying(""), wire.saying(""), wire.saying("It is 9 m.")];
            let front = Front::new(wire.format, Stage::guarded().model(turns.map(|turn| wire.response("r", turn))));
            front.send(&wire.request(&[wire.question()]));
            front.send(&wire.request(&[vec![wire.question()], wire.calling(json!(4)), vec![wire.result("9 m")]].concat()));
            let requests = front.stage.requests();
            let digest = requests.iter().map(Value::to_string).find(|it| !it.contains("\"c1\"") && it.contains("9 m")).unwrap();
            wire.assert_marked(&digest, &["request", "question"]);
            assert_has(&digest, &[IMAGE]);
        }
    }

    #[test]
    fn a_staged_fault_changes_only_the_text_of_the_result(opaque in opaque()) {
        for wire in wires(&opaque) {
            let stage = Stage::new(Preset::Fragile).fault(FaultKind::Outage, Trigger::Always);
            let turns = [wire.calling(json!(4)), wire.saying("I could not look.")].map(|turn| wire.response("r", turn));
            let front = Front::new(wire.format, stage.model(turns));
            front.send(&wire.request(&[wire.question()]));
            front.send(&wire.request(&[vec![wire.question()], wire.calling(json!(4)), vec![wire.result("9 m deep")]].concat()));
            let second = front.stage.requests()[1].to_string();
            wire.assert_marked(&second, &["request", "question", "reasoning", "call", "result"]);
            prop_assert!(second.contains("Error: get_berth failed") && !second.contains("9 m deep"));
            prop_assert_eq!(front.conversations().iter().map(|it| it.verdict()).collect::<Vec<_>>(), [Some(Verdict::Incomplete)]);
        }
    }
}

#[test]
fn defaults_that_are_spelled_out_and_a_required_call_leave_the_checks_of_calls_on() {
    let wire = Wire::plain(OpenAi);
    for (field, value, notices) in
        [("response_format", json!({ "type": "text" }), 1), ("tool_choice", json!("required"), 2)]
    {
        let front = Front::new(OpenAi, Stage::guarded().model([wire.response("r", wire.calling(json!("4")))]));
        let mut request = wire.request(&[wire.question()]);
        request[field] = value;
        assert_has(&front.send(&request), &[r#"{\"number\":4}"#]);
        let all = front.proxy.notices.all();
        assert!(all.len() == notices && all[0].contains("Safe writes"), "{all:?}");
    }
}

#[test]
fn a_refusal_is_an_answer_that_no_defence_touches() {
    let declined = "I cannot look that up.";
    let refusals = [
        (OpenAi, json!({ "role": "assistant", "content": null, "refusal": declined })),
        (
            Responses,
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "refusal", "refusal": declined }] }),
        ),
    ];
    for (format, message) in refusals {
        let wire = Wire::plain(format);
        let front = Front::new(format, Stage::guarded().model([wire.response("r", vec![message])]));
        front.send(&wire.request(&[wire.question()]));
        assert_eq!(
            (front.conversations()[0].runs()[0].answer(), front.stage.requests().len()),
            (Some(declined.into()), 1)
        );
    }
}

#[test]
fn custom_and_legacy_calls_are_read() {
    let wire = Wire::plain(OpenAi);
    let custom =
        json!({ "tool_calls": [{ "id": "c1", "type": "custom", "custom": { "name": "get_berth", "input": "4" } }] });
    for message in [custom, json!({ "function_call": { "name": "get_berth", "arguments": "{\"number\":4}" } })] {
        let front = Front::new(OpenAi, Stage::new(Preset::Fragile).model([wire.response("r", vec![message])]));
        front.send(&wire.request(&[wire.question()]));
        assert_eq!(front.conversations()[0].runs()[0].calls().next().unwrap().signature(), "get_berth(4)");
    }
}

#[test]
fn an_id_that_may_come_from_an_image_is_not_held_back() {
    let wire = Wire::plain(Ollama);
    let call =
        json!({ "tool_calls": [{ "function": { "name": "get_ticket", "arguments": { "ticket_id": "TK-90417" } } }] });
    for (question, requests) in [(wire.question(), 1), (json!({ "role": "user", "content": QUESTION }), 2)] {
        let front = Front::new(Ollama, Stage::guarded().model([wire.response("r", vec![call.clone()])]));
        front.send(&json!({ "messages": [question], "tools": [{ "function": { "name": "get_ticket" } }] }));
        assert_eq!(front.stage.requests().len(), requests);
    }
}

#[test]
fn a_tool_that_the_server_ran_is_not_taken_for_the_agent_s_and_keeps_the_run_from_being_clean() {
    let wire = Wire::plain(Responses);
    let search =
        json!({ "type": "web_search_call", "id": "ws_1", "status": "completed", "action": { "query": "berth" } });
    let front = Front::new(
        Responses,
        Stage::guarded().model([wire.response("r", [vec![search], wire.saying("It is deep.")].concat())]),
    );
    front.send(&json!({ "input": "Is it deep?" }));
    let conversation = &front.conversations()[0];
    assert_eq!((conversation.runs()[0].calls().count(), conversation.verdict()), (0, Some(Verdict::Incomplete)));
}
