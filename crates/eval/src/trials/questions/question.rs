//! One question of a batch or a suite: what it asks, what it stages, and how a run of it is graded.

use std::collections::BTreeMap;
use std::sync::Arc;

use rebound_base::json::{Object, is_equal};
use rebound_base::text::quote;
use rebound_core::config::{Fault, Outage, Scenario};
use rebound_core::grounding::{Claim, claims};
use rebound_core::report::no_answer;
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::{OutcomeKind, Run, world_state};
use rebound_core::verdict::{Verdict, VerdictReasons};
use serde::{Deserialize, Serialize};

use crate::grading;
use crate::grading::{CallRule, Expectation, Grade, Period, descriptions};

const MAX_TURNS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Question {
    pub question: String,
    /// Asked first, in the same conversation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<QuestionTurn>,
    /// Results are also reported for each group.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub group: String,
    /// Staged for this question, beside those of its batch.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
    /// Turns the outage switch on, at this rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outage: Option<f64>,
    /// That of its first trial, so that a run which was saved as a test comes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_not: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<CallRule>,
    /// How often each of these tools must have acted.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub effects: BTreeMap<String, usize>,
    /// What the final state must hold, by JSON pointer.
    #[serde(default, skip_serializing_if = "Object::is_empty")]
    pub state: Object,
    /// Any of these. Empty for any at all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdict: Vec<Verdict>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QuestionTurn {
    pub question: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<Fault>,
}

impl Question {
    /// The question itself comes last.
    pub fn turns(&self) -> Vec<QuestionTurn> {
        let last = QuestionTurn { question: self.question.clone(), faults: self.faults.clone() };
        self.before.iter().cloned().chain([last]).collect()
    }

    /// The tools that its faults and rules name.
    pub fn tools(&self) -> impl Iterator<Item = &String> {
        let faults = self.before.iter().flat_map(|turn| &turn.faults).chain(&self.faults);
        faults.flat_map(|fault| &fault.tool).chain(self.calls.iter().map(|rule| &rule.tool)).chain(self.effects.keys())
    }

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
        if needs_a_rule && self.rules() == [Expectation::Sourced] {
            return Err("there is no \"must\" or \"must_not\", so any answer would pass".into());
        }
        if let Some(place) = self.state.keys().find(|place| !place.starts_with('/')).map(|place| quote(place)) {
            return Err(format!("the place {place} in the state must start with a slash, as in /orders/0/status"));
        }
        self.must.iter().chain(&self.must_not).try_for_each(|pattern| grading::validate(pattern))
    }

    /// `runs` are its turns. The answer and the verdict are the last one's, and calls and effects count in all.
    pub fn grade(&self, runs: &[Arc<Run>]) -> Grade {
        let Some(run) = runs.last() else { return Grade::Failed };
        if run.answer().is_none() && !self.verdict.contains(&Verdict::Unanswered) {
            return if run.outcome() == Some(OutcomeKind::Capped) { Grade::Capped } else { Grade::Failed };
        }
        match self.broken_rules(runs).first() {
            Some(Expectation::Acts { .. } | Expectation::State { .. }) => Grade::WrongEffects,
            Some(Expectation::Calls(_)) => Grade::WrongCalls,
            Some(Expectation::Lacks(_) | Expectation::Sourced) => Grade::WrongContent,
            Some(Expectation::Has(_)) => Grade::MissingContent,
            Some(Expectation::Verdict(_)) => Grade::WrongVerdict,
            None => Grade::Correct,
        }
    }

    pub fn rules(&self) -> Vec<Expectation> {
        let mut rules = Vec::new();
        rules.extend(self.effects.iter().map(|(tool, times)| Expectation::Acts { tool: tool.clone(), times: *times }));
        rules.extend(self.state.iter().map(|(at, value)| Expectation::State { at: at.clone(), value: value.clone() }));
        rules.extend(self.calls.iter().cloned().map(Expectation::Calls));
        rules.extend(self.must_not.iter().cloned().map(Expectation::Lacks));
        rules.extend(self.must.iter().cloned().map(Expectation::Has));
        rules.extend((!self.verdict.is_empty()).then(|| Expectation::Verdict(self.verdict.clone())));
        if rules.is_empty() { vec![Expectation::Sourced] } else { rules }
    }

    pub fn broken_rules(&self, runs: &[Arc<Run>]) -> Vec<Expectation> {
        let Some(run) = runs.last() else { return Vec::new() };
        let answer = run.answer().unwrap_or_default();
        let has = |pattern: &str| grading::matches(pattern, &answer, Period { from: run.started, to: run.last_event });
        let is_broken = |rule: &Expectation| match rule {
            Expectation::Acts { tool, times } => runs.iter().map(|run| run.effect_count(tool)).sum::<usize>() != *times,
            Expectation::State { at, value } => !is_equal(&world_state::found_at(runs, at), value),
            Expectation::Calls(rule) => {
                let made: usize = runs.iter().map(|run| rule.count_in(run)).sum();
                rule.times.map_or(made == 0, |times| made != times)
            }
            Expectation::Has(pattern) => !has(pattern),
            Expectation::Lacks(pattern) => has(pattern),
            Expectation::Verdict(verdicts) => {
                VerdictReasons::of(runs).is_none_or(|it| !verdicts.contains(&it.verdict()))
            }
            Expectation::Sourced => run.warnings().is_some() || claims(runs, &answer).iter().any(Claim::is_unverified),
        };
        self.rules().into_iter().filter(is_broken).collect()
    }

    /// Why it failed, in sentences. None if it passed.
    pub fn complaints(&self, runs: &[Arc<Run>]) -> Vec<String> {
        if matches!(self.grade(runs), Grade::Capped | Grade::Failed) {
            let explanation = runs.last().and_then(|run| no_answer::explain(run));
            return explanation.map(|it| it.what_happened).into_iter().collect();
        }
        self.broken_rules(runs).iter().map(|rule| descriptions::broken(rule, runs)).collect()
    }
}
