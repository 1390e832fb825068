//! The demo model: a script, not a language model. It speaks Ollama's wire format, and knows only what a request tells it.

mod intent;
mod script;

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};

use super::wire::{ChatRequest, encode_line};
use crate::base::time::Clock;
use crate::base::{Request, Response, Transport, TransportError};
use crate::trace::{ModelSetup, Reply};

pub const NAME: &str = "Demo model";
/// Slow enough for a room to follow.
const PAUSE: Duration = Duration::from_millis(350);
const PER_WORD: Duration = Duration::from_millis(18);
/// There is no tokenizer, so token counts are estimates.
const BYTES_PER_TOKEN: usize = 4;

pub struct DemoModel {
    pub clock: Rc<dyn Clock>,
}

pub fn setup() -> ModelSetup {
    let (name, server_version) = (NAME.into(), String::new());
    ModelSetup {
        name,
        demo: true,
        server_version,
        temperature: 0.7,
        think: false,
        context_tokens: u32::MAX,
        reply_tokens: 2048,
    }
}

impl Transport for DemoModel {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let body = request.body.unwrap_or_default();
            let Ok(request) = serde_json::from_str::<ChatRequest>(&body) else {
                return Ok(Response::whole(400, r#"{"error":"the demo model only answers chat requests"}"#));
            };
            self.clock.sleep(PAUSE).await;
            let Reply { content, calls, .. } = script::reply(&request);
            let tokens = |bytes: usize| u32::try_from(bytes / BYTES_PER_TOKEN + 1).unwrap_or(u32::MAX);
            let written = content.len() + calls.iter().map(|call| call.function.key().len()).sum::<usize>();
            let last = Reply {
                calls,
                done_reason: "stop".into(),
                prompt_tokens: tokens(body.len()),
                reply_tokens: tokens(written),
                ..Reply::default()
            };
            let words = content.split_inclusive(' ').map(|word| encode_line(&Reply::saying(word), false));
            let lines: Vec<Vec<u8>> = words.chain([encode_line(&last, true)]).collect();
            let clock = self.clock.clone();
            let paced = stream::iter(lines).then(move |line| {
                let pause = clock.sleep(PER_WORD);
                async move {
                    pause.await;
                    Ok(line)
                }
            });
            Ok(Response::streaming(paced.boxed_local()))
        })
    }
}
