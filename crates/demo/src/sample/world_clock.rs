//! Implements `world_clock`, which the model is never offered. It can stand in for `get_local_time`, since it needs no
//! geocoding.

use rebound_base::time::Timestamp;
use rebound_core::tools::TextResult;

use super::built_in::BuiltIn;
use super::cities::CityArguments;
use super::live::Lookup;
use super::local_time::LocalTime;

/// The backup that tells the time in the sample cities.
pub struct WorldClock;

impl BuiltIn for WorldClock {
    type Arguments = CityArguments;
    const NAME: &'static str = "world_clock";
    const DESCRIPTION: &'static str = "Get the local time, weekday and date in a sample city, with no geocoding.";

    fn sample(arguments: &CityArguments, now: Timestamp) -> TextResult {
        LocalTime::sample(arguments, now)
    }

    async fn live(arguments: &CityArguments, lookup: &Lookup<'_>) -> TextResult {
        LocalTime::live(arguments, lookup).await
    }
}
