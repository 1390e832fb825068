//! Words how much a change was for, and what kind of change it was.

use rebound_base::text::{decimal, name_words, thousands};
use rebound_base::values::{is_code, values};
use rebound_llm::Invocation;

use crate::checks::change_verbs::Verb;
use crate::trace::Run;

/// A parameter whose name ends in one of these holds something that adds up when its call is repeated.
const SUMS: &[&str] = &["amount", "sum"];

/// The amount of money or goods that one call moves.
pub struct Amount {
    value: f64,
    /// Its currency's code or sign, if the call or the question gives one.
    unit: Option<String>,
}

impl Amount {
    /// Finds the call's amount: the argument that is named so. Its unit is the call's or the question's.
    pub fn of(run: &Run, call: &Invocation) -> Option<Self> {
        let asked = values(run.question());
        let unit_of = |value: f64| {
            let mut same = asked.iter().filter(|it| it.figure().is_some_and(|figure| figure.value() == value));
            same.find_map(|it| it.unit().filter(|unit| *unit != "%")).map(str::to_owned)
        };
        let is_sum = |name: &str| name_words(name).last().is_some_and(|word| SUMS.contains(&word.as_str()));
        let number = |value: &serde_json::Value| value.as_f64().or_else(|| decimal(value.as_str()?));
        let value = call.arguments.iter().find_map(|(name, value)| number(value).filter(|_| is_sum(name)))?;
        Some(Self {
            value,
            unit: call.text("currency").filter(|it| is_code(it)).map(str::to_owned).or_else(|| unit_of(value)),
        })
    }

    /// Adds up the amounts for which this tool has acted in the run, if it has acted and each call has one.
    pub fn total(run: &Run, tool: &str) -> Option<Self> {
        let calls = run.side_effects().map(|(call, _)| call.invocation()).filter(|call| call.name == tool);
        let amounts: Vec<Self> = calls.map(|call| Self::of(run, call)).collect::<Option<_>>()?;
        let unit = amounts.first()?.unit.clone();
        amounts.iter().all(|it| it.unit == unit).then(|| Self { value: amounts.iter().map(|it| it.value).sum(), unit })
    }

    /// Writes the bare number.
    pub fn number(&self) -> String {
        number(self.value)
    }

    /// Writes what so many such calls come to, with the unit.
    pub fn times(&self, times: usize) -> String {
        let total = number(self.value * times as f64);
        match &self.unit {
            Some(code) if is_code(code) => format!("{total} {code}"),
            sign => format!("{}{total}", sign.as_deref().unwrap_or_default()),
        }
    }
}

fn number(value: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    format!("{sign}{}", thousands(tidy(value.abs())))
}

/// Rounds away the error that binary arithmetic leaves in a decimal, so that 30.089999999999996 becomes 30.09.
pub fn tidy(value: f64) -> f64 {
    let rounded = (value * 1e9).round() / 1e9;
    if (rounded - value).abs() <= value.abs() * 1e-13 { rounded } else { value }
}

/// Gives what a tool does as a capitalised past participle, such as "Refunded", if its name starts with a known verb.
pub fn past_tense(tool: &str) -> Option<String> {
    let (first, rest) = Verb::of_tool(tool).filter(|verb| verb.is_strong)?.participle.split_at_checked(1)?;
    Some(first.to_uppercase() + rest)
}
