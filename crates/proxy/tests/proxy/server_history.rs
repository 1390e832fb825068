//! Agents that send only what is new, and leave the rest to their server.

use rebound_core::config::{Preset, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::verdict::Verdict;
use rebound_harness::stage::*;
use rebound_llm::WireFormat::{self, *};
use serde_json::{Value, json};

use crate::wire::*;

/// Gives the first request and the one that brings only the result, which goes on from the reply `r1`.
fn two_requests(wire: &Wire) -> [Value; 2] {
    let (mut first, mut second) = (wire.request(&[wire.question()]), wire.request(&[wire.result("9 m deep")]));
    if wire.format == Responses {
        second["previous_response_id"] = json!("r1");
    } else {
        (first["thread"], second["thread"]) =
            (json!({ "type": "create" }), json!({ "type": "continue", "previous_message_id": "r1" }));
        second.as_object_mut().unwrap().remove("tools");
    }
    [first, second]
}

fn front(format: WireFormat, stage: Stage, number: Value) -> Front {
    let wire = Wire::plain(format);
    Front::new(
        format,
        stage.model([wire.response("r1", wire.calling(number)), wire.response("r2", wire.saying("It is 9 m deep."))]),
    )
}

#[test]
fn the_conversation_is_followed_by_the_reply_s_id_and_its_requests_pass_unchanged() {
    for format in [Responses, Anthropic] {
        for preset in [Preset::Fragile, Preset::Guarded] {
            let (front, requests) = (front(format, Stage::new(preset), json!(4)), two_requests(&Wire::plain(format)));
            requests.iter().for_each(|request| drop(front.send(request)));
            assert_eq!(front.stage.requests(), requests);
            assert_eq!(front.conversations().iter().map(|it| it.verdict()).collect::<Vec<_>>(), [Some(Verdict::Clean)]);
        }
    }
}

#[test]
fn a_fault_strikes_the_new_result() {
    for format in [Responses, Anthropic] {
        let front = front(format, Stage::new(Preset::Fragile).fault(FaultKind::Outage, Trigger::Always), json!(4));
        two_requests(&Wire::plain(format)).iter().for_each(|request| drop(front.send(request)));
        let second = front.stage.requests()[1].to_string();
        assert!(
            second.contains("Error: get_berth") && second.contains("\"r1\"") && !second.contains(QUESTION),
            "{second}"
        );
    }
}

#[test]
fn after_a_repair_the_server_is_sent_the_whole_history_as_the_agent_knows_it() {
    for format in [Responses, Anthropic] {
        let (wire, front) = (Wire::plain(format), front(format, Stage::guarded(), json!("4")));
        two_requests(&wire).iter().for_each(|request| drop(front.send(request)));
        let second = &front.stage.requests()[1];
        assert!(!second.to_string().contains("\"r1\"") && second["tools"].is_array(), "{second}");
        wire.assert_marked(&second.to_string(), &["question", "reasoning", "call", "result"]);
        let prompt = format.codec().read_request(&second.to_string()).unwrap();
        assert_eq!(prompt.messages[1].calls().next().unwrap().function.arguments["number"], 4);
    }
}

#[test]
fn another_client_s_id_brings_nothing_of_that_client_s_along() {
    for format in [Responses, Anthropic] {
        let (front, [first, second]) =
            (front(format, Stage::guarded(), json!("4")), two_requests(&Wire::plain(format)));
        front.send(&first);
        front.send_with_key(&second, "key-of-another");
        assert_eq!(front.stage.requests()[1], second);
        let conversations = front.conversations();
        assert_eq!((conversations.len(), conversations[1].verdict()), (2, Some(Verdict::Incomplete)));
    }
}

#[test]
fn items_that_are_named_by_their_ids_and_a_stored_conversation_are_followed() {
    let wire = Wire::plain(Responses);
    let reference = |id| json!({ "type": "item_reference", "id": id });
    let by_items = [
        wire.request(&[wire.question()]),
        wire.request(&[wire.question(), reference("rs_1"), reference("fc_1"), wire.result("9 m deep")]),
    ];
    let mut stored = [wire.request(&[wire.question()]), wire.request(&[wire.result("9 m deep")])];
    stored.iter_mut().for_each(|request| request["conversation"] = json!("conv_1"));
    for requests in [by_items, stored] {
        let front = front(Responses, Stage::guarded(), json!(4));
        requests.iter().for_each(|request| drop(front.send(request)));
        assert_eq!(front.stage.requests(), requests);
        let conversations = front.conversations();
        assert_eq!(
            (conversations.len(), conversations[0].runs()[0].calls().next().unwrap().output()),
            (1, Some("9 m deep"))
        );
    }
}
