//! Carries requests and responses as bytes, whether over `fetch`, a native client or a test double.

mod auth;
mod headers;
mod http;
mod idle_timeout;
mod lines;
mod sse;

pub use auth::{ANTHROPIC_VERSION, ApiKey, AuthTransport, KEY_MARK};
pub use headers::Headers;
pub(crate) use http::names_a_version;
pub use http::{Body, Method, Request, Response, Transport, TransportError, join_url};
pub use idle_timeout::IdleTimeout;
pub use lines::lines;
pub use sse::{Event, events};
