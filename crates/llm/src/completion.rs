//! Sends one request to a model, and reads its stream into a reply.

use std::time::Duration;

use futures::StreamExt;
use rebound_base::text::thousands;
use rebound_base::time::{Clock, format_duration, timeout};

use crate::ModelErrorKind::{CutShort, Garbled, NoFirstByte, Overflow, Stalled, Unreachable};
use crate::stall::StallDetector;
use crate::transport::Transport;
use crate::wire::errors::from_response;
use crate::{Frame, Frames, ModelError, ModelErrorKind, ModelSetup, Prompt, Reply, StreamEvent, WireFormat};

/// These bound a reply that ignores its token limit.
const MAX_BYTES: usize = 64 << 20;
const MAX_CALLS: usize = 100;

/// Makes single requests to one model. It never tries one again.
#[derive(Clone, Copy)]
pub struct Completions<'a> {
    /// The way to the server.
    pub transport: &'a dyn Transport,
    /// The clock that the two limits run on.
    pub clock: &'a dyn Clock,
    /// The model to ask.
    pub model: &'a ModelSetup,
    /// How long to wait for the first frame. Ollama sends no headers until it has loaded the model and read the prompt.
    pub first_byte: Duration,
    /// How long to wait for each later frame.
    pub silence: Duration,
}

impl Completions<'_> {
    /// Sends the request, and waits for the whole reply.
    pub async fn complete(&self, prompt: &Prompt) -> Result<Reply, ModelError> {
        self.read(self.open(prompt).await?, &|_| {}, &mut |_| false).await
    }

    /// Sends the request, and gives the frames of its reply.
    pub async fn open(&self, prompt: &Prompt) -> Result<Frames, ModelError> {
        let codec = self.model.wire_format.codec();
        let sent = self.transport.send(codec.write_request(self.model, prompt));
        let response = self.in_time(self.first_byte + self.transport.longest_queue(), NoFirstByte, sent).await?;
        let response = response.map_err(|error| ModelError::new(Unreachable, error))?;
        if response.status == 200 {
            return Ok(codec.read_reply(response.body));
        }
        let (status, retry_after_s) = (response.status, response.retry_after_s(self.clock.now()));
        let body = timeout(self.clock, self.silence, response.text()).await.and_then(Result::ok);
        Err(ModelError { retry_after_s, ..from_response(status, &body.unwrap_or_default()) })
    }

    /// Reads frames into a reply, and shows each piece to `on_piece`. The reply is cut off as one that repeats itself as
    /// soon as `is_repeating` says so of its text.
    pub async fn read(
        &self,
        mut frames: Frames,
        on_piece: &dyn Fn(&Reply),
        is_repeating: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Reply, ModelError> {
        let (mut reply, mut bytes, mut stalls) = (Reply::default(), 0, StallDetector::default());
        loop {
            let frame = self.next_frame(&mut frames, bytes == 0).await.map_err(|error| stalls.explain(error))?;
            stalls.note(&frame.event, self.model)?;
            bytes += frame.size;
            let (piece, is_last) = match frame.event {
                StreamEvent::Piece { piece, is_last } => (piece, is_last),
                StreamEvent::Nothing => continue,
                StreamEvent::Failure(error) => return Err(error),
            };
            on_piece(&piece);
            reply.append(piece);
            if bytes > MAX_BYTES || reply.calls.len() > MAX_CALLS {
                let detail = format!("the reply is over {} MB or {MAX_CALLS} calls long", MAX_BYTES >> 20);
                return Err(ModelError::new(Garbled, detail));
            }
            if is_repeating(&reply.content) {
                return Ok(self.redacted(Reply { done_reason: Reply::REPEATING.into(), ..reply }));
            }
            if is_last {
                return self.finish(self.redacted(reply));
            }
        }
    }

    /// Does whatever the server needs after this error before it can be asked again.
    pub async fn recover_from(&self, error: &ModelError) {
        if let Some(reset) = self.model.wire_format.codec().reset_after(self.model, error) {
            timeout(self.clock, self.silence, async { self.transport.send(reset).await?.text().await }).await;
        }
    }

    async fn next_frame(&self, frames: &mut Frames, is_first: bool) -> Result<Frame, ModelError> {
        // A proxy may send the headers early, so the generous limit holds until the first frame.
        let (limit, kind) = if is_first { (self.first_byte, NoFirstByte) } else { (self.silence, Stalled) };
        match self.in_time(limit, kind, frames.next()).await? {
            Some(frame) => frame.map_err(|error| ModelError::new(CutShort, error)),
            None => Err(ModelError::new(CutShort, "it ended before the reply was done")),
        }
    }

    async fn in_time<T>(
        &self,
        limit: Duration,
        kind: ModelErrorKind,
        work: impl Future<Output = T>,
    ) -> Result<T, ModelError> {
        timeout(self.clock, limit, work).await.ok_or_else(|| match limit {
            Duration::ZERO => ModelError::new(kind, "nothing more arrived"),
            _ => ModelError::new(kind, format!("nothing arrived for {}", format_duration(limit))),
        })
    }

    /// Hides the server's key in a reply. The transport hides it in each line, but a stream can spell it over several.
    fn redacted(&self, mut reply: Reply) -> Reply {
        reply.rewrite(&|text| self.transport.redact(text));
        reply
    }

    fn finish(&self, mut reply: Reply) -> Result<Reply, ModelError> {
        // Ollama's /v1 does not say that the token limit has cut a reply with a call, nor any reply to /v1/responses.
        let may_hide_a_cut = reply.done_reason == "tool_calls" || self.model.wire_format == WireFormat::Responses;
        if may_hide_a_cut && self.model.reply_limit().is_some_and(|it| reply.reply_tokens >= it) {
            reply.done_reason = "length".into();
        }
        // With `shift` off, a full window ends the reply just as the token limit does, a token or two short of it.
        if reply.is_cut() && reply.tokens() + 2 >= self.model.context_tokens.into() {
            let detail = format!("the reply reached the end of {} tokens", thousands(self.model.context_tokens));
            return Err(ModelError::new(Overflow, detail));
        }
        reply.separate_thinking();
        Ok(reply)
    }
}
