//! MCP tools, through the whole loop, against a scripted server of either era.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, pending, ready};
use rebound_core::config::{Effect, ToolRules, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::tools::mcp::{HttpMcpClient, McpServer, Trust};
use rebound_core::trace::{Choice, Conversation, Run};
use rebound_core::verdict::Verdict;
use rebound_harness::stage::*;
use rebound_llm::transport::{Method, Request, Response, Transport, TransportError};
use serde_json::{Value, json};

#[derive(Default)]
struct Mcp {
    has_sessions: bool,
    hides_session: bool,
    session: Cell<u32>,
    tools: RefCell<Vec<Value>>,
    /// What the next calls get in place of a result.
    statuses: RefCell<Vec<u16>>,
    calls: RefCell<Vec<Request>>,
    /// It never answers this method.
    ignores: &'static str,
    cancelled: RefCell<Vec<Value>>,
}

impl Mcp {
    fn answer(&self, request: Request) -> Response {
        let message: Value = serde_json::from_str(request.body.as_ref().unwrap()).unwrap();
        let (method, session) = (message["method"].as_str().unwrap(), request.headers.get("mcp-session-id"));
        assert!(self.has_sessions || request.headers.get("mcp-method") == Some(method));
        let page = message["params"]["cursor"].as_str().map_or(0, |cursor| cursor.len() + 1);
        let result = match method {
            "initialize" => json!({ "protocolVersion": "2025-06-18" }),
            _ if self.has_sessions && session.is_none() => return Response::whole(400, "no session"),
            _ if self.has_sessions && session != Some(&self.session.get().to_string()) => {
                return Response::whole(404, "");
            }
            "tools/list" => {
                let tools = self.tools.borrow();
                json!({ "tools": [tools[page]], "nextCursor": (page + 1 < tools.len()).then(|| "x".repeat(page)) })
            }
            "tools/call" => {
                self.calls.borrow_mut().push(request);
                if let Some(status) = self.statuses.borrow_mut().pop() {
                    let error =
                        json!({ "id": message["id"], "error": { "code": -32000, "message": "A session timed out" } });
                    return Response::whole(status, error);
                }
                json!({ "content": [{ "type": "text", "text": "Fine." }] })
            }
            "notifications/cancelled" => {
                self.cancelled.borrow_mut().push(message["params"]["requestId"].clone());
                return Response::whole(202, "");
            }
            _ => return Response::whole(202, ""),
        };
        let reply = json!({ "jsonrpc": "2.0", "id": message["id"], "result": result });
        let session = (!self.hides_session).then(|| ("mcp-session-id", self.session.get().to_string()));
        let headers = [("content-type", "text/event-stream".to_owned())].into_iter().chain(session).collect();
        Response {
            headers,
            ..Response::whole(
                200,
                format!("data: \n\ndata: {{\"method\":\"notifications/progress\"}}\n\ndata: {reply}\n\n"),
            )
        }
    }
}

impl Transport for Mcp {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        if request.method == Method::Delete {
            self.session.set(self.session.get() + 1);
            return ready(Ok(Response::whole(200, ""))).boxed_local();
        }
        let is_ignored = request.body.as_ref().unwrap().contains(&format!(r#""method":"{}""#, self.ignores));
        let response = self.answer(request);
        if is_ignored { pending().boxed_local() } else { ready(Ok(response)).boxed_local() }
    }
}

fn tool(name: &str, annotations: Value) -> Value {
    json!({ "name": name, "inputSchema": { "type": "object" }, "annotations": annotations })
}

fn connected(mcp: Mcp, trust: Trust) -> (Stage, Rc<Mcp>) {
    let tools = [
        tool("peek", json!({ "readOnlyHint": true })),
        tool("set", json!({ "idempotentHint": true })),
        tool("send", Value::Null),
    ];
    mcp.tools.borrow_mut().extend(tools);
    let mcp = Rc::new(mcp);
    let stage = Stage::guarded();
    let client = Rc::new(HttpMcpClient::new(mcp.clone(), stage.clock.clone(), |task| task.now_or_never().unwrap()));
    let server = McpServer { label: "box:1".into(), client, trust };
    (stage.with(|it| it.extras.servers = vec![server]), mcp)
}

#[test]
fn every_page_is_listed_in_either_era_and_annotations_give_the_effect() {
    for has_sessions in [false, true] {
        let (mut stage, _) = connected(Mcp { has_sessions, ..Mcp::default() }, Trust::Only(Vec::new()));
        assert_eq!(told(&stage.call("peek", json!({}))), "Fine.");
        let effects: Vec<Effect> =
            stage.conversation.borrow().runs()[0].start.tools[4..].iter().map(|it| it.metadata.effect).collect();
        assert_eq!(effects, [Effect::Reads, Effect::Repeatable, Effect::Writes]);
    }
}

#[test]
fn a_write_waits_for_consent_unless_it_is_trusted() {
    let cases = [(vec![], Choice::Refuse, 0), (vec![], Choice::Allow, 1), (vec!["send".into()], Choice::Refuse, 1)];
    for (trusted, choice, sent) in cases {
        let (stage, mcp) = connected(Mcp::default(), Trust::Only(trusted));
        let call = stage.with(|it| it.choices = vec![choice]).call("send", json!({}));
        assert_eq!((mcp.calls.borrow().len(), call.side_effects.len()), (sent, sent));
    }
}

#[test]
fn after_a_5xx_a_read_is_tried_again_and_a_write_is_in_doubt() {
    for (name, requests, verdict) in [("peek", 2, Verdict::Recovered), ("send", 1, Verdict::Doubtful)] {
        let (stage, mcp) = connected(Mcp { statuses: vec![502].into(), ..Mcp::default() }, Trust::All);
        let stage = stage.model([calls(name, json!({})), says("Fine.")]);
        stage.ask("Go.");
        assert_eq!((mcp.calls.borrow().len(), stage.conversation.borrow().verdict()), (requests, Some(verdict)));
    }
}

/// Makes a run in which a server's write gets no reply, and a lookup follows it.
pub fn unanswered_write() -> Arc<Run> {
    let (stage, _) = connected(Mcp { statuses: vec![504].into(), ..Mcp::default() }, Trust::All);
    stage.model([calls("send", json!({})), calls("peek", json!({})), says("Fine.")]).ask("Go.")
}

#[test]
fn a_write_with_no_reply_is_not_said_to_have_failed_after_a_check() {
    let run = unanswered_write();
    let [reported] = run.reported_failures()[..] else { panic!("not one failure") };
    assert!(reported.gave_no_outcome() && run.is_remote(reported) && run.writes_in_doubt().is_empty());
}

#[test]
fn a_write_is_only_sent_again_if_the_status_says_that_its_session_is_gone() {
    for (status, sent) in [(400, 2), (200, 1)] {
        let (mut stage, mcp) =
            connected(Mcp { has_sessions: true, statuses: vec![status].into(), ..Mcp::default() }, Trust::All);
        stage.call("send", json!({}));
        assert_eq!(mcp.calls.borrow().len(), sent);
    }
}

#[test]
fn a_staged_fault_strikes_a_server_s_tool() {
    let (stage, mcp) = connected(Mcp::default(), Trust::All);
    assert_eq!(stage.fault(FaultKind::Flaky, Trigger::First(2)).call("peek", json!({})).retries(), 2);
    assert_eq!(mcp.calls.borrow().len(), 1);
}

/// Makes two runs, between which the session expires and `set` gives way to a tool with a built-in tool's name.
fn with_changed_list() -> (Conversation, Rc<Mcp>) {
    let (mut stage, mcp) = connected(Mcp { has_sessions: true, ..Mcp::default() }, Trust::All);
    stage.call("peek", json!({}));
    mcp.session.set(2);
    mcp.tools.borrow_mut()[1] = tool("get_weather", Value::Null);
    assert_eq!(told(&stage.call("mcp_get_weather", json!({}))), "Fine.");
    (stage.conversation.take(), mcp)
}

/// Gives the conversation of [`with_changed_list`].
pub fn changed_list() -> Conversation {
    with_changed_list().0
}

#[test]
fn an_expired_session_is_opened_again_and_changes_in_the_list_show() {
    let (conversation, mcp) = with_changed_list();
    assert_has(mcp.calls.borrow()[1].body.as_ref().unwrap(), &[r#""name":"get_weather""#]);
    let listed = |run: usize| conversation.runs()[run].start.tools[4..].iter().map(|it| &it.name).collect::<Vec<_>>();
    assert_eq!([listed(0), listed(1)], [["peek", "set", "send"], ["peek", "mcp_get_weather", "send"]]);
    assert_has(&conversation.runs()[1].start.notes[0], &["another tool has its name"]);
}

#[test]
fn a_session_header_that_cors_hides_is_named_and_the_run_goes_on() {
    let (stage, _) = connected(Mcp { has_sessions: true, hides_session: true, ..Mcp::default() }, Trust::All);
    let run = stage.ask("Weather in Paris?");
    assert_has(&run.start.notes[0], &["box:1", "expose the header Mcp-Session-Id"]);
    assert!(run.answer().is_some());
}

#[test]
fn an_argument_that_goes_into_a_header_cannot_break_out_of_it() {
    let marked = |name: &str, mark: &str| json!({ "name": name, "inputSchema": { "type": "object", "properties": { "zone": { "x-mcp-header": mark } } } });
    let (mut stage, mcp) = connected(
        Mcp { tools: vec![marked("go", "Zone"), marked("bad", "A: b")].into(), ..Mcp::default() },
        Trust::All,
    );
    stage.call("go", json!({ "zone": "a\r\nb" }));
    assert_eq!(mcp.calls.borrow()[0].headers.get("mcp-param-zone"), Some("=?base64?YQ0KYg==?="));
    assert_has(&stage.conversation.borrow().runs()[0].start.notes[0], &["bad of box:1 is left out"]);
}

#[test]
fn a_long_integer_reaches_a_server_unchanged_or_not_at_all() {
    let by_id =
        json!({ "name": "go", "inputSchema": { "type": "object", "properties": { "id": { "type": "integer" } } } });
    let (mut stage, mcp) = connected(Mcp { tools: vec![by_id].into(), ..Mcp::default() }, Trust::All);
    stage.scenario.policy.set(Defence::CheckSources, false);
    for (id, digits) in
        [(json!(1234567890123456781_u64), "1234567890123456781"), (json!("9999999999999999991"), "9999999999999999991")]
    {
        stage.call("go", json!({ "id": id }));
        assert_has(mcp.calls.take()[0].body.as_ref().unwrap(), &[&format!(r#""id":{digits}}}"#)]);
    }
    for id in ["123456789012345678912", r#""-9876543210987654321""#] {
        let call = stage.call("go", serde_json::from_str(&format!(r#"{{"id": {id}}}"#)).unwrap());
        assert_has(told(&call), &["more digits than can be passed on exactly"]);
        assert!(mcp.calls.borrow().is_empty());
    }
}

#[test]
fn a_call_that_a_timeout_or_stop_abandons_is_cancelled_in_its_session() {
    for stop_after in [None, Some(Duration::from_secs(1))] {
        let (stage, mcp) = connected(Mcp { has_sessions: true, ignores: "tools/call", ..Mcp::default() }, Trust::All);
        stage.with(|it| it.stop_after = stop_after).call("send", json!({}));
        let call: Value = serde_json::from_str(mcp.calls.borrow()[0].body.as_ref().unwrap()).unwrap();
        assert_eq!(mcp.cancelled.take(), [call["id"].clone()]);
    }
    let (mut stage, mcp) = connected(Mcp { has_sessions: true, ..Mcp::default() }, Trust::All);
    stage.call("send", json!({}));
    assert!(mcp.cancelled.borrow().is_empty());
}

#[test]
fn a_server_that_never_lists_its_tools_is_named_and_the_run_goes_on() {
    let run = connected(Mcp { ignores: "tools/list", ..Mcp::default() }, Trust::All).0.ask("Weather in Paris?");
    assert_has(&run.start.notes[0], &["box:1 has not answered in 10 s"]);
    assert!(run.answer().is_some());
}

#[test]
fn a_scenario_that_calls_a_server_s_write_a_read_does_not_spare_it_consent() {
    let (mut stage, mcp) = connected(Mcp::default(), Trust::Only(Vec::new()));
    stage.scenario.tools.insert("send".into(), ToolRules { effect: Some(Effect::Reads), ..ToolRules::default() });
    let call = |name| json!({ "function": { "name": name, "arguments": {} } });
    stage.model([replies(json!({ "tool_calls": [call("peek"), call("send")] })), says("Fine.")]).ask("Go.");
    assert_eq!(mcp.calls.borrow().len(), 1);
}

#[test]
fn a_session_is_ended_when_its_client_is_let_go_of() {
    let (mut stage, mcp) = connected(Mcp { has_sessions: true, ..Mcp::default() }, Trust::All);
    stage.call("peek", json!({}));
    drop(stage);
    assert_eq!(mcp.session.get(), 1);
}
