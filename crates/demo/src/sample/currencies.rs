//! Lists the sample exchange rates, and knows the names that people and models write for currencies.

use rebound_base::text::fold;
use rust_decimal::Decimal;

/// Each currency has its code, its hundredths per US dollar, and its folded names or symbols.
const CURRENCIES: [(&str, i64, &[&str]); 8] = [
    (
        "USD",
        100,
        &[
            "$", "US$", "dollar", "dollars", "usdollar", "usdollars", "americandollar", "americandollars",
            "unitedstatesdollar", "unitedstatesdollars", "bucks",
        ],
    ),
    ("EUR", 92, &["€", "euro", "euros"]),
    (
        "GBP",
        79,
        &[
            "£", "pound", "pounds", "sterling", "poundsterling", "poundssterling", "britishpound", "britishpounds",
            "ukpounds", "gbpounds", "quid",
        ],
    ),
    ("JPY", 15_640, &["¥", "yen", "japaneseyen"]),
    ("BRL", 512, &["R$", "reais", "brazilianreal", "brazilianreais", "brazilianreals"]),
    ("CAD", 137, &["C$", "canadiandollar", "canadiandollars"]),
    ("AUD", 151, &["A$", "australiandollar", "australiandollars", "aussiedollars"]),
    ("INR", 8_320, &["₹", "rupee", "rupees", "indianrupee", "indianrupees"]),
];

/// Lists the codes of the sample currencies.
pub fn codes() -> impl Iterator<Item = &'static str> {
    CURRENCIES.iter().map(|(code, ..)| *code)
}

/// Gives the code of the sample currency that `written` names. Only exact names count: INR and IDR are one slip apart,
/// and both are real.
pub fn code(written: &str) -> Option<&'static str> {
    let folded = fold(written);
    let matches = |code: &str, names: &[&str]| {
        folded.eq_ignore_ascii_case(code) || names.contains(&folded.as_str()) || names.contains(&written.trim())
    };
    CURRENCIES.iter().find(|(code, _, names)| matches(code, names)).map(|(code, ..)| *code)
}

/// Gives how much of the currency with this code one US dollar buys.
pub fn per_dollar(wanted: &str) -> Option<Decimal> {
    CURRENCIES.iter().find(|(code, ..)| *code == wanted).map(|(_, hundredths, _)| Decimal::new(*hundredths, 2))
}
