//! Carries requests and responses as bytes, whether over `fetch`, a native client or a test double.

mod auth;
mod headers;
mod http;
mod idle_timeout;
mod lines;
mod sse;

pub use auth::{ApiKey, AuthTransport, KEY_MARK};
pub use headers::Headers;
pub use http::{Body, Request, Response, Transport, TransportError};
pub use idle_timeout::IdleTimeout;
pub use lines::lines;
pub use sse::events;
