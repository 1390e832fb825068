//! Decides which of a run's faults strike, and keeps note of them for the cards.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use rebound_base::distinct;
use rebound_llm::{Invocation, Reply, ToolCall};

use super::{FaultKind, Hook, KeyedRng, Layer, Wait};
use crate::config::{Fault, Outage, Scenario, ToolCatalogue, Trigger};
use crate::trace::Run;

// These name what is counted. The first two are also part of the keys of the random numbers.
pub(super) const REQUEST: &str = "request";
pub(super) const REPLY: &str = "reply";
const CALL: &str = "call to ";
const WRITING: &str = "writing a call to ";

/// An injector that serves calls without end forgets how often it has seen each once it has seen so many.
const MAX_COUNTED: usize = 5000;

/// The faults that a scenario stages, and how far the run has come with each. Its clones share that progress.
#[derive(Clone)]
pub struct Injector {
    faults: Vec<Fault>,
    /// The kinds among `faults`, in the order of their turns.
    pub(super) kinds: Vec<FaultKind>,
    pub(super) outage: Outage,
    pub(super) tools: Rc<dyn ToolCatalogue>,
    pub(super) rng: KeyedRng,
    /// The random numbers for the faults of the server and the model.
    reply_rng: KeyedRng,
    pub(super) counts: Rc<RefCell<HashMap<String, u32>>>,
    /// The number of the call that is under way, among all calls and among those to its tool.
    call_numbers: Cell<(u32, u32)>,
    /// The tools that a fault has taken off the list, each with that fault.
    pub(super) replaced: Rc<RefCell<Vec<(String, FaultKind)>>>,
    pub(super) struck: RefCell<Vec<FaultKind>>,
    /// The calls that the model made last, for a fault that repeats them.
    pub(super) last_calls: RefCell<Vec<ToolCall>>,
    /// The calls of the latest reply as the model wrote them, if a fault has changed or removed them.
    pub(super) true_calls: RefCell<Vec<Invocation>>,
}

impl Injector {
    /// Stages the faults of `scenario` on these tools.
    pub fn new(scenario: &Scenario, tools: Rc<dyn ToolCatalogue>) -> Self {
        let mut kinds = distinct(scenario.faults.iter().map(|fault| fault.kind));
        kinds.sort_unstable_by_key(|kind| kind.turn());
        let (faults, outage, rng) = (scenario.faults.clone(), scenario.outage, KeyedRng(scenario.seed));
        let (counts, call_numbers, replaced, struck, last_calls, true_calls) = Default::default();
        Self {
            faults,
            kinds,
            outage,
            tools,
            rng,
            reply_rng: rng,
            counts,
            call_numbers,
            replaced,
            struck,
            last_calls,
            true_calls,
        }
    }

    /// Gives an injector for one call to these tools, which may be under way at the same time as others.
    pub fn for_concurrent_call(&self, tools: Rc<dyn ToolCatalogue>) -> Self {
        let mut counts = self.counts.borrow_mut();
        if counts.len() > MAX_COUNTED {
            // Only the key of a call has brackets.
            counts.retain(|what, _| !what.ends_with(']'));
        }
        Self { tools, ..self.clone() }
    }

    /// Lists the tools that a fault has taken off the list, each with its new name if it has one.
    pub fn replaced_tools(&self) -> Vec<(String, Option<String>)> {
        let new_name = |(tool, kind): &(String, FaultKind)| match kind.hook() {
            Hook::ReplaceTool(new_name) => (tool.clone(), new_name(tool)),
            _ => (tool.clone(), None),
        };
        self.replaced.borrow().iter().map(new_name).collect()
    }

    /// Makes the faults of requests depend on the question too, for many conversations under one seed. A request is keyed
    /// by its number alone, so a fault at a rate would otherwise strike in all of them or in none.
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
                // A call to a tool that was already gone gave no fault a chance.
                if self.replaced.borrow().iter().any(|(gone, _)| *gone == call.invocation().name) {
                    continue;
                }
                let replacing = call.injected().into_iter().filter(|kind| matches!(kind.hook(), Hook::ReplaceTool(_)));
                self.replaced.borrow_mut().extend(replacing.map(|kind| (call.invocation().name.clone(), kind)));
                self.note_strikes(&call.injected(), &|fault| match &fault.tool {
                    Some(tool) if *tool != call.invocation().name => 0,
                    _ if strikes_attempts(fault) => call.failed_attempts.len().max(1),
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

    /// Counts the chances that a fault which struck a reply had in it. The trace only holds the calls as it left them.
    fn strikes_in(&self, reply: &Reply, fault: &Fault) -> usize {
        let calls = reply.calls.iter().map(|call| &call.function);
        match fault.kind.hook() {
            Hook::RenameTool(_) => calls.filter(|call| self.tools.metadata(&call.name).is_none()).count(),
            Hook::EditArguments { shows_in, .. } => {
                calls.filter(|call| fault.aims_at(&call.name) && shows_in(call)).count()
            }
            Hook::AddCalls(_) => calls.filter(|call| fault.aims_at(&call.name)).count(),
            _ => 1,
        }
    }

    /// Gives the faults that have struck since this was last called.
    pub fn take_struck(&self) -> Vec<FaultKind> {
        distinct(self.struck.take())
    }

    /// Gives the calls that a fault took out of the latest reply, or changed in it.
    pub(crate) fn take_true_calls(&self) -> Vec<Invocation> {
        self.true_calls.take()
    }

    /// Gives the same faults, but leaves them noted.
    pub fn struck(&self) -> Vec<FaultKind> {
        distinct(self.struck.borrow().iter().copied())
    }

    /// Whether any staged fault is of a kind that `fits`.
    pub fn stages(&self, fits: impl Fn(FaultKind) -> bool) -> bool {
        self.kinds.iter().any(|kind| fits(*kind))
    }

    /// Whether a fault could keep a call from its tool. `switch` is the outage switch, if it can be flipped during the run.
    pub(crate) fn may_block_calls(&self, switch: Option<Outage>) -> bool {
        let blocks = |kind: FaultKind| {
            matches!(
                kind.hook(),
                Hook::FailCall(_) | Hook::FailAttempt { .. } | Hook::DelayAttempt(Wait::Forever) | Hook::ReplaceTool(_)
            )
        };
        self.stages(blocks) || switch.unwrap_or(self.outage).on
    }

    /// Whether a staged fault spoils every call to this tool. A write's check meets no other faults, so that the model's own
    /// calls meet the same ones under any policy.
    pub fn always_breaks(&self, tool: &str) -> bool {
        self.faults.iter().any(|fault| fault.trigger == Trigger::Always && is_harmful_to(fault, tool))
    }

    /// Whether a staged fault fails this call to a stand-in. Nothing is counted, so only a fault that strikes always or at a
    /// rate can. `switch` is the outage switch, if it can be flipped during the run.
    pub(crate) fn breaks_stand_in(&self, call: &Invocation, switch: Option<Outage>) -> bool {
        let (roll, switch) =
            (self.rng.roll(&format!("stand-in {}", self.tools.call_key(call))), switch.unwrap_or(self.outage));
        let is_exposed = self.tools.metadata(&call.name).is_some_and(|tool| tool.outage_service.is_some());
        let strikes = |fault: &Fault| {
            is_harmful_to(fault, &call.name) && matches!(fault.trigger, Trigger::Rate(rate) if roll < rate)
        };
        self.always_breaks(&call.name)
            || self.faults.iter().any(strikes)
            || (is_exposed && switch.on && roll < switch.rate)
    }

    /// Counts `what`, and gives it with how often it has come up in this run.
    pub(super) fn occasion(&self, what: &str) -> String {
        format!("{what} #{}", self.count(what))
    }

    pub(super) fn occasion_of_call(&self, call: &Invocation) -> String {
        self.call_numbers.set((self.count(CALL), self.count(&format!("{CALL}{}", call.name))));
        self.occasion(&self.tools.call_key(&call.without_idempotency_key()))
    }

    pub(super) fn occasion_of_writing(&self, call: &Invocation) -> String {
        self.count(WRITING);
        self.count(&format!("{WRITING}{}", call.name));
        self.occasion(&format!("written {}", self.tools.call_key(call)))
    }

    /// Gives the number of the request, reply or call that is under way, as [`Trigger::Nth`] counts them for this fault.
    fn ordinal(&self, fault: &Fault) -> u32 {
        let tool = fault.tool.as_deref().unwrap_or_default();
        let what = match fault.kind.layer() {
            Layer::Server => REQUEST.into(),
            Layer::Tool if tool.is_empty() => return self.call_numbers.get().0,
            Layer::Tool => return self.call_numbers.get().1,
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

    /// Gives the fault of this kind that strikes on this occasion, if any. Asking counts as a chance for it.
    pub(super) fn strikes(&self, kind: FaultKind, tool: &str, occasion: &str) -> Option<&Fault> {
        let is_aimed = |fault: &Fault| fault.kind == kind && (!kind.has_target() || fault.aims_at(tool));
        let rng = if kind.layer() == Layer::Tool { self.rng } else { self.reply_rng };
        let fires = |position: usize, fault: &Fault| match fault.trigger {
            Trigger::Always => true,
            Trigger::First(times) => self.count(&format!("fault {position}")) <= times,
            Trigger::Nth(number) => self.ordinal(fault) == number && self.count(&format!("nth {position}")) == 1,
            Trigger::Rate(rate) => rng.roll(&format!("{} {occasion}", kind.key())) < rate,
        };
        let (_, fault) =
            self.faults.iter().enumerate().find(|(position, fault)| is_aimed(fault) && fires(*position, fault))?;
        self.struck.borrow_mut().push(kind);
        Some(fault)
    }
}

/// Whether the fault has a new chance at each attempt at a call.
fn strikes_attempts(fault: &Fault) -> bool {
    matches!(fault.kind.hook(), Hook::FailAttempt { .. } | Hook::DelayAttempt(_) | Hook::LoseReply | Hook::KillServer)
}

/// Whether the fault spoils a call to this tool when it strikes.
fn is_harmful_to(fault: &Fault, tool: &str) -> bool {
    let is_harmless = matches!(fault.kind.hook(), Hook::DelayAttempt(Wait::Stated) | Hook::AddToResult(_));
    fault.kind.layer() == Layer::Tool && !is_harmless && fault.aims_at(tool)
}
