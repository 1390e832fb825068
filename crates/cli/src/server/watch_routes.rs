//! This answers the routes through which the page watches an agent, and steers its faults.

use std::time::Duration;

use anyhow::Result;
use hyper::Method;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use rebound_base::json_error::describe_json_error;
use rebound_base::versioned::compact;
use rebound_llm::transport::Response;
use rebound_proxy::control_api::{self, FaultSettings, Poll, Update};
use tokio::sync::watch::Receiver;

use super::access_control::{self, AccessControl};
use super::page::Page;
use super::{RouteResult, read_body};

/// A page's poll is held this long when nothing happens.
const MAX_POLL_WAIT: Duration = Duration::from_secs(20);
const NO_PAGE: &str = "Paste this address on Rebound's page, under Tools.";

/// Something that a page can watch.
pub trait Watched {
    /// Gives a number that rises with every change.
    fn revision(&self) -> u64;

    /// Answers a poll.
    fn news(&self, poll: Poll) -> Update;

    /// Changes what is staged, or says why not.
    fn set_faults(&self, settings: FaultSettings) -> Result<(), String>;
}

/// Guards and answers the routes under [`control_api::ROOT`].
pub struct WatchRoutes {
    access: AccessControl,
    /// This is the page, unless the program was built without it.
    page: Option<Page>,
    /// This wakes a page's poll when there is something new.
    changed: Receiver<()>,
}

impl WatchRoutes {
    /// Makes the routes, with a new token.
    pub fn new(page: Option<Page>, changed: Receiver<()>) -> Result<Self> {
        Ok(Self { access: AccessControl::new()?, page, changed })
    }

    /// Words how to watch the server at this address.
    pub fn invitation(&self, address: &str) -> String {
        let how = if self.page.is_some() { "open it in a browser" } else { "paste it on the page, under Tools" };
        format!("To watch, {how}: {address}{}#{}{}", control_api::ROOT, control_api::PREFIX, self.access.token)
    }

    /// Whether a request is for these routes, and comes from this computer.
    pub fn takes(request: &Parts) -> bool {
        request.uri.path().starts_with(control_api::ROOT) && access_control::is_local(&request.headers)
    }

    /// Answers a request that [`Self::takes`].
    pub async fn answer(&self, watched: &dyn Watched, request: &Parts, body: Incoming) -> Response {
        let answered = self.route(watched, request, body).await;
        access_control::with_cors(request, answered.unwrap_or_else(|(status, reason)| Response::whole(status, reason)))
    }

    async fn route(&self, watched: &dyn Watched, request: &Parts, body: Incoming) -> RouteResult {
        let unreadable = |error| (400, describe_json_error(&error));
        match request.uri.path() {
            _ if request.method == Method::OPTIONS => Ok(Response::whole(200, "")),
            control_api::ROOT => Ok(self.page.as_ref().ok_or((404, NO_PAGE.into()))?.answer(request)),
            _ if !self.access.has_token(&request.headers) => {
                Err((403, "it needs the token in the address that it printed".into()))
            }
            control_api::UPDATES => {
                let poll: Poll = serde_json::from_slice(&read_body(body).await?).map_err(unreadable)?;
                let mut changed = self.changed.clone();
                tokio::time::timeout(MAX_POLL_WAIT, changed.wait_for(|()| watched.revision() != poll.revision))
                    .await
                    .ok();
                Ok(Response::whole(200, compact(&watched.news(poll))))
            }
            control_api::FAULTS => {
                let staged = serde_json::from_slice(&read_body(body).await?).map_err(unreadable)?;
                watched.set_faults(staged).map(|()| Response::whole(200, "{}")).map_err(|cause| (400, cause))
            }
            _ => Err((404, "it has no such route".into())),
        }
    }
}
