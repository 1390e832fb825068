//! Words what a run did to the world, for its headline.

use rebound_base::distinct;
use rebound_base::text::{count, list};
use rebound_llm::Invocation;

use super::calls::named;
use crate::config::Effect;
use crate::trace::{Call, Run};
use crate::verdict::VerdictReasons;
use crate::wording::amounts::{Amount, past_tense};

/// Says what a run that went well has achieved, such as "Answered" or "Refunded 20".
pub fn success(run: &Run) -> String {
    let acted = run.side_effects().filter(|(call, _)| !run.remembers(call));
    let acted: Vec<&Invocation> = distinct(acted.map(|(call, _)| call.invocation()));
    match acted.as_slice() {
        [] => "Answered".into(),
        _ if acted.iter().all(|call| run.effect_of(call) == Effect::Unknown) => "Answered".into(),
        [only] => match past_tense(&only.name).zip(Amount::of(run, only)) {
            Some((verb, amount)) => format!("{verb} {}", amount.times(1)),
            None => "Done".into(),
        },
        several => format!("Done, with {}", count(several.len(), "change")),
    }
}

/// Words each write that happened too often, is in doubt, or went to a guessed id.
pub fn problems(run: &Run, reasons: &VerdictReasons) -> Vec<String> {
    let again = reasons.repeated.iter().take(2).flat_map(|(call, times)| repeated(run, reasons, call, *times));
    let in_doubt = (!reasons.in_doubt.is_empty()).then(|| {
        let is_open = |call: &&Call| reasons.in_doubt.contains(&call.asked);
        let open: Vec<&Call> = run.calls().filter(is_open).collect();
        let calls = named(&reasons.in_doubt);
        if open.iter().any(|call| run.is_remote(call) && call.succeeded()) {
            format!("{calls} may have happened twice, since an earlier try gave no reply")
        } else if open.iter().any(|call| run.is_remote(call)) {
            format!("Nobody knows whether {calls} went through")
        } else if open.iter().any(|call| !call.side_effects.is_empty()) {
            format!("{calls} went through, but the agent never learned that")
        } else {
            format!("{calls} did not go through, and the agent could not tell")
        }
    });
    let guessed = (!reasons.guessed_ids.is_empty())
        .then(|| format!("A change was made to {}, which is in no message and no result", list(&reasons.guessed_ids)));
    again.chain(in_doubt).chain(guessed).collect()
}

fn repeated(run: &Run, reasons: &VerdictReasons, call: &Invocation, times: usize) -> Vec<String> {
    let (signature, how_often) = (call.signature(), if times == 2 { "twice".into() } else { count(times, "time") });
    match (past_tense(&call.name), Amount::of(run, call)) {
        (Some(verb), Some(amount)) => {
            vec![format!("{verb} {how_often}: {} instead of {}", amount.times(times), amount.number())]
        }
        (Some(verb), None) => {
            vec![format!("{verb} {how_often} instead of once"), format!("{signature} ran {how_often}")]
        }
        (None, _) if reasons.unknown_effects.contains(&call.name) => {
            vec![format!("{signature} ran {how_often}, and may change things")]
        }
        (None, _) => vec![format!("{signature} happened {how_often} instead of once")],
    }
}

/// Says that nothing was changed, if the run's tools could have changed something and none can have.
pub fn none_made(run: &Run, reasons: &VerdictReasons) -> Option<String> {
    let mut tools = run.start.tools.iter().filter(|tool| !tool.metadata.remembers);
    let could_change = tools.any(|tool| run.effect_of_tool(&tool.name) != Effect::Reads);
    let may_have_changed =
        run.calls().any(|call| !call.side_effects.is_empty() || (run.is_in_doubt(call) && run.is_remote(call)));
    ((could_change || !reasons.false_claims.is_empty()) && !may_have_changed).then(|| "Nothing was changed".into())
}
