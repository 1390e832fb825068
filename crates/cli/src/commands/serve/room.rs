//! This answers the requests of a room: the page, the one shared model, and each attendee's place in the queue.

use std::time::Duration;

use futures::StreamExt;
use hyper::Method;
use hyper::body::Incoming;
use hyper::http::request::Parts;
use rebound_base::versioned::compact;
use rebound_llm::WireFormat;
use rebound_llm::server::{InstalledModel, ModelServer};
use rebound_llm::transport::{Body, Response, TransportError};
use rebound_proxy::room::{self, Invitation, LONGEST_WAIT};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout, timeout_at};

use super::admission::{Admission, Seat};
use super::queue::{Queue, Turn};
use super::upstream::Upstream;
use crate::server::page::Page;
use crate::server::{RouteResult, read_body_within};

const MAX_REQUEST_MB: usize = 1;
const MAX_REPLY_BYTES: usize = 4 << 20;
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
            Some(format) if request.method == Method::POST => self.chat(seat, format, body).await,
            _ if path == room::PLACE => Ok(json(compact(&self.queue.place_of(seat)))),
            _ if path == room::INVITATION => Ok(json(compact(&self.invitation))),
            _ => room::model_list(&self.server, &self.model, path)
                .map(|list| json(compact(&list)))
                .ok_or((404, "a room has only chat and the list of models".into())),
        }
    }

    async fn chat(&self, seat: Seat, format: WireFormat, body: Incoming) -> RouteResult {
        let body = self.read_request(format, body).await?;
        let turn = timeout(LONGEST_WAIT, self.queue.turn_for(seat)).await.ok().flatten();
        let turn = turn.ok_or((429, "the room's queue is full. Try again in a moment".into()))?;
        let deadline = Instant::now() + LONGEST_TURN;
        let response = timeout_at(deadline, self.upstream.send(format.path(), Some(body))).await;
        let response = response.map_err(|_| (504, "the room's model did not answer in time".into()))??;
        Ok(Response { body: read_ahead(response.body, turn, deadline), ..response })
    }

    async fn read_request(&self, format: WireFormat, body: Incoming) -> Result<String, (u16, String)> {
        let read = timeout(LONGEST_UPLOAD, read_body_within(body, MAX_REQUEST_MB)).await;
        let bytes = read.map_err(|_| (408, "the request did not arrive in time".into()))??;
        room::within_limits(format, &String::from_utf8_lossy(&bytes), &self.model.name)
            .map_err(|cause| (400, cause.into()))
    }
}

/// Reads a reply at the model's pace, and then ends the turn. An attendee whose laptop has gone to sleep in mid-reply
/// would otherwise hold up the room.
fn read_ahead(mut reply: Body, turn: Turn, deadline: Instant) -> Body {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    tokio::task::spawn_local(async move {
        let copy = async {
            let mut size = 0;
            while let Some(chunk) = reply.next().await {
                size += chunk.as_ref().map_or(0, Vec::len);
                sender.send(chunk).ok().filter(|()| size <= MAX_REPLY_BYTES)?;
            }
            Some(())
        };
        tokio::select! {
            () = sender.closed() => {}
            copied = timeout_at(deadline, copy) => {
                if copied != Ok(Some(())) {
                    sender.send(Err(TransportError("the reply is over the room's limits".into()))).ok();
                }
            }
        }
        drop(turn);
    });
    futures::stream::poll_fn(move |context| receiver.poll_recv(context)).boxed_local()
}
