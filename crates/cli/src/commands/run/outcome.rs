//! This holds what came of the runs, and judges one from its trace.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rebound_base::distinct;
use rebound_base::text::list;
use rebound_core::config::{Fault, Trigger};
use rebound_core::faults::Layer;
use rebound_core::trace::{Conversation, Failure, Outcome, Run};
use rebound_core::wording::{faults, no_answer};
use rebound_eval::grading::{Expectation, descriptions};
use rebound_eval::trials::questions::Question;
use rebound_proxy::relay::is_known_as;

use super::cases::Case;

/// What came of one run of the agent.
#[derive(Default)]
pub struct RunOutcome {
    /// This is its seed.
    pub seed: u32,
    /// This is what both sides saw.
    pub trace: Conversation,
    /// This is where that is saved, unless nothing was seen.
    pub trace_file: Option<PathBuf>,
    /// These say in short why it fails.
    pub failures: Vec<String>,
    /// Whether the agent itself crashed, or had to be ended.
    pub has_broken_down: bool,
    /// These say in sentences why it proves nothing.
    pub doubts: Vec<String>,
    /// These faults were staged in it, by the run or by a relay's own flags.
    pub faults: Vec<Fault>,
    /// This is the end of what the agent and the check printed.
    pub output: String,
    /// The agent took this long.
    pub time: Duration,
    /// Whether any request came to the model's side.
    pub saw_model: bool,
    /// Whether the relays were defended, if any joined.
    pub relays_defended: Option<bool>,
}

/// What came of one case.
pub struct CaseOutcome {
    /// This was tried.
    pub case: Case,
    /// These are its runs, in order.
    pub runs: Vec<RunOutcome>,
    /// Each run that failed has passed under this.
    pub cure: Option<&'static str>,
    /// This command repeats its first failure.
    pub repeat: Option<String>,
}

impl RunOutcome {
    /// Whether a fault has struck in this run.
    fn met(&self, fault: &Fault) -> bool {
        let is_aimed = |name: &str| fault.tool.as_ref().is_none_or(|tool| is_known_as(tool, name));
        self.trace.runs().iter().any(|run| match fault.kind.layer() {
            Layer::Tool => run.calls().any(|call| call.injected().contains(&fault.kind) && is_aimed(&call.asked.name)),
            Layer::Model | Layer::Server => run.annotations().injected.contains(&fault.kind),
        })
    }

    /// Whether any fault has struck.
    pub fn met_a_fault(&self) -> bool {
        self.faults.iter().any(|fault| self.met(fault))
    }

    /// Whether it has failed.
    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Whether it says anything about the agent: it has failed, or has met each fault that was due.
    pub fn counts(&self) -> bool {
        let is_met = |fault: &Fault| matches!(fault.trigger, Trigger::Rate(_)) || self.met(fault);
        self.has_failed() || (self.doubts.is_empty() && self.faults.iter().all(is_met))
    }

    /// Whether it counts, and has not failed.
    pub fn has_passed(&self) -> bool {
        self.counts() && !self.has_failed()
    }

    /// Says that the model's server failed by itself, if it did. That is no fault of the agent's tools.
    pub fn failure_of_the_model(&self) -> Option<String> {
        let run = self.trace.runs().last().filter(|run| !run.ended_on_a_staged_request())?;
        let Some(Outcome::Failed(Failure::Request(error))) = &run.outcome else { return None };
        Some(format!("The model's server failed. {}", no_answer::failed_request(error)))
    }

    /// Holds the run against the rules of a suite's test.
    pub fn apply_rules(&mut self, test: &Question) {
        let runs = self.trace.runs();
        let known = distinct(runs.iter().flat_map(|run| &run.start.tools).map(|tool| tool.name.clone()));
        let test = with_models_names(test.clone(), &known);
        let needs_the_answer =
            |rule: &Expectation| matches!(rule, Expectation::Has(_) | Expectation::Lacks(_) | Expectation::Verdict(_));
        if let Err(cause) = test.check_tool_names(&known) {
            self.doubts.push(format!("The test cannot be judged: {cause}."));
        } else if !self.saw_model && test.rules().iter().any(needs_the_answer) {
            self.doubts.push("The test has a rule on the answer, and the model's side was not seen.".into());
        } else {
            let words = |rule: &Expectation| descriptions::broken(rule, runs).trim_end_matches('.').to_owned();
            self.failures.extend(test.broken_rules(runs).iter().map(words));
        }
    }

    /// Lists the tools that have acted, each with how often.
    pub fn changes(&self) -> Vec<(String, usize)> {
        let runs: &[Arc<Run>] = self.trace.runs();
        let tools =
            distinct(runs.iter().flat_map(|run| run.side_effects()).map(|(call, _)| call.invocation().name.clone()));
        tools.into_iter().map(|tool| (tool.clone(), runs.iter().map(|run| run.effect_count(&tool)).sum())).collect()
    }
}

/// Gives a test in which each tool has the name that the model knows it by.
fn with_models_names(mut test: Question, known: &[String]) -> Question {
    let renamed = |tool: String| {
        known.iter().filter(|it| is_known_as(&tool, it)).min_by_key(|it| it.len()).cloned().unwrap_or(tool)
    };
    test.faults.clear();
    test.effects = test.effects.into_iter().map(|(tool, times)| (renamed(tool), times)).collect();
    test.calls.iter_mut().for_each(|rule| rule.tool = renamed(rule.tool.clone()));
    test
}

impl CaseOutcome {
    /// Counts the runs that have passed, and those that count.
    pub fn score(&self) -> (usize, usize) {
        (self.runs.iter().filter(|run| run.has_passed()).count(), self.runs.iter().filter(|run| run.counts()).count())
    }

    /// Lists the faults that struck in none of its runs.
    pub fn unstruck(&self) -> Vec<String> {
        let staged = self.runs.iter().flat_map(|run| &run.faults);
        distinct(staged.filter(|fault| !self.runs.iter().any(|run| run.met(fault))).map(faults::fault))
    }

    /// Says what went wrong, and in which runs unless that is all of them.
    pub fn problems(&self) -> String {
        let in_runs = |words: &str, applies: &dyn Fn(&RunOutcome) -> bool| {
            let numbers: Vec<String> =
                (1..).zip(&self.runs).filter(|(_, run)| applies(run)).map(|(it, _)| it.to_string()).collect();
            match numbers.as_slice() {
                [] => None,
                all if all.len() == self.runs.len() => Some(words.to_owned()),
                [one] => Some(format!("{words} (run {one})")),
                some if some.len() > 8 => Some(format!("{words} ({} runs)", some.len())),
                some => Some(format!("{words} (runs {})", some.join(", "))),
            }
        };
        let failures = distinct(self.runs.iter().flat_map(|run| &run.failures));
        let failures =
            failures.into_iter().take(3).filter_map(|words| in_runs(words, &|run| run.failures.contains(words)));
        let unstruck = in_runs("never struck", &|run| !run.counts() && run.doubts.is_empty());
        let unjudged = in_runs("not judged", &|run| !run.counts() && !run.doubts.is_empty());
        failures.chain(unstruck).chain(unjudged).collect::<Vec<_>>().join("; ")
    }
}

/// Says what the runs could not show, each in a sentence.
pub fn blind_spots(cases: &[CaseOutcome]) -> Vec<String> {
    let runs = || cases.iter().flat_map(|case| &case.runs);
    let traces = || runs().flat_map(|run| run.trace.runs());
    let unseen = traces().flat_map(|run| run.calls()).filter(|call| call.tool_side.is_none() && call.reached_tool());
    let unseen = distinct(unseen.map(|call| call.asked.name.as_str()));
    let has_no_answer = |run: &RunOutcome| {
        run.saw_model
            && !run.has_failed()
            && run.trace.runs().last().is_some_and(|last| last.outcome == Some(Outcome::Unrecorded))
    };
    let spots = [
        (!runs().any(|run| run.saw_model)).then(|| {
            "Not seen: the model's side, so what the agent claimed was not checked. Its client must take its address from \
             OPENAI_BASE_URL, ANTHROPIC_BASE_URL or OLLAMA_HOST."
                .into()
        }),
        (!unseen.is_empty()).then(|| {
            format!(
                "Not seen: what really came of the calls to {}. Their faults only changed what the model was told, and no \
                 write of theirs could be held back. Put rebound mcp before their server.",
                list(unseen.iter().take(5))
            )
        }),
        runs().any(has_no_answer).then(|| "Not seen: an answer in words, in some runs, so its claims were not checked there.".into()),
    ];
    spots.into_iter().flatten().collect()
}
