//! Decides whether a value in an answer says the same as one that the model was given.

use rebound_base::values::MentionValue::{Capitals, Date, Figure, Id};
use rebound_base::values::number_parser::NumberKind;
use rebound_base::values::{Day, Mention, is_code};

/// Whether `claim` says what `known` does, allowing for rounding and for another way of writing it.
pub fn states(claim: &Mention, known: &Mention) -> bool {
    match (&claim.value, &known.value) {
        (Figure { figure, unit }, Figure { figure: given, unit: given_unit }) => {
            let codes = unit.as_deref().filter(|it| is_code(it)).zip(given_unit.as_deref().filter(|it| is_code(it)));
            are_comparable(figure.kind, given.kind)
                && codes.is_none_or(|(a, b)| a == b)
                && figure.measure.zip(given.measure).is_none_or(|(a, b)| a == b)
                && given.values().any(|value| figure.stands_for(value))
        }
        (Figure { figure, .. }, Date(days))
            if matches!(figure.kind, NumberKind::Date | NumberKind::SmallCount | NumberKind::Amount) =>
        {
            let is_part = |day: &Day| {
                [day.day, day.month].map(f64::from).contains(&figure.value())
                    || day.year.map(f64::from) == Some(figure.value())
            };
            claim.unit().is_none() && days.iter().any(is_part)
        }
        // "The card ending in 7334".
        (Figure { figure, unit: None }, Id(id)) => figure.text.len() >= 3 && id.ends_with(&figure.text),
        (Date(days), Date(given)) => days.iter().any(|day| given.iter().any(|it| it.is(*day))),
        (Id(id) | Capitals(id), Id(given) | Capitals(given)) => id == given,
        _ => false,
    }
}

pub(super) fn are_comparable(claimed: NumberKind, given: NumberKind) -> bool {
    match (claimed, given) {
        (NumberKind::Clock, _) | (_, NumberKind::Clock) => claimed == given,
        (NumberKind::Celsius, NumberKind::Fahrenheit) | (NumberKind::Fahrenheit, NumberKind::Celsius) => false,
        (_, NumberKind::Date) => !claimed.is_temperature(),
        _ => true,
    }
}
