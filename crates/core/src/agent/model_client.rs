//! One attempt at a model request: send it, and read its stream into a reply.

use std::time::Duration;

use futures::StreamExt;
use rebound_base::text::thousands;
use rebound_base::time::{Clock, format_duration, timeout};
use rebound_llm::ModelErrorKind::{CutShort, Garbled, NoFirstByte, Overflow, Stalled, Unreachable};
use rebound_llm::stall::StallDetector;
use rebound_llm::transport::Transport;
use rebound_llm::{Frame, Frames, ModelError, ModelErrorKind, ModelSetup, Prompt, Reply, StreamEvent, codec};

use crate::config::Limits;
use crate::defences::check_replies::Repetition;

/// Bounds on a reply that ignores its token limit.
const MAX_BYTES: usize = 64 << 20;
const MAX_CALLS: usize = 100;

pub struct ModelClient<'a> {
    transport: &'a dyn Transport,
    clock: &'a dyn Clock,
    model: &'a ModelSetup,
    /// Ollama sends no headers until it has loaded the model and read the prompt.
    first_byte: Duration,
    silence: Duration,
}

impl<'a> ModelClient<'a> {
    pub fn new(transport: &'a dyn Transport, clock: &'a dyn Clock, model: &'a ModelSetup, limits: Limits) -> Self {
        let seconds = |limit: u32| Duration::from_secs(limit.into());
        Self { transport, clock, model, first_byte: seconds(limits.first_byte_s), silence: seconds(limits.silence_s) }
    }

    /// With `watch`, a reply that repeats itself is cut off.
    pub async fn ask(
        &self,
        prompt: &Prompt,
        mut watch: Option<Repetition>,
        on_piece: &dyn Fn(&Reply),
    ) -> Result<Reply, ModelError> {
        let mut frames = self.open(prompt).await?;
        let (mut reply, mut bytes, mut pace) = (Reply::default(), 0, StallDetector::default());
        loop {
            let frame = self.next_frame(&mut frames, bytes == 0).await.map_err(|error| pace.explain(error))?;
            pace.note(&frame.meaning, self.model)?;
            bytes += frame.raw.len();
            let (piece, is_last) = match frame.meaning {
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
            if watch.as_mut().is_some_and(|watch| watch.is_found_in(&reply.content)) {
                return Ok(self.without_key(Reply { done_reason: Reply::REPEATING.into(), ..reply }));
            }
            if is_last {
                return self.finish(self.without_key(reply), prompt.messages.len());
            }
        }
    }

    async fn open(&self, prompt: &Prompt) -> Result<Frames, ModelError> {
        let codec = codec(self.model.dialect);
        let sent = self.transport.send(codec.write_request(self.model, prompt));
        let response = self.in_time(self.first_byte, NoFirstByte, sent).await?;
        let response = response.map_err(|error| ModelError::new(Unreachable, error))?;
        if response.status == 200 {
            return Ok(codec.read_frames(response.body));
        }
        let (status, retry_after_s) = (response.status, response.retry_after_s());
        let body = timeout(self.clock, self.silence, response.text()).await.and_then(Result::ok);
        Err(ModelError { retry_after_s, ..codec.read_error(status, &body.unwrap_or_default()) })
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
        let timed_out = || ModelError::new(kind, format!("nothing arrived for {}", format_duration(limit)));
        timeout(self.clock, limit, work).await.ok_or_else(timed_out)
    }

    /// The transport hides its key in each line, but a stream can spell the key over several.
    fn without_key(&self, mut reply: Reply) -> Reply {
        if let Some(key) = self.transport.key() {
            reply.rewrite(&|text| key.hide_in(text));
        }
        reply
    }

    fn finish(&self, mut reply: Reply, history_length: usize) -> Result<Reply, ModelError> {
        // Ollama's /v1 gives this reason for any reply with a call, also one that the token limit has cut.
        if reply.done_reason == "tool_calls" && reply.reply_tokens >= self.model.reply_tokens {
            reply.done_reason = "length".into();
        }
        // With `shift` off, a full window ends the reply just as the token limit does, a token or two short of it.
        if reply.is_cut() && reply.tokens() + 2 >= self.model.context_tokens.into() {
            let detail = format!("the reply reached the end of {} tokens", thousands(self.model.context_tokens));
            return Err(ModelError::new(Overflow, detail));
        }
        reply.separate_thinking();
        // Ollama gives no ids before 0.12.10.
        for (position, call) in reply.calls.iter_mut().enumerate().filter(|(_, call)| call.id.is_empty()) {
            call.id = format!("call_{history_length}_{position}");
        }
        Ok(reply)
    }

    /// Does whatever the server needs after this error before it can be asked again.
    pub async fn recover_from(&self, error: &ModelError) {
        if let Some(reset) = codec(self.model.dialect).reset_after(self.model, error) {
            timeout(self.clock, self.silence, async { self.transport.send(reset).await?.text().await }).await;
        }
    }
}
