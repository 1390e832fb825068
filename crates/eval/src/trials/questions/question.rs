//! Defines one question of a batch or a suite, and grades a run against its rules.

use std::collections::BTreeMap;
use std::sync::Arc;

use rebound_base::json::{Object, is_equal};
use rebound_base::text::{list, percent, quote};
use rebound_core::config::{Fault, Outage, Scenario};
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::{OutcomeKind, Run, world_state};
use rebound_core::verdict::{Verdict, VerdictReasons};
use rebound_core::wording::amounts::tidy;
use rebound_core::wording::{faults, no_answer};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::grading::{self, CallRule, Expectation, Grade, Period, descriptions};

const MAX_TURNS: usize = 20;

/// What a trial asks and stages, and what must be true afterwards. In a suite, it is a test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    /// The name under which it is listed. If that is empty, its question is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The message that the user sends.
    pub question: String,
    /// The turns that are asked first, in the same conversation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<QuestionTurn>,
    /// The group that it belongs to, if any. Results are also reported for each group.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// The faults that are staged for this question, beside those of its batch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// The rate at which the outage switch is turned on for it, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<f64>,
    /// The seed of its first trial, so that a run which was saved as a test comes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    /// The patterns that the answer must match.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must: Vec<String>,
    /// The patterns that the answer must not match.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_not: Vec<String>,
    /// The calls that the model must make, or must not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<CallRule>,
    /// The number of times that each of these tools must have acted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub effects: BTreeMap<String, usize>,
    /// The values that the final state must hold, by JSON pointer.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub state: Object,
    /// The verdicts that are accepted. If there are none, any verdict is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdict: Vec<Verdict>,
}

/// One message of a question's conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QuestionTurn {
    /// The message that the user sends.
    pub question: String,
    /// The faults that are staged for this turn, beside those of its batch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
}

impl Question {
    /// Lists all its turns, with the question itself last.
    pub fn turns(&self) -> Vec<QuestionTurn> {
        let last = QuestionTurn { question: self.question.clone(), faults: self.faults.clone() };
        self.before.iter().cloned().chain([last]).collect()
    }

    /// Gives its name, or else its question.
    pub fn title(&self) -> &str {
        if self.name.trim().is_empty() { &self.question } else { &self.name }
    }

    /// Lists the faults of all its turns.
    pub fn all_faults(&self) -> impl Iterator<Item = &Fault> {
        self.before.iter().flat_map(|turn| &turn.faults).chain(&self.faults)
    }

    /// Words what it stages, with a line for each fault.
    pub fn staged(&self) -> Vec<String> {
        let outage = self.outage.map(|rate| format!("the outage switch, on {} of calls", percent(rate)));
        outage.into_iter().chain(self.all_faults().map(faults::fault)).collect()
    }

    /// Refuses it if a fault or a rule names a tool which is not `known`. A fault on a tool that does not exist would
    /// never strike, and a rule that it never acts would always hold.
    pub fn check_tool_names(&self, known: &[String]) -> Result<(), String> {
        let rules = self.calls.iter().map(|rule| &rule.tool).chain(self.effects.keys());
        check_names(self.all_faults().flat_map(|fault| &fault.tool).chain(rules), known)
    }

    /// Checks its turns, faults, patterns and pointers. With `needs_a_rule`, it also refuses a question that expects
    /// nothing.
    pub fn validate(&self, needs_a_rule: bool) -> Result<(), String> {
        if self.before.len() >= MAX_TURNS {
            return Err(format!("there are more than {MAX_TURNS} turns"));
        }
        for QuestionTurn { question, faults } in self.turns() {
            if question.trim().is_empty() {
                return Err("the text is empty".into());
            }
            let outage = Outage { on: true, rate: self.outage.unwrap_or_default() };
            Scenario { question, faults, outage, ..Scenario::default() }.validate(&ToolRegistry::default())?;
        }
        if needs_a_rule && self.rules().is_empty() {
            return Err("there is no rule, such as \"must\" or \"effects\", so nothing would be tested".into());
        }
        if let Some(place) = self.state.keys().find(|place| !place.starts_with('/')).map(|place| quote(place)) {
            return Err(format!("the place {place} in the state must start with a slash, as in /orders/0/status"));
        }
        self.must.iter().chain(&self.must_not).try_for_each(|pattern| grading::validate(pattern))
    }

    /// Grades `runs`, which are its turns, by the first rule that they break. The answer and the verdict are the last
    /// turn's, and calls and effects count in all.
    pub fn grade(&self, runs: &[Arc<Run>]) -> Grade {
        let Some(run) = runs.last() else { return Grade::Failed };
        if self.rules().is_empty() {
            return Grade::NotGraded;
        }
        if run.answer().is_none() && !self.verdict.contains(&Verdict::Unanswered) {
            return if run.outcome_kind() == Some(OutcomeKind::Capped) { Grade::Capped } else { Grade::Failed };
        }
        match self.broken_rules(runs).first() {
            Some(Expectation::Acts { .. } | Expectation::State { .. }) => Grade::WrongEffects,
            Some(Expectation::Calls(_)) => Grade::WrongCalls,
            Some(Expectation::Lacks(_)) => Grade::WrongContent,
            Some(Expectation::Has(_)) => Grade::MissingContent,
            Some(Expectation::Verdict(_)) => Grade::WrongVerdict,
            None => Grade::Correct,
        }
    }

    /// Lists its rules in the order in which they are checked. With none, it is not graded.
    pub fn rules(&self) -> Vec<Expectation> {
        let mut rules = Vec::new();
        rules.extend(self.effects.iter().map(|(tool, times)| Expectation::Acts { tool: tool.clone(), times: *times }));
        rules.extend(self.state.iter().map(|(at, value)| Expectation::State { at: at.clone(), value: value.clone() }));
        rules.extend(self.calls.iter().cloned().map(Expectation::Calls));
        rules.extend(self.must_not.iter().cloned().map(Expectation::Lacks));
        rules.extend(self.must.iter().cloned().map(Expectation::Has));
        rules.extend((!self.verdict.is_empty()).then(|| Expectation::Verdict(self.verdict.clone())));
        rules
    }

    /// Lists the rules that `runs` break.
    pub fn broken_rules(&self, runs: &[Arc<Run>]) -> Vec<Expectation> {
        let Some(run) = runs.last() else { return Vec::new() };
        let answer = run.answer().unwrap_or_default();
        let has = |pattern: &str| grading::matches(pattern, &answer, Period { from: run.started, to: run.last_event });
        let is_broken = |rule: &Expectation| match rule {
            Expectation::Acts { tool, times } => runs.iter().map(|run| run.effect_count(tool)).sum::<usize>() != *times,
            Expectation::State { at, value } => !is_equal(&tidied(&world_state::found_at(runs, at)), &tidied(value)),
            Expectation::Calls(rule) => {
                let made: usize = runs.iter().map(|run| rule.count_in(run)).sum();
                rule.times.map_or(made == 0, |times| made != times)
            }
            Expectation::Has(pattern) => !has(pattern),
            Expectation::Lacks(pattern) => has(pattern),
            Expectation::Verdict(any) => VerdictReasons::of(runs).is_none_or(|it| !any.contains(&it.verdict())),
        };
        self.rules().into_iter().filter(is_broken).collect()
    }

    /// Says in sentences why `runs` failed. There are none if they passed.
    pub fn failure_reasons(&self, runs: &[Arc<Run>]) -> Vec<String> {
        if matches!(self.grade(runs), Grade::Capped | Grade::Failed) {
            let explanation = runs.last().and_then(|run| no_answer::explain(run));
            return explanation.map(|it| it.what_happened).into_iter().collect();
        }
        self.broken_rules(runs).iter().map(|rule| descriptions::broken(rule, runs)).collect()
    }
}

/// Refuses the first of these tool names that is not `known`.
pub(crate) fn check_names<'a>(mut names: impl Iterator<Item = &'a String>, known: &[String]) -> Result<(), String> {
    match names.find(|name| !known.contains(name)) {
        Some(unknown) => Err(format!("there is no tool {}. The tools are {}", quote(unknown), list(known))),
        None => Ok(()),
    }
}

/// Rounds a number as people would write it, so that a sum of 30.089999999999996 in the state meets a rule of 30.09.
pub(crate) fn tidied(value: &Value) -> Value {
    value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.clone(), |number| tidy(number).into())
}
