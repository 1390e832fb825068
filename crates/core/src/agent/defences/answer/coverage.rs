//! Whether a draft covers the question: each result used, each failure admitted, each fitting tool tried.

use std::sync::Arc;

use super::ADMISSIONS;
use super::evidence::Evidence;
use crate::base::distinct;
use crate::base::figures::{Figure, Kind, figures};
use crate::base::text::{Words, fold};
use crate::question::needs;
use crate::tools::{BUILT_IN_NAMES, cities, currencies, local_time, memory};
use crate::trace::{Call, FailureKind, Invocation, Run, remembered};

/// Questions that a word can answer, with no figure.
const JUDGEMENTS: &[&str] = &[
    "which", "should i", "do i", "will i", "is it raining", "is it sunny", "is it warmer", "is it colder", "than",
    "what day", "weekday", "date", "zone", "timezone",
];
const FILLER: &[&str] = &["sample", "data", "rates", "with", "that", "this", "from", "have", "their", "there"];

pub struct Coverage<'a> {
    runs: &'a [Arc<Run>],
    needs: Vec<Invocation>,
    claims: &'a [Figure],
    words: &'a Words,
    evidence: &'a Evidence,
}

impl<'a> Coverage<'a> {
    pub fn of(runs: &'a [Arc<Run>], claims: &'a [Figure], words: &'a Words, evidence: &'a Evidence) -> Self {
        Self { runs, needs: offered_needs(runs), claims, words, evidence }
    }

    pub fn ignored(&self) -> Vec<String> {
        let Some(run) = self.runs.last() else { return Vec::new() };
        let calls = settled_calls(run);
        let is_needed = |call: &Call| self.needs.iter().any(|need| meets(call.invocation(), need));
        // A model may make calls on the way, or to no purpose. Those need not be reported.
        let any_needed = calls.iter().any(|call| is_needed(call));
        let is_owed =
            |call: &Call| !any_needed || is_needed(call) || !BUILT_IN_NAMES.contains(&call.invocation().name.as_str());
        let any_output = calls.iter().any(|call| call.output().is_some());
        let is_ignored = |call: &Call| match call.output() {
            Some(output) => !self.uses(run, call, output),
            None => (is_needed(call) || !any_output) && !self.words.has_any(ADMISSIONS),
        };
        distinct(
            calls.iter().filter(|call| is_owed(call) && is_ignored(call)).map(|call| call.invocation().signature()),
        )
    }

    fn uses(&self, run: &Run, call: &Call, output: &str) -> bool {
        let call = call.invocation();
        let given = figures(&call.subject());
        let is_given = |figure: &Figure| given.iter().any(|it| it.values().next() == figure.values().next());
        let new: Vec<Figure> =
            figures(output).into_iter().filter(|it| it.kind != Kind::Date && !is_given(it)).collect();
        if new.iter().any(|figure| self.claims.iter().any(|claim| self.evidence.rests_on(claim, figure))) {
            return true;
        }
        let question = Words::of(run.question());
        let is_judgement = question.has_any(JUDGEMENTS)
            || question.iter().next().is_some_and(|first| matches!(first, "is" | "are" | "does"));
        let is_telling = |word: &&str| word.len() > 3 && !FILLER.contains(word) && !question.has(word);
        let result = Words::of(output);
        let mut telling = result.iter().filter(is_telling).peekable();
        let has_nothing_to_quote = telling.peek().is_none();
        let quotes_result = telling.any(|word| self.words.has(word));
        let names_a_side = self.words.has_any(&["yes", "no"])
            || run.calls().any(|it| it.invocation().text("city").is_some_and(|city| self.words.has(city)));
        (is_judgement && (quotes_result || names_a_side))
            || (new.is_empty() && (quotes_result || has_nothing_to_quote || !self.claims.is_empty()))
    }
}

/// The calls that the question asks for and the model has not made.
pub fn untried(runs: &[Arc<Run>]) -> Vec<String> {
    let Some(run) = runs.last() else { return Vec::new() };
    let still_holds = |call: &&Call| call.output().is_some() && call.invocation().name != local_time::NAME;
    let earlier = remembered(runs).flat_map(Run::calls).filter(still_holds);
    let tried: Vec<&Invocation> =
        run.calls().filter(|call| reached_tool(call)).chain(earlier).map(Call::invocation).collect();
    let is_untried = |need: &&Invocation| {
        // A name that is not one of ours may not be a place at all, or the model may know its currency's code.
        let is_doubtful = need.text("city").is_some_and(|city| cities::find(city).is_none())
            || need.text("to_currency").is_some_and(|name| currencies::code(name).is_none());
        let is_excused =
            is_doubtful && run.calls().any(|call| call.invocation().name == need.name && reached_tool(call));
        let is_met = tried.iter().any(|call| meets(call, need)) && tried.iter().any(|call| starts_from(call, need));
        !is_excused && !is_met
    };
    offered_needs(runs).iter().filter(is_untried).map(|need| format!("{} for {}", need.name, need.subject())).collect()
}

fn offered_needs(runs: &[Arc<Run>]) -> Vec<Invocation> {
    let Some(run) = runs.last() else { return Vec::new() };
    let earlier = remembered(runs).next_back().map(|run| needs(run.question(), &[])).unwrap_or_default();
    needs(run.question(), &earlier)
        .into_iter()
        .filter(|need| run.start.tools.iter().any(|tool| tool.name == need.name))
        .collect()
}

fn reached_tool(call: &Call) -> bool {
    call.result.as_ref().is_some_and(|result| result.checked.is_some())
}

/// The last word on each distinct call that reached its tool: a result if there ever was one, else its failure.
pub fn settled_calls(run: &Run) -> Vec<&Call> {
    let mut settled: Vec<(String, &Call)> = Vec::new();
    let counts = |call: &&Call| reached_tool(call) && !memory::TOOL_NAMES.contains(&call.invocation().name.as_str());
    for call in run.calls().filter(counts).filter(|call| call.failure() != Some(FailureKind::NotRun)) {
        let key = call.key();
        match settled.iter_mut().find(|(known, _)| *known == key) {
            Some((_, earlier)) if call.output().is_some() || earlier.output().is_none() => *earlier = call,
            Some(_) => {}
            None => settled.push((key, call)),
        }
    }
    settled.into_iter().map(|(_, call)| call).collect()
}

fn canonical(call: &Invocation, argument: &str) -> Option<String> {
    let text = call.text(argument)?;
    Some(fold(cities::find(text).map(|city| city.name).or_else(|| currencies::code(text)).unwrap_or(text)))
}

fn amount(call: &Invocation) -> Option<f64> {
    call.arguments.get("amount")?.as_f64()
}

/// Whether the call converts the sum that was asked about. For a bare rate, or a currency that we do not know, any will do.
fn starts_from(call: &Invocation, need: &Invocation) -> bool {
    let is_exact = amount(need) != Some(1.0) && need.text("from_currency").and_then(currencies::code).is_some();
    !is_exact || (amount(call), canonical(call, "from_currency")) == (amount(need), canonical(need, "from_currency"))
}

/// Loose on purpose: the model may qualify a city, reach a currency by way of another, or look a rate up backwards.
fn meets(call: &Invocation, need: &Invocation) -> bool {
    let target = |call: &Invocation| canonical(call, "city").or_else(|| canonical(call, "to_currency"));
    if amount(need) == Some(1.0) && canonical(call, "from_currency") == target(need) {
        return true;
    }
    call.name == need.name
        && target(call).zip(target(need)).is_some_and(|(a, b)| a.starts_with(&b) || (a.len() > 2 && b.starts_with(&a)))
}
