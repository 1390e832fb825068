//! These tests run suites with `rebound test`.

use serde_json::{Value, json};

use crate::support::*;

/// These flags make one quick trial of each case. The name of a policy must follow them.
const ONCE_UNDER: &str = "--model demo --trials 1 --policies";

/// Returns the shop suite after a change to it.
fn shop_with(change: impl FnOnce(&mut Value)) -> Value {
    let mut suite = serde_json::from_str(SHOP_TEXT).unwrap();
    change(&mut suite);
    suite
}

#[tokio::test]
async fn the_shop_holds_under_guarded() {
    let folder = Folder::new();
    let ran = folder.rebound(format!("test {SHOP} --model demo --policies Guarded")).await.assert_exit(0);
    assert_contains(&ran.stdout, "30 of 30 trials passed");
    assert!(folder.list(".").is_empty());
}

#[tokio::test]
async fn with_a_baseline_only_a_fall_fails() {
    let folder = Folder::new();
    folder.rebound(format!("test {SHOP} {ONCE_UNDER} Basic --json before.json")).await;
    for (policy, code) in [("Basic", 0), ("Guarded", 0), ("Fragile", 1)] {
        folder.rebound(format!("test {SHOP} {ONCE_UNDER} {policy} --baseline before.json")).await.assert_exit(code);
    }
}

#[tokio::test]
async fn a_file_that_is_read_is_never_written_over() {
    let folder = Folder::new();
    folder.write("suite.json", SHOP_TEXT);
    folder.rebound(format!("test suite.json {ONCE_UNDER} Basic --json before.json")).await;
    let files = || ["suite.json", "before.json"].map(|name| folder.text(name));
    let before = files();
    for flags in ["--baseline before.json --json ./before.json", "--junit suite.json", "--csv suite.json"] {
        let ran = folder.rebound(format!("test suite.json {ONCE_UNDER} Fragile {flags}")).await.assert_exit(2);
        assert_contains(&ran.stderr, "would be written over");
    }
    assert_eq!(files(), before);
}

#[tokio::test]
async fn a_mistake_in_a_suite_is_named_with_its_place_before_anything_runs() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    for (suite, cause) in [
        (shop_with(|it| it["cases"][2]["efects"] = json!({})), r#"line \d+, column \d+, there is no field "efects""#),
        (
            shop_with(|it| it["cases"][2]["effects"] = json!({ "refund": 0 })),
            r#"question 3, there is no tool "refund""#,
        ),
        (shop_with(|it| it["cases"][1]["state"] = json!({ "orders": 1 })), r#"test 2, the place "orders""#),
        (shop_with(|it| it.as_object_mut().unwrap().retain(|field, _| field != "cases")), r#"has no "cases""#),
    ] {
        folder.write("suite.json", format!("{suite:#}"));
        let ran = folder.rebound(format!("test suite.json --address {}", model.url())).await;
        assert_matches(&ran.assert_refused(), cause);
    }
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn a_tool_that_does_not_exist_is_named_wherever_the_cases_and_the_tools_come_from() {
    let folder = Folder::new();
    let cases = json!([{ "question": "Refund it.", "effects": { "refund_ordr": 0 } }]);
    folder.write("suite.json", shop_with(|it| it["cases"] = cases.clone()));
    folder.write_scenario(json!({}));
    folder.write("questions.json", json!({ "format": "rebound.questions", "version": 2, "questions": cases }));
    for given in ["suite.json --scenario scenario.json", &format!("{SHOP} --questions questions.json")] {
        let ran = folder.rebound(format!("test {given} --model demo")).await.assert_exit(2);
        assert_contains(&ran.stderr, r#"there is no tool "refund_ordr""#);
    }
}
