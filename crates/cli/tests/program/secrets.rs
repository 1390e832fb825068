//! Secrets are masked in all that the program saves or prints, and in nothing that an agent or a model receives.

use serde_json::{Value, json};

use crate::support::*;

// These secrets are made up. The cloud key is put together here, so that no scanner takes it for a real one.
const CLOUD_KEY: &str = concat!("AKIA", "Q7ZK2LM4XW4RT6VB");
const PASSWORD: &str = "Tr0ub4dor-and-3";
const KEY: &str = "room-7f3a91-key";

/// Returns a text that has both the cloud key and the password in it.
fn config() -> String {
    format!("Order A-1002 uses {CLOUD_KEY} and postgres://app:{PASSWORD}@db/shop")
}

#[track_caller]
fn assert_masked(text: &str) {
    assert_lacks(text, CLOUD_KEY);
    assert_lacks(text, PASSWORD);
}

/// Writes a suite whose question and tool both give the secrets away. Its answer `must` or `must_not` have `phrase`.
fn write_suite(folder: &Folder, expectation: &str, phrase: &str) {
    let tool = json!({
        "name": "get_config",
        "description": "Read the settings.",
        "parameters": { "type": "object" },
        "effect": "reads",
        "body": format!("return {};", json!(config())),
    });
    let world = json!({ "name": "Settings", "tools": [tool] });
    let case = json!({ "question": format!("Is {} right?", config()), expectation: [phrase] });
    folder.write("suite.json", json!({ "format": "rebound.suite", "version": 1, "world": world, "cases": [case] }));
}

#[tokio::test]
async fn results_reports_and_failure_traces_are_masked_and_the_model_gets_what_the_tool_gave() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    write_suite(&folder, "must_not", "Tr0ub4dor");
    model.reply_with(|request| match last_message(request)["role"].as_str() {
        Some("tool") => says(&format!("A-1002 has the password {PASSWORD}.")),
        _ => calls("get_config", json!({})),
    });
    let command = format!("test suite.json --address {} --policies Basic --trials 1", model.url());
    let ran = folder.rebound(format!("{command} --json a.json --csv a.csv --junit a.xml")).await.assert_exit(1);
    assert_contains(last_message(&model.requests()[1])["content"].as_str().unwrap(), &config());
    let files = ["a.json", "a.csv", "a.xml", "rebound-failures/case-1-trial-1.json"].map(|name| folder.text(name));
    for text in files.iter().chain([&ran.stdout]) {
        assert_masked(text);
        assert_contains(text, "Order A-1002 uses [secret 1]");
    }
    assert_contains(&ran.stderr, "2 secrets are masked");
    assert_eq!(folder.json("a.json")["masked_secrets"], 2);
    // The masked answer no longer has what the case forbids, and the trial still counts as failed.
    let again = folder.rebound(format!("{command} --baseline a.json")).await;
    assert_contains(&again.stdout, "0 lost and 0 won, of 1 pair");
}

#[tokio::test]
async fn a_batch_with_a_secret_in_it_resumes() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    write_suite(&folder, "must", "Yes");
    model.play([says("Yes."), says("").then_hangs(), says("Yes.")]);
    let command = format!("test suite.json --address {} --policies Basic --trials 2 --json a.json", model.url());
    let first = folder.rebound(&command);
    model.wait_for_requests(2).await;
    first.stop(Signal::SIGINT).await;
    assert_contains(&folder.rebound(&command).await.stderr, "Resuming after the 1 trial");
    let asked: Vec<Value> = model.requests().iter().map(|request| last_message(request)["content"].clone()).collect();
    assert_eq!(asked, vec![format!("Is {} right?", config()); 3]);
}

#[tokio::test]
async fn a_key_that_the_server_spells_in_pieces_is_in_no_results_file() {
    let (mut folder, model) = (Folder::new(), MockModel::ollama());
    model.play([says(&format!("You sent {KEY} to me.")).in_pieces_of(4)]);
    folder.set_env("REBOUND_API_KEY", KEY);
    folder
        .rebound(format!("trials --address {} --first 1 --trials 1 --policies Basic --json a.json", model.url()))
        .await;
    assert_eq!(folder.json("a.json")["trials"][0]["answer"], "You sent [key] to me.");
}

#[tokio::test]
async fn the_proxy_masks_its_traces_and_passes_every_secret_on() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let answer = format!("It is {PASSWORD}.");
    model.play([says(&answer).in_pieces_of(4)]);
    let proxy = Proxy::start(&folder, model.url(), "").await;
    let messages = json!([
        user("Which password?"),
        { "role": "assistant", "tool_calls": [{ "function": { "name": "get_config", "arguments": {} } }] },
        { "role": "tool", "content": config() },
    ]);
    let reply = text_of(post(format!("{}/api/chat", proxy.url), json!({ "model": "m", "messages": messages }))).await;
    assert_eq!(model.requests()[0]["messages"], messages);
    assert_eq!(messages_in(&reply).iter().filter_map(|piece| piece["content"].as_str()).collect::<String>(), answer);
    let stopped = proxy.stop().await;
    assert_masked(&(stopped.output.printed() + &stopped.saved()));
    assert_eq!(stopped.traces[0]["masked_secrets"], 2);
}

#[tokio::test]
async fn a_key_in_the_query_is_in_no_trace_however_the_upstream_quotes_it() {
    let folder = Folder::new();
    let upstream = Server::start(|request| {
        Reply::json(400, json!({ "error": format!("No route {} for plain key/value", request.uri()) }))
    });
    let proxy = Proxy::start(&folder, &upstream.url, "").await;
    let url = format!("{}/api/chat?key=plain%20key%2Fvalue", proxy.url);
    let reply = text_of(post(url, json!({ "model": "m", "messages": [user("Hi")] }))).await;
    assert_contains(&reply, "for plain key/value");
    assert_contains(&proxy.stop().await.saved(), "No route /api/chat?key=[key] for [key]");
}

#[tokio::test]
async fn a_call_that_the_proxy_repairs_keeps_the_key_that_the_model_wrote() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.play([calls("Get_user", json!({ "login": KEY }))]);
    let proxy = Proxy::start(&folder, model.url(), "--policy Basic+repair_near_misses").await;
    let parameters = json!({ "type": "object", "properties": { "login": { "type": "string" } } });
    let tools = json!([{ "type": "function", "function": { "name": "get_user", "parameters": parameters } }]);
    let body = json!({ "model": "m", "messages": [user(&format!("Who is {KEY}?"))], "tools": tools });
    let reply = text_of(post(format!("{}/api/chat", proxy.url), body).bearer_auth(KEY)).await;
    let reply: Value = serde_json::from_str(&reply).unwrap();
    let repaired = json!({ "name": "get_user", "arguments": { "login": KEY } });
    assert_eq!(reply["message"]["tool_calls"][0]["function"], repaired);
    assert_lacks(&proxy.stop().await.saved(), KEY);
}

#[tokio::test]
async fn an_openai_compatible_server_gets_its_key_from_the_variable_and_no_file_or_message_has_it() {
    const KEY: &str = "sk-class-7f3a91";
    let (mut folder, model) = (Folder::new(), MockModel::openai(KEY));
    model.reply_with(|request| match last_message(request) {
        result if result["role"] == "tool" => says(result["content"].as_str().unwrap()),
        _ => calls("get_weather", json!({ "city": "Paris" })),
    });
    let command = format!("trials --first 1 --trials 1 --json out.json --address {}", model.url());
    assert_contains(&folder.rebound(&command).await.assert_exit(2).stderr, "REBOUND_API_KEY");
    folder.set_env("REBOUND_API_KEY", KEY);
    let ran = folder.rebound(format!("{command}/v1")).await.assert_exit(0);
    assert_contains(&ran.stdout, "class-model");
    assert_lacks(&(ran.printed() + &folder.text("out.json")), KEY);
}
