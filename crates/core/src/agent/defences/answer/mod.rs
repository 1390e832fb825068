//! Check the answer: compares a draft with the tool results, with no second model.

mod coverage;
mod evidence;

use std::sync::Arc;

use coverage::Coverage;
use evidence::Evidence;

use super::loops;
use crate::agent::Reader;
use crate::base::distinct;
use crate::base::figures::Figure;
use crate::base::text::{Words, clip, list};
use crate::scenario::Defence;
use crate::trace::{FailureKind, Findings, Flaw, Note, Run};

const MOST_UNSUPPORTED: usize = 20;

/// Words with which an answer says that it cannot give something.
const ADMISSIONS: &[&str] = &[
    "not", "no", "cannot", "unable", "unknown", "unavailable", "sorry", "unfortunately", "failed", "error", "down",
    "only", "fictional", "mythical", "myth", "legendary", "invalid", "unsupported", "unrecognized", "unrecognised",
    "outage", "later", "lack", "without",
];
const REFUSALS: &[&str] = &[
    "real time", "realtime", "not have access", "no access", "cannot", "ca not", "unable", "not able", "as an ai",
    "language model",
];

/// What is wrong with `draft` as the answer to the last of `runs`, or `None` if it may stand.
pub fn check(runs: &[Arc<Run>], reader: &dyn Reader, draft: &str) -> Option<Findings> {
    let run = runs.last()?;
    let (claims, words) = (evidence::claims(draft, reader), Words::of(draft));
    let evidence = Evidence::of(runs);
    let unsupported = claims.iter().filter(|claim| !evidence.supports(claim));
    let mislabelled = [evidence::wrong_weekdays(run, &words), evidence::wrong_units(run, reader, draft, &claims)];
    let coverage = Coverage::of(run, reader.needed(runs), &claims, &words, &evidence);
    let findings = Findings {
        unsupported: distinct(unsupported.map(Figure::cited).chain(mislabelled.concat()).take(MOST_UNSUPPORTED)),
        ignored: coverage.ignored(),
        untried: reader.untried(runs),
    };

    // Reading a question by its words can be wrong, so without hard evidence the model gets the last word.
    let is_prose = findings.unsupported.is_empty()
        && !words.has_any(REFUSALS)
        && (words.iter().count() > 40 || !reader.is_plain_lookup(run.question()));
    let is_chat = run.calls().next().is_none() && (findings.untried.is_empty() || is_prose);
    let was_questioned = run.iterations.iter().any(|iteration| iteration.findings().is_some());
    (findings.count() > 0 && !(is_chat && (was_questioned || run.start.tools.is_empty()))).then_some(findings)
}

/// What to tell the model after a rejected draft. The draft is not in the history, and its wrong figures are not repeated here.
pub fn correction(run: &Run, findings: &Findings) -> String {
    let question = clip(run.question(), 400);
    if !findings.untried.is_empty() {
        format!("Do not answer from memory. First call {}. The question was: {question}", list(&findings.untried))
    } else if run.calls().next().is_none() {
        format!("If a tool can supply the figures, call it. If none fits, just answer. The question was: {question}")
    } else {
        request_for_answer(run)
    }
}

/// A model that sees its own calls tends to write more of them. So once a correction has failed, and every result
/// is in hand, the next request holds only the question and this note. `flaw` is that of the last reply, if any.
pub fn digest(runs: &[Arc<Run>], reader: &dyn Reader, flaw: Option<&Flaw>) -> Option<Note> {
    let run = runs.last()?;
    let last = run.iterations.last()?;
    let only_repeats =
        last.calls.iter().all(|call| call.result.as_ref().is_some_and(|it| it.defences.contains(&Defence::BreakLoops)));
    let defence = flaw.map(Flaw::defence).or(only_repeats.then_some(Defence::BreakLoops))?;
    let since_first_call = run.iterations.iter().skip_while(|iteration| iteration.calls.is_empty());
    let was_corrected = since_first_call.flat_map(|iteration| &iteration.plan.notes).next().is_some();
    let has_all =
        !coverage::settled_calls(run).is_empty() && (loops::must_wrap_up(run) || reader.untried(runs).is_empty());
    // Calls in reply to a digest mean that the model did not take it for the results.
    let was_misread = flaw == Some(&Flaw::UnofferedCall) && last.plan.from_digest;
    (was_corrected && has_all && !was_misread).then(|| Note { defence, text: request_for_answer(run) })
}

/// Puts the results and the question last in the prompt, where a small model attends to them.
pub fn request_for_answer(run: &Run) -> String {
    let results = distinct(coverage::settled_calls(run).into_iter().map(|call| match call.output() {
        Some(output) => format!("- {}\n", clip(output, 600)),
        None if call.failure() == Some(FailureKind::BadInput) => {
            format!("- Sorry, there is no data for {}.\n", run.subject_of(call.invocation()))
        }
        None => {
            format!("- Sorry, {} is unavailable for {}.\n", call.invocation().name, run.subject_of(call.invocation()))
        }
    }));
    let question = clip(run.question(), 400);
    if results.is_empty() {
        return format!("Answer in plain sentences, and say what you could not find out. The question was: {question}");
    }
    format!(
        "These are the results:\n{}Using all of them, with their figures unchanged, answer in plain sentences: {question}",
        results.concat()
    )
}
