//! Finds places with Open-Meteo's geocoder, and fetches their weather from its forecast.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rebound_base::distinct;
use rebound_base::json::text_at;
use rebound_base::text::{clip, fold, list, quote};
use rebound_base::time::Timestamp;
use rebound_core::tools::ToolError;
use serde_json::Value;

use super::{Lookup, Refusal};
use crate::sample::cities;

/// A place that the geocoder has found.
#[derive(Clone)]
pub struct Place {
    name: String,
    /// Its province, country and country code. Any may be empty.
    regions: [String; 3],
    is_settlement: bool,
    latitude: f64,
    longitude: f64,
    /// Its IANA time zone, if that is on record.
    pub timezone: Option<String>,
    /// Its population, if that is on record.
    pub population: Option<u64>,
}

/// The latest weather at a place.
pub struct CurrentWeather {
    /// The weather in a word or two, if its code is a known one.
    pub conditions: Option<&'static str>,
    /// The temperature two metres above the ground.
    pub celsius: f64,
    /// The local date and time that the values are for.
    pub time: String,
}

impl Place {
    /// Reads one of the geocoder's results. The geocoder leaves out every empty or zero field, coordinates included.
    fn read(result: &Value) -> Option<Self> {
        let text = |pointer| Some(text_at(result, pointer)).filter(|it| !it.is_empty());
        let degrees = |key| result.get(key).and_then(Value::as_f64).unwrap_or(0.0);
        Some(Self {
            name: text("/name")?,
            regions: ["/admin1", "/country", "/country_code"].map(|pointer| text_at(result, pointer)),
            is_settlement: text_at(result, "/feature_code").starts_with("PPL"),
            latitude: degrees("latitude"),
            longitude: degrees("longitude"),
            timezone: text("/timezone"),
            population: result.get("population").and_then(Value::as_u64),
        })
    }

    /// Names the place with its province and country, because a search by prefix can match the wrong place.
    pub fn label(&self) -> String {
        let [province, country, _] = &self.regions;
        distinct([&self.name, province, country].into_iter().filter(|part| !part.is_empty()).map(String::as_str))
            .join(", ")
    }

    fn lies_in(&self, region: &str) -> bool {
        let region = match fold(region).as_str() {
            "uk" | "britain" | "greatbritain" => "gb".into(),
            "usa" | "america" | "unitedstatesofamerica" => "us".into(),
            // The geocoder names no country for a territory.
            "puertorico" => "pr".into(),
            "hongkong" => "hk".into(),
            "guam" => "gu".into(),
            "greenland" => "gl".into(),
            other => other.to_owned(),
        };
        region.is_empty() || self.regions.iter().any(|own| fold(own) == region)
    }
}

/// Finds the place that `written` most likely means, or gives an error that helps the model to ask again.
pub async fn locate(lookup: &Lookup<'_>, written: &str) -> Result<Place, ToolError> {
    // The geocoder knows no short forms such as NYC.
    let known = cities::find(written).filter(|_| !written.contains(',')).map_or(written, |city| city.name);
    let mut parts = known.split(',').map(|part| clip(part.trim(), 100));
    let (name, regions) = (parts.next().unwrap_or_default(), parts.collect::<Vec<_>>());
    let unknown = |advice: &str| ToolError::BadInput(format!("no place called {} was found. {advice}", quote(written)));
    if name.is_empty() {
        return Err(unknown("Give the name of a city."));
    }
    // The geocoder reads a region after a comma, and knows that TX is Texas.
    let qualified = regions.first().map(|region| format!("{name}, {region}"));
    if let Some(qualified) = qualified.filter(|_| regions.iter().any(|region| is_code(region))) {
        let places = search(lookup, &qualified).await?;
        // "CA" is also Canada, but that is seldom written so.
        let has_province = |place: &&Place| !regions.iter().take(1).any(|code| place.regions.last() == Some(code));
        if let Some(place) = best(places.iter().filter(has_province), &name).or_else(|| best(places.iter(), &name)) {
            return Ok(place.clone());
        }
    }
    let places = search(lookup, &name).await?;
    let best = best(places.iter().filter(|place| regions.iter().all(|region| place.lies_in(region))), &name);
    best.cloned().ok_or_else(|| match list(places.iter().take(4).map(|place| quote(&place.label()))) {
        others if others.is_empty() => unknown("Check the spelling, or tell the user that there is no data."),
        others => unknown(&format!("Places of that name are {others}.")),
    })
}

fn is_code(region: &str) -> bool {
    (2..=3).contains(&region.len()) && region.chars().all(|c| c.is_ascii_alphabetic())
}

async fn search(lookup: &Lookup<'_>, name: &str) -> Result<Vec<Place>, ToolError> {
    let path = format!("/v1/search?name={}&count=100&language=en", utf8_percent_encode(name, NON_ALPHANUMERIC));
    // No match is a 200 with no `results`.
    let read = |reply: &Value| {
        let results = reply.as_object().filter(|reply| !reply.contains_key("error"))?.get("results");
        Some(results.and_then(Value::as_array).into_iter().flatten().filter_map(Place::read).collect::<Vec<_>>())
    };
    lookup.get(&lookup.services.geocoding, path, read, &|refusal| explain(refusal, lookup.now())).await
}

/// Picks the place that `name` means. Results come in order of importance, but also match by their first letters. A
/// town is meant before the region that shares its name, unless that is a far larger place, like the island of Bali.
fn best<'a>(places: impl Iterator<Item = &'a Place>, name: &str) -> Option<&'a Place> {
    const FAR_LARGER: u64 = 10;
    let places: Vec<&Place> = places.collect();
    let exact: Vec<&Place> = places.iter().copied().filter(|place| fold(&place.name) == fold(name)).collect();
    let people = |place: &Place| place.population.unwrap_or(0);
    let is_far_larger = |a: &Place, b: &Place| people(a) > people(b).saturating_mul(FAR_LARGER);
    let first = *places.first()?;
    // The first may be there by another of its names.
    let is_meant = |named: &&Place| !is_far_larger(first, named) || fold(&first.name).starts_with(&fold(name));
    let first = exact.first().copied().filter(is_meant).unwrap_or(first);
    let town = exact.iter().copied().find(|place| place.is_settlement && !is_far_larger(first, place));
    let region = exact.iter().copied().find(|place| !place.is_settlement && is_far_larger(place, first));
    let abroad = region.filter(|region| region.regions.last() != first.regions.last());
    abroad.or(town.filter(|_| !first.is_settlement)).or(Some(first))
}

/// Fetches the weather at a place.
pub async fn current_weather(lookup: &Lookup<'_>, place: &Place) -> Result<CurrentWeather, ToolError> {
    let Place { latitude, longitude, .. } = place;
    let path = format!(
        "/v1/forecast?latitude={latitude}&longitude={longitude}&current=temperature_2m,weather_code&timezone=auto"
    );
    let read = |reply: &Value| {
        let current = reply.get("current")?;
        Some(CurrentWeather {
            conditions: current.get("weather_code").and_then(Value::as_u64).and_then(conditions),
            celsius: current.get("temperature_2m")?.as_f64()?,
            time: current.get("time")?.as_str()?.replace('T', " "),
        })
    };
    lookup.get(&lookup.services.forecast, path, read, &|refusal| explain(refusal, lookup.now())).await
}

/// Reads a refusal as a rate limit, with the wait until it is reset. Open-Meteo sends no `Retry-After`; the reason
/// names the limit. Each is reset on the full minute, hour or day in UTC.
fn explain(refusal: &Refusal, now: Timestamp) -> Option<ToolError> {
    let reason = text_at(&refusal.body, "/reason");
    let limits = [("Minutely", 60), ("Hourly", 3600), ("Daily", 86_400)];
    let (_, seconds) = limits.into_iter().find(|(limit, _)| refusal.status == 429 && reason.starts_with(limit))?;
    Some(ToolError::RateLimited { wait: Some(Duration::from_secs(seconds - now.0 / 1000 % seconds)) })
}

/// Words a WMO weather code.
fn conditions(code: u64) -> Option<&'static str> {
    Some(match code {
        0 => "clear",
        1 => "mainly clear",
        2 => "partly cloudy",
        3 => "overcast",
        45 | 48 => "foggy",
        51 | 53 | 55 => "drizzly",
        56 | 57 => "freezing drizzle",
        61 | 63 => "rainy",
        65 => "heavy rain",
        66 | 67 => "freezing rain",
        71 | 73 | 77 => "snowy",
        75 => "heavy snow",
        80..=82 => "showery",
        85 | 86 => "snow showers",
        95 => "thundery",
        96 | 99 => "thundery with hail",
        _ => return None,
    })
}
