//! This writes a batch as JUnit XML: a test suite for each case, and a test case for each run.

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use rebound_base::secrets::Masker;

use super::outcome::{CaseOutcome, RunOutcome};
use super::summary::Summary;
use crate::output_guard::OutputKind;

const NAME: &str = "rebound run";

/// Describes the file of `--junit` to the output guard.
pub const KIND: OutputKind = OutputKind {
    flag: "--junit",
    name: "JUnit report",
    is_own: |opening| opening.contains(&format!("<testsuites name=\"{NAME}\"")),
};

/// Writes the report. Whatever kept the batch from telling appears as an error, so that it never looks green.
pub fn write(cases: &[CaseOutcome], summary: &Summary) -> Result<String> {
    let (mut report, mut masker) = (Report::new(NAME), Masker::default());
    for case in cases {
        let mut suite = TestSuite::new(masker.text(&case.case.title()));
        suite.add_test_cases((1..).zip(&case.runs).map(|(number, run)| test_case(case, number, run, &mut masker)));
        report.add_test_suite(suite);
    }
    if !summary.doubts.is_empty() {
        let (mut suite, mut status) = (TestSuite::new("the batch"), TestCaseStatus::non_success(NonSuccessKind::Error));
        status.set_message(masker.text(&summary.doubts.join(" ")));
        suite.add_test_case(TestCase::new("everything was tested", status));
        report.add_test_suite(suite);
    }
    Ok(report.to_string()?)
}

fn test_case(case: &CaseOutcome, number: usize, run: &RunOutcome, masker: &mut Masker) -> TestCase {
    let mut status = TestCaseStatus::success();
    if run.has_failed() {
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        let cure = case.cure.map(|cure| format!("Cured by: {cure}"));
        let trace = run.trace_file.as_ref().map(|file| format!("Trace: {}", file.display()));
        let details: Vec<String> = [cure, trace, case.repeat.clone()].into_iter().flatten().collect();
        status.set_message(masker.text(&run.failures.join("; "))).set_description(masker.text(&details.join("\n")));
    } else if !run.counts() {
        status = TestCaseStatus::skipped();
        status.set_message(masker.text(run.doubts.first().map_or("Its fault never struck.", String::as_str)));
    }
    let title = masker.text(&case.case.title());
    let mut test = TestCase::new(format!("{title} (run {number}, seed {})", run.seed), status);
    test.set_classname(title).set_time(run.time);
    test
}
