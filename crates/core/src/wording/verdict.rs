//! Words a run's verdict as one line.

use rebound_base::distinct;
use rebound_base::text::{count, list};
use rebound_llm::Invocation;

use super::Label;
use crate::verdict::{RecoverySummary, Verdict, VerdictReasons};

const MAX_NAMED: usize = 2;

/// Gives the verdict and its reason, as in "Clean: nothing failed".
pub fn line(reasons: &VerdictReasons) -> String {
    format!("{}: {}", reasons.verdict().label(), reason(reasons))
}

/// Gives the reason alone.
pub fn reason(reasons: &VerdictReasons) -> String {
    let parts = match reasons.verdict() {
        Verdict::Unanswered => [vec!["the run ended without an answer".into()], writes(reasons)].concat(),
        Verdict::Doubtful => [writes(reasons), answer(reasons)].concat(),
        Verdict::Incomplete => {
            let failed = named(&reasons.unrecovered).map(|calls| format!("{calls} failed"));
            let spoiled = named(&reasons.spoiled).map(|calls| format!("a fault silently spoiled {calls}"));
            vec![format!("{}, and nothing made that good", list(failed.into_iter().chain(spoiled)))]
        }
        Verdict::Recovered => return remedies(reasons.recovery).join(", "),
        Verdict::Clean => vec!["nothing failed".into()],
    };
    parts.join("; ")
}

fn writes(VerdictReasons { repeated, unknown_effects, in_doubt, .. }: &VerdictReasons) -> Vec<String> {
    let again = repeated.iter().take(MAX_NAMED).map(|(call, times)| match times {
        _ if unknown_effects.contains(&call.name) => {
            format!("{} ran {times} times, and may change things", call.signature())
        }
        2 => format!("{} happened twice", call.signature()),
        _ => format!("{} happened {times} times", call.signature()),
    });
    let unknown = named(in_doubt).map(|calls| format!("the agent never learned the outcome of {calls}"));
    again.chain(unknown).collect()
}

fn answer(&VerdictReasons { unverified, failed_its_check, .. }: &VerdictReasons) -> Vec<String> {
    let values = (unverified > 0).then(|| format!("the answer has {} with no source", count(unverified, "value")));
    values.into_iter().chain(failed_its_check.then(|| "no draft passed the check".into())).collect()
}

fn remedies(
    RecoverySummary { failures, retries, repairs, corrections, held_back, checked, cached, supplied }: RecoverySummary,
) -> Vec<String> {
    let parts = [
        (failures, "failure", "failures"),
        (retries, "retry", "retries"),
        (repairs, "repair", "repairs"),
        (corrections, "correction", "corrections"),
        (held_back, "repeat held back", "repeats held back"),
        (checked, "write confirmed by a check", "writes confirmed by a check"),
        (cached, "answer from the cache", "answers from the cache"),
        (supplied, "result from you", "results from you"),
    ];
    let words = |(number, one, many)| format!("{number} {}", if number == 1 { one } else { many });
    parts.into_iter().filter(|(number, ..)| *number > 0).map(words).collect()
}

fn named(calls: &[Invocation]) -> Option<String> {
    let names = distinct(calls.iter().map(Invocation::signature));
    match names.len() {
        0 => None,
        1..=MAX_NAMED => Some(list(names)),
        many => Some(count(many, "call")),
    }
}
