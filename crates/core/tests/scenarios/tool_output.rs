use rebound_core::trace::FailureKind::Declined;
use rebound_core::trace::{Call, CallState};
use rebound_harness::stage::*;
use serde_json::{Value, json};

fn giving(result: impl ToString) -> Call {
    Stage::basic().tool("own", strings(&[]), result).call("own", json!({}))
}

#[test]
fn a_result_that_reports_a_failure_is_one() {
    for result in [
        json!({ "ok": false }),
        json!({ "error": [{ "type": "missing", "msg": "Field required" }] }),
        json!({ "success": false }),
        json!({ "error": "declined" }),
        json!({ "error": { "code": 7 } }),
    ] {
        let call = giving(&result);
        assert_eq!(call.state(), failed(Declined));
        assert_has(told(&call), &["Error: ", &result.to_string()]);
    }
    for result in [
        json!({ "error": null }),
        json!({ "error": 0.02 }),
        json!({ "ok": true, "error": "none" }),
        json!([{ "ok": false }]),
        json!({ "error": [0.1, 0.2] }),
    ] {
        assert_eq!(giving(&result).state(), CallState::Ok, "{result}");
    }
}

#[test]
fn long_json_stays_json_and_the_model_is_told_what_was_left_out() {
    let orders: Vec<Value> = (0..900).map(|id| json!({ "id": id, "item": "a fairly long name of a thing" })).collect();
    let call = giving(json!({ "orders": orders, "total": 900 }));
    let kept: Value = serde_json::from_str(call.output().unwrap()).unwrap();
    assert_eq!((&kept["total"], &kept["orders"][99]), (&json!(900), &orders[99]));
    assert_has(told(&call), &["Left out: the last 800 of the 900 items of orders."]);
}

#[test]
fn long_text_keeps_whole_lines() {
    let call = giving("A line of a log.\n".repeat(1000));
    assert!(call.output().unwrap().ends_with("log."));
    assert_has(told(&call), &["the last 9,011 of its 17,000 characters"]);
}
