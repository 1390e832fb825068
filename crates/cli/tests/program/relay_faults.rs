//! `rebound mcp` passes messages on, stages real faults, and defends its client.

use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;
use rmcp::transport::TokioChildProcess;
use serde_json::{Value, json};

use crate::support::*;

fn order() -> Value {
    json!({ "order_id": "A-7" })
}

fn refund() -> Value {
    json!({ "order_id": "A-7", "amount": 20 })
}

fn calls_received(folder: &Folder) -> usize {
    folder.text("received.jsonl").matches("tools/call").count()
}

#[tokio::test]
async fn whatever_is_not_about_tools_passes_byte_for_byte_and_with_no_flags_everything_does() {
    let (folder, call) =
        (Folder::new(), r#"{ "id":1.50, "method":"tools/call", "params":{"n":100000000000000000000000000001} }"#);
    let others =
        [r#"{"method":"x/y",  "id":"\u0041","params":{"half":"\ud83d"}}"#, r#"{"id":7,"result":{}}"#, "not JSON", ""];
    for (flags, lines) in [("", [&others[..], &[call]].concat()), ("--policy Guarded --fault hang", others.to_vec())] {
        let mut client = McpClient::start(&folder, &format!("mcp {flags} -- cat"));
        for line in lines {
            client.write(line).await;
            assert_eq!(client.line().await.unwrap(), line);
        }
        assert_eq!(client.close().await, Some(0));
    }
}

#[tokio::test]
async fn a_result_that_nothing_touches_keeps_all_its_fields() {
    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, "--policy Guarded").await;
    client.begin("get_order", order()).await;
    assert_contains_all(&client.line().await.unwrap(), &[r#""id":3"#, r#""kept": 1000000000000000000000000000000"#]);
}

#[tokio::test]
async fn an_outage_never_reaches_the_server_and_a_lost_reply_does() {
    for (fault, words, payments) in
        [("outage", "its service is down", 0), ("crash", "crashed", 0), ("reply_lost", "timed out", 1)]
    {
        let folder = Folder::new();
        let mut client = McpClient::of_ledger(&folder, &format!("--fault {fault}:refund_order")).await;
        assert_contains_all(&client.call("refund_order", refund()).await, &["error: ", words]);
        assert_eq!((calls_received(&folder), folder.count_lines("ledger.jsonl")), (payments, payments));
        assert_contains(&client.call("refund_order", refund()).await, "receipt");
    }
}

#[tokio::test]
async fn a_call_that_hangs_never_ends_and_holds_up_no_other() {
    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, "--fault hang --timeout 1").await;
    let hanging = client.begin("refund_order", refund()).await;
    tokio::time::sleep(Duration::from_millis(1500)).await;
    assert_eq!(
        client.request("tools/call", json!({ "name": "get_order", "arguments": order() })).await["id"],
        hanging + 1
    );
    assert_eq!(folder.count_lines("ledger.jsonl"), 0);
}

#[tokio::test]
async fn a_server_that_dies_takes_its_relay_with_it_unless_a_policy_starts_it_again() {
    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, "--fault server_dies").await;
    client.begin("refund_order", refund()).await;
    assert_eq!((client.line().await, folder.count_lines("ledger.jsonl")), (None, 1));

    let mut client = McpClient::of_ledger(&folder, "").await;
    client.begin("send_note", json!({ "then": "die" })).await;
    assert_eq!((client.line().await, client.close().await), (None, Some(3)));

    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, "--fault server_dies --policy Guarded").await;
    assert_eq!(client.call("get_order", order()).await, r#"{"refunded": 0}"#);
    assert_eq!(folder.text("received.jsonl").matches("\"initialize\"").count(), 2);
}

#[tokio::test]
async fn a_tool_that_vanishes_or_is_renamed_changes_in_the_list_too() {
    for (fault, names) in
        [("tool_vanishes", "refund_order send_note"), ("tool_renamed", "get_order_v2 refund_order send_note")]
    {
        let folder = Folder::new();
        let mut client = McpClient::of_ledger(&folder, &format!("--fault {fault}:get_order")).await;
        for _ in 0..2 {
            assert_eq!(client.call("get_order", order()).await, "protocol error: Unknown tool: get_order");
        }
        let listed = client.request("tools/list", json!({})).await;
        let listed: Vec<_> =
            listed["result"]["tools"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
        assert_eq!(
            (listed.join(" "), client.notifications.join(" ")),
            (names.into(), "notifications/tools/list_changed".into())
        );
        assert_eq!(client.call("get_order_v2", order()).await.contains("refunded"), fault == "tool_renamed");
    }
}

#[tokio::test]
async fn under_a_policy_the_client_is_told_of_a_tool_that_its_server_has_renamed() {
    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, "--policy Guarded").await;
    folder.write("renamed", "");
    assert_contains_all(&client.call("get_order", order()).await, &["error: ", "get_order is now called find_order"]);
    assert_eq!(client.call("find_order", order()).await, r#"{"refunded": 0}"#);
}

#[tokio::test]
async fn a_policy_retries_times_out_checks_arguments_and_opens_its_breaker() {
    let folder = Folder::new();
    let faults = json!([
        { "kind": "flaky", "tool": "get_order", "trigger": { "nth": 1 } },
        { "kind": "hang", "tool": "get_order", "trigger": { "nth": 2 } },
        { "kind": "outage", "tool": "refund_order", "trigger": "always" },
    ]);
    folder.write_scenario(json!({ "faults": faults, "policy": { "defences": [], "limits": { "backoff_ms": 10 } } }));
    let mut client = McpClient::of_ledger(&folder, "--policy Guarded --scenario scenario.json --timeout 1").await;
    for _ in 0..2 {
        assert_eq!(client.call("get_order", order()).await, r#"{"refunded": 0}"#);
    }
    assert_contains_all(&client.call("refund_order", order()).await, &["error: ", "bad arguments", "amount"]);
    for words in ["its service is down", "its service is down", "its service is down", "left to recover"] {
        assert_contains_all(&client.call("refund_order", refund()).await, &["error: ", words]);
    }
    assert_eq!(calls_received(&folder), 2);
}

#[tokio::test]
async fn the_official_rust_client_takes_what_the_relay_writes() {
    let folder = Folder::new();
    let command = folder.command(&format!("mcp --policy Guarded --fault reply_lost -- {LEDGER}"));
    let client = ().serve(TokioChildProcess::new(command).unwrap()).await.unwrap();
    assert_eq!(client.list_all_tools().await.unwrap().len(), 3);
    let call: CallToolRequestParams =
        serde_json::from_value(json!({ "name": "refund_order", "arguments": refund() })).unwrap();
    for _ in 0..2 {
        assert_eq!(client.call_tool(call.clone()).await.unwrap().is_error, Some(true));
    }
    assert_eq!(folder.count_lines("ledger.jsonl"), 1);
    client.cancel().await.unwrap();
}

#[tokio::test]
async fn what_cannot_be_started_or_cannot_act_is_named() {
    let folder = Folder::new();
    for flags in ["", "--policy Basic"] {
        assert_contains(
            &folder.rebound(format!("mcp {flags} -- no-such-server")).await.assert_refused(),
            "no-such-server could not be started",
        );
    }
    let ended = folder.rebound("mcp --policy Guarded --fault stall -- false").await.assert_exit(1);
    assert_contains_all(&ended.stderr, &["faults cannot act here: stall", "Check the answer"]);
}

#[tokio::test]
async fn a_lookup_that_is_down_is_answered_from_its_last_result_or_by_a_stand_in() {
    let folder = Folder::new();
    let mut client =
        McpClient::of_ledger(&folder, "--policy Basic --fault outage:get_order:2 --fault outage:get_order:3").await;
    client.call("get_order", order()).await;
    assert_matches(&client.call("get_order", order()).await, r#"^\[cached\] \{"refunded": 0\}\nNote: .* old"#);
    client.call("refund_order", refund()).await;
    assert_contains(&client.call("get_order", order()).await, "error: ");

    folder.write("archived", "");
    folder.write_scenario(json!({ "tools": { "get_order": { "stand_ins": [{ "tool": "read_archive", "arguments": { "number": "order_id" } }] } } }));
    let mut client =
        McpClient::of_ledger(&folder, "--policy Fragile+switch_tools --scenario scenario.json --fault outage").await;
    assert_matches(&client.call("get_order", order()).await, r#"^\{"refunded": 20\}\nNote: .*read_archive answered"#);
    assert_contains(&folder.text("received.jsonl"), r#"{"name":"read_archive","arguments":{"number":"A-7"}}"#);
}
