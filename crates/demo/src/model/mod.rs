//! Serves the demo model, which is a script and not a language model. It speaks Ollama's wire format, and knows only
//! what a request tells it.

mod chain_planner;
mod intended_calls;
mod next_action;
mod question_values;
mod renamed_tools;
mod result_reader;
mod script;

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use rebound_base::time::Clock;
use rebound_base::versioned::compact;
use rebound_llm::transport::{Request, Response, Transport, TransportError};
use rebound_llm::wire::ollama::{Ollama, write_piece};
use rebound_llm::{Codec, ModelSetup, Reply, WireFormat};

/// The name under which the demo model is shown.
pub const NAME: &str = "Demo model";
/// The model waits this long before it replies, which is slow enough for a room to follow.
const PAUSE: Duration = Duration::from_millis(350);
const PER_WORD: Duration = Duration::from_millis(18);
/// There is no tokenizer, so token counts are estimates.
const BYTES_PER_TOKEN: usize = 4;

/// A transport that answers chat requests from the script, word by word.
pub struct DemoModel {
    /// The clock that its pauses follow.
    pub clock: Rc<dyn Clock>,
}

/// Makes a demo model whose pauses follow `clock`. It fits a `Runner`'s `connect`.
pub fn connect(clock: &Rc<dyn Clock>) -> Rc<dyn Transport> {
    Rc::new(DemoModel { clock: clock.clone() })
}

/// Gives the settings that a run on the demo model records.
pub fn setup() -> ModelSetup {
    ModelSetup {
        name: NAME.into(),
        demo: true,
        wire_format: WireFormat::Ollama,
        server_version: String::new(),
        temperature: 0.7,
        think: false,
        context_tokens: u32::MAX,
        reply_tokens: 2048,
        ..ModelSetup::default()
    }
}

impl Transport for DemoModel {
    fn send(&self, request: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        Box::pin(async move {
            let Some(prompt) = request.body.as_deref().and_then(|body| Ollama.read_request(body)) else {
                return Ok(Ollama.write_error(400, "the demo model only answers chat requests"));
            };
            self.clock.sleep(PAUSE).await;
            let Reply { content, calls, .. } = renamed_tools::following_renames(&prompt, script::reply);
            let tokens = |bytes: usize| u32::try_from(bytes / BYTES_PER_TOKEN + 1).unwrap_or(u32::MAX);
            let written = content.len() + calls.iter().map(|call| compact(&call.function).len()).sum::<usize>();
            let last = Reply {
                calls,
                done_reason: "stop".into(),
                prompt_tokens: tokens(request.body.map_or(0, |body| body.len())),
                reply_tokens: tokens(written),
                ..Reply::default()
            };
            let words = content.split_inclusive(' ').map(|word| write_piece(&Reply::saying(word), false));
            let lines: Vec<String> =
                words.chain([write_piece(&last, true)]).map(|line| compact(&line) + "\n").collect();
            let clock = self.clock.clone();
            let paced = stream::iter(lines).then(move |line| {
                let pause = clock.sleep(PER_WORD);
                async move {
                    pause.await;
                    Ok(line.into_bytes())
                }
            });
            Ok(Response::streaming(paced.boxed_local()))
        })
    }
}
