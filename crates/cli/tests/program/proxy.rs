//! These tests put `rebound proxy` between an agent and a model server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};

use crate::support::*;

const RESET: &str = "Error: track failed: the connection was reset.";

/// Plays a model that tracks the parcel named by the user until it has a result, and then repeats that.
fn tracking(request: &Value) -> Turn {
    let (last, messages) = (last_message(request), request["messages"].as_array().unwrap());
    match last["content"].as_str().unwrap() {
        result if last["role"] == "tool" && !result.starts_with("Error") => says(result),
        _ => calls("track", json!({ "parcel": messages.iter().rfind(|it| it["role"] == "user").unwrap()["content"] })),
    }
}

/// Starts a proxy that stages one fault. The scenario says that `track` only reads, so it is safe to call again.
async fn with_fault<'a>(folder: &'a Folder, model: &MockModel, kind: &str, trigger: Value) -> Proxy<'a> {
    let faults = json!([{ "kind": kind, "trigger": trigger }]);
    folder.write_scenario(json!({ "faults": faults, "tools": { "track": { "effect": "reads" } } }));
    Proxy::start(folder, model.url(), "--scenario scenario.json").await
}

fn hi() -> Value {
    json!({ "model": "m", "messages": [user("Hi")] })
}

#[tokio::test]
async fn with_nothing_staged_every_route_passes_byte_for_byte_and_a_key_is_in_no_trace() {
    const KEY: &str = "sk-a-key-that-must-stay-out";
    let completion =
        "{\n \"choices\" : [{\"message\": {\"content\": \"Hé\"}, \"finish_reason\": \"stop\"}],\"x\":1.50\n}";
    let replies = [
        ("/v1/chat/completions", 200, completion.into()),
        ("/api/chat", 401, format!(r#"{{"error": "bad key {KEY}"}}"#).into_bytes()),
        ("/api/blobs/x?y=%20", 201, vec![0, 255, 128]),
    ];
    let last_request = Arc::new(Mutex::new(None));
    let (known, seen) = (replies.clone(), last_request.clone());
    let upstream = Server::start(move |request| {
        let (_, status, body) = known.iter().find(|(path, ..)| request.uri() == path).unwrap();
        *seen.lock().unwrap() = Some(request);
        Reply::new(*status, body.clone()).with_header("x-own", "kept")
    });
    let folder = Folder::new();
    let proxy = Proxy::start(&folder, &upstream.url, "").await;
    let odd_json = concat!(r#"{ "model":"m",  "messages":[{"role":"user","content":"\"#, r#"u0048i"}], "n":1.0e0 }"#);
    for body in [odd_json, "not JSON"] {
        for (path, status, reply) in &replies {
            let request = client().post(format!("{}{path}", proxy.url)).bearer_auth(KEY).body(body);
            let response = request.send().await.unwrap();
            assert_eq!(response.status(), *status);
            assert_eq!(response.headers()["x-own"], "kept");
            assert_eq!(response.bytes().await.unwrap(), reply);
            let seen = last_request.lock().unwrap().take().unwrap();
            assert_eq!(seen.uri(), path);
            assert_eq!(seen.headers()["authorization"], format!("Bearer {KEY}"));
            assert_eq!(seen.body(), body);
        }
    }
    let stopped = proxy.stop().await;
    assert_eq!(events(&stopped.traces[0], "replied").next().unwrap()["reply"]["content"], "Hé");
    assert_contains(&stopped.traces[1].to_string(), "bad key [key]");
    assert_lacks(&(stopped.output.printed() + &stopped.saved()), KEY);
    let summary = r"(?s)“Hi” clean.*2 runs: 1 clean and 1 unanswered\.\nPassed on unread: 2 requests";
    assert_matches(&stopped.output.stdout, summary);
}

#[tokio::test]
async fn a_reply_streams_through_as_it_comes_and_hanging_up_cancels_it() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.play([says("One ").then_hangs()]);
    let proxy = Proxy::start(&folder, model.url(), "").await;
    let mut response = post(format!("{}/api/chat", proxy.url), hi()).send().await.unwrap();
    assert_contains(str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap(), "One");
    assert_eq!(model.server.open_replies(), 1);
    drop(response);
    wait_until("the proxy hangs up on the model", || model.server.open_replies() == 0).await;
}

#[tokio::test]
async fn fifty_agents_at_once_each_get_a_conversation_of_their_own() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    // The replies overtake each other.
    let mut delays = (1..).map(|number| Duration::from_millis(5 + number * 7 % 40));
    model.reply_with(move |request| tracking(request).after(delays.next().unwrap()));
    let proxy = Proxy::start(&folder, model.url(), "").await;
    let questions = (0..50).map(|number| [format!("first {}", number % 40), format!("second {number}")]);
    join_all(questions.clone().map(async |[first, second]| {
        let mut agent = Agent::new(&proxy.url);
        agent.ask(&first).await.unwrap();
        agent.ask(&second).await.unwrap();
    }))
    .await;
    let traces = proxy.stop().await.traces;
    let results_in = |trace| events(trace, "call_finished").map(|call| call["text"].as_str().unwrap()).collect();
    let mut results: Vec<Vec<&str>> = traces.iter().map(results_in).collect();
    let mut expected: Vec<_> = questions.map(|both| both.map(|parcel| format!("{parcel} weighs 4817 g"))).collect();
    results.sort();
    expected.sort();
    assert_eq!(results, expected);
}

#[tokio::test]
async fn a_tool_s_fault_stays_the_same_on_every_later_request() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.reply_with(tracking);
    let proxy = with_fault(&folder, &model, "flaky", json!({ "first": 1 })).await;
    let mut agent = Agent::new(&proxy.url);
    agent.ask("P-1").await.unwrap();
    agent.ask("P-2").await.unwrap();
    let told: Vec<Value> = model.requests().iter().skip(1).map(|it| it["messages"][2]["content"].clone()).collect();
    assert_eq!(told, [RESET; 4]);
    assert_matches(&proxy.stop().await.output.stdout, "“P-1” recovered: Answered, despite 1 failure.\n.*“P-2” clean");
}

#[tokio::test]
async fn turns_that_were_over_before_the_proxy_saw_them_meet_no_fault_and_are_not_counted() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.reply_with(tracking);
    let proxy = with_fault(&folder, &model, "flaky", json!({ "first": 1 })).await;
    let mut agent = Agent::new(&proxy.url);
    let call = json!({ "function": { "name": "track", "arguments": { "parcel": "P-0" } } });
    agent.history = vec![
        user("P-0"),
        json!({ "role": "assistant", "tool_calls": [call] }),
        json!({ "role": "tool", "content": "P-0 weighs 5 g" }),
        json!({ "role": "assistant", "content": "5 g" }),
    ];
    agent.ask("P-1").await.unwrap();
    let last = model.requests().pop().unwrap();
    let results = last["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
    let told: Vec<&Value> = results.map(|message| &message["content"]).collect();
    assert_eq!(told, ["P-0 weighs 5 g", RESET, "P-1 weighs 4817 g"]);
    assert_contains(&proxy.stop().await.output.stdout, "1 run: 1 recovered.");
}

#[tokio::test]
async fn a_cut_stream_reaches_the_agent_as_an_error_and_asking_again_goes_on_with_the_same_run() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.play([says("A fairly long answer, in many pieces.")]);
    let proxy = with_fault(&folder, &model, "stream_cut", json!({ "first": 1 })).await;
    Agent::new(&proxy.url).ask("Hi").await.unwrap_err();
    Agent::new(&proxy.url).ask("Hi").await.unwrap();
    assert_contains(&proxy.stop().await.output.stdout, "1 run: 1 recovered.");
}

#[tokio::test]
async fn a_defended_agent_gets_only_repaired_calls_and_the_accepted_answer() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.play([
        Turn::error(503, "server busy"),
        says(r#"<tool_call>{"name": "track", "arguments": {"parcel": "P-1"}}</tool_call>"#),
        calls("track", json!({})),
        calls("Track", json!({ "parcel": "P-1", "days": "3" })),
        says("It weighs 4871 g."),
        says("It weighs 4817 g."),
    ]);
    let proxy = Proxy::start(&folder, model.url(), "--policy Guarded").await;
    let mut agent = Agent::new(&proxy.url);
    agent.ask("Where is P-1?").await.unwrap();
    let roles: Vec<&Value> = agent.history.iter().map(|message| &message["role"]).collect();
    assert_eq!(roles, ["user", "assistant", "tool", "assistant"]);
    let repaired = json!({ "name": "track", "arguments": { "parcel": "P-1", "days": 3 } });
    assert_eq!(agent.history[1]["tool_calls"][0]["function"], repaired);
    assert_eq!(agent.history[3]["content"], "It weighs 4817 g.");
    assert_contains(&proxy.stop().await.output.stdout, "1 run: 1 recovered.");
}

#[tokio::test]
async fn it_refuses_foreign_pages_and_names_watching_without_the_token_and_a_body_over_its_limit() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let proxy = Proxy::start(&folder, model.url(), "").await;
    let to = |path: &str| post(format!("{}{path}", proxy.url), json!({}));
    let status = async |request: reqwest::RequestBuilder| request.send().await.unwrap().status();
    for (name, foreign) in [
        ("origin", "https://example.com"),
        ("origin", "null"),
        ("origin", "http://localhost.example.com"),
        ("host", "example.com"),
    ] {
        assert_eq!(status(to("/api/chat").header(name, foreign)).await, 403, "{foreign}");
        assert_eq!(status(to("/rebound/news").header(name, foreign).bearer_auth(&proxy.token)).await, 403, "{foreign}");
    }
    let poll = r#"{"revision": 0, "shown": [0, 0]}"#;
    assert_eq!(status(to("/rebound/news").body(poll)).await, 403);
    assert_eq!(status(to("/rebound/faults").bearer_auth("x")).await, 403);
    assert_eq!(status(to("/rebound/news").body(poll).bearer_auth(&proxy.token)).await, 200);
    assert_eq!(status(to("/api/chat").body(" ".repeat((32 << 20) + 1))).await, 413);
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn a_dead_upstream_gives_a_502_in_the_client_s_format() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let proxy = Proxy::start(&folder, model.url(), "").await;
    model.server.close();
    for (path, is_nested) in [("/api/chat", false), ("/v1/chat/completions", true), ("/api/show", false)] {
        let response = post(format!("{}{path}", proxy.url), hi()).send().await.unwrap();
        assert_eq!(response.status(), 502);
        let body: Value = serde_json::from_str(&response.text().await.unwrap()).unwrap();
        let message = if is_nested { &body["error"]["message"] } else { &body["error"] }.as_str().unwrap();
        assert!(message.contains("no reply from its upstream"), "{message}");
    }
}

#[tokio::test]
async fn clients_with_another_key_or_cookie_never_share_a_conversation() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let proxy = with_fault(&folder, &model, "server_busy", json!("always")).await;
    let ask = || post(format!("{}/api/chat", proxy.url), hi());
    for request in
        [ask(), ask(), ask().bearer_auth("one"), ask().bearer_auth("two"), ask().header("cookie", "session=3")]
    {
        text_of(request).await;
    }
    assert_eq!((proxy.stop().await.traces.len(), model.requests().len()), (4, 0));
}

#[tokio::test]
async fn it_says_what_it_cannot_read_and_which_defences_cannot_act() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let proxy = Proxy::start(&folder, model.url(), "--policy Fragile+safe_writes").await;
    for path in ["/v1beta/models/m:generateContent", "/v1/messages/count_tokens"] {
        text_of(post(format!("{}{path}", proxy.url), json!({}))).await;
    }
    let printed = proxy.stop().await.output.printed();
    assert_matches(&printed, "cannot act in the model proxy.*Safe writes");
    assert_matches(&printed, "generateContent was not understood.*meets no faults");
    assert_contains(&printed, "Passed on unread: 1 request.");
}

#[tokio::test]
async fn it_serves_a_container_and_an_editor_on_this_computer() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let proxy = Proxy::start(&folder, model.url(), "").await;
    for (name, value) in [("Host", "host.docker.internal:11435"), ("Origin", "vscode-webview://0a1b")] {
        let response = client().get(format!("{}/api/version", proxy.url)).header(name, value).send().await.unwrap();
        assert_eq!(response.status(), 200, "{value}");
    }
}
