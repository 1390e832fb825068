//! Injects the faults of a tool into one call.

use std::ops::Deref;
use std::time::Duration;

use rebound_llm::Invocation;

use super::{FaultKind, Hook, Injector, ResultHook, Wait};
use crate::config::{Effect, Fault, Outage};
use crate::tools::ToolError;

/// The faults that one call meets, from its first attempt to its result.
pub struct CallFaults<I> {
    injector: I,
    tool: String,
    occasion: String,
    /// The error that every attempt meets.
    lasting: Option<ToolError>,
}

/// What a fault does to an attempt before it reaches its tool.
pub enum Interference {
    /// The attempt fails.
    Fail(ToolError),
    /// The attempt waits, and then goes on.
    Delay(Duration),
    /// The attempt waits for ever.
    Hang,
}

impl Injector {
    /// Counts a call, and gives its faults. `switch` is the outage switch, if it can be flipped during this run.
    pub fn for_call(&self, call: &Invocation, switch: Option<Outage>) -> CallFaults<&Self> {
        CallFaults::of(self, call, switch)
    }

    /// Gives the error of a call to a tool that a fault takes off the list, or has taken off before.
    fn replaced_tool(&self, tool: &str, occasion: &str) -> Option<ToolError> {
        if let Some((_, kind)) = self.replaced.borrow().iter().find(|(gone, _)| gone == tool) {
            self.struck.borrow_mut().push(*kind);
            return Some(ToolError::Gone);
        }
        // A tool is only replaced once, or else a fault that always strikes would rename it for ever.
        let is_new = self.replaced_tools().iter().any(|(_, new_name)| new_name.as_deref() == Some(tool));
        let mut replacing = self.kinds.iter().filter(|kind| !is_new && matches!(kind.hook(), Hook::ReplaceTool(_)));
        let kind = replacing.find(|kind| self.strikes(**kind, tool, occasion).is_some())?;
        self.replaced.borrow_mut().push((tool.into(), *kind));
        Some(ToolError::Gone)
    }

    fn switched_outage(&self, tool: &str, occasion: &str, switch: Outage) -> Option<ToolError> {
        let service = self.tools.metadata(tool)?.outage_service.as_ref()?;
        (switch.on && self.rng.roll(&format!("toggle {occasion}")) < switch.rate).then(|| {
            self.struck.borrow_mut().push(FaultKind::Outage);
            ToolError::Unavailable(format!("the {service} service is down"))
        })
    }
}

impl<I: Deref<Target = Injector>> CallFaults<I> {
    /// Does the same as [`Injector::for_call`], and keeps the injector.
    pub fn of(injector: I, call: &Invocation, switch: Option<Outage>) -> Self {
        let (tool, occasion) = (call.name.clone(), injector.occasion_of_call(call));
        let staged = |kind: &FaultKind| {
            let Hook::FailCall(error) = kind.hook() else { return None };
            injector.strikes(*kind, &tool, &occasion).map(|_| error())
        };
        let lasting = injector
            .replaced_tool(&tool, &occasion)
            .or_else(|| injector.switched_outage(&tool, &occasion, switch.unwrap_or(injector.outage)))
            .or_else(|| injector.kinds.iter().find_map(staged));
        Self { injector, tool, occasion, lasting }
    }

    /// Gives what happens to an attempt before it reaches its tool. A fault only strikes when its item is taken, so one
    /// that comes after a failure or a timeout keeps its chance.
    pub fn before_attempt(&self, attempt: u32) -> impl Iterator<Item = Interference> {
        let effect = self.injector.tools.metadata(&self.tool).map_or(Effect::Reads, |metadata| metadata.effect);
        let staged = self.injector.kinds.iter().filter_map(move |kind| {
            let wait = || self.strikes_attempt(*kind, attempt).map(|fault| Duration::from_secs(fault.wait_s.into()));
            match kind.hook() {
                Hook::FailAttempt { error, .. } => wait().map(|wait| Interference::Fail(error(wait, effect))),
                Hook::DelayAttempt(Wait::Stated) => wait().map(Interference::Delay),
                Hook::DelayAttempt(Wait::Forever) => wait().map(|_| Interference::Hang),
                _ => None,
            }
        });
        self.lasting.clone().map(Interference::Fail).into_iter().chain(staged)
    }

    /// Decides whether the reply is lost, for an attempt that has reached its tool.
    pub fn loses_reply(&self, attempt: u32) -> bool {
        let mut losing = self.injector.kinds.iter().filter(|kind| matches!(kind.hook(), Hook::LoseReply));
        losing.any(|kind| self.strikes_attempt(*kind, attempt).is_some())
    }

    /// Decides whether the tool's server ends, for an attempt that has reached its tool. It gives the attempt's error.
    pub fn kills_server(&self, attempt: u32) -> Option<ToolError> {
        let mut killing = self.injector.kinds.iter().filter(|kind| matches!(kind.hook(), Hook::KillServer));
        let strikes = killing.any(|kind| self.strikes_attempt(*kind, attempt).is_some());
        strikes.then(|| ToolError::Broken("its server ended in mid-call".into()))
    }

    /// Gives the fault that corrupts the call's result, if one strikes, with the function that does it.
    pub fn silent_fault(&self) -> Option<(&Fault, ResultHook)> {
        self.injector.kinds.iter().find_map(|kind| {
            let corrupt = kind.hook().corrupts_result()?;
            Some((self.injector.strikes(*kind, &self.tool, &self.occasion)?, corrupt))
        })
    }

    /// Gives a seeded number in `0.0..1.0` for the wait after this attempt.
    pub(crate) fn jitter(&self, attempt: u32) -> f64 {
        self.injector.rng.roll(&format!("jitter {} attempt {attempt}", self.occasion))
    }

    fn strikes_attempt(&self, kind: FaultKind, attempt: u32) -> Option<&Fault> {
        self.injector.strikes(kind, &self.tool, &format!("{} attempt {attempt}", self.occasion))
    }
}
