//! What comes of an MCP server's results, streams and changes, through the whole loop.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_core::tools::mcp::{HttpMcpClient, McpServer, Trust};
use rebound_core::trace::{CallState, FailureKind};
use rebound_harness::stage::*;
use rebound_llm::transport::{Request, Response, Transport, TransportError};
use serde_json::{Value, json};

/// A stateless server that answers as a function of the test's says.
struct Scripted<F>(F);

impl<F: Fn(&Request, &Value) -> Response> Transport for Scripted<F> {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let message = request.body.as_deref().map(|body| serde_json::from_str(body).unwrap()).unwrap_or_default();
        ready(Ok(self.0(&request, &message))).boxed_local()
    }
}

fn serving(answer: impl Fn(&Request, &Value) -> Response + 'static) -> Stage {
    let stage = Stage::guarded();
    let client = Rc::new(HttpMcpClient::new(Rc::new(Scripted(answer)), stage.clock.clone(), drop));
    stage.with(|it| it.extras.servers = vec![McpServer { label: "box".into(), client, trust: Trust::All }])
}

fn reply(message: &Value, result: Value) -> Response {
    Response::whole(200, json!({ "id": message["id"], "result": result }))
}

fn listing(message: &Value, name: &str) -> Response {
    let promised = json!({ "type": "object", "properties": { "cranes": { "type": "array" } } });
    let tool = json!({ "name": name, "inputSchema": { "type": "object" }, "outputSchema": promised, "annotations": { "readOnlyHint": true } });
    reply(message, json!({ "tools": [tool] }))
}

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

/// Calls a tool that gives these results in turn.
fn call_with(results: Vec<Value>) -> rebound_core::trace::Call {
    let results = RefCell::new(results.into_iter());
    let mut stage = serving(move |_, message| match message["method"] == "tools/list" {
        true => listing(message, "list_cranes"),
        false => reply(message, results.borrow_mut().next().unwrap()),
    });
    stage.call("list_cranes", json!({}))
}

#[test]
fn the_model_gets_structured_content_once() {
    let data = json!({ "cranes": ["North", "South"] });
    for (said, expected) in [
        ("2 cranes.", format!("2 cranes.\n{data}")),
        (&format!("{data:#}"), format!("{data:#}")),
        ("North and South.", "North and South.".into()),
    ] {
        let mut result = text(said);
        result["structuredContent"] = data.clone();
        assert_eq!(call_with(vec![result]).output(), Some(expected.as_str()));
    }
}

#[test]
fn a_result_that_breaks_its_own_schema_is_a_failure() {
    let call = call_with(vec![json!({ "content": [], "structuredContent": { "cranes": "two" } })]);
    assert_eq!(call.state(), failed(FailureKind::Unexpected));
    assert_has(told(&call), &["cranes"]);
}

#[test]
fn an_error_that_may_pass_is_tried_again() {
    let mut busy = text("Rate limit exceeded");
    busy["isError"] = json!(true);
    let call = call_with(vec![busy, text("North.")]);
    assert_eq!((call.state(), call.retries()), (CallState::Ok, 1));
}

#[test]
fn a_result_of_many_megabytes_is_shortened() {
    assert_eq!(call_with(vec![text(&"crane\n".repeat(1_500_000))]).state(), CallState::Ok);
}

#[test]
fn a_server_that_wants_its_state_back_is_called_again_with_it() {
    let mut stage =
        serving(|_, message| match (message["method"] == "tools/list", message["params"]["requestState"] == "s1") {
            (true, _) => listing(message, "list_cranes"),
            (_, true) => reply(message, text("North.")),
            _ => reply(message, json!({ "resultType": "input_required", "requestState": "s1" })),
        });
    assert_eq!(told(&stage.call("list_cranes", json!({}))), "North.");
}

#[test]
fn a_stream_that_the_server_closes_is_resumed_and_the_call_is_made_once() {
    let calls = Rc::new(RefCell::new(Vec::new()));
    let seen = calls.clone();
    let mut stage = serving(move |request, message| match request.headers.get("last-event-id") {
        Some("e1") => {
            let response = json!({ "id": seen.borrow()[0], "result": text("North.") });
            Response::typed(200, "text/event-stream", format!("id: e2\ndata: {response}\n\n"))
        }
        _ if message["method"] == "tools/list" => listing(message, "list_cranes"),
        _ => {
            seen.borrow_mut().push(message["id"].clone());
            Response::typed(200, "text/event-stream", "id: e1\nretry: 100\ndata: \n\n")
        }
    });
    assert_eq!((told(&stage.call("list_cranes", json!({}))), calls.borrow().len()), ("North.", 1));
}

#[test]
fn a_refusal_of_the_token_is_not_taken_for_an_older_server() {
    let requests = Rc::new(Cell::new(0));
    let counted = requests.clone();
    let stage = serving(move |_, _| {
        counted.update(|count| count + 1);
        Response::whole(401, "")
    });
    assert_has(&stage.ask("Hi").start.notes[0], &["wants a token"]);
    assert_eq!(requests.get(), 1);
}

#[test]
fn a_tool_that_is_renamed_in_mid_run_is_listed_again_and_the_model_is_told() {
    let is_renamed = Cell::new(false);
    let stage = serving(move |_, message| match message["params"]["name"].as_str() {
        None => listing(message, if is_renamed.get() { "get_cranes" } else { "list_cranes" }),
        Some("get_cranes") => reply(message, text("North.")),
        Some(_) => {
            is_renamed.set(true);
            Response::whole(200, json!({ "id": message["id"], "error": { "code": -32602, "message": "Unknown tool" } }))
        }
    });
    let stage = stage.model([calls("list_cranes", json!({})), calls("get_cranes", json!({})), says("North.")]);
    assert_eq!(states(&stage.ask("Which cranes?")), [failed(FailureKind::BadInput), CallState::Ok]);
    let second = &stage.requests()[1];
    assert_has(last_message(second), &["list_cranes is now called get_cranes"]);
    assert!(!second["tools"].to_string().contains("list_cranes"));
}
