//! Injects the faults of the server and the model into one request, for the page and the proxy alike.

use std::mem::take;
use std::ops::ControlFlow;
use std::rc::Rc;

use futures::future::ready;
use futures::{StreamExt, TryStreamExt, stream};
use rebound_llm::transport::TransportError;
use rebound_llm::wire::errors::classify;
use rebound_llm::{Frame, Frames, Invocation, ModelError, Reply, StreamEvent};

use super::injector::{REPLY, REQUEST};
use super::{Hook, Injector, Layer, ReplyContext};

/// How many frames of a reply arrive before its stream breaks.
const OPENING_FRAMES: usize = 4;

impl Injector {
    /// Gives the frames of the reply that `send` asks for, as the staged faults leave them.
    pub(crate) async fn around_request(
        self: &Rc<Self>,
        send: impl Future<Output = Result<Frames, ModelError>>,
        with_tools: bool,
    ) -> Result<Frames, ModelError> {
        let occasion = self.occasion(REQUEST);
        if let Some(refusal) = self.refusal(&occasion) {
            return Err(refusal);
        }
        let frames = send.await?;
        Ok(match self.breakage(&occasion) {
            Some(true) => opening(frames).chain(stream::pending()).boxed_local(),
            Some(false) => opening(frames),
            None if self.stages(|kind| kind.layer() == Layer::Model) => self.clone().corrupted(frames, with_tools),
            None => frames,
        })
    }

    /// Counts the next request and gives `true` if no fault can touch it. Otherwise nothing is counted.
    pub fn spares_next_request(&self) -> bool {
        let mut trial = self.clone();
        trial.counts = Rc::new(self.counts.as_ref().clone());
        let occasion = trial.occasion(REQUEST);
        let is_struck = trial.refusal(&occasion).is_some() || trial.breakage(&occasion).is_some();
        let is_spared = !is_struck && !self.stages(|kind| kind.layer() == Layer::Model);
        if is_spared {
            self.counts.swap(&trial.counts);
        }
        is_spared
    }

    fn refusal(&self, occasion: &str) -> Option<ModelError> {
        self.kinds.iter().find_map(|kind| {
            let Hook::RefuseRequest { status, reason } = kind.hook() else { return None };
            self.strikes(*kind, "", occasion).map(|_| classify(status, reason))
        })
    }

    /// Gives whether the stream hangs, if a fault breaks it.
    fn breakage(&self, occasion: &str) -> Option<bool> {
        self.kinds.iter().find_map(|kind| {
            let Hook::BreakStream { hangs } = kind.hook() else { return None };
            self.strikes(*kind, "", occasion).map(|_| hangs)
        })
    }

    /// Holds a reply's calls back until its last piece, and its words too if a fault may replace those.
    fn corrupted(self: Rc<Self>, frames: Frames, with_tools: bool) -> Frames {
        let holds_words =
            self.stages(|kind| matches!(kind.hook(), Hook::ReplaceReply(_) | Hook::AddCalls(_) | Hook::EditAnswer(_)));
        let mut held = Reply::default();
        let corrupt = move |mut frame: Frame| {
            match &mut frame.event {
                StreamEvent::Piece { piece, is_last: true } => {
                    held.append(take(piece));
                    *piece = self.corrupt(take(&mut held), with_tools);
                }
                // An empty piece goes on in place of a held one, so that the stream does not look stalled.
                StreamEvent::Piece { piece, .. } if holds_words => held.append(take(piece)),
                StreamEvent::Piece { piece, .. } => held.calls.append(&mut piece.calls),
                StreamEvent::Nothing | StreamEvent::Failure(_) => {}
            }
            frame
        };
        frames.map_ok(corrupt).boxed_local()
    }

    fn corrupt(&self, mut reply: Reply, with_tools: bool) -> Reply {
        let (occasion, written) = (self.occasion(REPLY), reply.calls.clone());
        let last_calls = if with_tools { self.last_calls.borrow().clone() } else { Vec::new() };
        let flow = self.kinds.iter().try_for_each(|kind| {
            let strikes = |tool: &str| self.strikes(*kind, tool, &occasion).is_some();
            match kind.hook() {
                Hook::ReplaceReply(hook) | Hook::AddCalls(hook) | Hook::EditCalls(hook) => {
                    return hook(&mut reply, &ReplyContext { strikes: &strikes, last_calls: &last_calls });
                }
                Hook::EditAnswer(edit) if reply.calls.is_empty() => {
                    reply.content = edit(&reply.content).filter(|_| strikes("")).unwrap_or(take(&mut reply.content));
                }
                _ => {}
            }
            ControlFlow::Continue(())
        });
        if flow.is_continue() {
            reply.calls.iter_mut().for_each(|call| self.garble(&mut call.function));
        }
        let changed = written.into_iter().filter(|call| !reply.calls.contains(call));
        self.true_calls.replace(changed.map(|call| call.function).collect());
        if !reply.calls.is_empty() {
            self.last_calls.replace(reply.calls.clone());
        }
        reply
    }

    fn garble(&self, call: &mut Invocation) {
        let (tool, occasion) = (call.name.clone(), self.occasion_of_writing(call));
        let target = self.tools.metadata(&tool).and_then(|metadata| metadata.fault_target.as_ref());
        for kind in &self.kinds {
            let strikes = || self.strikes(*kind, &tool, &occasion).is_some();
            match kind.hook() {
                Hook::EditArguments { garble, .. } => {
                    call.arguments =
                        garble(&call.arguments, target).filter(|_| strikes()).unwrap_or(take(&mut call.arguments));
                }
                Hook::RenameTool(rename) if strikes() => call.name = rename(&tool),
                _ => {}
            }
        }
    }
}

/// Gives the first few frames of a reply, and never says that it is whole.
fn opening(frames: Frames) -> Frames {
    let unfinished = |has_ended: &mut bool, mut frame: Result<Frame, TransportError>| {
        let is_last = match &mut frame {
            Ok(Frame { event: StreamEvent::Piece { is_last, .. }, .. }) => take(is_last),
            _ => false,
        };
        ready((!std::mem::replace(has_ended, is_last)).then_some(frame))
    };
    frames.scan(false, unfinished).take(OPENING_FRAMES).boxed_local()
}
