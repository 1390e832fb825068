//! Decides which of a run's faults strike, and keeps note of them for the cards.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use futures::future::pending;

use super::Dice;
use crate::base::distinct;
use crate::base::time::Clock;
use crate::scenario::{Catalogue, Effect, Fault, FaultKind, Outage, Scenario, Trigger};
use crate::tools::ToolError;
use crate::trace::Invocation;

pub struct Injector {
    faults: Vec<Fault>,
    outage: Outage,
    pub(super) tools: Rc<dyn Catalogue>,
    dice: Dice,
    counts: RefCell<HashMap<String, u32>>,
    struck: RefCell<Vec<FaultKind>>,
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
    pub fn new(scenario: &Scenario, tools: Rc<dyn Catalogue>) -> Self {
        let (counts, struck) = Default::default();
        Self {
            faults: scenario.faults.clone(),
            outage: scenario.outage,
            tools,
            dice: Dice(scenario.seed),
            counts,
            struck,
        }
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

    /// `what`, with how often it has come up in this run.
    pub(super) fn occasion(&self, what: &str) -> String {
        format!("{what} #{}", self.count(what))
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
        let fires = |position: usize, fault: &Fault| match fault.trigger {
            Trigger::Always => true,
            Trigger::First(times) => self.count(&format!("fault {position}")) <= times,
            Trigger::Rate(rate) => self.dice.roll(&format!("{kind:?} {occasion}")) < rate,
        };
        let (_, fault) =
            self.faults.iter().enumerate().find(|(position, fault)| aimed(fault) && fires(*position, fault))?;
        self.struck.borrow_mut().push(kind);
        Some(fault)
    }

    /// `switch` is the outage switch as it stands now, if it can be flipped during this run.
    pub fn for_call(&self, call: &Invocation, switch: Option<Outage>) -> CallFaults<'_> {
        let key = self.occasion(&call.without_idempotency_key().key(self.tools.as_ref()));
        let lasting = self.lasting_error(&call.name, &key, switch.unwrap_or(self.outage));
        CallFaults { injector: self, tool: call.name.clone(), key, lasting }
    }

    fn lasting_error(&self, tool: &str, key: &str, switch: Outage) -> Option<ToolError> {
        if switch.on
            && let Some(service) = self.tools.traits(tool).and_then(|traits| traits.outage_service.as_ref())
            && self.dice.roll(&format!("toggle {key}")) < switch.rate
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
    pub async fn strike(&self, attempt: u32, clock: &dyn Clock, announce: &dyn Fn()) -> Result<(), ToolError> {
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
            clock.sleep(wait).await;
        }
        if strikes(FaultKind::Hang).is_some() {
            announce();
            pending::<()>().await;
        }
        // A connection that was reset would leave open whether a write went through.
        let only_reads = self.injector.tools.traits(&self.tool).is_none_or(|traits| traits.effect == Effect::Reads);
        let cause = if only_reads { "the connection was reset" } else { "the connection was refused" };
        strikes(FaultKind::Flaky).map_or(Ok(()), |_| Err(ToolError::Unavailable(cause.into())))
    }

    /// Goes after an attempt that has reached its tool.
    pub fn loses_reply(&self, attempt: u32) -> bool {
        self.injector.strikes(FaultKind::ReplyLost, &self.tool, &format!("{} attempt {attempt}", self.key)).is_some()
    }

    /// Goes after a call that has a result.
    pub fn silent_fault(&self) -> Option<&Fault> {
        FaultKind::SILENT.into_iter().find_map(|kind| self.injector.strikes(kind, &self.tool, &self.key))
    }

    pub fn jitter(&self, attempt: u32) -> f64 {
        self.injector.dice.roll(&format!("jitter {} attempt {attempt}", self.key))
    }
}
