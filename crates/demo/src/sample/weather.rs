//! Implements the `get_weather` tool.

use rebound_base::time::Timestamp;
use rebound_core::tools::TextResult;

use super::built_in::BuiltIn;
use super::cities::CityArguments;
use super::live::open_meteo::CurrentWeather;
use super::live::{Lookup, open_meteo};

/// The name by which the model calls the tool.
pub const NAME: &str = "get_weather";

/// The tool that tells the weather and temperature in a city.
pub struct Weather;

impl BuiltIn for Weather {
    type Arguments = CityArguments;
    const NAME: &'static str = NAME;
    const DESCRIPTION: &'static str = "Get the current weather and temperature in a city.";

    fn sample(arguments: &CityArguments, _now: Timestamp) -> TextResult {
        let city = arguments.sample()?;
        Ok(format!("The weather in {} is {} and {}°C (sample data).", city.name, city.conditions, city.celsius))
    }

    async fn live(arguments: &CityArguments, lookup: &Lookup<'_>) -> TextResult {
        let place = open_meteo::locate(lookup, &arguments.city).await?;
        let CurrentWeather { conditions, celsius, time } = open_meteo::current_weather(lookup, &place).await?;
        let conditions = conditions.map(|conditions| format!("{conditions} and ")).unwrap_or_default();
        Ok(format!(
            "The weather in {} is {conditions}{celsius}°C (Open-Meteo, as of {time} local time).",
            place.label()
        ))
    }
}
