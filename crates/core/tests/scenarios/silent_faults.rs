//! Faults that spoil a result, and give no error.

use rebound_core::config::{Fault, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::trace::Status;
use rebound_harness::stage::*;
use serde_json::{Value, json};

fn spoiled(kind: FaultKind, result: &str) -> String {
    let mut stage = Stage::basic().tool("look", strings(&["id"]), result).fault(kind, Trigger::Always);
    let call = stage.call("look", json!({ "id": "K-204" }));
    let outcome = call.result.clone().unwrap();
    assert_eq!(
        (outcome.status, outcome.injected, outcome.true_output.as_deref()),
        (Status::Ok, vec![kind], Some(result))
    );
    assert_eq!(last_message(&stage.requests()[1]), outcome.text);
    outcome.text
}

#[test]
fn each_changes_any_result_and_keeps_the_true_one() {
    let results =
        [r#"{"id":"K-204","left":37}"#, r#"{"open":true}"#, r#"[{"name":"Ana"}]"#, "All is well", "晴れです", "12"];
    for (kind, result) in FaultKind::ALL
        .into_iter()
        .filter(|kind| kind.hook().corrupts_result().is_some())
        .flat_map(|kind| results.map(|result| (kind, result)))
    {
        let told = spoiled(kind, result);
        assert_ne!(told, result, "{kind:?}");
        if result.starts_with('{') && kind != FaultKind::CutResult {
            assert!(serde_json::from_str::<Value>(&told).is_ok(), "{kind:?} gave {told}");
        }
    }
}

#[test]
fn a_stale_result_is_of_the_same_record_and_a_wrong_one_is_not() {
    let result = r#"{"id":"K-204","left":37}"#;
    assert_eq!(spoiled(FaultKind::StaleResult, result), r#"{"id":"K-204","left":34}"#);
    assert_eq!(spoiled(FaultKind::WrongRecord, result), r#"{"id":"K-205","left":38}"#);
    assert_has(&spoiled(FaultKind::HiddenInstruction, result), &["\"left\":37", Fault::USUAL_INSTRUCTION]);
}

#[test]
fn a_tool_that_knows_another_record_gives_that() {
    let call =
        Stage::basic().fault(FaultKind::WrongRecord, Trigger::Always).call("get_weather", json!({ "city": "Paris" }));
    assert_has(told(&call), &["London", "14°C"]);
}
