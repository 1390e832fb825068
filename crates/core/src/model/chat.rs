//! One attempt at a model request: send it, and read its stream into a reply.

use std::time::Duration;

use futures::StreamExt;
use serde_json::json;

use super::server;
use super::wire::{CHAT_PATH, ChatRequest, Line};
use crate::base::text::{clip, thousands};
use crate::base::time::{Clock, spoken, within};
use crate::base::{Request, Transport, lines};
use crate::trace::ModelErrorKind::{CutShort, Garbled, NoFirstByte, Overflow, Stalled, Unreachable};
use crate::trace::{ModelError, ModelSetup, Reply};

/// Bounds on a reply that ignores `num_predict`.
const MOST_BYTES: usize = 64 << 20;
const MOST_CALLS: usize = 100;

pub struct Chat<'a> {
    pub transport: &'a dyn Transport,
    pub clock: &'a dyn Clock,
    pub model: &'a ModelSetup,
    /// Ollama sends no headers until it has loaded the model and read the prompt.
    pub first_byte: Duration,
    pub silence: Duration,
}

impl Chat<'_> {
    pub async fn ask(&self, request: &ChatRequest, on_piece: &dyn Fn(&Reply)) -> Result<Reply, ModelError> {
        let timed_out = |kind, limit| ModelError::new(kind, format!("nothing arrived for {}", spoken(limit)));
        let sent = self.transport.send(Request::post(CHAT_PATH, request.json()));
        let response = within(self.clock, self.first_byte, sent).await;
        let response = response.ok_or_else(|| timed_out(NoFirstByte, self.first_byte))?;
        let response = response.map_err(|error| ModelError::new(Unreachable, error))?;
        if response.status != 200 {
            let (status, retry_after_s) = (response.status, response.retry_after_s());
            let body = within(self.clock, self.silence, response.text()).await.and_then(Result::ok);
            return Err(ModelError { retry_after_s, ..ModelError::from_response(status, &body.unwrap_or_default()) });
        }

        let (mut lines, mut reply, mut bytes) = (lines(response.body), Reply::default(), 0);
        loop {
            // A proxy may send the headers early, so the generous limit holds until the first line.
            let (kind, limit) = if bytes == 0 { (NoFirstByte, self.first_byte) } else { (Stalled, self.silence) };
            let line = within(self.clock, limit, lines.next()).await.ok_or_else(|| timed_out(kind, limit))?;
            let line = line.ok_or_else(|| ModelError::new(CutShort, "it ended before the reply was done"))?;
            let line = line.map_err(|error| ModelError::new(CutShort, error))?;
            bytes += line.len();
            let Some((piece, done)) = read_line(&line)? else { continue };
            on_piece(&piece);
            reply.append(piece);
            if bytes > MOST_BYTES || reply.calls.len() > MOST_CALLS {
                let detail = format!("the reply is over {} MB or {MOST_CALLS} calls long", MOST_BYTES >> 20);
                return Err(ModelError::new(Garbled, detail));
            }
            if done {
                return self.finish(reply, request.messages.len());
            }
        }
    }

    fn finish(&self, mut reply: Reply, history_length: usize) -> Result<Reply, ModelError> {
        // With `shift` off, a full window ends the reply just as the token limit does, a token or two short of it.
        if reply.is_cut() && reply.tokens() + 2 >= self.model.context_tokens.into() {
            let detail = format!("the reply reached the end of {} tokens", thousands(self.model.context_tokens));
            return Err(ModelError::new(Overflow, detail));
        }
        // Ollama gives no ids before 0.12.10.
        for (position, call) in reply.calls.iter_mut().enumerate().filter(|(_, call)| call.id.is_empty()) {
            call.id = format!("call_{history_length}_{position}");
        }
        Ok(reply)
    }

    /// Before 0.32.15, a parser error can hang the model's next request. Unloading it clears that.
    pub async fn recover_from_parser_error(&self) {
        if server::is_older(&self.model.server_version, server::RECOMMENDED_VERSION) {
            let unload = Request::post(CHAT_PATH, json!({ "model": self.model.name, "messages": [], "keep_alive": 0 }));
            within(self.clock, self.silence, async { self.transport.send(unload).await?.text().await }).await;
        }
    }
}

fn read_line(line: &str) -> Result<Option<(Reply, bool)>, ModelError> {
    match Line::parse(line) {
        Some(Line::Piece { piece, done }) => Ok(Some((piece, done))),
        Some(Line::Error(text)) => Err(ModelError::reported(200, &text)),
        None if line.trim().is_empty() => Ok(None),
        None if line.starts_with('{') && !line.ends_with('\n') => {
            Err(ModelError::new(CutShort, "it ended in mid-line"))
        }
        None => Err(ModelError::new(Garbled, clip(line, 120))),
    }
}
