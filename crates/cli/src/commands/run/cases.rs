//! This works out what the runs are to stage and expect.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rebound_base::distinct;
use rebound_base::text::{clip, count, quote};
use rebound_base::versioned::ReadError;
use rebound_core::config::{Fault, Scenario, Trigger};
use rebound_eval::suite::Suite;
use rebound_eval::trials::questions::Question;

use super::flags::Flags;
use crate::{fault_flag, input_files};

/// One thing to try several times.
#[derive(Clone)]
pub struct Case {
    /// This names what it stages, such as "reply lost".
    pub name: String,
    /// This names the tools that its faults aim at.
    pub target: String,
    /// These are its faults, limits and rules for tools, its question and its first seed. It has no defences.
    pub scenario: Scenario,
    /// This is the suite's test that it is, with the rules that must hold.
    pub test: Option<Question>,
    /// These flags choose it again.
    pub choice: Vec<String>,
}

impl Case {
    fn staging(scenario: Scenario, choice: Vec<String>) -> Self {
        Self { name: String::new(), target: String::new(), scenario, test: None, choice }.named_for(&[])
    }

    /// Names it for its faults, and for those that a relay stages by itself.
    pub fn named_for(self, others: &[Fault]) -> Self {
        let faults = || self.scenario.faults.iter().chain(others);
        let target = |fault: &Fault| match fault.trigger {
            Trigger::Nth(number @ 2..) => fault.tool.as_ref().map(|tool| format!("{tool}, call {number}")),
            _ => fault.tool.clone(),
        };
        let name = Some(distinct(faults().map(|fault| fault.kind.label())).join(" + ")).filter(|name| !name.is_empty());
        Self {
            name: name.unwrap_or("no faults".into()),
            target: distinct(faults().filter_map(target)).join(", "),
            ..self
        }
    }

    /// Gives the same case with one more fault.
    pub fn with_fault(&self, fault: Fault) -> Self {
        let choice = vec!["--fault".into(), fault_flag::write(&fault)];
        Self::staging(Scenario { faults: vec![fault], ..self.scenario.clone() }, choice)
    }

    /// Whether nothing says what to stage, so that its run only shows which calls the agent makes.
    pub fn is_baseline(&self) -> bool {
        self.scenario.faults.is_empty() && self.test.is_none()
    }

    /// Gives its name with its target.
    pub fn title(&self) -> String {
        if self.target.is_empty() { self.name.clone() } else { format!("{} on {}", self.name, self.target) }
    }
}

/// Gives the cases that the flags ask for. With nothing to stage, that is one baseline.
pub fn of(flags: &Flags) -> Result<Vec<Case>> {
    let chosen: Vec<String> =
        flags.fault.iter().flat_map(|fault| ["--fault".into(), fault_flag::write(fault)]).collect();
    let is_suite = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(ReadError::Foreign { found, .. }) if found.contains("suite"));
    let mut cases = match (input_files::staging(flags.scenario.as_deref(), None), &flags.scenario) {
        (Err(error), Some(path)) if is_suite(&error) => {
            of_suite(&input_files::suite(Path::new(path))?, flags.test, &chosen)?
        }
        (scenario, _) => {
            let Scenario { question, faults, seed, policy, tools, .. } = scenario?;
            ensure!(flags.test.is_none(), "--test picks a test of a suite, and --scenario names no suite.");
            vec![Case::staging(Scenario { question, faults, seed, policy, tools, ..Scenario::default() }, chosen)]
        }
    };
    for case in &mut cases {
        case.scenario.faults.extend(flags.fault.clone());
        case.scenario.seed = flags.seed.unwrap_or(case.scenario.seed.max(1));
        if case.test.is_none() {
            *case = case.clone().named_for(&[]);
        }
    }
    Ok(cases)
}

fn of_suite(suite: &Suite, only: Option<usize>, chosen: &[String]) -> Result<Vec<Case>> {
    let case = |(number, test): (usize, &Question)| {
        let title = quote(&clip(test.title(), 60));
        ensure!(
            test.state.is_empty(),
            "The test {title} has a rule on \"state\", which Rebound cannot see here. Use --check for it."
        );
        ensure!(
            test.before.is_empty(),
            "The test {title} has earlier turns, and an agent's command takes one question."
        );
        ensure!(
            test.outage.is_none(),
            "The test {title} uses the outage switch, which only the sample tools have. Stage a fault."
        );
        let mut policy = suite.policy.clone().unwrap_or_default();
        policy.defences.clear();
        let tools = suite.world.tools.iter().map(|tool| (tool.name.clone(), tool.rules())).collect();
        let (question, faults, seed) = (test.question.clone(), test.faults.clone(), test.seed.unwrap_or(1));
        let scenario = Scenario { question, faults, seed, policy, tools, ..Scenario::default() };
        let choice = [chosen, &["--test".into(), number.to_string()]].concat();
        let name = format!("{number}. {}", clip(test.title(), 40));
        Ok(Case { name, test: Some(test.clone()), ..Case::staging(scenario, choice) })
    };
    let tests = (1..).zip(&suite.cases).filter(|(number, _)| only.is_none_or(|only| only == *number));
    let cases: Vec<Case> = tests.map(case).collect::<Result<_>>()?;
    let has = || format!("There is nothing to run: the suite has {}.", count(suite.cases.len(), "test"));
    Some(cases).filter(|cases| !cases.is_empty()).with_context(has)
}
