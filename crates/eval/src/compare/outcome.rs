//! Says what a change did for the user: to the money, the state or the answer.

use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::json::is_equal;
use rebound_base::text::{clip, count};
use rebound_core::trace::{Failure, Outcome, Run, world_state};
use rebound_core::wording::amounts::{Amount, past_tense};
use rebound_core::wording::effects::shown;
use rebound_core::wording::verdict::VerdictText;

use super::varying_values::normalized;

/// Gives the line that leads a comparison of the last runs of two conversations, such as "Refunded: 40 → 20".
pub fn headline(sides @ [original, rerun]: [&[Arc<Run>]; 2]) -> Option<String> {
    let runs = [&**original.last()?, &**rerun.last()?];
    let [before, after] = [VerdictText::of_last(original)?, VerdictText::of_last(rerun)?];
    let [old_answer, new_answer] = runs.map(|run| normalized(run, run.answer().unwrap_or_default()));
    let [old_cost, new_cost] = runs.map(|run| run.cost().requests);
    let found = not_comparable(runs).or_else(|| effects(runs)).or_else(|| state(sides));
    Some(found.unwrap_or_else(|| {
        if before.verdict != after.verdict && !(before.verdict.is_good() && after.verdict.is_good()) {
            format!("{} → {}", before.headline.trim_end_matches('.'), after.headline.trim_end_matches('.'))
        } else if old_answer != new_answer {
            "The answer changed".into()
        } else if old_cost != new_cost {
            format!("The same outcome, in {} instead of {old_cost}", count(new_cost, "request"))
        } else {
            "Nothing changed for the user".into()
        }
    }))
}

/// Says why the runs show nothing about the change, if one was ended by something that is no part of either.
pub fn not_comparable(runs: [&Run; 2]) -> Option<String> {
    let cause = |(name, run): (&str, &Run)| {
        let what = match run.outcome.as_ref()? {
            Outcome::Failed(Failure::Request(_)) if !run.ended_on_a_staged_request() => "lost its model server",
            Outcome::Stopped { .. } => "was stopped",
            Outcome::Interrupted | Outcome::Exported | Outcome::Unrecorded => "did not finish",
            Outcome::Answered { .. } | Outcome::Capped | Outcome::Failed(_) => return None,
        };
        Some(format!("The {name} {what}, so the two cannot be compared"))
    };
    ["original", "rerun"].into_iter().zip(runs).find_map(cause)
}

/// Words the first tool that acted more or less often, or for another total.
fn effects(runs: [&Run; 2]) -> Option<String> {
    let tools = distinct(runs.iter().flat_map(|run| run.side_effects()).map(|(call, _)| &call.invocation().name));
    let differs = |tool: &&String| {
        let totals = runs.map(|run| Amount::total(run, tool));
        if let Some(any) = totals.iter().flatten().next() {
            let [before, after] = totals.each_ref().map(|it| it.as_ref().map_or(any.times(0), |it| it.times(1)));
            let what = past_tense(tool).unwrap_or_else(|| (*tool).clone());
            return (before != after).then(|| format!("{what}: {before} → {after}"));
        }
        let [before, after] = runs.map(|run| run.effect_count(tool));
        (before != after).then(|| format!("{tool} went through: {} → {}", count(before, "time"), count(after, "time")))
    };
    tools.iter().find_map(differs)
}

/// Words the first place in the state that was there before, and that the runs left with different values.
fn state(sides: [&[Arc<Run>]; 2]) -> Option<String> {
    let effects = sides.iter().filter_map(|runs| runs.last()).flat_map(|run| run.side_effects());
    let mut changes = effects.flat_map(|(_, effect)| &effect.changes).filter(|change| change.before.is_some());
    changes.find_map(|change| {
        let [before, after] = sides.map(|runs| world_state::found_at(runs, &change.pointer()));
        let line = || format!("{}: {} → {}", change.path.join(" › "), shown(&before), shown(&after));
        (!is_equal(&before, &after)).then(|| clip(&line(), 160))
    })
}
