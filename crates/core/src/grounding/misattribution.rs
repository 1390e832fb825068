//! Notices right values that are given for the wrong things, such as two towns' temperatures swapped.

use super::{Claim, Evidence, Support, states};
use crate::trace::Call;

/// Something in the answer that belongs to one call: what the call was about, or a value that only it gave.
struct Item<'a> {
    position: usize,
    call: &'a Call,
    /// Its position in the claims, for a value.
    claim: Option<usize>,
}

/// Marks the claims that are given for another call's subject. Only where subjects and values strictly take turns is it
/// clear which goes with which.
pub fn mark_misplaced(claims: &mut [Claim], evidence: &Evidence<'_>, text: &str) {
    let mut items: Vec<Item> =
        claims.iter().enumerate().filter_map(|(number, claim)| value(evidence, claim, number)).collect();
    let mut calls: Vec<&Call> = items.iter().map(|item| item.call).collect();
    calls.sort_by_key(|call| call.fingerprint());
    calls.dedup_by_key(|call| call.fingerprint());
    let (lower, mut start) = (text.to_ascii_lowercase(), 0);
    for line in lower.split_inclusive('\n') {
        let span = start..start + line.len();
        // A line with no value is a heading, and may name all the subjects at once.
        if items.iter().any(|item| span.contains(&item.position)) {
            for (call, subject) in calls.iter().filter_map(|call| Some((*call, subject(call)?))) {
                let positions = line.match_indices(&subject).map(|(offset, _)| start + offset);
                items.extend(positions.map(|position| Item { position, call, claim: None }));
            }
        }
        start = span.end;
    }
    items.sort_by_key(|item| item.position);
    let pairs = || items.chunks(2).filter_map(|pair| pair.first().zip(pair.get(1)));
    let take_turns = items.len().is_multiple_of(2)
        && items.iter().zip(items.iter().skip(1)).all(|(a, b)| a.claim.is_some() != b.claim.is_some());
    let crossed: Vec<usize> =
        pairs().filter(|(a, b)| subject(a.call) != subject(b.call)).filter_map(|(a, b)| a.claim.or(b.claim)).collect();
    if take_turns && crossed.len() >= 2 {
        for (_, claim) in claims.iter_mut().enumerate().filter(|(number, _)| crossed.contains(number)) {
            claim.support = Support::Misplaced;
        }
    }
}

fn value<'a>(evidence: &Evidence<'a>, claim: &Claim, number: usize) -> Option<Item<'a>> {
    let mut giving = evidence.facts.iter().filter(|fact| fact.is_fresh && states(&claim.mention, &fact.mention));
    let call = giving.next().filter(|fact| !fact.is_echo())?.call?;
    let is_only = giving.all(|fact| fact.call.is_some_and(|other| other.fingerprint() == call.fingerprint()));
    is_only.then_some(Item { position: claim.mention.span.start, call, claim: Some(number) })
}

/// Gives a call's only argument, if that is text.
fn subject(call: &Call) -> Option<String> {
    let arguments = &call.invocation().arguments;
    let text = arguments.values().next()?.as_str()?;
    (arguments.len() == 1 && text.len() > 1).then(|| text.to_ascii_lowercase())
}
