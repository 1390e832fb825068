//! Works out the sums that an answer may fairly have done. Every further one explains some wrong figure by accident, so
//! each needs a reason: operands that are alike, a number from the question, or working that the answer shows.

use rebound_base::text::Words;
use rebound_base::values::number_parser::{NumberKind, NumberMention};
use rebound_base::values::{Day, Mention, MentionValue};

use super::{Evidence, Fact, Source, was_given};

/// With more figures than this in the results, only those that the answer states are operands.
const MAX_OPERANDS: usize = 24;
/// Words with which a question asks for a comparison. These only ever let more through, so a question in another
/// language gets a mark at worst.
const COMPARING: &[&str] = &[
    "than", "difference", "differ", "apart", "compare", "compared", "between", "average", "mean", "ratio", "times",
    "change", "more", "less", "left", "remaining",
];

/// A figure that a sum may use.
#[derive(Clone)]
pub struct Operand<'a> {
    value: f64,
    is_temperature: bool,
    source: Source,
    /// The fact that it comes from, or `None` for a figure that the answer has worked out itself.
    fact: Option<&'a Fact<'a>>,
}

impl<'a> Operand<'a> {
    /// Makes an operand of a fact, if that is a figure and no time of day.
    pub fn of(fact: &'a Fact<'a>) -> Option<Self> {
        Some(Self { fact: Some(fact), ..Self::worked_out(&fact.mention, fact.source.clone())? })
    }

    /// Does the same for a figure that the answer has worked out from `source`.
    pub fn worked_out(mention: &Mention, source: Source) -> Option<Self> {
        let figure = mention.figure().filter(|figure| figure.kind != NumberKind::Clock)?;
        Some(Self { value: figure.value(), is_temperature: figure.kind.is_temperature(), source, fact: None })
    }

    fn field(&self) -> Option<&(String, usize)> {
        self.fact?.field.as_ref()
    }

    fn unit(&self) -> Option<&str> {
        self.fact?.mention.unit()
    }

    fn is_like(&self, other: &Self) -> bool {
        let [name, other_name] = [self, other].map(|operand| operand.field().map(|(name, _)| name));
        (self.is_temperature, self.unit(), name) == (other.is_temperature, other.unit(), other_name)
    }

    fn shares_call(&self, other: &Self) -> bool {
        let call = |operand: &Self| operand.fact?.call.map(std::ptr::from_ref);
        call(self) == call(other)
    }

    fn shares_record(&self, other: &Self) -> bool {
        self.shares_call(other) && self.field().zip(other.field()).is_some_and(|((_, a), (_, b))| a == b)
    }
}

/// Figures that follow from the evidence, each with the source of its first operand.
pub struct Derived(Vec<(f64, Source)>);

impl Derived {
    /// Works out every figure that fairly follows. `stated` holds the answer's figures that have a source so far.
    pub fn of(evidence: &Evidence<'_>, question: &str, stated: &[Operand<'_>]) -> Self {
        let mut derived = Self(Vec::new());
        let in_results = evidence.facts.iter().filter(|fact| fact.call.is_some() && !fact.is_echo());
        let results: Vec<Operand> = in_results.filter_map(Operand::of).take(1000).collect();
        let stated = stated.get(..MAX_OPERANDS).unwrap_or(stated);
        let pool = if results.len() <= MAX_OPERANDS && !evidence.is_partial { &results } else { stated };
        derived.totals(&results);
        derived.pairs(pool, Words::of(question).has_any(COMPARING));
        derived.with_the_question(evidence, pool);
        derived.working(stated);
        derived
    }

    /// Gives the source of a derived figure that this one stands for, whatever its sign.
    pub fn explains(&self, figure: &NumberMention) -> Option<Source> {
        let fitting = self.0.iter().find(|(value, _)| figure.stands_for(*value) || figure.stands_for(-value));
        fitting.map(|(_, source)| source.clone())
    }

    fn add(&mut self, first: &Operand<'_>, values: impl IntoIterator<Item = f64>) {
        self.0.extend(values.into_iter().filter(|value| value.is_finite()).map(|value| (value, first.source.clone())));
    }

    /// Adds the totals of one field over a list and over all calls, also weighed by another field as in the lines of a
    /// bill.
    fn totals(&mut self, results: &[Operand<'_>]) {
        let mut seen: Vec<&Operand> = Vec::new();
        for first in results.iter().filter(|operand| !operand.is_temperature) {
            if seen.len() >= MAX_OPERANDS || seen.iter().any(|it| it.is_like(first) && it.shares_call(first)) {
                continue;
            }
            seen.push(first);
            let alike = || results.iter().filter(|other| other.is_like(first));
            let column: Vec<&Operand> = alike().filter(|other| other.shares_call(first)).collect();
            self.add(first, [alike().map(|it| it.value).sum(), column.iter().map(|it| it.value).sum()]);
            for weight in results.iter().filter(|other| other.shares_record(first) && !other.is_like(first)).take(4) {
                let weight_of = |cell: &Operand| {
                    results.iter().find(|it| it.shares_record(cell) && it.is_like(weight)).map_or(0.0, |it| it.value)
                };
                self.add(first, [column.iter().take(MAX_OPERANDS).map(|cell| cell.value * weight_of(cell)).sum()]);
            }
        }
    }

    fn pairs(&mut self, pool: &[Operand<'_>], is_comparing: bool) {
        for (a, b) in pairs(pool) {
            let are_related = a.is_like(b) || a.shares_record(b);
            if are_related && !a.is_temperature {
                self.add(a, [a.value + b.value]);
            }
            if a.shares_record(b) && !a.is_like(b) {
                self.add(a, [a.value * b.value, a.value - b.value]);
            }
            if are_related && is_comparing {
                self.add(a, comparisons(a.value, b.value));
            }
        }
    }

    /// Adds what follows from a result and a number in the question. A number that went into a call has had its use,
    /// and is not added to the result as well.
    fn with_the_question(&mut self, evidence: &Evidence<'_>, pool: &[Operand<'_>]) {
        let numbers: Vec<Operand> =
            evidence.facts.iter().filter(|fact| fact.source == Source::User).filter_map(Operand::of).take(6).collect();
        let lengths = evidence.counts.iter().filter(|(count, source)| *count > 1 && *source != Source::User);
        let counts: Vec<f64> = lengths.take(4).map(|(count, _)| *count as f64).collect();
        for amount in pool.iter().filter(|it| !it.is_temperature && it.fact.is_none_or(|fact| !fact.is_echo())) {
            self.add(amount, counts.iter().map(|count| amount.value * count));
            for number in &numbers {
                let (a, n) = (amount.value, number.value);
                let call = amount.fact.and_then(|fact| fact.call);
                let was_used = call.zip(number.fact).is_some_and(|(call, fact)| was_given(call, &fact.mention));
                if number.unit() == Some("%") {
                    self.add(amount, [a * n / 100.0, a * (1.0 + n / 100.0), a * (1.0 - n / 100.0)]);
                } else if was_used {
                    self.add(amount, [a * n, a / n, n / a]);
                } else {
                    self.add(amount, [a * n, a / n, a + n, a - n]);
                }
            }
        }
    }

    /// Adds the sums on figures that the answer states, where a reader can follow the working.
    fn working(&mut self, stated: &[Operand<'_>]) {
        for (a, b) in pairs(stated).filter(|(a, b)| a.unit() == b.unit() || a.unit().is_none() || b.unit().is_none()) {
            self.add(a, [a.value - b.value]);
            if !a.is_temperature && !b.is_temperature {
                self.add(a, [a.value + b.value, a.value * b.value]);
            }
            if a.is_like(b) {
                self.add(a, comparisons(a.value, b.value));
            }
        }
        for first in stated.iter().filter(|operand| !operand.is_temperature) {
            self.add(first, [stated.iter().filter(|other| other.is_like(first)).map(|other| other.value).sum()]);
        }
    }
}

fn pairs<'a, 'b>(operands: &'a [Operand<'b>]) -> impl Iterator<Item = (&'a Operand<'b>, &'a Operand<'b>)> {
    operands.iter().flat_map(move |a| operands.iter().filter(move |b| !std::ptr::eq(a, *b)).map(move |b| (a, b)))
}

fn comparisons(a: f64, b: f64) -> Vec<f64> {
    let mut all = vec![a - b, a / b, (a + b) / 2.0];
    // Only between figures of a size, or else a slipped decimal point would pass as a percentage.
    if (0.01..20.0).contains(&(a / b)) {
        all.extend([100.0 * a / b, 100.0 * (a / b - 1.0)]);
    }
    all
}

/// Gives the source of a known date from which one of `days` lies a stated number of days.
pub fn later_date(evidence: &Evidence<'_>, days: &[Day]) -> Option<Source> {
    let fresh = || evidence.facts.iter().filter(|fact| fact.is_fresh).take(MAX_OPERANDS);
    let is_stated =
        |gap: i64| fresh().filter_map(|fact| fact.mention.figure()).any(|figure| figure.value() == gap.abs() as f64);
    let leads_there = |from: &Day| {
        let gap = |to: &Day| Some((Day { year: to.year.or(from.year), ..*to }.date()? - from.date()?).num_days());
        days.iter().filter_map(gap).any(is_stated)
    };
    let start =
        fresh().find(|fact| matches!(&fact.mention.value, MentionValue::Date(known) if known.iter().any(leads_there)));
    start.map(|fact| fact.source.clone())
}
