//! A `Transport` that injects the model's and the server's faults, so that they reach the real parser as bytes.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::Value;

use super::{Injector, tamper};
use crate::base::{Body, Request, Response, Transport, TransportError, lines};
use crate::model::wire::{Line, encode_line};
use crate::scenario::{FaultKind, Layer};
use crate::trace::{Reply, ToolCall};

/// These replace what the model says, so its words are held back until it is done. The others only hold back its calls.
const REWRITING: [FaultKind; 3] = [FaultKind::EmptyReply, FaultKind::RepeatedCall, FaultKind::WrongFigure];

pub struct FaultyModel {
    inner: Rc<dyn Transport>,
    injector: Rc<Injector>,
    last_calls: Rc<RefCell<Vec<ToolCall>>>,
}

impl FaultyModel {
    pub fn new(inner: Rc<dyn Transport>, injector: Rc<Injector>) -> Self {
        Self { inner, injector, last_calls: Rc::default() }
    }

    fn stages(&self, layer: Layer) -> bool {
        FaultKind::ALL.into_iter().any(|kind| kind.layer() == layer && self.injector.stages(&[kind]))
    }

    async fn send_chat(&self, request: Request, with_tools: bool) -> Result<Response, TransportError> {
        let occasion = self.injector.occasion("request");
        let strikes = |kind| self.injector.strikes(kind, "", &occasion).is_some();
        if strikes(FaultKind::ServerBusy) {
            return Ok(Response::whole(503, r#"{"error":"server busy, please try again"}"#));
        }
        let response = self.inner.send(request).await?;
        Ok(if response.status != 200 {
            response
        } else if strikes(FaultKind::StreamCut) {
            Response::streaming(opening(response.body))
        } else if strikes(FaultKind::Stall) {
            Response::streaming(opening(response.body).chain(stream::pending()).boxed_local())
        } else if self.stages(Layer::Model) {
            Response::streaming(self.tampered(response.body, with_tools))
        } else {
            response
        })
    }

    fn tampered(&self, body: Body, with_tools: bool) -> Body {
        let (injector, last_calls, mut held) = (self.injector.clone(), self.last_calls.clone(), Reply::default());
        let holds_words = injector.stages(&REWRITING);
        let rewrite = move |line: String| match Line::parse(&line) {
            Some(Line::Piece { piece, done: true }) => {
                held.append(piece);
                let repeatable = if with_tools { last_calls.borrow().clone() } else { Vec::new() };
                let reply = tamper::reply(&injector, std::mem::take(&mut held), repeatable);
                if !reply.calls.is_empty() {
                    last_calls.replace(reply.calls.clone());
                }
                encode_line(&reply, true)
            }
            // An empty piece goes out in place of a held one, so that the stream does not look stalled.
            Some(Line::Piece { mut piece, done: false }) => {
                held.calls.append(&mut piece.calls);
                if holds_words {
                    held.append(std::mem::take(&mut piece));
                }
                encode_line(&piece, false)
            }
            Some(Line::Error(_)) | None => line.into_bytes(),
        };
        lines(body).map_ok(rewrite).boxed_local()
    }
}

impl Transport for FaultyModel {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let staged = request.body.as_deref().filter(|_| self.stages(Layer::Model) || self.stages(Layer::Server));
        let body: Value = staged.and_then(|body| serde_json::from_str(body).ok()).unwrap_or_default();
        // A request with no messages only unloads the model.
        match body.pointer("/messages/0") {
            Some(_) => Box::pin(self.send_chat(request, body.get("tools").is_some())),
            None => self.inner.send(request),
        }
    }
}

/// The first few pieces of a reply, and never its `done`.
fn opening(body: Body) -> Body {
    let unfinished = |line: String| match Line::parse(&line) {
        Some(Line::Piece { piece, .. }) => encode_line(&piece, false),
        Some(Line::Error(_)) | None => line.into_bytes(),
    };
    lines(body).take(4).map_ok(unfinished).boxed_local()
}
