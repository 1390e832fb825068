//! Implements the `get_local_time` tool. The time is real with either source of data, and only the city's zone is
//! looked up.

use chrono::{DateTime, Datelike, FixedOffset, Month, Timelike};
use rebound_base::time::Timestamp;
use rebound_core::config::ToolMetadata;
use rebound_core::tools::{TextResult, ToolError};

use super::built_in::{BuiltIn, SampleArguments};
use super::cities::CityArguments;
use super::live::{Lookup, open_meteo};

/// The name by which the model calls the tool.
pub const NAME: &str = "get_local_time";

/// The tool that tells the time, weekday and date in a city.
pub struct LocalTime;

impl BuiltIn for LocalTime {
    type Arguments = CityArguments;
    const NAME: &'static str = NAME;
    const DESCRIPTION: &'static str = "Get the current local time, weekday and date in a city.";

    fn metadata() -> ToolMetadata {
        ToolMetadata { outage_service: Some("geocoding".into()), ..CityArguments::metadata() }
    }

    fn sample(arguments: &CityArguments, now: Timestamp) -> TextResult {
        let city = arguments.sample()?;
        Ok(sentence(city.name, city.zone.name(), now.utc().with_timezone(&city.zone).fixed_offset()))
    }

    async fn live(arguments: &CityArguments, lookup: &Lookup<'_>) -> TextResult {
        let place = open_meteo::locate(lookup, &arguments.city).await?;
        let known = place.timezone.as_deref().and_then(|zone| Some((zone, lookup.time_in(zone)?)));
        let (zone, time) = known.ok_or_else(|| {
            ToolError::BadInput(format!("no time zone is on record for {}. Try a larger city nearby.", place.label()))
        })?;
        Ok(sentence(&place.label(), zone, time))
    }
}

fn sentence(place: &str, zone: &str, time: DateTime<FixedOffset>) -> String {
    // chrono's formatter would add 5 KB to the first load.
    const DAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    let weekday = DAYS.get(time.weekday().num_days_from_monday() as usize).unwrap_or(&"");
    let month = Month::try_from(time.month() as u8).map_or("", |month| month.name());
    let (hour, minute, day, year) = (time.hour(), time.minute(), time.day(), time.year());
    format!("The local time in {place} is {hour:02}:{minute:02} on {weekday}, {day} {month} {year} ({zone}).")
}
