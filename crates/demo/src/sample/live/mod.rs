//! Reaches the public services behind Live data. A room shares one address, so each service gets one request at a time,
//! and replies are kept.

pub(super) mod frankfurter;
pub(super) mod open_meteo;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use chrono::{DateTime, FixedOffset};
use futures::lock::Mutex;
use rebound_base::time::{Clock, Timestamp};
use rebound_core::tools::ToolError;
use rebound_llm::transport::{Request, Transport};
use serde_json::Value;

const MAX_KEPT_REPLIES: usize = 500;

/// A function that gives an IANA zone's offset from UTC at some time.
pub type Zones = fn(&str, Timestamp) -> Option<FixedOffset>;

/// The services for places, weather and exchange rates, each with the replies that it has given.
pub struct Services {
    clock: Rc<dyn Clock>,
    zones: Zones,
    geocoding: Service,
    forecast: Service,
    rates: Service,
}

struct Service {
    name: &'static str,
    transport: Rc<dyn Transport>,
    /// How long a kept reply is used in place of asking again.
    fresh_for: Duration,
    turn: Mutex<()>,
    kept: RefCell<HashMap<String, (Timestamp, Value)>>,
}

/// A response other than 200.
struct Refusal {
    status: u16,
    /// Null unless the body was JSON: an outage can be an HTML page.
    body: Value,
}

impl Services {
    /// Sets the services up, without sending anything. `connect` gives the transport for an origin.
    pub fn new(clock: Rc<dyn Clock>, zones: Zones, connect: &dyn Fn(&str) -> Rc<dyn Transport>) -> Self {
        let service = |name, origin, minutes: u64| Service {
            name,
            transport: connect(origin),
            fresh_for: Duration::from_secs(minutes * 60),
            turn: Mutex::new(()),
            kept: RefCell::default(),
        };
        Self {
            clock,
            zones,
            geocoding: service("Open-Meteo's geocoder", "https://geocoding-api.open-meteo.com", 24 * 60),
            forecast: service("Open-Meteo", "https://api.open-meteo.com", 10),
            rates: service("Frankfurter", "https://api.frankfurter.dev", 60),
        }
    }
}

/// The access that one tool call has to the services, which tracks how old its data is.
pub(super) struct Lookup<'a> {
    services: &'a Services,
    /// Whether requests may be sent. Offline, only kept replies are read, whatever their age.
    online: bool,
    /// The moment at which the last reply used was fetched.
    fetched: Cell<Timestamp>,
}

impl<'a> Lookup<'a> {
    /// Starts a lookup that sends a request wherever it has no fresh reply.
    pub fn online(services: &'a Services) -> Self {
        Self { services, online: true, fetched: Cell::new(services.clock.now()) }
    }

    /// Starts a lookup that only reads kept replies, for a fallback.
    pub fn offline(services: &'a Services) -> Self {
        Self { online: false, ..Self::online(services) }
    }

    /// Gives the present time in an IANA zone, if that zone is known.
    pub fn time_in(&self, zone: &str) -> Option<DateTime<FixedOffset>> {
        Some(self.now().utc().with_timezone(&(self.services.zones)(zone, self.now())?))
    }

    fn now(&self) -> Timestamp {
        self.services.clock.now()
    }

    /// Gives how long ago the last reply used was fetched.
    pub fn age(&self) -> Duration {
        self.now().since(self.fetched.get())
    }

    /// Gives the date in UTC on which the last reply used was fetched.
    pub fn fetched_on(&self) -> String {
        self.fetched.get().utc().date_naive().to_string()
    }

    /// Reads the reply for `path`, from those kept or else from the service. Only a reply that `read` understands is
    /// kept. `explain` words the refusals that are particular to the service.
    async fn get<T>(
        &self,
        service: &Service,
        path: String,
        read: impl Fn(&Value) -> Option<T>,
        explain: &dyn Fn(&Refusal) -> Option<ToolError>,
    ) -> Result<T, ToolError> {
        let unusable = || ToolError::Unavailable(format!("{} sent a reply without the data", service.name));
        let _turn = service.turn.lock().await;
        let usable = |(at, _): &&(Timestamp, Value)| !self.online || self.now().since(*at) < service.fresh_for;
        if let Some((at, reply)) = service.kept.borrow().get(&path).filter(usable) {
            self.fetched.set(*at);
            return read(reply).ok_or_else(unusable);
        }
        if !self.online {
            return Err(unusable());
        }
        let reply = service.fetch(&path, self.now(), explain).await?;
        let value = read(&reply).ok_or_else(unusable)?;
        self.fetched.set(self.now());
        service.keep(path, self.now(), reply);
        Ok(value)
    }
}

impl Service {
    async fn fetch(
        &self,
        path: &str,
        now: Timestamp,
        explain: &dyn Fn(&Refusal) -> Option<ToolError>,
    ) -> Result<Value, ToolError> {
        let unreachable = |_| ToolError::Unavailable(format!("{} could not be reached", self.name));
        let response = self.transport.send(Request::get(path)).await.map_err(unreachable)?;
        let (status, wait) =
            (response.status, response.retry_after_s(now).map(|seconds| Duration::from_secs(seconds.into())));
        let body = serde_json::from_str(&response.text().await.map_err(unreachable)?).unwrap_or_default();
        if status == 200 {
            return Ok(body);
        }
        let refusal = Refusal { status, body };
        Err(explain(&refusal).unwrap_or_else(|| match status {
            429 => ToolError::RateLimited { wait },
            400..500 if refusal.body.is_object() && status != 408 => {
                ToolError::Unexpected(format!("{} refused the request: {}", self.name, refusal.body))
            }
            _ => ToolError::Unavailable(format!("{} answered with HTTP {status}", self.name)),
        }))
    }

    fn keep(&self, path: String, at: Timestamp, reply: Value) {
        let mut kept = self.kept.borrow_mut();
        kept.insert(path, (at, reply));
        let oldest = kept.iter().min_by_key(|(_, (at, _))| *at).map(|(path, _)| path.clone());
        if let Some(oldest) = oldest.filter(|_| kept.len() > MAX_KEPT_REPLIES) {
            kept.remove(&oldest);
        }
    }
}
