//! Holds the calls that a model made against those that its question asks for.

use std::sync::Arc;

use rebound_base::text::fold;
use rebound_core::agent::CallPlanner;
use rebound_core::trace::{Call, Run, remembered};
use rebound_llm::Invocation;

use super::{is_plain_lookup, needed_calls};
use crate::sample::{cities, currencies, local_time};

/// The planner that tells the core which calls to the sample tools a run has left out.
pub struct SamplePlanner;

impl CallPlanner for SamplePlanner {
    fn missing_calls(&self, runs: &[Arc<Run>]) -> Vec<Invocation> {
        let Some(run) = runs.last() else { return Vec::new() };
        if run.calls().next().is_none() && !is_plain_lookup(run.question()) {
            return Vec::new();
        }
        let still_holds = |call: &&Call| call.output().is_some() && call.invocation().name != local_time::NAME;
        let earlier = remembered(runs).flat_map(Run::calls).filter(still_holds);
        let tried: Vec<&Invocation> =
            run.calls().filter(|call| call.reached_tool()).chain(earlier).map(Call::invocation).collect();
        let is_met = |need: &Invocation| {
            tried.iter().any(|call| meets(call, need)) && tried.iter().any(|call| starts_from(call, need))
        };
        let is_offered = |need: &Invocation| run.start.tools.iter().any(|tool| tool.name == need.name);
        let is_missing = |need: &Invocation| is_offered(need) && !is_excused(run, need) && !is_met(need);
        let earlier_needs =
            remembered(runs).next_back().map(|run| needed_calls(run.question(), &[])).unwrap_or_default();
        needed_calls(run.question(), &earlier_needs).into_iter().filter(is_missing).collect()
    }
}

/// Tells whether any call to the tool will do for this need. That is so for a name that is not one of ours, which may
/// not be a place at all, or whose currency's code the model may know.
fn is_excused(run: &Run, need: &Invocation) -> bool {
    let is_doubtful = need.text("city").is_some_and(|city| cities::find(city).is_none())
        || need.text("to_currency").is_some_and(|name| currencies::code(name).is_none());
    is_doubtful && run.calls().any(|call| call.invocation().name == need.name && call.reached_tool())
}

fn canonical(call: &Invocation, argument: &str) -> Option<String> {
    let text = call.text(argument)?;
    Some(fold(cities::find(text).map(|city| city.name).or_else(|| currencies::code(text)).unwrap_or(text)))
}

fn amount(call: &Invocation) -> Option<f64> {
    call.arguments.get("amount")?.as_f64()
}

/// Tells whether the call converts the sum that was asked about. For a bare rate, or a currency that we do not know,
/// any will do.
fn starts_from(call: &Invocation, need: &Invocation) -> bool {
    let is_exact = amount(need) != Some(1.0) && need.text("from_currency").and_then(currencies::code).is_some();
    !is_exact || (amount(call), canonical(call, "from_currency")) == (amount(need), canonical(need, "from_currency"))
}

/// Tells whether the call is about the city or currency that is needed. It is loose on purpose: the model may qualify a
/// city, reach a currency by way of another, or look a rate up backwards.
fn meets(call: &Invocation, need: &Invocation) -> bool {
    let target = |call: &Invocation| canonical(call, "city").or_else(|| canonical(call, "to_currency"));
    if amount(need) == Some(1.0) && canonical(call, "from_currency") == target(need) {
        return true;
    }
    call.name == need.name
        && target(call).zip(target(need)).is_some_and(|(a, b)| a.starts_with(&b) || (a.len() > 2 && b.starts_with(&a)))
}
