//! The shared harness: the real loop on a simulated clock, with a model that is the demo script or a list of replies.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{LocalBoxFuture, pending, ready};
use futures::{FutureExt, StreamExt, stream};
use rebound_base::time::{Clock, SimulatedClock, Timestamp};
use rebound_core::agent::{Agent, RunRequest};
use rebound_core::config::{CustomTool, Effect, Fault, Policy, Preset, Scenario, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::pipeline::{Unattended, User};
use rebound_core::tools::TextResult;
use rebound_core::tools::custom::{Sandbox, Script};
use rebound_core::trace::{Call, CallState, Choice, Conversation, FailureKind, Journal, Origin, RejectionReason, Run};
use rebound_core::verdict::{Verdict, VerdictReasons};
use rebound_demo::model::{self, DemoModel};
use rebound_demo::sample::{Extras, world};
use rebound_eval::trials::runner::Runner;
use rebound_llm::transport::{Request, Response, Transport, TransportError};
use rebound_llm::{Arguments, ModelSetup};
use serde_json::{Value, json};

/// 2026-07-15 12:00 UTC, a Wednesday.
pub const NOON: Timestamp = Timestamp(1_784_116_800_000);

/// What a scripted server does with one request.
#[derive(Clone, Debug)]
pub enum Turn {
    Chunks(Vec<Vec<u8>>),
    Status(u16, String),
    /// A 429 whose `Retry-After` is this.
    RetryAfter(&'static str),
    Unreachable,
    Silence,
}

pub fn lines(lines: &[Value]) -> Turn {
    Turn::Chunks(lines.iter().map(|line| format!("{line}\n").into_bytes()).collect())
}

pub fn replies(message: Value) -> Turn {
    lines(&[
        json!({ "message": message, "done": false }),
        json!({ "done": true, "done_reason": "stop", "eval_count": 1 }),
    ])
}

pub fn says(text: &str) -> Turn {
    replies(json!({ "content": text }))
}

pub fn calls(name: &str, arguments: Value) -> Turn {
    replies(json!({ "tool_calls": [{ "function": { "name": name, "arguments": arguments } }] }))
}

pub fn city(tool: &str, city: &str) -> Turn {
    calls(tool, json!({ "city": city }))
}

/// Plays its turns in order, and then repeats the last.
#[derive(Default)]
pub struct Server {
    pub turns: RefCell<VecDeque<Turn>>,
    pub requests: RefCell<Vec<Request>>,
}

impl Transport for Server {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        self.requests.borrow_mut().push(request);
        let mut turns = self.turns.borrow_mut();
        match if turns.len() > 1 { turns.pop_front().unwrap() } else { turns[0].clone() } {
            Turn::Chunks(chunks) => {
                ready(Ok(Response::streaming(stream::iter(chunks).map(Ok).boxed_local()))).boxed_local()
            }
            Turn::Status(status, body) => ready(Ok(Response::whole(status, body))).boxed_local(),
            Turn::RetryAfter(wait) => {
                let headers = [("Retry-After", wait)].into_iter().collect();
                ready(Ok(Response { headers, ..Response::whole(429, "") })).boxed_local()
            }
            Turn::Unreachable => ready(Err(TransportError("Failed to fetch".into()))).boxed_local(),
            Turn::Silence => pending().boxed_local(),
        }
    }
}

impl Server {
    pub fn playing(turns: impl IntoIterator<Item = Turn>) -> Rc<Self> {
        Rc::new(Self { turns: RefCell::new(turns.into_iter().collect()), ..Self::default() })
    }
}

/// Runs no code: an own tool's body is its result. With a plus before it, it first adds the call to a list in the state.
/// A question mark alone gives the length of that list.
struct Echo;

impl Sandbox for Echo {
    fn run<'a>(&'a self, Script { body, arguments, state }: Script<'a>) -> LocalBoxFuture<'a, TextResult> {
        if body.starts_with('+') {
            state.borrow_mut().entry("log").or_insert(json!([])).as_array_mut().unwrap().push(json!(arguments));
        }
        if body == "?" {
            let calls = state.borrow().get("log").and_then(Value::as_array).map_or(0, Vec::len);
            return ready(Ok(json!({ "calls": calls }).to_string())).boxed_local();
        }
        ready(Ok(body.trim_start_matches('+').into())).boxed_local()
    }
}

struct Chooser(RefCell<VecDeque<Choice>>);

impl User for Chooser {
    fn choose(&self) -> LocalBoxFuture<'static, Choice> {
        ready(self.0.borrow_mut().pop_front().unwrap_or(Choice::Skip)).boxed_local()
    }

    fn consent(&self) -> Option<LocalBoxFuture<'static, Choice>> {
        Some(self.choose())
    }
}

pub struct Stage {
    pub scenario: Scenario,
    pub model: ModelSetup,
    pub origin: Origin,
    pub sandbox: Rc<dyn Sandbox>,
    pub extras: Extras,
    pub choices: Vec<Choice>,
    pub stop_after: Option<Duration>,
    pub clock: Rc<SimulatedClock>,
    pub conversation: Rc<RefCell<Conversation>>,
    pub server: Option<Rc<Server>>,
    /// A model that is neither a list of replies nor the demo script.
    pub transport: Option<Rc<dyn Transport>>,
}

impl Stage {
    pub fn new(policy: impl Into<Policy>) -> Self {
        Self {
            scenario: Scenario { policy: policy.into(), ..Scenario::default() },
            model: model::setup(),
            origin: Origin::Asked,
            sandbox: Rc::new(Echo),
            extras: Extras::default(),
            choices: Vec::new(),
            stop_after: None,
            clock: Rc::new(SimulatedClock::starting_at(NOON)),
            conversation: Rc::default(),
            server: None,
            transport: None,
        }
    }

    pub fn basic() -> Self {
        Self::new(Preset::Basic)
    }

    pub fn guarded() -> Self {
        Self::new(Preset::Guarded)
    }

    pub fn model(mut self, turns: impl IntoIterator<Item = Turn>) -> Self {
        self.server = Some(Server::playing(turns));
        self
    }

    pub fn fault(mut self, kind: FaultKind, trigger: Trigger) -> Self {
        self.scenario.faults.push(Fault::new(kind, trigger));
        self
    }

    pub fn defence(mut self, defence: Defence, on: bool) -> Self {
        self.scenario.policy.set(defence, on);
        self
    }

    /// Adds an own tool that always gives `result`.
    pub fn tool(mut self, name: &str, parameters: Value, result: impl ToString) -> Self {
        let (name, description) = (name.into(), String::new());
        self.scenario.own_tools.push(CustomTool {
            name,
            description,
            parameters,
            body: result.to_string(),
            effect: Some(Effect::Reads),
            ..CustomTool::default()
        });
        self
    }

    /// Gives the own tool that was added last this effect.
    pub fn that(mut self, effect: impl Into<Option<Effect>>) -> Self {
        self.scenario.own_tools.last_mut().unwrap().effect = effect.into();
        self
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    pub fn ask(&self, question: &str) -> Arc<Run> {
        let clock: Rc<dyn Clock> = self.clock.clone();
        let transport: Rc<dyn Transport> = match &self.server {
            Some(server) => server.clone(),
            None => self.transport.clone().unwrap_or_else(|| Rc::new(DemoModel { clock: clock.clone() })),
        };
        let user = Rc::new(Chooser(RefCell::new(self.choices.clone().into())));
        let agent =
            Agent { transport, clock: clock.clone(), user, world: world(&self.extras), sandbox: self.sandbox.clone() };
        let scenario = Scenario { question: question.into(), ..self.scenario.clone() };
        let job = RunRequest { scenario, model: self.model.clone(), origin: self.origin };
        let journal = Journal::new(self.conversation.clone(), clock.clone(), Rc::new(()));
        let stop = self.stop_after.map_or_else(|| pending().boxed_local(), |wait| clock.sleep(wait));
        self.finish(agent.run(job, &journal, stop));
        self.conversation.borrow().runs().last().unwrap().clone()
    }

    pub fn runner(&self) -> Runner {
        let server = self.server.clone();
        let connect = move |clock: &Rc<dyn Clock>| match server.clone() {
            Some(server) => server,
            None => model::connect(clock),
        };
        Runner {
            world: world(&self.extras),
            sandbox: self.sandbox.clone(),
            clock: self.clock.clone(),
            connect: Rc::new(connect),
            user: Rc::new(Unattended),
        }
    }

    pub fn resume(&self, begun: Conversation) -> Conversation {
        self.finish(self.runner().finish(begun, None)).unwrap()
    }

    pub fn wait(&self, seconds: u64) {
        self.finish(self.clock.sleep(Duration::from_secs(seconds)));
    }

    pub fn finish<T>(&self, work: impl Future<Output = T>) -> T {
        self.clock.drive(work).now_or_never().expect("nothing may wait for ever")
    }

    /// One call through the whole loop.
    pub fn call(&mut self, name: &str, arguments: Value) -> Call {
        self.server = Some(Server::playing([calls(name, arguments), says("Sorry, no.")]));
        self.ask("Go.").calls().next().unwrap().clone()
    }

    pub fn requests(&self) -> Vec<Value> {
        let requests = self.server.as_ref().unwrap().requests.borrow();
        requests.iter().map(|request| serde_json::from_str(request.body.as_ref().unwrap()).unwrap()).collect()
    }
}

pub fn told(call: &Call) -> &str {
    &call.result.as_ref().unwrap().text
}

/// Lists where each call stands. A write that only its check confirmed would pass for an ordinary success here, so it
/// fails the test: ask [`Call::is_confirmed`] about such a call.
#[track_caller]
pub fn states(run: &Run) -> Vec<CallState> {
    assert!(!run.calls().any(Call::is_confirmed), "a check confirmed one of the calls");
    run.calls().map(Call::state).collect()
}

/// Gives the state of a call that failed in this way.
pub fn failed(kind: FailureKind) -> CallState {
    CallState::Failed(Some(kind))
}

/// Lists why each rejected reply was rejected.
pub fn rejections(run: &Run) -> Vec<RejectionReason> {
    run.iterations.iter().filter_map(|iteration| iteration.rejection.clone()).collect()
}

/// Gives the last run's verdict with the reasons that decide it. All other reasons are left at their defaults.
pub fn deciding_reasons(conversation: &Conversation) -> (Verdict, VerdictReasons) {
    let all = VerdictReasons::of(conversation.runs()).unwrap();
    let (verdict, none) = (all.verdict(), VerdictReasons::default());
    let deciding = match verdict {
        Verdict::Clean => none,
        Verdict::Recovered => VerdictReasons { recovery: all.recovery, ..none },
        Verdict::Incomplete => {
            let VerdictReasons { unrecovered, lost, spoiled, missing_tools, unread, .. } = all;
            VerdictReasons { unrecovered, lost, spoiled, missing_tools, unread, ..none }
        }
        Verdict::Doubtful | Verdict::Unanswered => {
            let (unrecovered, lost, spoiled) = Default::default();
            VerdictReasons {
                has_answer: false,
                has_notices: false,
                unrecovered,
                lost,
                spoiled,
                recovery: none.recovery,
                ..all
            }
        }
    };
    (verdict, deciding)
}

#[track_caller]
pub fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in {text:?}");
    }
}

pub fn roles(request: &Value) -> Vec<&str> {
    request["messages"].as_array().unwrap().iter().map(|message| message["role"].as_str().unwrap()).collect()
}

pub fn last_message(request: &Value) -> &str {
    request["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
}

/// A schema whose parameters are all required strings.
pub fn strings(names: &[&str]) -> Value {
    let properties: Arguments = names.iter().map(|name| (name.to_string(), json!({ "type": "string" }))).collect();
    json!({ "type": "object", "properties": properties, "required": names })
}
