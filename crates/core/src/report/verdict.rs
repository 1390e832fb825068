//! A run's verdict as one line.

use rebound_base::distinct;
use rebound_base::text::{count, list};
use rebound_llm::Invocation;

use super::Label;
use crate::verdict::{Judgement, Trouble, Verdict};

const MOST_NAMED: usize = 2;

pub fn line(judgement: &Judgement) -> String {
    format!("{}: {}", judgement.verdict().label(), reason(judgement))
}

pub fn reason(judgement: &Judgement) -> String {
    let parts = match judgement.verdict() {
        Verdict::Unanswered => [vec!["the run ended without an answer".into()], writes(judgement)].concat(),
        Verdict::Doubtful => [writes(judgement), answer(judgement)].concat(),
        Verdict::Incomplete => {
            let failed = named(&judgement.unmended).map(|calls| format!("{calls} failed"));
            let spoiled = named(&judgement.spoiled).map(|calls| format!("a fault silently spoiled {calls}"));
            vec![format!("{}, and nothing made that good", list(failed.into_iter().chain(spoiled)))]
        }
        Verdict::Recovered => return remedies(judgement.trouble).join(", "),
        Verdict::Clean => vec!["nothing failed".into()],
    };
    parts.join("; ")
}

fn writes(Judgement { repeated, unknown_effects, in_doubt, .. }: &Judgement) -> Vec<String> {
    let again = repeated.iter().take(MOST_NAMED).map(|(call, times)| match times {
        _ if unknown_effects.contains(&call.name) => {
            format!("{} ran {times} times, and may change things", call.signature())
        }
        2 => format!("{} happened twice", call.signature()),
        _ => format!("{} happened {times} times", call.signature()),
    });
    let unknown = named(in_doubt).map(|calls| format!("the agent never learned the outcome of {calls}"));
    again.chain(unknown).collect()
}

fn answer(&Judgement { unverified, failed_its_check, .. }: &Judgement) -> Vec<String> {
    let values = (unverified > 0).then(|| format!("the answer has {} with no source", count(unverified, "value")));
    values.into_iter().chain(failed_its_check.then(|| "no draft passed the check".into())).collect()
}

fn remedies(
    Trouble { failures, retries, repairs, corrections, held_back, checked, cached, supplied }: Trouble,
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
        1..=MOST_NAMED => Some(list(names)),
        many => Some(count(many, "call")),
    }
}
