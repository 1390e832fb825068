//! Sums up the verdicts of a conversation's runs in one, for lists of conversations.

use std::sync::{Arc, OnceLock};

use super::{Verdict, VerdictReasons};
use crate::trace::{Origin, Run};

/// In a conversation that is judged all at once, such as an import, only the answers of the last so many runs are traced
/// value by value. Tracing thousands would hold the page up.
const MAX_TRACED: usize = 30;
/// The verdicts from the mildest to the gravest. A double payment matters more than a question that got no answer.
const BY_GRAVITY: [Verdict; 5] =
    [Verdict::Clean, Verdict::Recovered, Verdict::Incomplete, Verdict::Unanswered, Verdict::Doubtful];

/// A run's part in the verdict of its conversation, once that has been worked out. It plays no part in equality.
#[derive(Clone, Debug, Default)]
pub struct CachedVerdict(OnceLock<Option<Verdict>>);

impl PartialEq for CachedVerdict {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// Gives the gravest verdict among `runs`, or `None` while the last is still going. `cache` has an entry for each run.
pub fn overall(runs: &[Arc<Run>], cache: &[CachedVerdict]) -> Option<Verdict> {
    runs.last()?.outcome.as_ref()?;
    let part_of = |position: usize| {
        let (so_far, verdict) = (runs.get(..=position)?, cached_verdict(runs, cache, position)?);
        match runs.get(position + 1) {
            // A run that was tried again has been replaced, unless it has changed something.
            Some(next) if next.start.origin == Origin::TriedAgain && so_far.last()?.side_effects().next().is_none() => {
                None
            }
            Some(_) if verdict == Verdict::Unanswered => Some(Verdict::Incomplete),
            _ => Some(verdict),
        }
    };
    (0..runs.len()).filter_map(part_of).max_by_key(|verdict| BY_GRAVITY.iter().position(|it| it == verdict))
}

/// Gives the verdict of the ended run at this position, and works it out if the cache lacks it.
pub fn cached_verdict(runs: &[Arc<Run>], cache: &[CachedVerdict], position: usize) -> Option<Verdict> {
    let so_far = runs.get(..=position).filter(|so_far| so_far.last().is_some_and(|run| run.outcome.is_some()))?;
    *cache.get(position)?.0.get_or_init(|| {
        let is_recent = position + MAX_TRACED >= runs.len();
        let reasons = if is_recent { VerdictReasons::of(so_far) } else { VerdictReasons::without_values(so_far) }?;
        Some(if reasons.has_doubtful_write() { Verdict::Doubtful } else { reasons.verdict() })
    })
}
