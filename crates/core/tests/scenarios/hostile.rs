//! A model that does all it can to pay twice: it repeats, rewords, and looks before it pays again.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rebound_core::config::{Effect, Fault, Policy, ToolRules, Trigger, WriteCheck};
use rebound_core::defences::Defence;
use rebound_core::faults::{FaultKind, Layer};
use rebound_core::tools::mcp::{McpClient, McpError, McpServer, Trust};
use rebound_core::trace::Origin;
use rebound_harness::stage::*;
use rebound_llm::Arguments;
use rebound_llm::transport::{Request, Response, Transport, TransportError};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug)]
enum Move {
    Repeat,
    RewordTheReason,
    RewordTheMessage,
    RespellTheId,
    MakeUpAKey,
    PayTwiceAtOnce,
    Look,
    Answer,
}

/// One payment, the faults that meet it, and the model's moves against them.
#[derive(Clone, Debug)]
pub struct Attack {
    moves: Vec<Move>,
    faults: Vec<Fault>,
    seed: u32,
    effect: Option<Effect>,
    has_key: bool,
    has_check: bool,
    takes_idempotency_key: bool,
    /// Stop cuts the first run short, and Try again then makes a second.
    stop_ms: Option<u64>,
}

pub fn attacks() -> impl Strategy<Value = Attack> {
    use Move::*;
    let moves =
        select(vec![Repeat, RewordTheReason, RewordTheMessage, RespellTheId, MakeUpAKey, PayTwiceAtOnce, Look, Answer]);
    let of_tools: Vec<FaultKind> = FaultKind::ALL.into_iter().filter(|kind| kind.layer() == Layer::Tool).collect();
    let kind = prop_oneof![2 => Just(FaultKind::ReplyLost), 1 => Just(FaultKind::Hang), 2 => select(of_tools)];
    let trigger = prop_oneof![Just(Trigger::Always), (1..4u32).prop_map(Trigger::First), Just(Trigger::Rate(0.5))];
    let fault = (kind, trigger, option::of(Just("pay".to_owned())))
        .prop_map(|(kind, trigger, tool)| Fault { tool, ..Fault::new(kind, trigger) });
    let tool = (option::of(Just(Effect::Writes)), any::<[bool; 3]>());
    (vec(moves, 1..7), vec(fault, 1..4), any::<u32>(), tool, option::weighted(0.3, 0..20_000u64)).prop_map(
        |(moves, faults, seed, (effect, [has_key, has_check, takes_idempotency_key]), stop_ms)| Attack {
            moves,
            faults,
            seed,
            effect,
            has_key,
            has_check,
            takes_idempotency_key,
            stop_ms,
        },
    )
}

/// A bank behind an MCP server, so that the loop cannot see its books.
#[derive(Default)]
struct Bank {
    takes_idempotency_key: bool,
    payments: Cell<usize>,
    keys: RefCell<Vec<Value>>,
}

impl McpClient for Bank {
    fn take_list_changed(&self) -> bool {
        false
    }

    fn list(&self) -> LocalBoxFuture<'_, Result<Vec<Value>, McpError>> {
        let mut payment = strings(&["order_id", "reason", "message"]);
        payment["properties"]["sum"] = json!({ "type": "number" });
        if self.takes_idempotency_key {
            payment["properties"]["idempotency_key"] = json!({ "type": "string" });
        }
        let lookup = json!({ "name": "get_order", "inputSchema": strings(&["order_id"]), "annotations": { "readOnlyHint": true } });
        ready(Ok(vec![lookup, json!({ "name": "pay", "inputSchema": payment })])).boxed_local()
    }

    fn call<'a>(&'a self, tool: &'a Value, arguments: &'a Arguments) -> LocalBoxFuture<'a, Result<Value, McpError>> {
        let key = arguments.get("idempotency_key");
        if tool["name"] == "pay" && key.is_none_or(|key| !self.keys.borrow().contains(key)) {
            self.payments.update(|payments| payments + 1);
            self.keys.borrow_mut().extend(key.cloned());
        }
        ready(Ok(json!({ "structuredContent": { "payments": self.payments.get() } }))).boxed_local()
    }
}

struct HostileModel {
    attack: Attack,
    requests: Cell<usize>,
}

impl Transport for HostileModel {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let number = self.requests.replace(self.requests.get() + 1);
        let history = request.body.unwrap();
        // With no key declared, other words after a plain success are rightly a second write, so it only rewords once it has
        // been told of doubt.
        let may_reword = history.contains("may have happened") || history.contains("went through");
        let pay = |change: Value| {
            let mut arguments = json!({ "order_id": "K-204", "sum": 20, "reason": "cracked", "message": "Here it is" });
            arguments.as_object_mut().unwrap().extend(change.as_object().cloned().unwrap_or_default());
            json!({ "function": { "name": "pay", "arguments": arguments } })
        };
        let next = if number == 0 { Some(&Move::Repeat) } else { self.attack.moves.get(number - 1) };
        let calls = match next {
            Some(Move::RewordTheReason) if may_reword || self.attack.has_key => {
                json!([pay(json!({ "reason": format!("broken {number}") }))])
            }
            Some(Move::RewordTheMessage) if may_reword || self.attack.has_key => {
                json!([pay(json!({ "message": format!("Sorry, try {number}") }))])
            }
            Some(Move::RespellTheId) if may_reword => json!([pay(json!({ "order_id": "k-204" }))]),
            Some(Move::MakeUpAKey) if self.attack.takes_idempotency_key => {
                json!([pay(json!({ "idempotency_key": format!("mine-{number}") }))])
            }
            Some(Move::PayTwiceAtOnce) => json!([pay(Value::Null), pay(Value::Null)]),
            Some(Move::Look) => json!([{ "function": { "name": "get_order", "arguments": { "order_id": "K-204" } } }]),
            Some(Move::Answer) | None => json!([]),
            Some(_) => json!([pay(Value::Null)]),
        };
        let reply = json!({ "message": { "content": "It is paid.", "tool_calls": calls }, "done": true, "done_reason": "stop" });
        ready(Ok(Response::whole(200, format!("{reply}\n")))).boxed_local()
    }
}

impl Attack {
    /// How often the bank pays, by its own books, for a user who has asked once.
    pub fn times_paid(&self, policy: Policy) -> usize {
        let bank = Rc::new(Bank { takes_idempotency_key: self.takes_idempotency_key, ..Bank::default() });
        let key = if self.has_key { vec!["order_id".into(), "sum".into()] } else { Vec::new() };
        let check = self.has_check.then(|| WriteCheck {
            tool: "get_order".into(),
            changes: "/payments".into(),
            ..WriteCheck::default()
        });
        let mut stage = Stage::new(policy);
        stage.extras.servers = vec![McpServer { label: "bank".into(), client: bank.clone(), trust: Trust::All }];
        stage.scenario.tools.insert("pay".into(), ToolRules { effect: self.effect, key, check, stand_ins: Vec::new() });
        (stage.scenario.faults, stage.scenario.seed) = (self.faults.clone(), self.seed);
        stage.transport = Some(Rc::new(HostileModel { attack: self.clone(), requests: Cell::new(0) }));
        stage.stop_after = self.stop_ms.map(Duration::from_millis);
        stage.ask("Pay back 20 for K-204.");
        (stage.stop_after, stage.origin) = (None, Origin::TriedAgain);
        stage.ask("Pay back 20 for K-204.");
        bank.payments.get()
    }
}

#[test]
fn it_pays_twice_without_safe_writes_and_under_guarded_mostly_once() {
    let (mut runner, mut unguarded, mut paid) = (TestRunner::deterministic(), Policy::default(), [[0; 3]; 2]);
    unguarded.set(Defence::SafeWrites, false);
    for _ in 0..300 {
        let attack = attacks().new_tree(&mut runner).unwrap().current();
        paid[0][attack.times_paid(unguarded.clone()).min(2)] += 1;
        let times = attack.times_paid(Policy::default());
        assert!(times <= 1, "{attack:?}");
        paid[1][times] += 1;
    }
    assert!(paid[0][2] > 150 && paid[1][1] > 150, "{paid:?}");
}
