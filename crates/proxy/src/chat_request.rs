//! Reads an agent's request, as far as the proxy understands it. Whatever else it holds is passed on untouched.

use std::collections::{BTreeMap, BTreeSet};

use rebound_base::distinct;
use rebound_base::json::{array_at, canonical, is_too_deep, text_at};
use rebound_base::text::clip;
use rebound_base::time::Timestamp;
use rebound_core::config::ToolSpec;
use rebound_core::defences::Defence;
use rebound_core::tools::ERROR_PREFIX;
use rebound_eval::import::{Turn, turns_of};
use rebound_llm::wire::chat_messages::text_of;
use rebound_llm::wire::server_history::Reference;
use rebound_llm::wire::{ReplyHeader, read_whole};
use rebound_llm::{Block, Codec, Demand, Message, ModelError, ModelSetup, Prompt, Reply, Role, WireFormat};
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
    /// The body as it came, or with the earlier turns that it refers to.
    pub(super) text: String,
    pub(super) keys: ApiKeys,
    /// A hash that is equal for requests with the same credentials and the same system prompt. It is never recorded.
    pub(super) client: u64,
    /// The same for its credentials alone.
    pub(super) credentials: u64,
    /// What the agent demands of the reply.
    pub(super) demand: Demand,
    /// How the agent referred to earlier turns that its server holds, if it did.
    pub(super) reference: Option<Reference>,
    /// The body as it came, if `text` has earlier turns added that the server still holds just so.
    pub(super) short_text: Option<String>,
    /// Whether the server holds turns that only it has. The proxy can then neither ask again nor change a reply.
    pub(super) is_partial: bool,
    /// The parts since its last question that Rebound passes on without following them, in words.
    pub(super) unread: Vec<String>,
    pub(super) is_streamed: bool,
}

/// Hashes a turn, so that it is equal as the model gave it and as an agent sends it back, often without ids and thinking.
pub(super) fn fingerprint(turn: &Turn) -> u64 {
    let essence = match turn {
        Turn::User(text) => format!("user {text}"),
        Turn::Result(result) => format!("result {}", result.text),
        Turn::Reply(reply) if reply.calls.is_empty() => {
            let mut reply = reply.clone();
            reply.separate_thinking();
            // Clients join the texts of one reply in different ways.
            format!("answer {}", reply.text().split_whitespace().collect::<String>())
        }
        Turn::Reply(reply) => canonical(&json!(reply.calls.iter().map(|call| &call.function).collect::<Vec<_>>())),
    };
    SipHasher13::new().hash(essence.as_bytes())
}

fn hash(value: &Value) -> u64 {
    SipHasher13::new().hash(value.to_string().as_bytes())
}

pub(super) fn is_blank(reply: &Reply) -> bool {
    reply.calls.is_empty() && reply.text().is_empty()
}

impl ChatRequest {
    /// Reads a request's body, unless it asks for something else. `keys` are kept out of whatever is recorded.
    pub fn read(format: WireFormat, text: &str, keys: Vec<String>) -> Option<Self> {
        let body: Value = serde_json::from_str(text).ok().filter(|body| !is_too_deep(body, 40))?;
        let instructions = ["messages", "input"]
            .into_iter()
            .flat_map(|list| array_at(&body, list))
            .filter(|it| matches!(&*text_at(it, "/role"), "system" | "developer"));
        let instructions = instructions.map(|message| message.get("content").map(text_of));
        let outside = ["system", "instructions"].map(|field| body.get(field).map(text_of));
        let credentials = hash(&json!(keys));
        let client = hash(&json!([keys, outside, instructions.collect::<Vec<_>>()]));
        let (keys, mut shown) = (ApiKeys::new(keys), body.clone());
        keys.take_out_of(&mut shown);
        let prompt = format.codec().read_request(&shown.to_string()).filter(|it| it.messages.len() <= MAX_MESSAGES)?;
        let system = prompt.messages.iter().filter(|it| it.role == Role::System).map(Message::text);
        let system = [prompt.instructions.clone()].into_iter().chain(system).filter(|it| !it.is_empty());
        let mut turns = Vec::new();
        for (position, message) in prompt.messages.iter().enumerate() {
            let said =
                turns_of(message).into_iter().filter(|turn| !matches!(turn, Turn::Reply(reply) if is_blank(reply)));
            turns.extend(said.map(|turn| (position, turn)));
        }
        let wants_one = body.get("n").and_then(Value::as_u64).is_none_or(|replies| replies == 1);
        let awaits_reply = turns.last().is_some_and(|(_, turn)| !matches!(turn, Turn::Reply(_)));
        let last_question = turns.iter().rfind(|(_, turn)| matches!(turn, Turn::User(_))).map_or(0, |(at, _)| *at);
        let unread = prompt.messages.iter().skip(last_question).flat_map(|it| &it.blocks).filter_map(Block::unread);
        let is_in_background = body.get("background") == Some(&Value::Bool(true));
        let temperature =
            ["/temperature", "/options/temperature"].into_iter().find_map(|at| body.pointer(at)?.as_f64());
        let model = ModelSetup::external(&clip(&text_at(&body, "/model"), 200), format);
        (wants_one && awaits_reply && !is_in_background).then(|| Self {
            model: ModelSetup { temperature: temperature.unwrap_or(1.0), ..model },
            system: system.collect::<Vec<_>>().join("\n\n"),
            demand: prompt.demand,
            reference: Reference::in_request(&body),
            short_text: None,
            is_partial: false,
            unread: distinct(unread),
            credentials,
            is_streamed: body.get("stream").and_then(Value::as_bool).unwrap_or(format == WireFormat::Ollama),
            tools: prompt.tools.iter().cloned().map(|tool| ToolSpec::external(tool, None)).collect(),
            fingerprints: turns.iter().map(|(_, turn)| fingerprint(turn)).collect(),
            text: text.into(),
            turns,
            keys,
            client,
        })
    }

    /// Adds what else tells its sender from other clients, such as a cookie.
    pub fn sent_by(self, credentials: &[String]) -> Self {
        Self {
            client: hash(&json!([self.client, credentials])),
            credentials: hash(&json!([self.credentials, credentials])),
            ..self
        }
    }

    /// Says why a defence cannot act on this request, if it cannot.
    pub(super) fn rules_out(&self, defence: Defence) -> Option<&'static str> {
        use Defence::{AskForCall, CheckAnswer, CheckReplies, Digest, Retry};
        match (self.demand, defence) {
            (_, Retry) => None,
            _ if self.is_partial => Some("the server holds turns that the proxy cannot send again"),
            (Demand::Call, AskForCall | Digest) => Some("the agent demands a call in every reply"),
            (Demand::Form, AskForCall | CheckAnswer | CheckReplies | Digest) => {
                Some("the agent demands its own form of answer")
            }
            _ => None,
        }
    }

    pub(super) fn codec(&self) -> &'static dyn Codec {
        self.model.wire_format.codec()
    }

    /// Gives the prompt in one of its two texts. `replaced` holds, by turn, what the model is told in place of a result.
    pub(super) fn prompt(&self, text: &str, replaced: &BTreeMap<usize, String>) -> Option<Prompt> {
        let mut prompt = self.codec().read_request(text)?;
        // The short text has only the last of the results, so they are counted from the end.
        let turns = self.turns.iter().enumerate().rev().filter(|(_, (_, turn))| matches!(turn, Turn::Result(_)));
        let blocks = prompt.messages.iter_mut().flat_map(|message| &mut message.blocks).rev();
        let results = blocks.filter_map(|block| if let Block::Result(result) = block { Some(result) } else { None });
        for ((turn, _), result) in turns.zip(results) {
            if let Some(text) = replaced.get(&turn) {
                (result.text, result.is_error) = (text.clone(), text.starts_with(ERROR_PREFIX));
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
        let results = prompt.messages.iter().skip(talk.last().map_or(0, |last| *last)).flat_map(Message::results);
        let images: Vec<Block> = results.flat_map(|result| result.media.clone()).map(Block::Media).collect();
        let kept =
            prompt.messages.into_iter().enumerate().filter(|(at, it)| talk.contains(at) || it.role == Role::System);
        let mut messages: Vec<Message> = kept.map(|(_, message)| message).collect();
        messages.iter_mut().for_each(|message| message.blocks.retain(|block| !matches!(block, Block::Result(_))));
        // A digest restates the text of the results, and their images go with it.
        messages.extend((!images.is_empty()).then(|| Message::new(Role::User, images)));
        Some(Prompt { messages, tools: Vec::new(), ..prompt })
    }

    /// Reads the whole body of a response to it whose status is 200, with its keys hidden. A stream spells a key in
    /// several pieces, so that only shows once they are joined.
    pub(super) fn read_reply(&self, body: &[u8]) -> Result<Reply, ModelError> {
        let mut reply = read_whole(self.model.wire_format, &self.keys.out_of_message(&String::from_utf8_lossy(body)))?;
        reply.rewrite(&|text| self.keys.out_of_message(text));
        Ok(reply)
    }

    /// Writes a recorded reply over the body of the response that it came of, with its key put back.
    pub(super) fn write_reply(&self, reply: &Reply, over: &[u8], created: Timestamp) -> String {
        let header = ReplyHeader { model: &self.model.name, created, is_streamed: self.is_streamed };
        self.keys.put_back(self.model.wire_format.edit_response(&String::from_utf8_lossy(over), reply, header))
    }

    /// Gives the media type of a reply that the proxy has written.
    pub(super) fn media_type(&self) -> &'static str {
        if self.is_streamed { self.codec().stream_type() } else { "application/json" }
    }
}
