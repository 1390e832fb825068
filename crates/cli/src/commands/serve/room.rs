//! This answers the requests of a room: the page, the one shared model, and each attendee's place in the queue.

use std::time::Duration;

use hyper::Method;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use rebound_base::versioned::compact;
use rebound_llm::WireFormat;
use rebound_llm::server::{InstalledModel, ModelServer};
use rebound_llm::transport::Response;
use rebound_proxy::room::{self, Invitation, LONGEST_WAIT};
use tokio::time::{Instant, timeout, timeout_at};

use super::admission::{Admission, Seat};
use super::queue::Queue;
use super::read_ahead::read_ahead;
use super::upstream::Upstream;
use crate::server::page::Page;
use crate::server::{RouteResult, read_body_within};

const MAX_REQUEST_MB: usize = 1;
const LONGEST_UPLOAD: Duration = Duration::from_secs(30);
/// One request may keep the model for this long.
const LONGEST_TURN: Duration = Duration::from_secs(5 * 60);

/// All that a room's connections share. It keeps nothing of a request once that is answered.
pub struct Room {
    /// The page, which only those who have joined get.
    pub page: Page,
    /// The check of the join code.
    pub admission: Admission,
    /// The requests that wait for the model.
    pub queue: Queue,
    /// The way to the host's server.
    pub upstream: Upstream,
    /// That server, as it was found at the start.
    pub server: ModelServer,
    /// The one model that is shared.
    pub model: InstalledModel,
    /// What Present mode shows to the room.
    pub invitation: Invitation,
}

impl Room {
    /// Answers one request.
    pub async fn route(&self, request: &Parts, body: Incoming) -> RouteResult {
        let path = request.uri.path();
        if path == "/" && request.method == Method::GET {
            return Ok(self.admission.at_the_door(request).unwrap_or_else(|| self.page.answer(request)));
        }
        let seat =
            self.admission.seat(request).ok_or((403, "this room needs its join code. Reload the page".into()))?;
        let json = |text| Response::typed(200, "application/json", text);
        match WireFormat::ALL.into_iter().find(|format| format.path() == path) {
            Some(format) if request.method == Method::POST && self.speaks(format) => {
                self.chat(seat, format, body).await
            }
            _ if path == room::PLACE => Ok(json(compact(&self.queue.place_of(seat)))),
            _ if path == room::INVITATION => Ok(json(compact(&self.invitation))),
            _ => room::model_list(&self.server, &self.model, path)
                .map(|list| json(compact(&list)))
                .ok_or((404, "a room has only chat and the list of models".into())),
        }
    }

    async fn chat(&self, seat: Seat, format: WireFormat, body: Incoming) -> RouteResult {
        let mut ticket = self.queue.ticket_for(seat).map_err(|cause| (429, cause.into()))?;
        let body = self.read_request(format, body).await?;
        let turn = timeout(LONGEST_WAIT, ticket.wait_for_turn()).await;
        turn.map_err(|_| (503, "the request has waited too long in the room's queue".into()))?;
        let deadline = Instant::now() + LONGEST_TURN;
        let response = timeout_at(deadline, self.upstream.send(format.path(), Some(body))).await;
        let response = response.map_err(|_| (504, "the room's model did not answer in time".into()))??;
        Ok(Response { body: read_ahead(response.body, ticket, deadline), ..response })
    }

    /// Ollama has the other formats too, but the size of its context cannot be held there.
    fn speaks(&self, format: WireFormat) -> bool {
        (format == WireFormat::Ollama) == (self.server.wire_format == WireFormat::Ollama)
    }

    async fn read_request(&self, format: WireFormat, body: Incoming) -> Result<String, (u16, String)> {
        let read = timeout(LONGEST_UPLOAD, read_body_within(body, MAX_REQUEST_MB)).await;
        let bytes = read.map_err(|_| (408, "the request did not arrive in time".into()))??;
        let text = String::from_utf8_lossy(&bytes);
        let limited = match room::reset_request(&self.server, &self.model.name, &text) {
            Some(reset) => reset,
            None => room::within_limits(format, &text, &self.model.name).map_err(|cause| (400, cause.into()))?,
        };
        // A number can be longer once it is written again.
        if limited.len() > MAX_REQUEST_MB << 20 {
            return Err((413, "the request is too long".into()));
        }
        Ok(limited)
    }
}
