//! Injects the faults of a tool into one call.

use std::time::Duration;

use rebound_llm::Invocation;

use super::{FaultKind, Hook, Injector, ResultHook, Wait};
use crate::config::{Effect, Fault, Outage};
use crate::tools::ToolError;

/// The faults that one call meets, from its first attempt to its result.
pub struct CallFaults<'a> {
    injector: &'a Injector,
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
    pub fn for_call(&self, call: &Invocation, switch: Option<Outage>) -> CallFaults<'_> {
        let occasion = self.occasion_of_call(call);
        let lasting = self.switched_outage(&call.name, &occasion, switch.unwrap_or(self.outage)).or_else(|| {
            self.kinds.iter().find_map(|kind| {
                let Hook::FailCall(error) = kind.hook() else { return None };
                self.strikes(*kind, &call.name, &occasion).map(|_| error())
            })
        });
        CallFaults { injector: self, tool: call.name.clone(), occasion, lasting }
    }

    fn switched_outage(&self, tool: &str, occasion: &str, switch: Outage) -> Option<ToolError> {
        let service = self.tools.metadata(tool)?.outage_service.as_ref()?;
        (switch.on && self.rng.roll(&format!("toggle {occasion}")) < switch.rate).then(|| {
            self.struck.borrow_mut().push(FaultKind::Outage);
            ToolError::Unavailable(format!("the {service} service is down"))
        })
    }
}

impl CallFaults<'_> {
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
