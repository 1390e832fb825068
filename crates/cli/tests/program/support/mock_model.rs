//! This model server replies as the test scripts it, in Ollama's format or OpenAI's, whichever route is asked.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use hyper::Request;
use hyper::body::Bytes;
use serde_json::{Value, json};

use super::{Reply, Server, wait_until};

/// One reply of the model. It is always streamed.
#[derive(Clone, Default)]
pub struct Turn {
    /// The text, in the pieces in which it is sent.
    pieces: Vec<String>,
    /// The name and the arguments of each tool call.
    calls: Vec<(String, Value)>,
    /// The status and message that are sent in place of a reply.
    error: Option<(u16, String)>,
    delay: Duration,
    hangs: bool,
}

/// Makes a turn that says `text`, a word at a time.
pub fn says(text: &str) -> Turn {
    Turn { pieces: text.split_inclusive(' ').map(String::from).collect(), ..Turn::default() }
}

/// Makes a turn that calls one tool.
pub fn calls(tool: &str, arguments: Value) -> Turn {
    Turn { calls: vec![(tool.into(), arguments)], ..Turn::default() }
}

/// Returns the last message of a chat request.
pub fn last_message(request: &Value) -> &Value {
    request["messages"].as_array().unwrap().last().unwrap()
}

impl Turn {
    /// Makes a turn in which the server answers with an error.
    pub fn error(status: u16, message: &str) -> Self {
        Self { error: Some((status, message.into())), ..Self::default() }
    }

    /// Sends the text in pieces of this many characters, which split its words.
    pub fn in_pieces_of(self, length: usize) -> Self {
        let characters: Vec<char> = self.pieces.concat().chars().collect();
        Self { pieces: characters.chunks(length).map(String::from_iter).collect(), ..self }
    }

    /// Makes the server wait before it replies.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Makes the reply stay open after its text and calls, and never finish.
    pub fn then_hangs(self) -> Self {
        Self { hangs: true, ..self }
    }

    fn for_ollama(self) -> Reply {
        if let Some((status, message)) = &self.error {
            return Reply::json(*status, json!({ "error": message }));
        }
        let text = self.pieces.iter().map(|piece| json!({ "role": "assistant", "content": piece }));
        let calls = self.calls.iter().map(|(name, arguments)| {
            let call = json!({ "function": { "name": name, "arguments": arguments } });
            json!({ "role": "assistant", "content": "", "tool_calls": [call] })
        });
        let lines = text.chain(calls).map(|message| format!("{}\n", json!({ "message": message, "done": false })));
        let done = json!({ "done": true, "done_reason": "stop", "prompt_eval_count": 120, "eval_count": 12 });
        self.stream(lines, format!("{done}\n"))
    }

    fn for_openai(self) -> Reply {
        if let Some((status, message)) = &self.error {
            return Reply::json(*status, json!({ "error": { "message": message } }));
        }
        let text = self.pieces.iter().map(|piece| json!({ "content": piece }));
        let calls = self.calls.iter().enumerate().map(|(index, (name, arguments))| {
            let function = json!({ "name": name, "arguments": arguments.to_string() });
            json!({ "tool_calls": [{ "index": index, "id": format!("call_{index}"), "function": function }] })
        });
        let event = |choice: Value| format!("data: {}\n\n", json!({ "choices": [choice] }));
        let end = event(json!({ "delta": {}, "finish_reason": "stop" })) + "data: [DONE]\n\n";
        self.stream(text.chain(calls).map(|delta| event(json!({ "delta": delta }))), end)
    }

    fn stream(&self, chunks: impl Iterator<Item = String>, end: String) -> Reply {
        let chunks = chunks.chain((!self.hangs).then_some(end)).map(String::into_bytes).collect();
        Reply { status: 200, headers: Vec::new(), chunks, delay: self.delay, hangs: self.hangs }
    }
}

/// A running model server. Until it is scripted, it says "Hello." to everything.
pub struct MockModel {
    /// The HTTP server, which a test may close or ask about its open replies.
    pub server: Server,
    state: Arc<Mutex<State>>,
}

struct State {
    /// Each model's name, with its capabilities as Ollama lists them.
    models: Vec<(&'static str, &'static [&'static str])>,
    /// With a key, the server is only OpenAI-compatible, and wants that key.
    key: Option<&'static str>,
    script: Box<dyn FnMut(&Value) -> Turn + Send>,
    requests: Vec<Value>,
}

impl MockModel {
    /// Starts an Ollama that has `gemma4:e2b`. As the real one does, it also serves OpenAI's routes.
    pub fn ollama() -> Self {
        Self::start("gemma4:e2b", None)
    }

    /// Starts an OpenAI-compatible server that has `class-model`. It wants `key`, and quotes a wrong one back.
    pub fn openai(key: &'static str) -> Self {
        Self::start("class-model", Some(key))
    }

    fn start(model: &'static str, key: Option<&'static str>) -> Self {
        let models = vec![(model, ["completion", "tools", "thinking"].as_slice())];
        let state = Arc::new(Mutex::new(State { models, key, script: Box::new(|_| says("Hello.")), requests: vec![] }));
        let shared = state.clone();
        Self { server: Server::start(move |request| shared.lock().unwrap().answer(&request)), state }
    }

    /// Returns its address.
    pub fn url(&self) -> &str {
        &self.server.url
    }

    /// Adds a model with these capabilities, such as `tools` or `embedding`.
    pub fn install(&self, name: &'static str, capabilities: &'static [&'static str]) {
        self.state.lock().unwrap().models.push((name, capabilities));
    }

    /// Answers each chat request with what `script` makes of its body.
    pub fn reply_with(&self, script: impl FnMut(&Value) -> Turn + Send + 'static) {
        self.state.lock().unwrap().script = Box::new(script);
    }

    /// Plays the turns in order, and then repeats the last.
    pub fn play(&self, turns: impl Into<Vec<Turn>>) {
        let mut turns = turns.into();
        self.reply_with(move |_| if turns.len() > 1 { turns.remove(0) } else { turns[0].clone() });
    }

    /// Returns the bodies of the chat requests so far.
    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// Waits until exactly this many chat requests have come.
    pub async fn wait_for_requests(&self, count: usize) {
        wait_until(&format!("the model has had {count} requests"), || self.requests().len() == count).await;
    }
}

impl State {
    fn answer(&mut self, request: &Request<Bytes>) -> Reply {
        let (path, body) = (request.uri().path(), serde_json::from_slice::<Value>(request.body()).unwrap_or_default());
        let given = request.headers().get("authorization").map_or("", |value| value.to_str().unwrap());
        let listed = |field: &str| self.models.iter().map(|(name, _)| json!({ field: name })).collect::<Vec<_>>();
        match path {
            _ if self.key.is_some() && !path.starts_with("/v1/") => Reply::new(404, ""),
            _ if self.key.is_some_and(|key| given != format!("Bearer {key}")) => {
                Turn::error(401, &format!("Wrong key: {given}")).for_openai()
            }
            "/api/version" => Reply::json(200, json!({ "version": "0.33.0" })),
            "/api/tags" | "/api/ps" => Reply::json(200, json!({ "models": listed("name") })),
            "/api/show" => {
                let model = self.models.iter().find(|(name, _)| body["model"] == *name);
                Reply::json(200, json!({ "capabilities": model.map(|(_, capabilities)| capabilities) }))
            }
            "/api/chat" => self.next_turn(body).for_ollama(),
            "/v1/models" => Reply::json(200, json!({ "data": listed("id") })),
            "/v1/chat/completions" => self.next_turn(body).for_openai(),
            _ => Reply::new(404, ""),
        }
    }

    fn next_turn(&mut self, request: Value) -> Turn {
        let turn = (self.script)(&request);
        self.requests.push(request);
        turn
    }
}
