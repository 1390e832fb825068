//! Carries the attempts at one call to the real server, through the staged faults.
//!
//! The faults stand below the tool pipeline here, so its defences know no more of them than of real ones.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use futures::future::{LocalBoxFuture, pending};
use rebound_base::json::text_at;
use rebound_base::text::clip;
use rebound_base::time::{Clock, Timestamp};
use rebound_base::versioned::compact;
use rebound_core::config::ToolSpec;
use rebound_core::faults::{CallFaults, Injector, Interference, TrueResult};
use rebound_core::tools::mcp::{self, McpError, protocol};
use rebound_core::tools::{ReportedFailure, Tool, ToolError, ToolOutput, ToolResult, classifier};
use rebound_core::trace::{Delivery, FailureKind, Journal};
use rebound_llm::transport::Headers;
use rebound_llm::{Arguments, Invocation};
use serde_json::{Value, json};

use super::call_log::RelayedCall;
use super::json_rpc::{self, CALL};
use super::link::{LinkError, ServerLink, ServerRequest};
use super::tool_list::ListedTool;
use super::write_guard::WriteGuard;

/// The most characters of a server's reply that a trace keeps beside what the agent was told.
const MAX_LOGGED_LENGTH: usize = 2000;

/// What came back from the last attempt at the client's own call.
#[derive(Clone, Default)]
pub(super) enum LastAttempt {
    /// None has ended, or a staged fault took the place of its reply.
    #[default]
    NoReply,
    /// The server gave this response.
    Replied(String),
    /// The link failed, or a staged fault ended the server.
    Unlinked(LinkError),
}

/// All that the tools share while they serve one call of a client's.
pub(super) struct CallScope {
    pub link: Rc<dyn ServerLink>,
    pub clock: Rc<dyn Clock>,
    pub injector: Rc<Injector>,
    pub journal: Journal,
    /// The tool that the client means. A call to any other is a lookup of Rebound's own.
    pub target: Rc<ListedTool>,
    /// The parameters of the client's request, as they came.
    pub params: String,
    pub logged: Rc<RefCell<RelayedCall>>,
    /// What puts a write on record before it is sent, under Safe writes.
    pub write_guard: Option<Rc<WriteGuard>>,
    pub last: RefCell<LastAttempt>,
    pub faults: RefCell<Option<Rc<CallFaults<Rc<Injector>>>>>,
    pub attempts: Cell<u32>,
}

/// One of the server's tools, as the pipeline calls it for one client's call.
pub(super) struct StagedTool(pub Rc<ListedTool>, pub Rc<CallScope>);

impl Tool for StagedTool {
    fn spec(&self) -> ToolSpec {
        self.0.spec.clone()
    }

    fn call<'a>(&'a self, arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        let Self(tool, scope) = self;
        Box::pin(async move {
            match tool.spec.name == scope.target.spec.name {
                true => scope.attempt(arguments).await,
                false => scope.look_up(tool, arguments).await,
            }
        })
    }
}

impl CallScope {
    /// Makes one attempt at the client's call.
    pub async fn attempt(&self, arguments: &Arguments) -> ToolResult {
        let call = Invocation { name: self.target.spec.name.clone(), arguments: arguments.clone() };
        self.last.take();
        if let Some(guard) = &self.write_guard {
            guard.note_sending(&call, &self.journal, self.clock.now()).map_err(ToolError::Unavailable)?;
        }
        let new_faults = || Rc::new(CallFaults::of(self.injector.clone(), &call, None));
        let faults = self.faults.borrow_mut().get_or_insert_with(new_faults).clone();
        let (attempt, mut delay) = (self.attempts.replace(self.attempts.get() + 1), Duration::ZERO);
        for interference in faults.before_attempt(attempt) {
            self.log_faults();
            match interference {
                Interference::Fail(error) => return Err(error),
                Interference::Delay(more) => delay += more,
                Interference::Hang => pending().await,
            }
        }
        let (sent, outcome) = self.deliver(&call).await;
        // A slow tool acts at once and answers late, which is what makes a client's own retry dangerous.
        if !delay.is_zero() {
            self.clock.sleep(delay).await;
        }
        let outcome = self.after_delivery(&faults, attempt, &call, sent, outcome);
        self.log_faults();
        outcome
    }

    /// Applies the faults that strike a reply.
    fn after_delivery(
        &self,
        faults: &CallFaults<Rc<Injector>>,
        attempt: u32,
        call: &Invocation,
        sent: Result<String, LinkError>,
        outcome: ToolResult,
    ) -> ToolResult {
        let is_final = !sent.as_deref().is_ok_and(asks_for_input);
        if is_final && faults.loses_reply(attempt) {
            let failure = ReportedFailure { kind: FailureKind::TimedOut, is_guessed: false };
            return Err(ToolError::Reported(failure, "the request timed out".into()));
        }
        if let Some(error) = is_final.then(|| faults.kills_server(attempt)).flatten() {
            self.link.kill();
            self.last.replace(LastAttempt::Unlinked(LinkError::Broken));
            return Err(error);
        }
        if let Ok(ToolOutput { text: output, .. }) = &outcome
            && let Some((fault, corrupt)) = faults.silent_fault()
        {
            self.logged.borrow_mut().true_output = Some(clip(output, MAX_LOGGED_LENGTH));
            let conversation = self.journal.conversation();
            return Ok(corrupt(&TrueResult { call, output, runs: conversation.runs(), fault, neighbour: None }).into());
        }
        self.last.replace(sent.map_or_else(LastAttempt::Unlinked, LastAttempt::Replied));
        outcome
    }

    /// Sends the call to the server, and logs what the server made of it.
    async fn deliver(&self, call: &Invocation) -> (Result<String, LinkError>, ToolResult) {
        let mut params =
            json_rpc::with_field(&self.params, "name", &compact(&text_at(&self.target.definition, "/name")));
        {
            let mut logged = self.logged.borrow_mut();
            if call.arguments != logged.asked.arguments {
                params = json_rpc::with_field(&params, "arguments", &compact(&call.arguments));
            }
            logged.key = self.target.spec.idempotency_key().and(call.idempotency_key()).map(Value::to_string);
            // This stands if the call is given up on.
            logged.tool_side.deliveries.push(Delivery::Unknown("no reply came".into()));
        }
        let sent = self.link.send(request(&self.target, &call.arguments, params)).await;
        let outcome = classifier::classified(read(&sent), self.target.spec.metadata.effect);
        let deliveries = &mut self.logged.borrow_mut().tool_side.deliveries;
        deliveries.pop();
        deliveries.extend(match &outcome {
            Ok(output) => Some(Delivery::Done(clip(&output.text, MAX_LOGGED_LENGTH))),
            Err(_) if matches!(sent, Err(LinkError::NotSent(_))) => None,
            Err(error) if error.kind().leaves_doubt() => {
                Some(Delivery::Unknown(clip(&error.cause(), MAX_LOGGED_LENGTH)))
            }
            Err(error) => Some(Delivery::Refused(clip(&error.cause(), MAX_LOGGED_LENGTH))),
        });
        (sent, outcome)
    }

    /// Makes a call of Rebound's own. It meets only the faults that always strike.
    pub async fn look_up(&self, tool: &ListedTool, arguments: &Arguments) -> ToolResult {
        if self.injector.always_breaks(&tool.spec.name) {
            return Err(ToolError::Unavailable("an injected fault breaks that tool".into()));
        }
        let params = json!({ "name": text_at(&tool.definition, "/name"), "arguments": arguments });
        read(&self.link.send(request(tool, arguments, with_clients_meta(params, &self.params))).await)
    }

    fn log_faults(&self) {
        self.logged.borrow_mut().injected = self.injector.struck();
    }
}

/// Writes the parameters of a request of Rebound's own, with what the stateless era wants to know about its client.
pub(super) fn with_clients_meta(mut params: Value, clients_params: &str) -> String {
    let meta = json_rpc::field(clients_params, "_meta").and_then(|meta| serde_json::from_str(&meta).ok());
    if let (Some(Value::Object(mut meta)), Some(params)) = (meta, params.as_object_mut()) {
        meta.shift_remove("progressToken");
        params.insert("_meta".into(), meta.into());
    }
    params.to_string()
}

/// Whether a response asks the client for input, so that the call has not ended.
pub(super) fn asks_for_input(response: &str) -> bool {
    let kind = || json_rpc::field(&json_rpc::field(response, "result")?, "resultType");
    response.contains("input_required") && kind().is_some_and(|kind| kind == "\"input_required\"")
}

fn request(tool: &ListedTool, arguments: &Arguments, params: String) -> ServerRequest {
    let mut headers: Headers =
        [("Mcp-Name", mcp::header_value(&text_at(&tool.definition, "/name")))].into_iter().collect();
    mcp::add_parameter_headers(&mut headers, &tool.spec.parameters, arguments);
    let headers = headers.iter().map(|(name, value)| (name.into(), value.into())).collect();
    ServerRequest { method: CALL.into(), params, headers }
}

fn read(sent: &Result<String, LinkError>) -> ToolResult {
    let response = serde_json::from_str(sent.as_ref().map_err(LinkError::clone)?).map_err(|_| McpError::NotMcp);
    mcp::read_result(&response.and_then(protocol::outcome).map_err(mcp::tool_error)?)
}
