//! Implements the `convert_currency` tool, in decimal arithmetic.

use rebound_base::text::{list, quote, thousands};
use rebound_base::time::Timestamp;
use rebound_base::values::is_code;
use rebound_core::config::ToolMetadata;
use rebound_core::tools::{TextResult, ToolError};
use rust_decimal::{Decimal, RoundingStrategy};
use schemars::JsonSchema;
use serde::Deserialize;

use super::built_in::{BuiltIn, SampleArguments};
use super::currencies;
use super::live::{Lookup, frankfurter};

/// The name by which the model calls the tool.
pub const NAME: &str = "convert_currency";
/// The template that says what a conversion is about.
pub const SUBJECT: &str = "{amount} {from_currency} to {to_currency}";
const CACHED: [&str; 3] = ["USD", "EUR", "GBP"];
const LARGEST_AMOUNT: f64 = 1e15;

/// The tool's arguments. The comments on the fields become the descriptions that the model reads.
#[derive(Deserialize, JsonSchema)]
pub struct Conversion {
    /// How much to convert, zero or more
    #[schemars(transform = without_format)]
    amount: f64,
    /// Three-letter code of the currency that the amount is in
    from_currency: String,
    /// Three-letter code of the currency wanted
    to_currency: String,
}

/// Takes the `format` out of a number's schema, since Ollama drops it anyway.
fn without_format(schema: &mut schemars::Schema) {
    schema.remove("format");
}

/// The tool that converts an amount at the sample rates or at Frankfurter's.
pub struct ConvertCurrency;

impl BuiltIn for ConvertCurrency {
    type Arguments = Conversion;
    const NAME: &'static str = NAME;
    const DESCRIPTION: &'static str = "Convert an amount of money from one currency to another.";

    fn sample(conversion: &Conversion, _now: Timestamp) -> TextResult {
        let known = |written| currencies::code(written).and_then(|code| Some((code, currencies::per_dollar(code)?)));
        let written = [&conversion.from_currency, &conversion.to_currency];
        let [Some((from, from_rate)), Some((to, to_rate))] = written.map(|it| known(it)) else {
            return Err(ToolError::BadInput(format!(
                "unknown currency {}. The known currencies are {}. For any other, tell the user that there is no rate.",
                list(written.into_iter().filter(|it| known(it).is_none()).map(|it| quote(it))),
                list(currencies::codes())
            )));
        };
        conversion.sentence((from, from_rate), (to, to_rate), "sample rates")
    }

    async fn live(conversion: &Conversion, lookup: &Lookup<'_>) -> TextResult {
        let (from, to) = (iso_code(&conversion.from_currency)?, iso_code(&conversion.to_currency)?);
        if from == to {
            return conversion.sentence((&from, Decimal::ONE), (&to, Decimal::ONE), "same currency");
        }
        let rate = frankfurter::rate(lookup, &from, &to).await?;
        if rate.from.is_zero() {
            return Err(ToolError::Unavailable("Frankfurter sent a rate of zero".into()));
        }
        conversion.sentence((&from, rate.from), (&to, rate.to), &format!("Frankfurter, rate of {}", rate.date))
    }
}

impl Conversion {
    fn codes(&self) -> [Option<&'static str>; 2] {
        [&self.from_currency, &self.to_currency].map(|name| currencies::code(name))
    }

    fn sentence(&self, (from, from_rate): (&str, Decimal), (to, to_rate): (&str, Decimal), source: &str) -> TextResult {
        // Through the shortest text of the float, so that 0.1 is one tenth. Multiplying first keeps exact halves exact.
        let is_in_range = (0.0..=LARGEST_AMOUNT).contains(&self.amount);
        let amount = self.amount.abs().to_string().parse::<Decimal>().ok().filter(|_| is_in_range);
        let converted = amount.and_then(|amount| amount.checked_mul(to_rate)?.checked_div(from_rate));
        let (Some(amount), Some(converted)) = (amount, converted) else {
            let (given, most) = (serde_json::Value::from(self.amount), thousands(LARGEST_AMOUNT));
            return Err(ToolError::BadInput(format!(
                "the amount {given} is out of range. It must be from 0 to {most}."
            )));
        };
        Ok(format!("{} {from} is {} {to} ({source}).", thousands(amount), thousands(rounded(converted))))
    }
}

/// Rounds to hundredths, or to three digits where that would leave fewer than two.
fn rounded(amount: Decimal) -> Decimal {
    let strategy = RoundingStrategy::MidpointAwayFromZero;
    let is_small = !amount.is_zero() && amount < Decimal::new(1, 1);
    let small = amount.round_sf_with_strategy(3, strategy).filter(|_| is_small).map(|it| it.normalize());
    let mut rounded = small.unwrap_or_else(|| amount.round_dp_with_strategy(2, strategy));
    rounded.rescale(rounded.scale().max(2));
    rounded
}

impl SampleArguments for Conversion {
    fn cached() -> String {
        list(CACHED)
    }

    fn metadata() -> ToolMetadata {
        ToolMetadata { subject: Some(SUBJECT.into()), ..ToolMetadata::default() }
    }

    fn neighbour(&self) -> (&'static str, &'static str) {
        ("to_currency", currencies::codes().find(|code| !self.codes().contains(&Some(code))).unwrap_or_default())
    }

    fn is_cached(&self) -> bool {
        self.codes().iter().all(|code| code.is_some_and(|code| CACHED.contains(&code)))
    }
}

/// Gives a currency's code. It must be three letters and nothing else, since it becomes part of a URL's path.
fn iso_code(written: &str) -> Result<String, ToolError> {
    let code = currencies::code(written).unwrap_or(written.trim()).to_ascii_uppercase();
    let advice = "Use a three-letter ISO 4217 code, such as CHF.";
    let refusal = || ToolError::BadInput(format!("{} is not a currency code. {advice}", quote(written)));
    is_code(&code).then_some(code).ok_or_else(refusal)
}
