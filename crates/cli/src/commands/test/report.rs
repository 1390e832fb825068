//! This words a suite's report: a line for each case, and for each failure its reasons and its trace.

use anyhow::Result;
use rebound_base::text::clip;
use rebound_eval::grading::Grade;
use rebound_eval::trials::results::{DEMO_CAVEAT, Results};
use rebound_eval::trials::statistics::Score;

use super::failure_traces::FailureTraces;

/// Returns the report on one arm, and saves the trace of each of its failed trials.
pub fn lines(results: &Results, arm: usize, traces: &FailureTraces) -> Result<Vec<String>> {
    let (batch, model) = (&results.batch, results.batch.model_of(arm));
    let Some((name, tally)) = batch.arm_names().into_iter().zip(&results.arm_stats).nth(arm) else {
        return Ok(Vec::new());
    };
    let mut failed = vec![Vec::new(); batch.questions.len()];
    for trial in results.trials.iter().filter(|trial| trial.slot.arm == arm && trial.grade.is_wrong()) {
        let saved = traces.save(trial)?;
        failed.get_mut(trial.slot.question).into_iter().for_each(|failed| failed.push((trial, saved)));
    }
    let mut lines = vec![format!("{}, under {name}, on {}", batch.base.world, model.label()), String::new()];
    for ((position, case), failed) in batch.questions.iter().enumerate().zip(failed) {
        let score @ Score { correct, trials } = tally.of_question(position);
        let mark = match trials {
            0 => "-   ",
            _ if correct == trials => "ok  ",
            _ => "FAIL",
        };
        let score = if case.rules().is_empty() { score.words() } else { format!("{correct} of {trials}") };
        lines.push(format!("{mark} {score}  {}. {}", position + 1, clip(case.title(), 80)));
        if let Some((first, saved)) = failed.first() {
            lines.extend(
                case.failure_reasons(first.conversation.runs()).iter().map(|reason| format!("       {reason}")),
            );
            lines.push(format!("       Trace: {}", saved.display()));
        }
    }
    lines.extend([String::new(), format!("{} of {} trials passed.", tally.count(Grade::Correct), tally.graded())]);
    lines.extend(results.gaps(Some(arm), "test"));
    lines.extend(results.comparisons());
    lines.extend(model.demo.then(|| DEMO_CAVEAT.into()));
    Ok(lines)
}
