//! This words the outcome of a batch for the terminal, and decides its exit status.

use rebound_base::distinct;
use rebound_base::text::list;

use super::cases::Case;
use super::outcome::{CaseOutcome, RunOutcome, blind_spots};
use crate::exit_status::ExitStatus;

/// This many lines of a failed agent's output are shown, where it fails with no fault.
const SHOWN_LINES: usize = 8;

/// The widths of the columns in which each case gets its line.
pub struct Columns([usize; 3]);

impl Columns {
    /// Makes columns that these cases fit into.
    pub fn fitting(cases: &[Case], runs: u32) -> Self {
        let widest =
            |text: fn(&Case) -> &String| cases.iter().map(|case| text(case).chars().count()).max().unwrap_or(0);
        Self([widest(|case| &case.name), widest(|case| &case.target), format!("{runs}/{runs}").len()])
    }

    /// Words one case: what was staged, how many runs passed, what went wrong, and what cures it.
    pub fn line(&self, outcome: &CaseOutcome) -> String {
        let (Self([name, target, score]), (passed, counted)) = (self, outcome.score());
        let cure = outcome.cure.map(|cure| format!("     cured by: {cure}")).unwrap_or_default();
        let (case, fraction) = (&outcome.case, format!("{passed}/{counted}"));
        format!("{:name$}   {:target$}   {fraction:>score$}   {}{cure}", case.name, case.target, outcome.problems())
            .trim_end()
            .into()
    }
}

/// How a batch has gone as a whole.
pub struct Summary {
    /// This says how many runs passed.
    pub total: String,
    /// These say why the batch could not tell whether the agent holds.
    pub doubts: Vec<String>,
    /// These say what the runs could not show.
    pub blind_spots: Vec<String>,
    /// The program exits with this.
    pub status: ExitStatus,
}

impl Summary {
    /// Sums up these cases. `cut_short` is the reason why the batch did not run to its end, if it did not.
    pub fn of(cases: &[CaseOutcome], cut_short: Option<String>, has_reset: bool) -> Self {
        let runs = || cases.iter().flat_map(|case| &case.runs);
        let staged =
            || cases.iter().flat_map(|case| &case.runs).filter(|run| !run.faults.is_empty() || cases.len() == 1);
        let staged: Vec<&RunOutcome> =
            if cases.iter().any(|it| it.case.test.is_some()) { runs().collect() } else { staged().collect() };
        let (passed, counted) =
            (staged.iter().filter(|run| run.has_passed()).count(), staged.iter().filter(|run| run.counts()).count());
        let is_whole = cut_short.is_none();
        let mut doubts: Vec<String> =
            cut_short.into_iter().chain(distinct(runs().flat_map(|run| run.doubts.clone()))).collect();
        let unstruck = distinct(cases.iter().flat_map(CaseOutcome::unstruck));
        let has_struck = runs().any(RunOutcome::met_a_fault);
        let has_missed =
            cases.iter().any(|case| case.runs.iter().filter(|run| !run.counts()).count() * 2 > case.runs.len());
        if is_whole && !unstruck.is_empty() {
            doubts.push(format!("Staged, but never struck: {}.", list(unstruck.iter().take(5))));
        } else if is_whole && !has_struck {
            doubts.push("No fault struck, so nothing is known of how the agent copes.".into());
        } else if is_whole && has_missed && doubts.is_empty() {
            doubts.push("In most runs of a case, its fault never struck.".into());
        }
        if is_whole && !has_reset && runs().count() > 1 && (has_missed || !unstruck.is_empty()) {
            doubts.push("If an earlier run had already done the work, reset your world with --before.".into());
        }
        // An agent that breaks down before any fault has struck has not been tested.
        let is_shown_to_fail = |run: &RunOutcome| run.failures.len() > usize::from(run.has_broken_down && !has_struck);
        let status = match (is_whole && runs().any(is_shown_to_fail), doubts.is_empty()) {
            (true, _) => ExitStatus::FallsShort,
            (false, true) => ExitStatus::Holds,
            (false, false) => ExitStatus::NotMeasured,
        };
        Self { total: format!("{passed} of {counted} passed."), doubts, blind_spots: blind_spots(cases), status }
    }

    /// Gives the lines that follow those of the cases, up to the total.
    pub fn lines(&self, cases: &[CaseOutcome]) -> Vec<String> {
        let runs = cases.iter().flat_map(|case| &case.runs);
        let untested = runs
            .clone()
            .find(|run| run.has_broken_down && !run.output.is_empty())
            .filter(|_| !runs.clone().any(RunOutcome::met_a_fault));
        let printed: Vec<&str> = untested.iter().flat_map(|run| run.output.lines()).collect();
        let printed = printed.iter().skip(printed.len().saturating_sub(SHOWN_LINES)).map(|line| format!("  {line}"));
        let mut lines: Vec<String> =
            untested.map(|_| "The agent's last words were:".into()).into_iter().chain(printed).collect();
        if let Some(repeat) = cases.iter().find_map(|case| case.repeat.as_ref()) {
            lines.extend(["To repeat the first failure:".into(), format!("  {repeat}")]);
        }
        [lines, self.blind_spots.clone(), self.doubts.clone()].concat()
    }
}
