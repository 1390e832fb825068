//! Lists the seven sample cities, and knows the names that people and models write for them.

use chrono_tz::{America, Asia, Australia, Europe, Tz};
use rebound_base::text::{fold, list, nearest, quote};
use rebound_core::config::{FaultTarget, ToolMetadata};
use rebound_core::tools::ToolError;
use schemars::JsonSchema;
use serde::Deserialize;

use super::built_in::SampleArguments;

/// One row of the sample table of cities.
#[derive(Debug, PartialEq)]
pub struct City {
    /// The name by which results call it.
    pub name: &'static str,
    /// The names that mean this city. They are folded, like `regions`.
    aliases: &'static [&'static str],
    regions: &'static [&'static str],
    /// Its time zone.
    pub zone: Tz,
    /// The number of people who live there.
    pub population: u32,
    /// Its sample weather, in one word.
    pub conditions: &'static str,
    /// Its sample temperature.
    pub celsius: i8,
    cached: bool,
}

#[rustfmt::skip]
const CITIES: [City; 7] = [
    City { name: "London", aliases: &["london", "greaterlondon", "londres", "ldn"],
           regions: &["uk", "gb", "gbr", "unitedkingdom", "england", "greatbritain", "britain"],
           zone: Europe::London, population: 8_982_000, conditions: "overcast", celsius: 14, cached: true },
    City { name: "Tokyo", aliases: &["tokyo", "tokio", "東京"],
           regions: &["japan", "jp", "jpn"],
           zone: Asia::Tokyo, population: 13_960_000, conditions: "sunny", celsius: 22, cached: true },
    City { name: "São Paulo", aliases: &["saopaulo", "sampa", "spaulo"],
           regions: &["brazil", "brasil", "br", "bra", "sp"],
           zone: America::Sao_Paulo, population: 12_330_000, conditions: "stormy", celsius: 27, cached: false },
    City { name: "Paris", aliases: &["paris"],
           regions: &["france", "fr", "fra", "iledefrance"],
           zone: Europe::Paris, population: 2_161_000, conditions: "rainy", celsius: 16, cached: false },
    City { name: "New York", aliases: &["newyork", "newyorkcity", "nyc", "ny"],
           regions: &["us", "usa", "unitedstates", "unitedstatesofamerica", "america", "ny", "newyork"],
           zone: America::New_York, population: 8_336_000, conditions: "windy", celsius: 11, cached: true },
    City { name: "Sydney", aliases: &["sydney", "syd"],
           regions: &["australia", "au", "aus", "nsw", "newsouthwales"],
           zone: Australia::Sydney, population: 5_312_000, conditions: "clear", celsius: 24, cached: false },
    City { name: "Mumbai", aliases: &["mumbai", "bombay"],
           regions: &["india", "in", "ind", "maharashtra", "mh"],
           zone: Asia::Kolkata, population: 20_410_000, conditions: "humid", celsius: 31, cached: false },
];

/// These real places are within a slip of one of ours. Nobody who writes them meant our city.
const OTHER_PLACES: &[&str] = &[
    "paros", "parys", "parma", "pari", "parisi", "patis", "baris", "faris", "maris", "parit", "parks", "parish",
    "paria", "paras", "pards", "sidney", "lydney", "loudon", "lindon", "landon", "lyndon", "londo", "loddon",
    "longdon", "loudoun", "sanpablo", "sanpaolo", "sanpaulo", "saopedro", "stpaul", "saintpaul", "newark", "newyorks",
    "newpark", "newfork", "toyo", "toko", "tokyu", "tokoyo", "mumbwa", "mumbi", "mumba", "bombaye",
];

/// These regions often follow a city's name, beside those of our own cities.
const OTHER_REGIONS: &[&str] = &[
    "canada", "ontario", "on", "novascotia", "ns", "texas", "tx", "tennessee", "kentucky", "ohio", "illinois",
    "california", "florida", "maine", "idaho", "germany", "spain", "italy", "portugal", "norway", "sweden", "china",
    "mexico", "egypt", "kenya", "peru", "russia", "ireland", "scotland", "southafrica",
];

/// The argument of each of the three city tools. The comment on its field is the description that the model reads.
#[derive(Deserialize, JsonSchema)]
pub struct CityArguments {
    /// The name of one city
    pub city: String,
}

impl SampleArguments for CityArguments {
    fn cached() -> String {
        list(CITIES.iter().filter(|city| city.cached).map(|city| city.name))
    }

    fn is_cached(&self) -> bool {
        find(&self.city).is_some_and(|city| city.cached)
    }

    fn neighbour(&self) -> (&'static str, &'static str) {
        ("city", names().find(|name| Some(*name) != Self::known_value(&self.city)).unwrap_or_default())
    }

    fn metadata() -> ToolMetadata {
        let fault_target = FaultTarget { argument: "city".into(), wrong_name: "town".into() };
        ToolMetadata { fault_target: Some(fault_target), ..ToolMetadata::default() }
    }

    fn known_value(written: &str) -> Option<&'static str> {
        find(written).map(|city| city.name)
    }

    fn near_miss(&self) -> Option<(&'static str, &'static str)> {
        near_miss(&self.city).map(|city| ("city", city.name))
    }
}

impl CityArguments {
    /// Finds the sample city, or gives an error that lists the known ones and suggests a near miss.
    pub fn sample(&self) -> Result<&'static City, ToolError> {
        find(&self.city).ok_or_else(|| {
            let guess = near_miss(&self.city).map(|city| format!(" Did you mean {}?", city.name)).unwrap_or_default();
            ToolError::BadInput(format!(
                "unknown city {}.{guess} The known cities are {}, one per call. For any other, tell the user that there is no data.",
                quote(&self.city),
                list(names())
            ))
        })
    }
}

impl City {
    fn lies_in<'a>(&self, mut regions: impl Iterator<Item = &'a str>) -> bool {
        regions.all(|region| fold(region).is_empty() || self.regions.contains(&fold(region).as_str()))
    }
}

/// Finds the sample city that `written` names. "Paris, France" is ours, and "Paris, Texas" is not.
pub fn find(written: &str) -> Option<&'static City> {
    let mut parts = written.split([',', '(']);
    let name = fold(parts.next()?);
    CITIES.iter().find(|city| city.aliases.contains(&name.as_str()) && city.lies_in(parts.clone()))
}

/// Lists the names of the sample cities.
pub fn names() -> impl Iterator<Item = &'static str> {
    CITIES.iter().map(|city| city.name)
}

/// Tells whether `written` is a country or province that may follow a city's name.
pub fn is_region(written: &str) -> bool {
    let name = fold(written);
    let is_ours = CITIES.iter().any(|city| city.regions.contains(&name.as_str()));
    (is_ours || OTHER_REGIONS.contains(&name.as_str())) && name != "newyork"
}

fn near_miss(written: &str) -> Option<&'static City> {
    let mut parts = written.split(',');
    let name = parts.next().filter(|name| find(written).is_none() && !OTHER_PLACES.contains(&fold(name).as_str()))?;
    let (distance, closest) = nearest(name, names())?;
    let city = find(closest.first()?)?;
    let slips = if fold(city.name).len() >= 8 { 2 } else { 1 };
    (closest.len() == 1 && distance <= slips && city.lies_in(parts)).then_some(city)
}
