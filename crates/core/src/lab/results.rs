//! A batch's results, and their JSON and CSV files.

use serde_json::{Value, json};

use super::trials::{Batch, Tally, Trial};
use crate::base::document::{Format, pretty};
use crate::base::time::millis;
use crate::report::{Label, staging};
use crate::scenario::{Catalogue, Grade, Policy};
use crate::trace::{Arguments, Outcome};

const FORMAT: Format = Format { name: "trials", version: 1, limit_mb: 0 };
pub const DEMO_CAVEAT: &str =
    "These results come from the scripted demo model. They are no evidence about real models.";
const COLUMNS: [&str; 15] = [
    "model", "scripted", "policy", "question", "group", "trial", "seed", "verdict", "outcome", "iterations",
    "requests", "tokens", "ms", "calls", "answer",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    pub batch: Batch,
    pub trials: Vec<Trial>,
    /// One for each policy.
    pub tallies: Vec<Tally>,
}

impl Results {
    pub fn new(batch: Batch) -> Self {
        Self { tallies: vec![Tally::default(); batch.policies.len()], trials: Vec::new(), batch }
    }

    pub fn add(&mut self, trial: Trial) {
        if let Some(tally) = self.tallies.get_mut(trial.slot.arm) {
            tally.add(&trial);
            self.trials.push(trial);
        }
    }

    pub fn json(&self, tools: &dyn Catalogue) -> String {
        let Batch { model, base, policies, repeats, .. } = &self.batch;
        let arms: Vec<Value> =
            policies.iter().zip(&self.tallies).map(|(policy, tally)| self.arm(policy, tally)).collect();
        let trials: Vec<Arguments> = self
            .trials
            .iter()
            .map(|trial| COLUMNS.into_iter().map(str::to_owned).zip(self.row(trial)).collect())
            .collect();
        pretty(&FORMAT.wrap(&json!({
            "model": model, "caveat": model.demo.then_some(DEMO_CAVEAT), "system": base.system, "seed": base.seed, "faults": staging::faults(base, tools),
            "repeats": repeats, "planned": self.batch.size(), "arms": arms, "trials": trials,
        })))
    }

    fn arm(&self, policy: &Policy, tally: &Tally) -> Value {
        let failures: Arguments =
            Grade::FAILURES.into_iter().map(|grade| (grade.label().into(), tally.count(grade).into())).collect();
        let group = |group: &str| {
            let (correct, trials) = tally.of_group(&self.batch, group);
            (group.to_owned(), json!({ "correct": correct, "trials": trials }))
        };
        json!({
            "name": policy.name(), "policy": policy, "trials": tally.trials(), "correct": tally.count(Grade::Correct),
            "rate": tally.rate(), "interval": tally.interval(), "pass_k": tally.pass_k(), "requests": tally.requests, "tokens": tally.tokens,
            "requests_per_correct": tally.per_correct(tally.requests as f64), "tokens_per_correct": tally.per_correct(tally.tokens as f64),
            "failures": failures, "groups": self.batch.groups().into_iter().map(group).collect::<Arguments>(),
        })
    }

    fn row(&self, Trial { slot, grade, run }: &Trial) -> [Value; COLUMNS.len()] {
        let (cost, model) = (run.cost(), &self.batch.model);
        let calls: Vec<String> =
            run.calls().map(|call| format!("{} {}", call.asked.signature(), call.label())).collect();
        [
            model.name.as_str().into(),
            model.demo.into(),
            run.policy().name().into(),
            run.question().into(),
            self.batch.questions.get(slot.question).map(|question| question.group.as_str()).into(),
            (slot.repeat + 1).into(),
            run.start.scenario.seed.into(),
            grade.label().into(),
            run.outcome().map(Outcome::name).into(),
            cost.iterations.into(),
            cost.requests.into(),
            cost.tokens.into(),
            millis(cost.time).into(),
            calls.join("; ").into(),
            run.answer().unwrap_or_default().into(),
        ]
    }

    /// With a BOM, by which Excel knows that it is UTF-8.
    pub fn csv(&self) -> String {
        let rows = self.trials.iter().map(|trial| self.row(trial)).map(|row| row.map(|value| cell(&value)).join(","));
        format!("\u{feff}{}\r\n", [COLUMNS.join(",")].into_iter().chain(rows).collect::<Vec<_>>().join("\r\n"))
    }
}

/// All text is quoted, and text that a spreadsheet would run as a formula gets an apostrophe.
fn cell(value: &Value) -> String {
    let Some(text) = value.as_str() else { return value.to_string() };
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}
