//! Fetches Frankfurter's daily exchange rates, through its v2 API.

use rebound_base::json::text_at;
use rebound_core::tools::ToolError;
use rust_decimal::Decimal;
use serde_json::Value;

use super::{Lookup, Refusal};

/// Below this, the published rate may have lost digits to rounding.
const SMALL: Decimal = Decimal::from_parts(1, 0, 0, false, 1);

/// An exchange rate: so much of the one currency is worth so much of the other.
pub struct Rate {
    /// The amount in the currency that is given.
    pub from: Decimal,
    /// What that amount is worth in the currency that is wanted.
    pub to: Decimal,
    /// The day for which the rate was published.
    pub date: String,
}

/// Fetches the rate between two currencies, or its inverse if that has more digits. Both codes must be three capital
/// letters.
pub async fn rate(lookup: &Lookup<'_>, from: &str, to: &str) -> Result<Rate, ToolError> {
    let (rate, date) = published(lookup, from, to).await?;
    if rate >= SMALL {
        return Ok(Rate { from: Decimal::ONE, to: rate, date });
    }
    let (inverse, date) = published(lookup, to, from).await?;
    Ok(Rate { from: inverse, to: Decimal::ONE, date })
}

async fn published(lookup: &Lookup<'_>, from: &str, to: &str) -> Result<(Decimal, String), ToolError> {
    let read = |reply: &Value| {
        let rate = reply.get("rate")?.as_f64().filter(|rate| *rate >= 0.0)?;
        Some((rate.to_string().parse().ok()?, reply.get("date")?.as_str()?.to_owned()))
    };
    let explain = |refusal: &Refusal| match (refusal.status, text_at(&refusal.body, "/message")) {
        (422, message) if message.starts_with("invalid currency") => {
            Some(ToolError::BadInput(format!("{message}. Use an ISO 4217 code, such as USD, EUR or CHF.")))
        }
        (404, message) if !message.is_empty() => {
            Some(ToolError::BadInput(format!("no rate is published from {from} to {to}. Tell the user so.")))
        }
        _ => None,
    };
    lookup.get(&lookup.services.rates, format!("/v2/rate/{from}/{to}"), read, &explain).await
}
