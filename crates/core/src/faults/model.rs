//! A `Transport` that injects the model's and the server's faults, so that they reach the real parser as bytes.

use std::rc::Rc;

use futures::future::{LocalBoxFuture, ready};
use futures::{StreamExt, TryStreamExt, stream};
use rebound_llm::transport::{ApiKey, Body, Request, Response, Transport, TransportError};
use rebound_llm::{Codec, Frame, Reply, StreamEvent};

use super::injector::REQUEST;
use super::{Injector, corrupt_reply};
use crate::config::{FaultKind, Layer};

/// These replace what the model says, so its words are held back until it is done. The others only hold back its calls.
const REWRITING: [FaultKind; 4] =
    [FaultKind::EmptyReply, FaultKind::RepeatedCall, FaultKind::WrongFigure, FaultKind::FalseDone];

/// How much of a reply arrives before it is cut or stalls.
const OPENING_FRAMES: usize = 4;

pub struct FaultyModel {
    inner: Rc<dyn Transport>,
    codec: &'static dyn Codec,
    injector: Rc<Injector>,
}

impl FaultyModel {
    pub fn new(inner: Rc<dyn Transport>, codec: &'static dyn Codec, injector: Rc<Injector>) -> Self {
        Self { inner, codec, injector }
    }

    async fn send_chat(&self, request: Request, with_tools: bool) -> Result<Response, TransportError> {
        let occasion = self.injector.occasion(REQUEST);
        let strikes = |kind| self.injector.strikes(kind, "", &occasion).is_some();
        if strikes(FaultKind::ServerBusy) {
            return Ok(Response::whole(503, self.codec.write_error("server busy, please try again")));
        }
        let response = self.inner.send(request).await?;
        Ok(if response.status != 200 {
            response
        } else if strikes(FaultKind::StreamCut) {
            Response::streaming(self.opening(response.body))
        } else if strikes(FaultKind::Stall) {
            Response::streaming(self.opening(response.body).chain(stream::pending()).boxed_local())
        } else if self.injector.stages_layer(Layer::Model) {
            Response::streaming(self.tampered(response.body, with_tools))
        } else {
            response
        })
    }

    fn tampered(&self, body: Body, with_tools: bool) -> Body {
        let (codec, injector) = (self.codec, self.injector.clone());
        let holds_words = injector.stages(&REWRITING);
        let mut held = Reply::default();
        self.rewritten(body, move |mut piece, is_last| {
            if !is_last {
                held.calls.append(&mut piece.calls);
                if holds_words {
                    held.append(std::mem::take(&mut piece));
                }
                // An empty piece goes out in place of a held one, so that the stream does not look stalled.
                return codec.write_piece(&piece, false);
            }
            held.append(piece);
            codec.write_piece(&corrupt_reply::reply(&injector, std::mem::take(&mut held), with_tools), true)
        })
    }

    /// The first few pieces of a reply, and never its end.
    fn opening(&self, body: Body) -> Body {
        let codec = self.codec;
        self.rewritten(body, move |piece, _| codec.write_piece(&piece, false)).take(OPENING_FRAMES).boxed_local()
    }

    /// One chunk for each frame, up to the last piece. Whatever is not a piece of the reply passes unchanged.
    fn rewritten(&self, body: Body, mut rewrite: impl FnMut(Reply, bool) -> String + 'static) -> Body {
        let chunk = move |Frame { raw, meaning }| match meaning {
            StreamEvent::Piece { piece, is_last } => rewrite(piece, is_last).into_bytes(),
            StreamEvent::Nothing | StreamEvent::Failure(_) => raw.into_bytes(),
        };
        let mut has_ended = false;
        let is_wanted = move |frame: &Frame| {
            let is_last = matches!(frame.meaning, StreamEvent::Piece { is_last: true, .. });
            ready(Ok(!std::mem::replace(&mut has_ended, is_last)))
        };
        self.codec.read_frames(body).try_take_while(is_wanted).map_ok(chunk).boxed_local()
    }
}

impl Transport for FaultyModel {
    fn key(&self) -> Option<&ApiKey> {
        self.inner.key()
    }

    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let is_staged = self.injector.stages_layer(Layer::Model) || self.injector.stages_layer(Layer::Server);
        if is_staged && let Some(prompt) = self.codec.read_request(&request) {
            return Box::pin(self.send_chat(request, !prompt.tools.is_empty()));
        }
        self.inner.send(request)
    }
}
