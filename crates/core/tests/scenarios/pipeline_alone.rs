//! The tool pipeline serves calls that come straight from a client, with no model and no agent.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::time::timeout;
use rebound_core::config::Trigger;
use rebound_core::faults::{FaultKind, Injector};
use rebound_core::pipeline::{FinishedCall, Runtime, ToolPipeline, Unattended};
use rebound_core::tools::ToolRegistry;
use rebound_core::tools::mcp::{McpClient, McpError, McpServer, Trust, list_all};
use rebound_core::trace::{CallState, Conversation, FailureKind, Journal, Outcome, Status, file};
use rebound_harness::stage::*;
use rebound_llm::{Arguments, Invocation, ToolCall};
use serde_json::{Value, json};

/// An MCP server with a tool that reads and one that writes. Both give `result`.
struct Shop {
    result: Value,
    /// The name of the tool of each call that has reached it.
    received: RefCell<Vec<Value>>,
}

impl McpClient for Shop {
    fn take_list_changed(&self) -> bool {
        false
    }

    fn list(&self) -> LocalBoxFuture<'_, Result<Vec<Value>, McpError>> {
        let tool = |name, reads| json!({ "name": name, "inputSchema": strings(&["item"]), "annotations": { "readOnlyHint": reads } });
        ready(Ok(vec![tool("look", true), tool("order", false)])).boxed_local()
    }

    fn call<'a>(&'a self, tool: &'a Value, _: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>> {
        self.received.borrow_mut().push(tool["name"].clone());
        ready(Ok(self.result.clone())).boxed_local()
    }
}

/// A pipeline in front of a [`Shop`]. The stage only lends its scenario, its clock and its conversation.
struct Client<'a> {
    stage: &'a Stage,
    pipeline: ToolPipeline<'a>,
    sent: Cell<usize>,
}

impl Client<'_> {
    async fn send(&self, tool: &str, item: &str) -> FinishedCall {
        let id = self.sent.replace(self.sent.get() + 1).to_string();
        self.pipeline.call(ToolCall { id, function: Invocation::new(tool, json!({ "item": item })) }).await
    }

    fn call(&self, tool: &str, item: &str) -> FinishedCall {
        self.stage.finish(self.send(tool, item))
    }

    /// Drops the call's future after a second, as a server does when its client has gone.
    fn abandon(&self, tool: &str, item: &str) {
        assert!(
            self.stage.finish(timeout(&*self.stage.clock, Duration::from_secs(1), self.send(tool, item))).is_none()
        );
    }
}

/// Lets `session` make its calls, and gives the conversation and the calls that reached the shop.
///
/// It also checks that the conversation can be written and read back, both while its last run is open and once it is closed.
fn serve(stage: Stage, result: Value, session: impl FnOnce(&Client<'_>)) -> (Conversation, Vec<Value>) {
    let shop = Rc::new(Shop { result, received: RefCell::default() });
    let server = McpServer { label: "shop".into(), client: shop.clone(), trust: Trust::All };
    let mut tools = ToolRegistry::default();
    for tool in stage.finish(list_all(&[server], HashSet::new(), &*stage.clock)).tools {
        tools.add(Rc::new(tool));
    }
    let (scenario, clock) = (&stage.scenario, &*stage.clock);
    let injector = &Injector::new(scenario, Rc::new(tools.clone()));
    let journal = &Journal::new(stage.conversation.clone(), stage.clock.clone(), Rc::new(()));
    let pipeline = ToolPipeline::new(Runtime { tools: &tools, scenario, injector, user: &Unattended, clock, journal });
    session(&Client { stage: &stage, pipeline, sent: Cell::new(0) });

    let reopened = || file::read(&file::write("T", &journal.conversation()), &ToolRegistry::default()).unwrap().1;
    assert!(reopened().entries().starts_with(journal.conversation().entries()));
    journal.close(Outcome::Unrecorded);
    assert_eq!(reopened(), *journal.conversation());
    (stage.conversation.take(), shop.received.take())
}

fn fine() -> Value {
    json!({ "content": [{ "type": "text", "text": "Fine." }] })
}

fn all_states(conversation: &Conversation) -> Vec<CallState> {
    conversation.runs().iter().flat_map(|run| states(run)).collect()
}

#[test]
fn a_call_that_fails_twice_is_retried_until_it_works() {
    let (conversation, received) =
        serve(Stage::guarded().fault(FaultKind::Flaky, Trigger::First(2)), fine(), |client| {
            let FinishedCall { result, output } = client.call("look", "lamp");
            assert_eq!((result.status, output.unwrap().text), (Status::Ok, "Fine.".into()));
        });
    let run = &conversation.runs()[0];
    assert_eq!((run.calls().next().unwrap().retries(), received), (2, vec![json!("look")]));
    assert_eq!(run.annotations().injected, [FaultKind::Flaky]);
}

#[test]
fn a_write_whose_reply_is_lost_is_not_sent_twice() {
    let stage = Stage::guarded().fault(FaultKind::ReplyLost, Trigger::First(1));
    let (conversation, received) = serve(stage, fine(), |client| {
        assert_eq!([(); 2].map(|()| client.call("order", "lamp").output), [None, None]);
    });
    assert_eq!(all_states(&conversation), [FailureKind::TimedOut, FailureKind::Repeated].map(failed));
    assert_eq!(received, ["order"]);
}

#[test]
fn content_blocks_and_structured_content_come_out_unchanged_also_from_an_error() {
    let blocks = vec![
        json!({ "type": "text", "text": "A lamp. ".repeat(2000), "annotations": { "priority": 0.5 } }),
        json!({ "type": "image", "data": "aGk=", "mimeType": "image/png", "_meta": { "a": 1 } }),
        json!({ "type": "resource", "resource": { "uri": "shop://lamp", "text": "<|turn>" } }),
        json!({ "type": "hologram", "depth": 3 }),
    ];
    let structured = json!({ "stock": [1, 2.5, null], "id": 1234567890123456781_u64 });
    for (is_error, failure) in [(false, None), (true, Some(FailureKind::Declined))] {
        let result = json!({ "content": blocks, "structuredContent": structured, "isError": is_error });
        serve(Stage::guarded(), result, |client| {
            for tool in ["look", "order"] {
                let FinishedCall { result, output } = client.call(tool, "lamp");
                let output = output.unwrap();
                assert_eq!(
                    (result.failure, &output.blocks, output.structured.as_deref()),
                    (failure, &blocks, Some(&structured))
                );
            }
        });
    }
}

#[test]
fn a_call_that_never_reaches_a_tool_has_no_output() {
    let (conversation, received) =
        serve(Stage::guarded(), fine(), |client| assert_eq!(client.call("dance", "").output, None));
    assert_eq!((all_states(&conversation), received), (vec![failed(FailureKind::UnknownTool)], vec![]));
}

#[test]
fn a_call_that_was_dropped_is_cut_short_and_the_next_one_runs() {
    let (conversation, received) =
        serve(Stage::guarded().fault(FaultKind::Hang, Trigger::First(1)), fine(), |client| {
            client.abandon("look", "lamp");
            assert_eq!(client.call("look", "desk").output.unwrap().text, "Fine.");
        });
    assert_eq!((all_states(&conversation), received), (vec![CallState::CutShort, CallState::Ok], vec![json!("look")]));
}

/// Gives the faults that are recorded for a call that hangs and is dropped, and for the call after it.
fn faults_around_a_dropped_call() -> Vec<Vec<FaultKind>> {
    let (conversation, _) = serve(Stage::guarded().fault(FaultKind::Hang, Trigger::First(1)), fine(), |client| {
        client.abandon("look", "lamp");
        client.call("look", "desk");
    });
    conversation.runs().iter().flat_map(|run| run.calls()).map(|call| call.injected()).collect()
}

#[test]
fn a_dropped_call_keeps_the_mark_of_its_fault() {
    assert_eq!(faults_around_a_dropped_call()[0], [FaultKind::Hang]);
}

#[test]
fn the_fault_of_a_dropped_call_is_not_blamed_on_the_next() {
    assert_eq!(faults_around_a_dropped_call()[1], []);
}

#[test]
fn a_write_that_was_dropped_after_it_was_sent_is_not_sent_again() {
    let stage = Stage::guarded().fault(FaultKind::ReplyLost, Trigger::First(1));
    let (conversation, received) = serve(stage, fine(), |client| {
        client.abandon("order", "lamp");
        client.call("order", "lamp");
    });
    assert_eq!(all_states(&conversation), [CallState::CutShort, failed(FailureKind::Repeated)]);
    assert_eq!(received, ["order"]);
}

#[test]
fn more_calls_than_one_run_holds_go_on_in_the_next() {
    let (conversation, received) = serve(Stage::guarded(), fine(), |client| {
        (0..520).for_each(|number| drop(client.call("look", &format!("lamp number {number}"))));
    });
    assert_eq!((all_states(&conversation), received.len()), (vec![CallState::Ok; 520], 520));
    assert!(conversation.runs().len() > 1);
}
