//! Finds the unverified values that the trace shows to be wrong.

use std::sync::Arc;

use rebound_base::text::{Words, fold};
use rebound_base::values::MentionValue::{Capitals, Date, Figure, Id};
use rebound_base::values::number_parser::{NumberKind, NumberMention};
use rebound_base::values::{Day, Mention};

use crate::grounding::{Claim, Evidence, Fact, Support, has_same_size, is_one_digit_off, states};
use crate::trace::{Call, Contradiction, ContradictionKind, Run};

/// Among more values than this, some short one is one slip from nearly anything.
const FEW_VALUES: usize = 12;
/// After such a question, a date near a result's may well be meant.
const COUNTING_DAYS: &[&str] =
    &["day before", "day after", "days before", "days after", "week", "weeks", "earlier", "later"];

/// Lists the contradictions between `draft`, whose values are `claims`, and the results of the last of `runs`.
pub fn find(runs: &[Arc<Run>], draft: &str, claims: &[Claim]) -> Vec<Contradiction> {
    let Some(run) = runs.last() else { return Vec::new() };
    // Most answers have a source for every value, and gathering the evidence again is slow.
    if claims.iter().all(|claim| claim.support != Support::None) {
        return weekday(run, draft).into_iter().collect();
    }
    let evidence = Evidence::fresh(runs);
    // A value that the draft also gives rightly is not the one that it got wrong.
    let is_unstated = |fact: &&Fact| !claims.iter().any(|claim| states(&claim.mention, &fact.mention));
    let results = || evidence.facts.iter().filter(|fact| fact.call.is_some());
    let unstated: Vec<&Fact> = results().filter(is_unstated).collect();
    let are_few = results().count() <= FEW_VALUES && !evidence.is_partial;
    let counts_days = Words::of(run.question()).has_any(COUNTING_DAYS);
    let contradiction = |Claim { mention, .. }: &Claim| {
        if counts_days && matches!(mention.value, Date(_)) {
            return None;
        }
        let against =
            |fact: &&Fact| Some((rule(mention, fact, are_few)?, fact.mention.cited(), fact.call?.invocation().clone()));
        let for_failed_call = || {
            Some((ContradictionKind::FailedCall, String::new(), failed_call(run, draft, mention)?.invocation().clone()))
        };
        let (rule, given, call) = unstated.iter().find_map(against).or_else(for_failed_call)?;
        Some(Contradiction { rule, claim: mention.cited(), given, call })
    };
    let unsourced = claims.iter().filter(|claim| claim.support == Support::None);
    unsourced.filter_map(contradiction).chain(weekday(run, draft)).collect()
}

fn rule(claim: &Mention, fact: &Fact<'_>, are_few: bool) -> Option<ContradictionKind> {
    let is_near = match (&claim.value, &fact.mention.value) {
        (Figure { figure, .. }, Figure { figure: given, .. }) if has_same_size(claim, fact) => {
            let is_flipped = figure.value() * given.value() < 0.0;
            // A charge or a refund may fairly be written with a minus.
            if is_flipped && (given.value() < 0.0 || figure.kind.is_temperature()) {
                return Some(ContradictionKind::LostSign);
            }
            !is_flipped
        }
        (Figure { figure, unit }, Figure { figure: given, unit: given_unit }) if !fact.is_echo() => {
            let is_same_thing = (unit.is_some() && unit == given_unit)
                || (figure.kind == given.kind && (figure.kind.is_temperature() || figure.kind == NumberKind::Clock));
            (are_few && is_same_thing && unit.is_none())
                || is_figure_slip(figure, given, is_one_digit_off(claim, &fact.mention), are_few, is_same_thing)
        }
        (Date(days), Date(given)) => are_few && days.iter().any(|day| given.iter().any(|it| is_date_slip(*day, *it))),
        (Id(id) | Capitals(id), Id(given) | Capitals(given)) => {
            given.len() >= 4 && strsim::osa_distance(id, given) == 1
        }
        _ => false,
    };
    is_near.then_some(ContradictionKind::NearMiss)
}

/// Whether a figure looks like the given one with one digit changed, two swapped, or the point moved.
fn is_figure_slip(
    claimed: &NumberMention,
    given: &NumberMention,
    is_one_off: bool,
    are_few: bool,
    is_same_thing: bool,
) -> bool {
    if claimed.kind == NumberKind::Clock || given.kind == NumberKind::Clock {
        return false;
    }
    let [written, known] = [claimed, given].map(|figure| figure.value().abs().to_string());
    let significant = |number: &str| number.replace('.', "").trim_matches('0').to_owned();
    let is_shifted = is_same_thing && significant(&known).len() >= 3 && significant(&written) == significant(&known);
    let is_distinctive = match known.replace('.', "").len() {
        0 | 1 => false,
        2 => are_few && (is_same_thing || written.chars().next() == known.chars().next()),
        3 => are_few,
        _ => true,
    };
    is_shifted || (is_one_off && is_distinctive)
}

fn is_date_slip(claimed: Day, given: Day) -> bool {
    let other_year = claimed.year.zip(given.year).is_some_and(|(a, b)| a != b);
    let differences = [other_year, claimed.month != given.month, claimed.day != given.day];
    differences.into_iter().filter(|differs| *differs).count() == 1
}

/// Finds the call that a figure is given for, if that failed: the one that its sentence names, or the only kind there
/// was.
fn failed_call<'a>(run: &'a Run, draft: &str, claim: &Mention) -> Option<&'a Call> {
    // "Try again in 5 minutes" is no result.
    let kind = claim.figure()?.kind;
    if matches!(kind, NumberKind::SmallCount | NumberKind::Span | NumberKind::Date) {
        return None;
    }
    let sentence = fold(&claim.sentence_in(draft));
    let is_named = |call: &Call| call.invocation().texts().any(|text| text.len() > 2 && sentence.contains(&fold(text)));
    let mut good = run.calls().filter(|call| call.output().is_some()).peekable();
    let has_no_result = good.peek().is_none();
    let names_a_result = good.any(is_named);
    run.unrecovered_calls().into_iter().find(|call| has_no_result || (is_named(call) && !names_a_result))
}

/// Finds the contradiction in a draft that names only other weekdays than the results do.
fn weekday(run: &Run, draft: &str) -> Option<Contradiction> {
    const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    let words = Words::of(draft);
    let giving = |day: &str| run.calls().find(|call| call.output().is_some_and(|output| output.contains(day)));
    let given: Vec<(&str, &Call)> = WEEKDAYS.into_iter().filter_map(|day| Some((day, giving(day)?))).collect();
    let [(given, call)] = given.as_slice() else { return None };
    let claim = WEEKDAYS.into_iter().find(|day| words.has(day) && !run.question().contains(day))?;
    let (rule, call) = (ContradictionKind::NearMiss, call.invocation().clone());
    (!words.has(given)).then(|| Contradiction { rule, claim: claim.into(), given: (*given).into(), call })
}
