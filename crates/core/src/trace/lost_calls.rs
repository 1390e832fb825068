//! Finds the calls that the model meant to make, and that never reached a tool.

use rebound_llm::Invocation;

use super::{Call, RejectionReason, Run};

impl Run {
    /// Lists the calls that a staged fault changed or removed, or that the model wrote as text, and that were never made
    /// properly afterwards. A call whose tool is not known has an empty name.
    pub(crate) fn lost_calls(&self) -> Vec<Invocation> {
        let mut lost: Vec<Invocation> = Vec::new();
        let mut earlier: Vec<&Call> = Vec::new();
        for iteration in &self.iterations {
            let made: Vec<&Call> = iteration.calls.iter().filter(|call| call.reached_tool()).collect();
            let is_new = |meant: &&Invocation| !earlier.iter().any(|it| it.asked.is_spelled_like(meant));
            let mut fresh: Vec<Invocation> = iteration.true_calls.iter().filter(is_new).cloned().collect();
            lost.retain(|meant| !fresh.contains(meant));
            let mut unmatched = Vec::new();
            for call in &made {
                let is_it = |meant: &Invocation| call.invocation().is_spelled_like(meant);
                if !(take(&mut fresh, is_it) || take(&mut lost, is_it) || earlier.iter().any(|it| is_it(&it.asked))) {
                    unmatched.push(call.invocation());
                }
            }
            // A defence may have mended a value too, and a model that tries again may word its call differently.
            for call in unmatched {
                let has_all = |it: &Invocation| {
                    it.name == call.name && it.arguments.keys().all(|name| call.arguments.contains_key(name))
                };
                if !take(&mut fresh, has_all) {
                    take(&mut lost, |meant| meant.name == call.name);
                }
            }
            lost.append(&mut fresh);
            earlier.extend(made);
        }
        let wanted_a_call = self.iterations.iter().filter_map(|iteration| iteration.rejection.as_ref()).any(|it| {
            use RejectionReason::*;
            matches!(it, LeakedCall | UnparsedCall | Dropped | ImitatedResult)
        });
        lost.extend((lost.is_empty() && wanted_a_call && self.calls().next().is_none()).then(Invocation::default));
        lost
    }
}

/// Removes the first call that `fits`, and says whether there was one.
fn take(calls: &mut Vec<Invocation>, fits: impl Fn(&Invocation) -> bool) -> bool {
    calls.iter().position(fits).map(|position| calls.remove(position)).is_some()
}
