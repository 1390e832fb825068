//! Implements the `get_city_population` tool.

use rebound_base::text::thousands;
use rebound_base::time::Timestamp;
use rebound_core::tools::{TextResult, ToolError};

use super::built_in::BuiltIn;
use super::cities::CityArguments;
use super::live::{Lookup, open_meteo};

/// The name by which the model calls the tool.
pub const NAME: &str = "get_city_population";

/// The tool that tells how many people live in a city.
pub struct Population;

impl BuiltIn for Population {
    type Arguments = CityArguments;
    const NAME: &'static str = NAME;
    const DESCRIPTION: &'static str = "Get the number of people who live in a city.";

    fn sample(arguments: &CityArguments, _now: Timestamp) -> TextResult {
        let city = arguments.sample()?;
        Ok(format!("The population of {} is {} (sample data).", city.name, thousands(city.population)))
    }

    async fn live(arguments: &CityArguments, lookup: &Lookup<'_>) -> TextResult {
        let place = open_meteo::locate(lookup, &arguments.city).await?;
        let name = place.label();
        let unknown = || ToolError::BadInput(format!("no population is on record for {name}. Tell the user so."));
        let people = thousands(place.population.ok_or_else(unknown)?);
        // GeoNames gives no date for its counts.
        Ok(format!("The population of {name} is {people} (GeoNames, fetched {}).", lookup.fetched_on()))
    }
}
