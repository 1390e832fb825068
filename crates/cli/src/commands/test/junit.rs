//! This writes the results as JUnit XML: a test suite for each arm, and a test case for each trial.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use rebound_core::wording::Label;
use rebound_eval::grading::Grade;
use rebound_eval::trials::batch::Trial;
use rebound_eval::trials::results::Results;

use crate::output_guard::{Destination, OutputKind};

/// Describes the file of `--junit` to the output guard.
pub const KIND: OutputKind = OutputKind { flag: "--junit", name: "JUnit report", is_own };
const NOT_RUN: &str = " more did not run";

/// Writes the report. Trials that did not run appear as one error in their arm.
pub fn write(destination: &Destination, results: &Results) -> Result<()> {
    let mut report = Report::new(&results.batch.base.world);
    for (arm, name) in results.batch.arm_names().into_iter().enumerate() {
        let mut suite = TestSuite::new(name);
        let trials = results.trials.iter().filter(|trial| trial.slot.arm == arm);
        suite.add_test_cases(trials.map(|trial| case(results, trial)));
        // Without this, a batch that was cut short would look green.
        let missing = results.pending().into_iter().filter(|slot| slot.arm == arm).count();
        if missing > 0 {
            let status = TestCaseStatus::non_success(NonSuccessKind::Error);
            suite.add_test_case(TestCase::new(format!("{missing}{NOT_RUN}"), status));
        }
        report.add_test_suite(suite);
    }
    destination.write(&[&report.to_string()?]).map(drop)
}

/// Other test runners write JUnit XML too, so ours is known by how its first case is named.
fn is_own(opening: &str) -> bool {
    let first_name = opening.split_once("<testcase name=\"").and_then(|(_, rest)| rest.split('"').next());
    let after_number = first_name.and_then(|name| name.strip_prefix(char::is_numeric));
    let name = after_number.unwrap_or_default().trim_start_matches(char::is_numeric);
    opening.starts_with("<?xml") && (name == NOT_RUN || (name.starts_with(". ") && name.contains(" (trial ")))
}

fn case(results: &Results, trial: &Trial) -> TestCase {
    let mut status = TestCaseStatus::success();
    let asked = results.batch.questions.get(trial.slot.question);
    if trial.grade == Grade::NotGraded {
        status = TestCaseStatus::skipped();
        status.set_message("It has no rule, so it is not graded.");
    } else if let Some(asked) = asked.filter(|_| trial.grade.is_wrong()) {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(trial.grade.label()).set_message(asked.failure_reasons(trial.conversation.runs()).join(" "));
    }
    let title = asked.map_or(trial.run.question(), |asked| asked.title());
    let name = format!("{}. {title} (trial {})", trial.slot.question + 1, trial.slot.repeat + 1);
    let mut case = TestCase::new(name, status);
    case.set_classname(&results.batch.base.world).set_time(trial.cost().time);
    case
}
