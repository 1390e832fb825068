//! The figures that an answer may state: those in the results and the conversation, and simple arithmetic on them.

use std::sync::Arc;

use crate::agent::Reader;
use crate::base::figures::{Figure, Kind, figures};
use crate::base::text::Words;
use crate::trace::{Call, Run, remembered};

/// Pairs grow with the square, and so does the chance that one explains a wrong figure by accident.
const MOST_OPERANDS: usize = 16;

pub struct Evidence {
    /// Newest first.
    known: Vec<(Kind, f64)>,
    derived: Vec<Derived>,
}

struct Derived {
    kind: Kind,
    value: f64,
    operands: Vec<f64>,
}

impl Evidence {
    pub fn of(runs: &[Arc<Run>]) -> Self {
        let mut known = Vec::new();
        for run in runs.last().map(Arc::as_ref).into_iter().chain(remembered(runs).rev()) {
            let results = run.calls().rev().filter_map(|call| call.output());
            // A result's figures have one reading, and the user's may have two.
            known.extend(results.flat_map(figures).filter_map(|it| Some((it.kind, it.values().next()?))));
            known.extend(figures(run.question()).iter().flat_map(|it| it.values().map(|value| (it.kind, value))));
        }
        let derived = [amounts(&known), temperatures(&known)].into_iter().flatten().collect();
        let errors = runs.last().into_iter().flat_map(|run| run.calls()).filter(|call| call.failure().is_some());
        let mut quotable: Vec<String> = errors.filter_map(|call| Some(call.result.as_ref()?.text.clone())).collect();
        quotable.extend(runs.last().map(|run| run.start.system.clone()));
        quotable.extend(remembered(runs).filter(|run| run.warnings().is_none()).filter_map(Run::answer));
        known.extend(
            quotable.iter().flat_map(|text| figures(text)).filter_map(|it| Some((it.kind, it.values().next()?))),
        );
        Self { known, derived }
    }

    pub fn supports(&self, claim: &Figure) -> bool {
        let has = |wanted: Kind| self.known.iter().any(|(kind, _)| *kind == wanted);
        let is_harmless = match claim.kind {
            Kind::SmallCount => true,
            // Offsets and differences between zones follow from the times, but not by arithmetic on the figures.
            Kind::Span => has(Kind::Clock),
            Kind::Date => claim.values().any(|month| month <= 12.0),
            Kind::Amount | Kind::Celsius | Kind::Fahrenheit | Kind::Degrees | Kind::Clock => false,
        };
        is_harmless
            || self.known.iter().any(|(kind, value)| states(claim, *kind, *value))
            || self.derived.iter().any(|derived| derived.explains(claim))
    }

    /// Whether the claim gives `figure`, or something worked out from it.
    pub fn rests_on(&self, claim: &Figure, figure: &Figure) -> bool {
        figure.values().take(1).any(|value| {
            let is_known = || self.known.iter().any(|(kind, value)| states(claim, *kind, *value));
            let is_operand =
                || self.derived.iter().any(|derived| derived.operands.contains(&value) && derived.explains(claim));
            states(claim, figure.kind, value)
                || (figure.kind == Kind::Clock && claim.kind == Kind::Span)
                || (!is_known() && is_operand())
        })
    }
}

/// The figures in a draft. A small number before one of the world's units is a sum, not a count.
pub fn claims(draft: &str, reader: &dyn Reader) -> Vec<Figure> {
    let mut claims = figures(draft);
    for claim in claims.iter_mut().filter(|claim| matches!(claim.kind, Kind::SmallCount | Kind::Date)) {
        let next_word = draft.get(claim.span.end..).and_then(|after| after.split_whitespace().next());
        if next_word.and_then(|word| reader.unit(word)).is_some() {
            claim.kind = Kind::Amount;
        }
    }
    claims
}

/// The weekdays in a draft, if the results name one and the draft has none of those.
pub fn wrong_weekdays(run: &Run, draft: &Words) -> Vec<String> {
    const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    let is_given = |day: &str| run.calls().filter_map(Call::output).any(|output| output.contains(day));
    let named: Vec<&str> = WEEKDAYS.into_iter().filter(|day| draft.has(day) && !run.question().contains(day)).collect();
    let agrees = !WEEKDAYS.into_iter().any(is_given) || WEEKDAYS.into_iter().any(|day| is_given(day) && draft.has(day));
    named.into_iter().filter(|_| !agrees).map(str::to_owned).collect()
}

/// The sums in a draft that the results give only in another unit.
pub fn wrong_units(run: &Run, reader: &dyn Reader, draft: &str, claims: &[Figure]) -> Vec<String> {
    let outputs = run.calls().filter_map(Call::output);
    let given: Vec<(f64, &str)> = outputs
        .flat_map(|text| figures(text).into_iter().filter_map(|it| it.values().next().zip(code_after(text, &it))))
        .collect();
    let wrong = |claim: &Figure| {
        let code = code_after(draft, claim)?;
        let unit = reader.unit(code)?;
        let mut same_sums = given.iter().filter(|(value, _)| claim.stands_for(*value)).peekable();
        // A rate for one of a unit may follow from a result for one of the other.
        let is_telling = same_sums.peek().is_some() && !claim.stands_for(1.0);
        (is_telling && same_sums.all(|(_, given)| *given != unit)).then(|| format!("{} {code}", claim.text))
    };
    claims.iter().filter_map(wrong).collect()
}

fn code_after<'a>(text: &'a str, figure: &Figure) -> Option<&'a str> {
    let after = text.get(figure.span.end..)?.trim_start_matches([' ', '*']);
    after.split(|c: char| !c.is_ascii_uppercase()).next().filter(|code| code.len() == 3)
}

impl Derived {
    fn explains(&self, claim: &Figure) -> bool {
        (claim.kind == self.kind || (claim.kind == Kind::Degrees && self.kind.is_temperature()))
            && claim.stands_for(self.value)
    }
}

/// A temperature of 25 does not follow from the 25th of the month.
fn states(claim: &Figure, kind: Kind, value: f64) -> bool {
    let comparable = match (claim.kind, kind) {
        (Kind::Clock, _) | (_, Kind::Clock) => claim.kind == kind,
        (Kind::Celsius, Kind::Fahrenheit) | (Kind::Fahrenheit, Kind::Celsius) => false,
        (_, Kind::Date) => !claim.kind.is_temperature(),
        _ => true,
    };
    comparable && (claim.stands_for(value) || (!kind.is_temperature() && claim.stands_for(value.abs())))
}

fn operands(known: &[(Kind, f64)], kinds: &[Kind]) -> Vec<f64> {
    let mut values = Vec::new();
    for (_, value) in known.iter().filter(|(kind, _)| kinds.contains(kind)) {
        if values.len() < MOST_OPERANDS && !values.contains(value) {
            values.push(*value);
        }
    }
    values
}

fn pairs(values: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    values.iter().flat_map(move |a| values.iter().filter(move |b| a != *b).map(move |b| (*a, *b)))
}

fn amounts(known: &[(Kind, f64)]) -> Vec<Derived> {
    let values = operands(known, &[Kind::Amount, Kind::SmallCount]);
    let derived = |value, operands: &[f64]| Derived { kind: Kind::Amount, value, operands: operands.to_vec() };
    let mut all = Vec::new();
    for (a, b) in pairs(&values) {
        all.extend([a + b, a - b, a / b, (a + b) / 2.0].map(|value| derived(value, &[a, b])));
        // Only between figures of a size, or else a slipped decimal point would pass as a percentage.
        if (0.01..20.0).contains(&(a / b)) {
            all.extend([100.0 * a / b, 100.0 * (a / b - 1.0).abs()].map(|value| derived(value, &[a, b])));
        }
    }
    // Running totals, as the newest figures are this run's results.
    all.extend((3..=values.len()).filter_map(|count| values.get(..count)).map(|some| derived(some.iter().sum(), some)));
    all
}

fn temperatures(known: &[(Kind, f64)]) -> Vec<Derived> {
    let values = operands(known, &[Kind::Celsius, Kind::Degrees]);
    let fahrenheit = values.iter().map(|celsius| Derived {
        kind: Kind::Fahrenheit,
        value: celsius * 1.8 + 32.0,
        operands: vec![*celsius],
    });
    fahrenheit
        .chain(pairs(&values).map(|(a, b)| Derived { kind: Kind::Celsius, value: a - b, operands: vec![a, b] }))
        .collect()
}
