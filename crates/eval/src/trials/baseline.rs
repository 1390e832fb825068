//! Holds one arm's results against those of an earlier day.

use std::collections::HashMap;

use rebound_base::secrets::{Masker, without_mark_numbers};
use rebound_base::versioned::compact;

use super::paired_comparison::PairedComparison;
use super::questions::QuestionTurn;
use super::results::Results;

/// How an arm does now, beside how it did in a baseline.
#[derive(Clone, Debug, PartialEq)]
pub struct BaselineComparison {
    /// The trials that both have, with the baseline as the first arm.
    pub paired: PairedComparison,
    /// The number of trials that the baseline has no match for.
    pub unmatched: usize,
    /// Whether the arm has got worse by more than chance.
    pub has_fallen: bool,
}

/// Compares one arm of `results` with the baseline's arm of the same name, or else with its last.
pub fn standing(baseline: &Results, results: &Results, arm: usize) -> BaselineComparison {
    let (earlier_arms, name) = (baseline.batch.arm_names(), results.batch.arm_names().into_iter().nth(arm));
    let earlier =
        earlier_arms.iter().position(|it| Some(it) == name.as_ref()).unwrap_or(earlier_arms.len().saturating_sub(1));
    let (before, now) = (outcomes(baseline, earlier), outcomes(results, arm));
    let paired: PairedComparison =
        now.iter().filter_map(|(trial, is_right)| Some((*before.get(trial)?, *is_right))).collect();
    // A script has no luck, so whatever it loses is real.
    let is_scripted = baseline.batch.model_of(earlier).demo && results.batch.model_of(arm).demo;
    let has_fallen = if is_scripted { paired.only_first > 0 } else { paired.has_second_really_fallen() };
    BaselineComparison { paired, unmatched: now.len() - paired.pairs, has_fallen }
}

/// Tells for each case and repeat whether the arm got it right. A case is known by what it asks and stages, so that
/// cases may be added and moved. Its secrets do not count.
fn outcomes(results: &Results, arm: usize) -> HashMap<(String, usize), bool> {
    let mut seen = HashMap::new();
    let name = |turns: Vec<QuestionTurn>| {
        let staged = without_mark_numbers(&Masker::default().json(&compact(&turns)));
        let repeats = *seen.entry(staged.clone()).and_modify(|repeats| *repeats += 1).or_insert(0);
        format!("{repeats} {staged}")
    };
    let names: Vec<String> = results.batch.questions.iter().map(|case| case.turns()).map(name).collect();
    let own = results.trials.iter().filter(|trial| trial.slot.arm == arm);
    own.filter_map(|it| Some(((names.get(it.slot.question)?.clone(), it.slot.repeat), it.grade.is_right()?))).collect()
}
