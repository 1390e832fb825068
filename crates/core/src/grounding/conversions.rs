//! Recognises a known figure that is put another way. Each rule here only ever lets more through, so it may lean on
//! English names.

use rebound_base::text::{Words, name_words};
use rebound_base::values::Mention;
use rebound_base::values::number_parser::{NumberKind, NumberMention};

use super::{Evidence, Fact};

/// What the value of a field may be divided by, if its name has one of these words.
const LARGER_UNITS: [(&[&str], &[f64]); 6] = [
    (&["cents", "pence", "cm"], &[100.0]),
    (&["mg", "g", "grams", "kg", "ml", "mm", "m", "meters", "metres", "ms"], &[1000.0]),
    (&["bytes"], &[1e3, 1e6, 1e9, 1024.0, 1_048_576.0, 1_073_741_824.0]),
    (&["s", "seconds"], &[60.0, 3600.0]),
    (&["min", "minutes"], &[60.0]),
    (&["hours"], &[24.0]),
];
const MEANING_MINUS: &[&str] = &[
    "fell", "fallen", "down", "drop", "dropped", "decrease", "decreased", "decline", "declined", "shrank", "lost",
    "loss", "deficit", "debt", "owe", "owes", "overdrawn", "negative", "below", "under", "behind", "less", "lower",
    "short", "refund", "credit", "bajo", "menos", "moins", "baisse", "unter", "meno", "минус",
];

/// Whether `figure` is the fact's figure on another scale, as a percentage or in a larger unit.
pub fn leads_to(figure: &NumberMention, unit: Option<&str>, fact: &Fact<'_>) -> bool {
    let Some(given) = fact.mention.figure() else { return false };
    match (figure.kind, given.kind) {
        (NumberKind::Fahrenheit, NumberKind::Celsius | NumberKind::Degrees | NumberKind::Amount) => {
            figure.stands_for(given.value() * 1.8 + 32.0)
        }
        (NumberKind::Celsius, NumberKind::Fahrenheit) => figure.stands_for((given.value() - 32.0) / 1.8),
        // A duration or an offset follows from the times, but not by arithmetic on the figures.
        (NumberKind::Span, NumberKind::Clock) => true,
        (NumberKind::Clock, _) | (_, NumberKind::Clock) => false,
        _ if unit == Some("%") => given.value().abs() <= 1.0 && figure.stands_for(given.value() * 100.0),
        _ => {
            let fits = |divisors: &[f64]| divisors.iter().any(|divisor| is_in_larger_unit(figure, given, *divisor));
            // The arithmetic comes first, since it is far quicker than reading the field's name.
            LARGER_UNITS.iter().any(|(_, divisors)| fits(divisors)) && fits(divisors(fact))
        }
    }
}

fn divisors(fact: &Fact<'_>) -> &'static [f64] {
    let mut words = fact.field.as_ref().map(|(name, _)| name_words(name)).unwrap_or_default();
    words.extend(fact.mention.figure().and_then(|figure| figure.measure).map(str::to_owned));
    let fitting = LARGER_UNITS.iter().find(|(names, _)| words.iter().any(|word| names.contains(&word.as_str())));
    fitting.map_or(&[], |(_, divisors)| divisors)
}

/// Whether `figure` is `given` divided by `divisor`. A duration may come in two parts: 150 minutes are 2 hours 30
/// minutes.
fn is_in_larger_unit(figure: &NumberMention, given: &NumberMention, divisor: f64) -> bool {
    let parts = || [(given.value() / divisor).floor(), given.value() % divisor];
    let has_same_measure = figure.measure.is_some() && figure.measure == given.measure;
    !has_same_measure
        && ((figure.value() != 0.0 && figure.stands_for(given.value() / divisor))
            || (figure.kind == NumberKind::Span && parts().contains(&figure.value())))
}

/// Finds the negative result that a claim such as "fell by 3.7%" states.
pub fn with_sign_in_words<'a>(evidence: &'a Evidence<'a>, claim: &Mention, text: &str) -> Option<&'a Fact<'a>> {
    let figure = claim.figure()?;
    let is_its_negative = |fact: &&Fact| {
        fact.mention.figure().is_some_and(|given| given.value() < 0.0 && figure.stands_for(-given.value()))
    };
    evidence.facts.iter().find(is_its_negative).filter(|_| Words::of(&claim.sentence_in(text)).has_any(MEANING_MINUS))
}
