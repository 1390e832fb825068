//! Under Guarded, `rebound mcp` lets a write happen at most once, whatever is killed and whenever.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

const GUARDED: &str = "--policy Guarded";
const LOSING: &str = "--policy Guarded --fault reply_lost:refund_order";

fn refund(more: Value) -> Value {
    let mut arguments = json!({ "order_id": "A-7", "amount": 20 });
    arguments.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    arguments
}

fn payments(folder: &Folder) -> usize {
    folder.count_lines("ledger.jsonl")
}

#[tokio::test]
async fn a_write_in_doubt_outlives_its_relay_until_the_user_clears_it() {
    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, LOSING).await;
    let told = client.call("refund_order", refund(json!({ "reason": "password=hunter2-x9Qk" }))).await;
    assert_contains_all(&told, &["error: ", "may have happened", r#"get_order(A-7) shows now: {"refunded": 20}"#]);
    drop(client);

    let mut client = McpClient::of_ledger(&folder, GUARDED).await;
    for (tool, more) in [("refund_order", json!({ "reason": "again" })), ("Refund_Order", json!({ "amount": "20" }))] {
        assert_contains_all(&client.call(tool, refund(more)).await, &["error: ", "did not run again"]);
    }
    assert_contains(&client.call("refund_order", refund(json!({ "amount": 5 }))).await, "receipt");
    assert_eq!(payments(&folder), 2);

    let listed = folder.rebound("writes").await.assert_exit(0).stdout;
    assert_matches(
        &listed,
        r#"^\w{8}  \S+ \S+ UTC  in doubt  ledger_server.py  refund_order \{"order_id":"A-7","amount":20,.*\nOnce"#,
    );
    let saved = folder
        .shell("stat -c %a .local/state/rebound/writes/*/*.json; cat .local/state/rebound/writes/*/*.json")
        .await
        .stdout;
    assert!(saved.starts_with("600") && !saved.contains("hunter2"), "{saved}");
    assert_contains(&folder.rebound("writes --clear 0").await.assert_refused(), "Nothing was cleared");
    folder.rebound(format!("writes --clear {}", listed.split(' ').next().unwrap())).await.assert_exit(0);
    assert_contains(&client.call("refund_order", refund(json!({}))).await, "receipt");
}

#[tokio::test]
async fn an_honest_second_refund_goes_through_in_the_same_session_and_in_another() {
    let folder = Folder::new();
    for _ in 0..2 {
        let mut client = McpClient::of_ledger(&folder, GUARDED).await;
        for _ in 0..2 {
            assert_matches(&client.call("refund_order", refund(json!({}))).await, r#"^\{"receipt": "R-\d+"\}$"#);
        }
        client.close().await;
    }
    assert_eq!((payments(&folder), folder.rebound("writes").await.stdout.as_str()), (4, "No write is in doubt.\n"));
}

#[tokio::test]
async fn a_client_that_stopped_waiting_gets_the_first_result_and_can_then_insist() {
    let (folder, slow) = (Folder::new(), || refund(json!({ "then": "1.1" })));
    let mut client = McpClient::of_ledger(&folder, GUARDED).await;
    let first = client.call("refund_order", slow()).await;
    assert_contains_all(&client.call("refund_order", slow()).await, &[&first, "did not run again"]);
    assert_eq!(payments(&folder), 1);
    client.call("refund_order", slow()).await;
    assert_eq!(payments(&folder), 2);
}

#[tokio::test]
async fn of_calls_that_overlap_two_messages_both_go_and_a_repeat_does_not() {
    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, GUARDED).await;
    for text in ["The lid is on its way.", "Your refund is paid.", "The lid is on its way."] {
        client.begin("send_note", json!({ "to": "Ana", "text": text, "then": "0.1" })).await;
    }
    for _ in 0..3 {
        assert_contains(&client.result().await, "receipt");
    }
    assert_eq!(payments(&folder), 2);
}

#[tokio::test]
async fn a_cancelled_write_is_cancelled_at_its_server_and_stays_in_doubt() {
    let folder = Folder::new();
    let mut client = McpClient::of_ledger(&folder, GUARDED).await;
    let id = client.begin("refund_order", refund(json!({ "then": "60" }))).await;
    wait_until("it is paid", || payments(&folder) == 1).await;
    client.write(&json!({ "method": "notifications/cancelled", "params": { "requestId": id } }).to_string()).await;
    assert_contains(&client.call("refund_order", refund(json!({}))).await, "did not run again");
    assert_contains(&folder.text("received.jsonl"), "notifications/cancelled");
}

#[tokio::test]
async fn a_declared_check_confirms_a_write_or_lets_it_go_again() {
    for (fault, words) in [("reply_lost", "went through"), ("hang", "receipt")] {
        let folder = Folder::new();
        folder.write_scenario(
            json!({ "tools": { "refund_order": { "check": { "tool": "get_order", "changes": "/refunded" } } } }),
        );
        let mut client =
            McpClient::of_ledger(&folder, &format!("{GUARDED} --scenario scenario.json --timeout 1 --fault {fault}"))
                .await;
        let told = client.call("refund_order", refund(json!({}))).await;
        assert!(told.contains(words) && !told.starts_with("error") && payments(&folder) == 1, "{told}");
    }
}

#[tokio::test]
async fn a_write_that_cannot_be_put_on_record_is_not_sent() {
    let folder = Folder::new();
    folder.write("blocked", "");
    let mut client = McpClient::of_ledger(&folder, "--policy Guarded --writes blocked").await;
    assert_contains_all(
        &client.call("refund_order", refund(json!({}))).await,
        &["error: ", "could not be put on record"],
    );

    McpClient::of_ledger(&folder, LOSING).await.call("refund_order", refund(json!({}))).await;
    folder.shell("for file in .local/state/rebound/writes/*/*.json; do echo '{' > $file; done").await.assert_exit(0);
    let told = McpClient::of_ledger(&folder, GUARDED).await.call("refund_order", refund(json!({}))).await;
    assert!(told.contains("cannot be read") && payments(&folder) == 1, "{told}");
    assert_eq!(folder.path(".local/state/rebound/writes").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn a_write_that_release_1_of_its_format_recorded_still_holds_a_repeat_back() {
    let folder = Folder::new();
    McpClient::of_ledger(&folder, LOSING).await.call("refund_order", refund(json!({ "amount": 1 }))).await;
    folder.write("old.json", include_str!("../../../../tests/fixtures/write-1.json"));
    folder.shell("cp old.json $(echo .local/state/rebound/writes/*)/0a1b2c3d.write.json").await.assert_exit(0);
    assert_contains(
        &McpClient::of_ledger(&folder, GUARDED).await.call("refund_order", refund(json!({}))).await,
        "did not run again",
    );
}

/// Kills one of the three at moments from before the call is read until after its response is written. The agent then
/// asks again, unless it has had its receipt.
async fn kill_at_each_moment(moments: u64) {
    for (victim, moment) in
        ["agent", "relay", "server"].into_iter().flat_map(|it| (0..moments).map(move |moment| (it, moment)))
    {
        let (folder, arguments) = (Folder::new(), refund(json!({ "then": "0.004" })));
        let mut client = McpClient::of_ledger(&folder, GUARDED).await;
        let relay = client.relay.id().unwrap();
        let server = std::fs::read_to_string(format!("/proc/{relay}/task/{relay}/children")).unwrap();
        client.begin("refund_order", arguments.clone()).await;
        std::thread::sleep(Duration::from_micros(moment * 25_000 / moments));
        let has_heard = if victim == "agent" {
            client.close().await;
            false
        } else {
            let pid = if victim == "relay" { relay as i32 } else { server.trim().parse().unwrap() };
            nix::sys::signal::kill(nix::unistd::Pid::from_raw(pid), Signal::SIGKILL).unwrap();
            client.result().await.contains("receipt")
        };
        if !has_heard {
            McpClient::of_ledger(&folder, GUARDED).await.call("refund_order", arguments).await;
        }
        assert!(payments(&folder) <= 1, "killing the {victim} at moment {moment} paid twice");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn killing_any_one_process_never_pays_twice() {
    kill_at_each_moment(6).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "scripts/test --soak runs it"]
async fn soak_killing_any_one_process_never_pays_twice() {
    kill_at_each_moment(100).await;
}
