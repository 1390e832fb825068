//! Writes requests and responses by hand in each wire format, with an opaque value wherever a provider may put one.

use std::rc::Rc;

use rebound_core::trace::Conversation;
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use rebound_llm::WireFormat::{self, *};
use rebound_proxy::{ChatRequest, Proxy};
use serde_json::{Value, json};

pub const QUESTION: &str = "How deep is berth 4?";
pub const IMAGE: &str = "aW1hZ2U=";

/// Speaks one format, and marks each place with `opaque` and the place's name.
pub struct Wire {
    pub format: WireFormat,
    pub opaque: Value,
}

impl Wire {
    pub fn plain(format: WireFormat) -> Self {
        Self { format, opaque: json!(1) }
    }

    pub fn mark(&self, place: &str) -> Value {
        json!({ "place": place, "value": self.opaque })
    }

    pub fn request(&self, messages: &[Value]) -> Value {
        let schema =
            json!({ "type": "object", "properties": { "number": { "type": "integer" } }, "required": ["number"] });
        let (list, tool) = match self.format {
            Ollama | OpenAi => {
                ("messages", json!({ "type": "function", "function": { "name": "get_berth", "parameters": schema } }))
            }
            Responses => ("input", json!({ "type": "function", "name": "get_berth", "parameters": schema })),
            Anthropic => ("messages", json!({ "name": "get_berth", "input_schema": schema })),
        };
        json!({ "model": "m", "stream": false, list: messages, "tools": [tool], "x_top": self.mark("request") })
    }

    /// Gives a question with an image and a cache mark.
    pub fn question(&self) -> Value {
        let mark = self.mark("question");
        let content = match self.format {
            Ollama => return json!({ "role": "user", "content": QUESTION, "images": [IMAGE], "x": mark }),
            OpenAi => {
                json!([{ "type": "text", "text": QUESTION, "x": mark }, { "type": "image_url", "image_url": { "url": IMAGE } }])
            }
            Responses => {
                json!([{ "type": "input_text", "text": QUESTION, "x": mark }, { "type": "input_image", "image_url": IMAGE }])
            }
            Anthropic => {
                json!([{ "type": "text", "text": QUESTION, "cache_control": mark }, { "type": "image", "source": { "data": IMAGE } }])
            }
        };
        json!({ "role": "user", "content": content })
    }

    /// Gives a signed reply that makes one call, as the messages that a client sends back.
    pub fn calling(&self, number: Value) -> Vec<Value> {
        let (thought, mark, arguments) = (self.mark("reasoning"), self.mark("call"), json!({ "number": number }));
        let chat = |arguments: Value| {
            let call = json!({ "id": "c1", "type": "function", "function": { "name": "get_berth", "arguments": arguments }, "extra_content": mark });
            vec![json!({ "role": "assistant", "content": "", "x_reasoning": thought, "tool_calls": [call] })]
        };
        match self.format {
            Ollama => chat(arguments),
            OpenAi => chat(arguments.to_string().into()),
            Responses => vec![
                json!({ "type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln", "x": thought }),
                json!({ "type": "function_call", "id": "fc_1", "call_id": "c1", "name": "get_berth", "arguments": arguments.to_string(), "x": mark }),
            ],
            Anthropic => vec![json!({ "role": "assistant", "content": [
                { "type": "thinking", "thinking": "", "signature": "c2ln", "x": thought },
                { "type": "tool_use", "id": "c1", "name": "get_berth", "input": arguments, "x": mark },
            ] })],
        }
    }

    pub fn saying(&self, text: &str) -> Vec<Value> {
        vec![match self.format {
            Ollama | OpenAi => json!({ "role": "assistant", "content": text }),
            Responses => {
                json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] })
            }
            Anthropic => json!({ "role": "assistant", "content": [{ "type": "text", "text": text }] }),
        }]
    }

    pub fn result(&self, text: &str) -> Value {
        let mark = self.mark("result");
        match self.format {
            Ollama | OpenAi => json!({ "role": "tool", "tool_call_id": "c1", "content": text, "x": mark }),
            Responses => {
                json!({ "type": "function_call_output", "call_id": "c1", "output": [{ "type": "input_text", "text": text, "x": mark }] })
            }
            Anthropic => {
                json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "c1", "content": text, "cache_control": mark }] })
            }
        }
    }

    /// Gives the server's turn in which it replies with these messages.
    pub fn response(&self, id: &str, messages: Vec<Value>) -> Turn {
        let mut body = match self.format {
            Ollama => json!({ "message": messages[0], "done": true, "done_reason": "stop" }),
            OpenAi => json!({ "choices": [{ "message": messages[0], "finish_reason": "stop" }] }),
            Responses => json!({ "object": "response", "status": "completed", "output": messages }),
            Anthropic => {
                json!({ "type": "message", "role": "assistant", "content": messages[0]["content"], "stop_reason": "end_turn" })
            }
        };
        (body["id"], body["x_top"]) = (json!(id), self.mark("response"));
        lines(&[body])
    }

    #[track_caller]
    pub fn assert_marked(&self, text: &str, places: &[&str]) {
        for place in places {
            assert!(text.contains(&self.mark(place).to_string()), "{:?} lost its {place}: {text}", self.format);
        }
    }
}

/// A proxy in front of a stage's server.
pub struct Front {
    pub stage: Stage,
    pub proxy: Rc<Proxy>,
    format: WireFormat,
}

impl Front {
    pub fn new(format: WireFormat, stage: Stage) -> Self {
        let proxy = Proxy::new(stage.scenario.clone(), stage.clock.clone(), Rc::new(catalogue()), Box::new(|| ()));
        Self { stage, proxy, format }
    }

    /// Sends a request, and gives the body that the agent gets.
    pub fn send(&self, request: &Value) -> String {
        self.send_with_key(request, "key-of-one")
    }

    pub fn send_with_key(&self, request: &Value, key: &str) -> String {
        let asked = ChatRequest::read(self.format, &request.to_string(), vec![key.into()]).unwrap();
        let upstream = self.stage.server.as_deref().unwrap();
        self.stage.finish(async { self.proxy.answer(asked, upstream).await.text().await.unwrap() })
    }

    pub fn conversations(&self) -> Vec<Conversation> {
        self.proxy.take_changed().iter().map(|session| session.conversation().clone()).collect()
    }
}
