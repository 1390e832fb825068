//! Decides which of a run's faults strike, and keeps note of them for the cards.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{LocalBoxFuture, pending};
use rebound_base::distinct;
use rebound_base::text::decimal;
use rebound_llm::{Invocation, Reply, ToolCall};

use super::{KeyedRng, SILENT};
use crate::config::{Effect, Fault, FaultKind, Layer, Outage, Scenario, ToolCatalogue, Trigger};
use crate::tools::ToolError;
use crate::trace::Run;

// What is counted. The first two are also part of the dice's keys.
pub(super) const REQUEST: &str = "request";
pub(super) const REPLY: &str = "reply";
const CALL: &str = "call to ";
const WRITING: &str = "writing a call to ";

pub struct Injector {
    faults: Vec<Fault>,
    outage: Outage,
    pub(super) tools: Rc<dyn ToolCatalogue>,
    rng: KeyedRng,
    /// For the faults of the server and the model.
    reply_rng: KeyedRng,
    counts: RefCell<HashMap<String, u32>>,
    struck: RefCell<Vec<FaultKind>>,
    /// Those that a repeated call repeats.
    pub(super) last_calls: RefCell<Vec<ToolCall>>,
}

/// The faults of one call to a tool.
pub struct CallFaults<'a> {
    injector: &'a Injector,
    tool: String,
    key: String,
    /// What every attempt meets.
    lasting: Option<ToolError>,
}

impl Injector {
    pub fn new(scenario: &Scenario, tools: Rc<dyn ToolCatalogue>) -> Self {
        let (counts, struck, last_calls) = Default::default();
        Self {
            faults: scenario.faults.clone(),
            outage: scenario.outage,
            tools,
            rng: KeyedRng(scenario.seed),
            reply_rng: KeyedRng(scenario.seed),
            counts,
            struck,
            last_calls,
        }
    }

    /// For many conversations under one seed. A request is keyed by its number alone, so at a rate it would fail in all or none.
    pub fn keyed_by(self, question: &str) -> Self {
        Self { reply_rng: KeyedRng(self.rng.number(question)), ..self }
    }

    /// Counts what a run has been through, so that it goes on to meet the faults that it would have.
    pub fn catch_up(&self, run: &Run) {
        for iteration in &run.iterations {
            for (_, failed) in &iteration.failed_requests {
                self.count(REQUEST);
                self.note_strikes(&failed.injected, &|_| 1);
            }
            let Some(reply) = &iteration.reply else { continue };
            self.count(REQUEST);
            self.count(REPLY);
            self.note_strikes(&iteration.injected, &|fault| self.strikes_in(reply, fault));
            if !reply.calls.is_empty() {
                self.last_calls.replace(reply.calls.clone());
            }
            reply.calls.iter().for_each(|call| drop(self.occasion_of_writing(&call.function)));
            for call in iteration.calls.iter().filter(|call| call.was_tried()) {
                self.occasion_of_call(call.invocation());
                self.note_strikes(&call.injected(), &|fault| match &fault.tool {
                    Some(tool) if *tool != call.invocation().name => 0,
                    _ if fault.kind.strikes_attempts() => call.failed_attempts.len().max(1),
                    _ => 1,
                });
            }
        }
    }

    fn note_strikes(&self, struck: &[FaultKind], times: &dyn Fn(&Fault) -> usize) {
        for (position, fault) in self.faults.iter().enumerate().filter(|(_, fault)| struck.contains(&fault.kind)) {
            for _ in 0..times(fault) {
                self.count(&format!("fault {position}"));
            }
        }
    }

    /// How many chances a fault that struck a reply had in it. The trace only holds the calls as it left them.
    fn strikes_in(&self, reply: &Reply, fault: &Fault) -> usize {
        if !fault.kind.garbles_a_call() && fault.kind != FaultKind::RepeatedCall {
            return 1;
        }
        let was_open_to_it = |call: &Invocation| match fault.kind {
            FaultKind::InventedTool => self.tools.metadata(&call.name).is_none(),
            FaultKind::NumberAsString if call.texts().all(|text| decimal(text).is_none()) => false,
            _ => fault.tool.as_ref().is_none_or(|tool| *tool == call.name),
        };
        reply.calls.iter().filter(|call| was_open_to_it(&call.function)).count()
    }

    /// The faults that have struck since this was last called.
    pub fn take_struck(&self) -> Vec<FaultKind> {
        distinct(self.struck.take())
    }

    /// The same, but they stay noted.
    pub fn struck(&self) -> Vec<FaultKind> {
        distinct(self.struck.borrow().iter().copied())
    }

    pub fn stages(&self, kinds: &[FaultKind]) -> bool {
        self.faults.iter().any(|fault| kinds.contains(&fault.kind))
    }

    /// The same, counting the outage switch, which may have been flipped during the run.
    pub fn may_stage(&self, kinds: &[FaultKind], switch: Option<Outage>) -> bool {
        self.stages(kinds) || (switch.unwrap_or(self.outage).on && kinds.contains(&FaultKind::Outage))
    }

    /// `what`, with how often it has come up in this run.
    pub(super) fn occasion(&self, what: &str) -> String {
        format!("{what} #{}", self.count(what))
    }

    fn occasion_of_call(&self, call: &Invocation) -> String {
        self.count(CALL);
        self.count(&format!("{CALL}{}", call.name));
        self.occasion(&self.tools.call_key(&call.without_idempotency_key()))
    }

    pub(super) fn occasion_of_writing(&self, call: &Invocation) -> String {
        self.count(WRITING);
        self.count(&format!("{WRITING}{}", call.name));
        self.occasion(&format!("written {}", self.tools.call_key(call)))
    }

    /// The number of the request, reply or call that is under way, as [`Trigger::Nth`] counts them for this fault.
    fn ordinal(&self, fault: &Fault) -> u32 {
        let tool = fault.tool.as_deref().unwrap_or_default();
        let what = match fault.kind.layer() {
            Layer::Server => REQUEST.into(),
            Layer::Tool => format!("{CALL}{tool}"),
            Layer::Model if fault.kind.garbles_a_call() => format!("{WRITING}{tool}"),
            Layer::Model => REPLY.into(),
        };
        self.counts.borrow().get(&what).copied().unwrap_or(0)
    }

    fn count(&self, what: &str) -> u32 {
        let mut counts = self.counts.borrow_mut();
        let count = counts.entry(what.into()).or_default();
        *count += 1;
        *count
    }

    /// The fault of this kind that strikes on this occasion, if any. Only ask where one could.
    pub(super) fn strikes(&self, kind: FaultKind, tool: &str, occasion: &str) -> Option<&Fault> {
        let aimed = |fault: &Fault| {
            fault.kind == kind && (!kind.has_target() || fault.tool.as_ref().is_none_or(|it| it == tool))
        };
        let rng = if kind.layer() == Layer::Tool { self.rng } else { self.reply_rng };
        let fires = |position: usize, fault: &Fault| match fault.trigger {
            Trigger::Always => true,
            Trigger::First(times) => self.count(&format!("fault {position}")) <= times,
            Trigger::Nth(number) => self.ordinal(fault) == number && self.count(&format!("nth {position}")) == 1,
            Trigger::Rate(rate) => rng.roll(&format!("{kind:?} {occasion}")) < rate,
        };
        let (_, fault) =
            self.faults.iter().enumerate().find(|(position, fault)| aimed(fault) && fires(*position, fault))?;
        self.struck.borrow_mut().push(kind);
        Some(fault)
    }

    /// For whoever carries a request's faults out by other means than [`super::FaultyModel`].
    pub fn for_request(&self) -> Option<FaultKind> {
        let occasion = self.occasion(REQUEST);
        let mut of_server = FaultKind::ALL.into_iter().filter(|kind| kind.layer() == Layer::Server);
        of_server.find(|kind| self.strikes(*kind, "", &occasion).is_some())
    }

    /// Whether a staged fault spoils every call to this tool. A write's check meets no other faults, so that the model's own
    /// calls meet the same ones under any policy.
    pub fn always_breaks(&self, tool: &str) -> bool {
        self.faults.iter().any(|fault| {
            let spoils = fault.kind.layer() == Layer::Tool
                && !matches!(fault.kind, FaultKind::Slow | FaultKind::HiddenInstruction);
            spoils && fault.trigger == Trigger::Always && fault.tool.as_ref().is_none_or(|it| it == tool)
        })
    }

    pub fn stages_layer(&self, layer: Layer) -> bool {
        self.faults.iter().any(|fault| fault.kind.layer() == layer)
    }

    /// `switch` is the outage switch as it stands now, if it can be flipped during this run.
    pub fn for_call(&self, call: &Invocation, switch: Option<Outage>) -> CallFaults<'_> {
        let key = self.occasion_of_call(call);
        let lasting = self.lasting_error(&call.name, &key, switch.unwrap_or(self.outage));
        CallFaults { injector: self, tool: call.name.clone(), key, lasting }
    }

    fn lasting_error(&self, tool: &str, key: &str, switch: Outage) -> Option<ToolError> {
        if switch.on
            && let Some(service) = self.tools.metadata(tool).and_then(|metadata| metadata.outage_service.as_ref())
            && self.rng.roll(&format!("toggle {key}")) < switch.rate
        {
            self.struck.borrow_mut().push(FaultKind::Outage);
            return Some(ToolError::Unavailable(format!("the {service} service is down")));
        }
        if self.strikes(FaultKind::Outage, tool, key).is_some() {
            return Some(ToolError::Unavailable("its service is down".into()));
        }
        self.strikes(FaultKind::Crash, tool, key).map(|_| ToolError::Unexpected("it crashed".into()))
    }
}

impl CallFaults<'_> {
    /// Goes before an attempt, and fails or delays it. `announce` is called before any wait.
    pub async fn inject(
        &self,
        attempt: u32,
        sleep: &dyn Fn(Duration) -> LocalBoxFuture<'static, ()>,
        announce: &dyn Fn(),
    ) -> Result<(), ToolError> {
        let occasion = format!("{} attempt {attempt}", self.key);
        let strikes = |kind| {
            self.injector.strikes(kind, &self.tool, &occasion).map(|fault| Duration::from_secs(fault.wait_s.into()))
        };
        if let Some(error) = &self.lasting {
            return Err(error.clone());
        }
        if let Some(wait) = strikes(FaultKind::RateLimit) {
            return Err(ToolError::RateLimited { wait: Some(wait) });
        }
        if let Some(wait) = strikes(FaultKind::Slow) {
            announce();
            sleep(wait).await;
        }
        if strikes(FaultKind::Hang).is_some() {
            announce();
            pending::<()>().await;
        }
        // A connection that was reset would leave open whether a write went through.
        let only_reads =
            self.injector.tools.metadata(&self.tool).is_none_or(|metadata| metadata.effect == Effect::Reads);
        let cause = if only_reads { "the connection was reset" } else { "the connection was refused" };
        strikes(FaultKind::Flaky).map_or(Ok(()), |_| Err(ToolError::Unavailable(cause.into())))
    }

    /// Goes after an attempt that has reached its tool.
    pub fn loses_reply(&self, attempt: u32) -> bool {
        self.injector.strikes(FaultKind::ReplyLost, &self.tool, &format!("{} attempt {attempt}", self.key)).is_some()
    }

    /// Goes after a call that has a result.
    pub fn silent_fault(&self) -> Option<&Fault> {
        SILENT.iter().find_map(|(kind, _)| self.injector.strikes(*kind, &self.tool, &self.key))
    }

    pub fn jitter(&self, attempt: u32) -> f64 {
        self.injector.rng.roll(&format!("jitter {} attempt {attempt}", self.key))
    }
}
