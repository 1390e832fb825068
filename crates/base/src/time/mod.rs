//! Makes time an input. Code that needs the time is handed a [`Clock`], so that it can run on a simulated one.

mod simulated;

use std::pin::pin;
use std::time::Duration;

use chrono::{DateTime, Utc};
use futures::future::{Either, LocalBoxFuture, select};
use serde::{Deserialize, Serialize};
pub use simulated::SimulatedClock;

/// A moment, counted in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// Gives the time that has passed since `earlier`. It is zero when `earlier` is later: clocks get set back, and
    /// files get edited.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    /// Gives the moment that comes `wait` after this one.
    pub fn after(self, wait: Duration) -> Self {
        Self(self.0.saturating_add(millis(wait)))
    }

    /// Gives this moment's date and time in UTC, up to the end of the year 9999.
    pub fn utc(self) -> DateTime<Utc> {
        /// This is the end of the year 9999. Near chrono's own limit, adding a zone's offset could overflow.
        const LATEST: i64 = 253_402_300_799_000;
        DateTime::from_timestamp_millis(i64::try_from(self.0).unwrap_or(LATEST).min(LATEST)).unwrap_or_default()
    }
}

/// A source of time, which may be real or simulated.
pub trait Clock {
    /// Reads the present moment.
    fn now(&self) -> Timestamp;
    /// Gives a future that ends once `wait` has passed on this clock.
    fn sleep(&self, wait: Duration) -> LocalBoxFuture<'static, ()>;
}

/// Waits for the work's output, or gives `None` if `limit` passes first. The work is then dropped, which cancels it.
pub async fn timeout<T>(clock: &dyn Clock, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), clock.sleep(limit)).await {
        Either::Left((output, _)) => Some(output),
        Either::Right(_) => None,
    }
}

/// Counts a duration's whole milliseconds, up to the most that 64 bits hold.
pub fn millis(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

/// Writes a duration for people: "40 ms", "1.8 s", "3 min 5 s", "2 h 10 min".
pub fn format_duration(duration: Duration) -> String {
    let seconds = duration.as_secs();
    match seconds {
        0 => format!("{} ms", duration.subsec_millis()),
        1..60 if duration.subsec_millis() < 100 => format!("{seconds} s"),
        1..60 => format!("{seconds}.{} s", duration.subsec_millis() / 100),
        60..3600 if seconds.is_multiple_of(60) => format!("{} min", seconds / 60),
        60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_written_in_the_units_that_suit_it() {
        let written =
            [40, 1050, 1890, 180_000, 185_000, 7_800_000].map(|it| format_duration(Duration::from_millis(it)));
        assert_eq!(written, ["40 ms", "1 s", "1.8 s", "3 min", "3 min 5 s", "2 h 10 min"]);
    }

    #[test]
    fn moments_from_an_edited_file_cannot_overflow() {
        assert_eq!(Timestamp(1).since(Timestamp(2)), Duration::ZERO);
        assert_eq!(Timestamp(1).after(Duration::MAX), Timestamp(u64::MAX));
        assert_eq!(Timestamp(u64::MAX).utc().date_naive().to_string(), "9999-12-31");
    }
}
