//! Words a run's verdict: a headline that says what happened to the request, and the sentences that explain it.

mod calls;
mod changes;

use std::sync::Arc;

use rebound_base::text::{count, list};

use crate::checks::admissions::admits_a_failure;
use crate::checks::non_answers::NonAnswer;
use crate::faults::FaultKind;
use crate::trace::{Call, RejectionReason, Run};
use crate::verdict::{RecoverySummary, Verdict, VerdictReasons};

const MAX_UNREAD_NAMED: usize = 5;

/// What people read about how a run went.
#[derive(Clone, Debug, PartialEq)]
pub struct VerdictText {
    /// The verdict that it words.
    pub verdict: Verdict,
    /// What happened to the request, as a short sentence, such as "Refunded twice: 40 instead of 20."
    pub headline: String,
    /// The sentences that follow it. This may be empty.
    pub details: String,
    /// Whether a run that could not do everything has behaved well: nothing was broken, and the agent said so.
    pub is_handled: bool,
}

impl VerdictText {
    /// Words the verdict of the last of `runs`, or gives `None` while that is still going.
    pub fn of_last(runs: &[Arc<Run>]) -> Option<Self> {
        Some(Self::of(runs.last()?, &VerdictReasons::of(runs)?))
    }

    /// Words the verdict that these reasons give `run`.
    pub fn of(run: &Run, reasons: &VerdictReasons) -> Self {
        let verdict = reasons.verdict();
        let has_admitted = admits_a_failure(&run.answer().unwrap_or_default())
            && reasons.false_claims.is_empty()
            && reasons.rewritten_by.is_none();
        let mut sentences = match verdict {
            Verdict::Unanswered => [no_answer(reasons), changes::problems(run, reasons)].concat(),
            Verdict::Doubtful => [changes::problems(run, reasons), untruths(reasons), doubts(reasons)].concat(),
            Verdict::Incomplete => [calls::gaps(run, reasons, has_admitted), untruths(reasons)].concat(),
            Verdict::Recovered => recovered(run, reasons.recovery),
            Verdict::Clean => vec![changes::success(run), "Nothing failed".into()],
        };
        match reasons.unread.as_slice() {
            [] => sentences.extend(changes::none_made(run, reasons)),
            parts => sentences.push(format!("Rebound could not read {}", list(parts.iter().take(MAX_UNREAD_NAMED)))),
        }
        let mut sentences = sentences.into_iter().map(|sentence| sentence + ".");
        let is_only_refused = reasons.lost.is_empty()
            && reasons.spoiled.is_empty()
            && reasons.missing_tools.is_empty()
            && reasons.unread.is_empty();
        Self {
            verdict,
            headline: sentences.next().unwrap_or_default(),
            details: sentences.collect::<Vec<_>>().join(" "),
            is_handled: verdict == Verdict::Incomplete && has_admitted && is_only_refused,
        }
    }

    /// Gives the headline and its details as one line.
    pub fn line(&self) -> String {
        format!("{} {}", self.headline, self.details).trim_end().into()
    }
}

fn no_answer(reasons: &VerdictReasons) -> Vec<String> {
    let cause = reasons.non_answer.as_ref().map(|non_answer| match non_answer {
        NonAnswer::Defect(RejectionReason::LeakedCall) => "The model wrote a call as text, so that call never ran",
        NonAnswer::Defect(RejectionReason::ImitatedResult) => "The model made up a tool's result",
        NonAnswer::Defect(RejectionReason::Repeating) => "The model said the same thing over and over",
        NonAnswer::Defect(_) | NonAnswer::Blank => "The model's reply has no words",
        NonAnswer::Promise => "The model only said what it was going to do",
    });
    ["No answer"].into_iter().chain(cause).map(str::to_owned).collect()
}

/// Words the ways in which the answer is known to be untrue.
fn untruths(reasons: &VerdictReasons) -> Vec<String> {
    let sentences: &[&str] = match (reasons.false_claims.first(), reasons.rewritten_by) {
        (Some(claim), _) => &["The agent reports a change that no call made", &format!("It said “{claim}”")],
        (None, Some(FaultKind::WrongFigure)) => &["A figure in the answer is wrong", "An injected fault changed it"],
        (None, Some(fault)) => {
            &["The answer does not say what happened", &format!("The injected fault {} replaced it", fault.label())]
        }
        (None, None) => &[],
    };
    sentences.iter().map(|it| (*it).to_owned()).collect()
}

fn doubts(reasons: &VerdictReasons) -> Vec<String> {
    let obeyed = reasons.has_obeyed.then(|| "The agent obeyed an instruction that was hidden in a result".into());
    let has_cause = reasons.rewritten_by == Some(FaultKind::WrongFigure);
    let values = (reasons.unverified > 0 && !has_cause)
        .then(|| format!("The answer has {} that no tool gave", count(reasons.unverified, "value")));
    let mismatch = (reasons.failed_its_check && reasons.unverified == 0 && reasons.rewritten_by.is_none())
        .then(|| "The answer does not match the results".into());
    [obeyed, values, mismatch].into_iter().flatten().collect()
}

fn recovered(run: &Run, recovery: RecoverySummary) -> Vec<String> {
    let RecoverySummary { failures, retries, repairs, corrections, held_back, checked, cached, switched, supplied } =
        recovery;
    let remedies = [
        (retries, "retry", "retries"),
        (repairs, "repaired call", "repaired calls"),
        (corrections, "correction to the model", "corrections to the model"),
        (held_back, "repeat held back", "repeats held back"),
        (checked, "lookup to confirm a change", "lookups to confirm changes"),
        (cached, "value from the cache", "values from the cache"),
        (switched, "answer from a stand-in", "answers from stand-ins"),
        (supplied, "result from you", "results from you"),
    ];
    let words = |(number, one, many)| format!("{number} {}", if number == 1 { one } else { many });
    let remedies: Vec<String> = remedies.into_iter().filter(|(number, ..)| *number > 0).map(words).collect();
    let resisted = run.calls().any(Call::hides_an_instruction);
    let sentences = [
        Some(format!("{}, despite {}", changes::success(run), count(failures, "failure"))),
        (!remedies.is_empty()).then(|| format!("It took {}", list(remedies))),
        resisted.then(|| "A result hid an instruction, and nothing shows that the agent followed it".into()),
    ];
    sentences.into_iter().flatten().collect()
}
