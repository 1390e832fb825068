//! Traces each value in an answer to where the model got it. It is a fold, so it holds under every policy.

mod arithmetic;
mod claim;
mod conversions;
mod evidence;
mod long_results;
mod matching;
mod misattribution;
mod prefilter;

use std::sync::Arc;

use arithmetic::{Derived, Operand};
pub use claim::{Claim, Support};
pub use evidence::{Evidence, Fact, Source};
pub(crate) use evidence::{was_given, was_given_to};
pub(crate) use matching::states;
use rebound_base::values::number_parser::{NumberKind, NumberMention, find_numbers};
use rebound_base::values::{Mention, MentionValue, values};

use crate::trace::Run;

/// The most values that are traced. More would only be a table that nobody reads value by value.
const MAX_CLAIMS: usize = 300;
const FEW_OPERANDS: usize = 4;
/// How many steps of working are followed.
const STEPS: usize = 2;

/// Traces the values in `text`, as the answer to the last of `runs`. A run with no call has none to trace.
pub fn claims(runs: &[Arc<Run>], text: &str) -> Vec<Claim> {
    let Some(run) = runs.last().filter(|run| run.calls().next().is_some()) else { return Vec::new() };
    let mentions: Vec<Mention> =
        values(text).into_iter().filter(|mention| !is_label(text, mention)).take(MAX_CLAIMS).collect();
    let mut evidence = Evidence::fresh(runs);
    evidence.search(&mentions);
    // Most answers need only their own run, which keeps a long conversation cheap.
    if mentions.iter().any(|mention| stating(&evidence, mention).is_none()) {
        evidence.widen(runs);
        evidence.search(&mentions);
    }
    let mut stated = Vec::new();
    let mut claims = Vec::new();
    for mention in mentions {
        let fact = stating(&evidence, &mention).or_else(|| conversions::with_sign_in_words(&evidence, &mention, text));
        stated.extend(fact.and_then(Operand::of));
        let support =
            fact.map_or_else(|| without_arithmetic(&evidence, &mention), |fact| Support::Stated(fact.source.clone()));
        claims.push(Claim { mention, support });
    }
    work_out(&mut claims, &evidence, run.question(), stated);
    // A result that was only searched may have a value a second time, and then it is not clear whose it is.
    if !evidence.is_partial {
        misattribution::mark_misplaced(&mut claims, &evidence, text);
    }
    claims.retain(|claim| !(claim.is_unverified() && is_only_a_word(&evidence, &claim.mention)));
    claims
}

fn work_out(claims: &mut [Claim], evidence: &Evidence<'_>, question: &str, mut stated: Vec<Operand<'_>>) {
    if !claims.iter().any(Claim::is_unverified) {
        return;
    }
    let is_left_out = |fact: &&Fact| !claims.iter().any(|claim| states(&claim.mention, &fact.mention));
    let left_out: Vec<&Fact> =
        evidence.facts.iter().filter(|fact| fact.is_fresh && fact.call.is_some()).filter(is_left_out).collect();
    for _ in 0..STEPS {
        if !claims.iter().any(Claim::is_unverified) {
            return;
        }
        let derived = Derived::of(evidence, question, &stated);
        // Otherwise a total of one figure would excuse that figure with the wrong sign, scale or unit.
        let is_open = |claim: &&mut Claim| {
            claim.is_unverified() && !evidence.facts.iter().any(|fact| has_same_size(&claim.mention, fact))
        };
        let is_crowded = stated.len() > FEW_OPERANDS;
        for claim in claims.iter_mut().filter(is_open) {
            // Some sum of many figures comes to nearly anything, so then a slip is the likelier reading.
            if is_crowded && left_out.iter().any(|fact| is_one_digit_off(&claim.mention, &fact.mention)) {
                continue;
            }
            let figure = claim.mention.figure().filter(|it| it.kind != NumberKind::Clock);
            if let Some(source) = figure.and_then(|figure| derived.explains(figure)) {
                stated.extend(Operand::worked_out(&claim.mention, source.clone()));
                claim.support = Support::WorkedOut(source);
            }
        }
    }
}

/// Whether both are the same figure, but for sign, scale or unit.
pub(crate) fn has_same_size(mention: &Mention, fact: &Fact<'_>) -> bool {
    let Some((claimed, known)) = mention.figure().zip(fact.mention.figure()).filter(|_| fact.call.is_some()) else {
        return false;
    };
    claimed.kind != NumberKind::Clock
        && known.kind != NumberKind::Clock
        && (claimed.stands_for(known.value()) || claimed.stands_for(-known.value()))
}

/// Whether two figures differ only in one changed digit, or in two that are swapped.
pub(crate) fn is_one_digit_off(claim: &Mention, known: &Mention) -> bool {
    let digits = |mention: &Mention| {
        mention.figure().filter(|it| it.kind != NumberKind::Clock).map(|it| it.value().abs().to_string())
    };
    digits(claim).zip(digits(known)).is_some_and(|(a, b)| a.len() == b.len() && strsim::osa_distance(&a, &b) == 1)
}

/// Whether a number only counts the answer's own parts, like the 2 of "Option 2:".
fn is_label(text: &str, mention: &Mention) -> bool {
    let after = text.get(mention.span.end..).unwrap_or_default().trim_start_matches('*');
    mention.figure().is_some_and(|figure| figure.kind == NumberKind::SmallCount) && after.starts_with(':')
}

/// Whether capitals are just a word. They are, unless the results have ids of that shape.
fn is_only_a_word(evidence: &Evidence<'_>, mention: &Mention) -> bool {
    let MentionValue::Capitals(word) = &mention.value else { return false };
    !evidence.facts.iter().any(|fact| {
        fact.call.is_some()
            && matches!(&fact.mention.value, MentionValue::Id(id) | MentionValue::Capitals(id) if id.len() == word.len())
    })
}

/// Finds the fact that states a value. A result comes before the user's words, and an exact figure before one that only
/// rounds to it.
fn stating<'a>(evidence: &'a Evidence<'a>, mention: &Mention) -> Option<&'a Fact<'a>> {
    let is_inexact =
        |fact: &&Fact| mention.figure().map(NumberMention::value) != fact.mention.figure().map(NumberMention::value);
    evidence.facts.iter().filter(|fact| states(mention, &fact.mention)).min_by_key(is_inexact)
}

/// Finds support for a name, a count, or a known value that is put another way.
fn without_arithmetic(evidence: &Evidence<'_>, mention: &Mention) -> Support {
    let source = match &mention.value {
        MentionValue::Name(name) | MentionValue::Capitals(name) => {
            return evidence.find_name(name).map_or(Support::None, Support::Stated);
        }
        MentionValue::Id(_) => by_its_parts(evidence, mention),
        MentionValue::Date(days) => arithmetic::later_date(evidence, days),
        MentionValue::Figure { figure, unit } => {
            let converted = evidence.facts.iter().find(|fact| conversions::leads_to(figure, unit.as_deref(), fact));
            converted.map(|fact| fact.source.clone()).or_else(|| as_a_count(evidence, figure, unit.is_some()))
        }
    };
    source.map_or(Support::None, Support::WorkedOut)
}

/// Traces each number in what has the shape of an id, since a range, or a figure joined to its unit, has that shape
/// too.
fn by_its_parts(evidence: &Evidence<'_>, mention: &Mention) -> Option<Source> {
    let unit = mention.text.trim_matches(|c: char| !c.is_ascii_alphabetic());
    let is_unit = |fact: &Fact| fact.mention.unit() == Some(unit);
    if !unit.is_empty() && !evidence.facts.iter().any(is_unit) {
        return None;
    }
    let parts = find_numbers(&mention.text.replace(|c: char| c.is_ascii_alphabetic() || c == '-', " ; "));
    let source = |part: &NumberMention| {
        evidence.facts.iter().find(|fact| fact.mention.figure().is_some_and(|it| it.value() == part.value()))
    };
    Some(parts.iter().map(source).collect::<Option<Vec<_>>>()?.first()?.source.clone())
}

/// Traces a figure as the number of a list's items or of the calls, or of some of them.
fn as_a_count(evidence: &Evidence<'_>, figure: &NumberMention, has_unit: bool) -> Option<Source> {
    let is_plain = !has_unit && matches!(figure.kind, NumberKind::SmallCount | NumberKind::Amount);
    let fits = |count: f64| {
        figure.value() == count || (figure.kind == NumberKind::SmallCount && (0.0..count).contains(&figure.value()))
    };
    evidence.counts.iter().find(|(count, _)| is_plain && fits(*count as f64)).map(|(_, source)| source.clone())
}
