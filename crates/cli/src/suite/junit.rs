//! The results as JUnit XML: a test suite for each arm, and a test case for each trial.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use rebound_core::lab::results::Results;
use rebound_core::lab::trials::Trial;
use rebound_core::report::Label;
use rebound_core::scenario::Grade;

pub fn write(path: &Path, results: &Results) -> Result<()> {
    let mut report = Report::new(&results.batch.base.world);
    for (arm, name) in results.batch.arm_names().into_iter().enumerate() {
        let mut suite = TestSuite::new(name);
        suite.add_test_cases(
            results.trials.iter().filter(|trial| trial.slot.arm == arm).map(|trial| case(results, trial)),
        );
        // Or else a batch that was cut short would look green.
        let missing = results.pending().into_iter().filter(|slot| slot.arm == arm).count();
        if missing > 0 {
            suite.add_test_case(TestCase::new(
                format!("{missing} more did not run"),
                TestCaseStatus::non_success(NonSuccessKind::Error),
            ));
        }
        report.add_test_suite(suite);
    }
    let write = || -> Result<()> { Ok(report.serialize(File::create(path)?)?) };
    write().with_context(|| format!("{} could not be written", path.display()))
}

fn case(results: &Results, trial: &Trial) -> TestCase {
    let mut status = TestCaseStatus::success();
    if let Some(asked) = results.batch.questions.get(trial.slot.question).filter(|_| trial.grade != Grade::Correct) {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(trial.grade.label()).set_message(asked.complaints(trial.conversation.runs()).join(" "));
    }
    let name = format!("{}. {} (trial {})", trial.slot.question + 1, trial.run.question(), trial.slot.repeat + 1);
    let mut case = TestCase::new(name, status);
    case.set_classname(&results.batch.base.world).set_time(trial.cost().time);
    case
}
