//! `get_local_time`. The time is real with either source; only the city's zone is looked up.

use chrono_tz::Tz;

use super::built_in::BuiltIn;
use super::cities::CityArguments;
use super::live::{Lookup, open_meteo};
use super::{ToolError, ToolResult};
use crate::time::Timestamp;

pub const NAME: &str = "get_local_time";

pub struct LocalTime;

impl BuiltIn for LocalTime {
    type Arguments = CityArguments;
    const NAME: &'static str = NAME;
    const DESCRIPTION: &'static str = "Get the current local time, weekday and date in a city.";

    fn sample(arguments: &CityArguments, now: Timestamp) -> ToolResult {
        let city = arguments.sample()?;
        Ok(sentence(city.name, city.zone, now))
    }

    async fn live(arguments: &CityArguments, lookup: &Lookup<'_>) -> ToolResult {
        let place = open_meteo::locate(lookup, &arguments.city).await?;
        let zone = place.timezone.as_ref().and_then(|name| name.parse().ok());
        let zone = zone.ok_or_else(|| {
            ToolError::BadInput(format!("no time zone is on record for {}. Try a larger city nearby.", place.label()))
        })?;
        Ok(sentence(&place.label(), zone, lookup.now()))
    }
}

fn sentence(place: &str, zone: Tz, now: Timestamp) -> String {
    format!(
        "The local time in {place} is {} ({zone}).",
        now.utc().with_timezone(&zone).format("%H:%M on %A, %-d %B %Y")
    )
}
