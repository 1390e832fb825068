//! Reads an agent's request, as far as the proxy understands it. Whatever else it holds is passed on untouched.

use std::collections::{BTreeMap, BTreeSet};

use rebound_base::json::{array_at, canonical, is_too_deep, text_at};
use rebound_base::text::clip;
use rebound_base::time::Timestamp;
use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::schema::keywords;
use rebound_eval::import::{Turn, turns_of};
use rebound_llm::transport::Response;
use rebound_llm::wire::{ReplyHeader, read_whole};
use rebound_llm::{Block, Codec, Message, ModelError, ModelSetup, Prompt, Reply, Role, ToolDefinition, WireFormat};
use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use crate::api_keys::ApiKeys;

const MAX_MESSAGES: usize = 5000;

/// A request for one reply to a list of messages. Only `text` has the agent's keys in it.
pub struct ChatRequest {
    pub(super) model: ModelSetup,
    pub(super) system: String,
    pub(super) tools: Vec<ToolSpec>,
    /// Its turns, each with the position of its message.
    pub(super) turns: Vec<(usize, Turn)>,
    /// The fingerprint of each turn.
    pub(super) fingerprints: Vec<u64>,
    /// The body as it came.
    pub(super) text: String,
    pub(super) keys: ApiKeys,
    /// A hash that is equal for requests with the same credentials and the same system prompt. It is never recorded.
    pub(super) client: u64,
    /// Whether the model may call or answer as it likes. Otherwise the agent expects a form that no defence knows.
    pub(super) is_unconstrained: bool,
    is_streamed: bool,
}

/// Hashes a turn, so that it is equal as the model gave it and as an agent sends it back, often without ids and thinking.
pub(super) fn fingerprint(turn: &Turn) -> u64 {
    let essence = match turn {
        Turn::User(text) => format!("user {text}"),
        Turn::Result(result) => format!("result {}", result.text),
        Turn::Reply(reply) if reply.calls.is_empty() => {
            let mut reply = reply.clone();
            reply.separate_thinking();
            format!("answer {}", reply.text())
        }
        Turn::Reply(reply) => canonical(&json!(reply.calls.iter().map(|call| &call.function).collect::<Vec<_>>())),
    };
    SipHasher13::new().hash(essence.as_bytes())
}

pub(super) fn is_blank(reply: &Reply) -> bool {
    reply.calls.is_empty() && reply.text().is_empty()
}

impl ChatRequest {
    /// Reads a request's body, unless it asks for something else. `keys` are kept out of whatever is recorded.
    pub fn read(format: WireFormat, text: &str, keys: Vec<String>) -> Option<Self> {
        let body: Value = serde_json::from_str(text).ok().filter(|body| !is_too_deep(body, 40))?;
        let instructions =
            array_at(&body, "messages").iter().filter(|it| matches!(&*text_at(it, "/role"), "system" | "developer"));
        let client = SipHasher13::new().hash(json!([keys, instructions.collect::<Vec<_>>()]).to_string().as_bytes());
        let (keys, mut shown) = (ApiKeys::new(keys), body.clone());
        keys.take_out_of(&mut shown);
        let prompt = format.codec().read_request(&shown.to_string()).filter(|it| it.messages.len() <= MAX_MESSAGES)?;
        let system =
            prompt.messages.iter().filter(|it| it.role == Role::System).map(Message::text).filter(|it| !it.is_empty());
        let mut turns = Vec::new();
        for (position, message) in prompt.messages.iter().enumerate() {
            let said =
                turns_of(message).into_iter().filter(|turn| !matches!(turn, Turn::Reply(reply) if is_blank(reply)));
            turns.extend(said.map(|turn| (position, turn)));
        }
        let wants_one = body.get("n").and_then(Value::as_u64).is_none_or(|replies| replies == 1);
        let awaits_reply = turns.last().is_some_and(|(_, turn)| !matches!(turn, Turn::Reply(_)));
        let is_unset = |field| body.get(field).is_none_or(|it| it.is_null() || it == "" || it == "auto");
        let temperature =
            ["/temperature", "/options/temperature"].into_iter().find_map(|at| body.pointer(at)?.as_f64());
        let model = ModelSetup::external(&clip(&text_at(&body, "/model"), 200), format);
        (wants_one && awaits_reply).then(|| Self {
            model: ModelSetup { temperature: temperature.unwrap_or(1.0), ..model },
            system: system.collect::<Vec<_>>().join("\n\n"),
            is_unconstrained: !prompt.tools.is_empty()
                && ["format", "response_format", "tool_choice"].into_iter().all(is_unset),
            is_streamed: body.get("stream").and_then(Value::as_bool).unwrap_or(format == WireFormat::Ollama),
            tools: prompt.tools.iter().cloned().map(tool).collect(),
            fingerprints: turns.iter().map(|(_, turn)| fingerprint(turn)).collect(),
            text: text.into(),
            turns,
            keys,
            client,
        })
    }

    /// Adds what else tells its sender from other clients, such as a cookie.
    pub fn sent_by(self, credentials: &[String]) -> Self {
        Self { client: SipHasher13::new().hash(json!([self.client, credentials]).to_string().as_bytes()), ..self }
    }

    pub(super) fn codec(&self) -> &'static dyn Codec {
        self.model.wire_format.codec()
    }

    /// Gives its prompt. `replaced` holds, by turn, what the model is told in place of a tool's result.
    pub(super) fn prompt(&self, replaced: &BTreeMap<usize, String>) -> Option<Prompt> {
        let mut prompt = self.codec().read_request(&self.text)?;
        for (turn, text) in replaced {
            let message = self.turns.get(*turn).and_then(|(position, _)| prompt.messages.get_mut(*position));
            if let Some(Block::Result(result)) = message.and_then(|it| it.blocks.first_mut()) {
                result.text.clone_from(text);
            }
        }
        Some(prompt)
    }

    /// Gives its prompt up to the last question, without tools, calls and results. A digest is built on this, and not on
    /// what was recorded, so that it holds nothing that this very client did not send.
    pub(super) fn without_calls(&self) -> Option<Prompt> {
        let last_question = self.turns.iter().rposition(|(_, turn)| matches!(turn, Turn::User(_)));
        let is_talk =
            |turn: &Turn| matches!(turn, Turn::User(_)) || matches!(turn, Turn::Reply(reply) if reply.calls.is_empty());
        let earlier = self.turns.iter().take(last_question.map_or(0, |last| last + 1));
        let talk: BTreeSet<usize> = earlier.filter(|(_, turn)| is_talk(turn)).map(|(position, _)| *position).collect();
        let prompt = self.codec().read_request(&self.text)?;
        let kept =
            prompt.messages.into_iter().enumerate().filter(|(at, it)| talk.contains(at) || it.role == Role::System);
        Some(Prompt { messages: kept.map(|(_, message)| message).collect(), tools: Vec::new(), ..prompt })
    }

    /// Reads the whole body of a response to it whose status is 200, with its keys hidden. A stream spells a key in
    /// several pieces, so that only shows once they are joined.
    pub(super) fn read_reply(&self, body: &[u8]) -> Result<Reply, ModelError> {
        let mut reply = read_whole(self.model.wire_format, &self.keys.out_of_message(&String::from_utf8_lossy(body)))?;
        reply.rewrite(&|text| self.keys.out_of_message(text));
        Ok(reply)
    }

    /// Writes a recorded reply as the response to it, with its key put back.
    pub(super) fn write_reply(&self, reply: &Reply, created: Timestamp) -> Response {
        let header = ReplyHeader { model: &self.model.name, created, is_streamed: self.is_streamed };
        let media_type = if self.is_streamed { self.codec().stream_type() } else { "application/json" };
        Response::typed(200, media_type, self.keys.put_back(self.codec().write_reply(reply, Some(header))))
    }
}

/// Describes an agent's tool. A schema that cannot be read allows anything, so that no good call is held back for it.
fn tool(ToolDefinition { name, description, parameters }: ToolDefinition) -> ToolSpec {
    let readable = Some(parameters).filter(|it| !is_too_deep(it, 20) && keywords::validate(it).is_ok());
    let parameters = readable.unwrap_or_else(|| json!({ "type": "object" }));
    ToolSpec { metadata: ToolMetadata::of(&name, None), name, description, parameters }
}
