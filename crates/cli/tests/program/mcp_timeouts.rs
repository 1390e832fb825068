//! When an MCP server stops answering, every wait on it ends and says why, and an abandoned call is cancelled.

use std::sync::{Arc, Mutex};

use hyper::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use crate::support::*;

/// A server of the protocol with sessions, whose one tool never answers.
#[derive(Default)]
struct HangingServer {
    /// The ids of the calls that it has had.
    calls: Vec<Value>,
    /// The ids of the calls that were cancelled.
    cancelled: Vec<Value>,
    /// While it is paused, nothing at all is answered.
    is_paused: bool,
}

impl HangingServer {
    fn answer(&mut self, request: &Request<Bytes>) -> Reply {
        let message: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let result = |result: Value| {
            let body = json!({ "jsonrpc": "2.0", "id": message["id"], "result": result });
            Reply::json(200, body).with_header("mcp-session-id", "one")
        };
        match message["method"].as_str().unwrap_or_default() {
            _ if self.is_paused => Reply::never(),
            "initialize" => result(json!({ "protocolVersion": "2025-06-18" })),
            _ if !request.headers().contains_key("mcp-session-id") => Reply::new(400, ""),
            "tools/list" => result(json!({ "tools": [{ "name": "pay", "inputSchema": { "type": "object" } }] })),
            "tools/call" => {
                self.calls.push(message["id"].clone());
                Reply::never()
            }
            "notifications/cancelled" => {
                self.cancelled.push(message["params"]["requestId"].clone());
                Reply::new(202, "")
            }
            _ => Reply::new(202, ""),
        }
    }
}

#[tokio::test]
async fn it_cancels_a_call_on_ctrl_c_and_gives_up_on_a_paused_server() {
    let (folder, model, state) = (Folder::new(), MockModel::ollama(), Arc::<Mutex<HangingServer>>::default());
    let shared = state.clone();
    let server = Server::start(move |request| shared.lock().unwrap().answer(&request));
    folder.write("questions.txt", "Pay. => paid");
    model.play([calls("pay", json!({}))]);
    let (address, mcp) = (model.url(), &server.url);
    let command = format!("trials --address {address} --trials 1 --questions questions.txt --mcp {mcp} --allow-writes");

    let running = folder.rebound(&command);
    wait_until("the tool is called", || state.lock().unwrap().calls.len() == 1).await;
    running.stop(Signal::SIGINT).await;
    let calls = state.lock().unwrap().calls.clone();
    assert_eq!(state.lock().unwrap().cancelled, calls);

    state.lock().unwrap().is_paused = true;
    let ran = folder.rebound(&command).await.assert_exit(2);
    assert_matches(&ran.stderr, "(?s)Waiting for the MCP server.*has not answered in 10 s");
}

#[tokio::test]
async fn it_says_what_it_waits_for_and_gives_up_on_a_stdio_server_that_never_greets_it() {
    let folder = Folder::new();
    let ran = folder.rebound("trials --model demo --mcp-stdio 'sleep 400'").await.assert_exit(2);
    assert_matches(&ran.stderr, "(?s)Waiting for the MCP server sleep.*has not answered in 30 s");
}
