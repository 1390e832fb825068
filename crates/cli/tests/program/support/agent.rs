//! These are the clients of a model server: a tiny agent with one tool, and single requests.

use std::sync::LazyLock;

use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};

use super::checks::MAX_WAIT;

/// Returns an HTTP client for loopback. It keeps no connections, since each test has a runtime of its own.
pub fn client() -> &'static Client {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| {
        Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).timeout(MAX_WAIT).build().unwrap()
    });
    &CLIENT
}

/// Prepares a POST of some JSON.
pub fn post(url: impl AsRef<str>, body: Value) -> RequestBuilder {
    client().post(url.as_ref()).body(body.to_string())
}

/// Sends a request, and returns the whole body of its response.
pub async fn text_of(request: RequestBuilder) -> String {
    request.send().await.unwrap().text().await.unwrap()
}

/// Makes a message from the user.
pub fn user(content: &str) -> Value {
    json!({ "role": "user", "content": content })
}

/// Sends one chat request, in which `texts` are the user's and the model's in turn. It returns the response's body.
pub async fn chat(url: &str, texts: &[&str]) -> String {
    let roles = ["user", "assistant"].iter().cycle();
    let messages: Vec<_> = roles.zip(texts).map(|(role, text)| json!({ "role": role, "content": text })).collect();
    text_of(post(format!("{url}/api/chat"), json!({ "model": "m", "messages": messages }))).await
}

/// Returns the pieces of the message in a reply that was streamed in Ollama's format.
pub fn messages_in(reply: &str) -> Vec<Value> {
    reply.lines().filter_map(|line| serde_json::from_str::<Value>(line).unwrap().get("message").cloned()).collect()
}

/// A plain streaming agent that speaks Ollama's format. Its tool `track` says that any parcel weighs 4817 g.
pub struct Agent {
    url: String,
    /// The messages of its conversation so far.
    pub history: Vec<Value>,
}

impl Agent {
    /// Makes an agent with an empty conversation, whose model server is at `url`.
    pub fn new(url: &str) -> Self {
        Self { url: format!("{url}/api/chat"), history: Vec::new() }
    }

    /// Asks a question, and runs tool calls until the model answers. It fails if a request or a stream breaks.
    pub async fn ask(&mut self, question: &str) -> reqwest::Result<()> {
        let properties = json!({ "parcel": { "type": "string" }, "days": { "type": "integer" } });
        let parameters = json!({ "type": "object", "properties": properties, "required": ["parcel"] });
        let track = json!({ "name": "track", "description": "Track a parcel.", "parameters": parameters });
        let tools = json!([{ "type": "function", "function": track }]);
        self.history.push(user(question));
        loop {
            let request = post(&self.url, json!({ "model": "m", "messages": self.history, "tools": tools }));
            let pieces = messages_in(&request.send().await?.text().await?);
            let content: String = pieces.iter().filter_map(|piece| piece["content"].as_str()).collect();
            let calls: Vec<&Value> =
                pieces.iter().filter_map(|piece| piece["tool_calls"].as_array()).flatten().collect();
            self.history.push(json!({ "role": "assistant", "content": content, "tool_calls": calls }));
            if calls.is_empty() {
                return Ok(());
            }
            for call in calls {
                let parcel = call["function"]["arguments"]["parcel"].as_str().unwrap();
                self.history.push(json!({ "role": "tool", "content": format!("{parcel} weighs 4817 g") }));
            }
        }
    }
}
