//! An agent's request, as far as the proxy understands it. Whatever else it holds is passed on untouched.

use std::collections::{BTreeMap, BTreeSet};

use rebound_base::json::{array_at, canonical, is_too_deep, text_at};
use rebound_base::text::clip;
use rebound_core::config::{ToolMetadata, ToolSpec};
use rebound_core::schema::keywords;
use rebound_eval::import::{Turn, messages};
use rebound_llm::{Message, ModelSetup, Prompt, Reply, WireFormat, codec};
use serde_json::{Value, json};
use siphasher::sip::SipHasher13;

use crate::api_keys::ApiKeys;

const MAX_MESSAGES: usize = 5000;

pub struct ChatRequest {
    pub(super) model: ModelSetup,
    pub(super) system: String,
    pub(super) tools: Vec<ToolSpec>,
    /// Each with the position of its message.
    pub(super) turns: Vec<(usize, Turn)>,
    /// One for each turn.
    pub(super) fingerprints: Vec<u64>,
    /// As it came.
    pub(super) text: String,
    body: Value,
    pub(super) secrets: ApiKeys,
    /// Equal for requests with the same credentials and the same system prompt. It is never recorded.
    pub(super) client: u64,
}

/// What a defence changes in a request.
#[derive(Default)]
pub(super) struct RequestPatch {
    pub added: Vec<Message>,
    /// The calls and their results are left out of the history, and the model is offered no tools.
    pub stands_alone: bool,
    pub format: Option<Value>,
}

/// Equal for a turn as the model gave it and as an agent sends it back, which is often without its ids and thinking.
pub(super) fn fingerprint(turn: &Turn) -> u64 {
    let essence = match turn {
        Turn::User(text) => format!("user {text}"),
        Turn::Result(told) => format!("result {}", told.text),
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
    /// `None` unless it asks for one reply to a list of messages. `keys` are kept out of whatever is recorded.
    pub fn read(format: WireFormat, text: &str, keys: Vec<String>) -> Option<Self> {
        let body: Value = serde_json::from_str(text).ok().filter(|body| !is_too_deep(body, 40))?;
        let client = SipHasher13::new().hash(json!([keys, instructions(&body)]).to_string().as_bytes());
        let (secrets, mut shown) = (ApiKeys::new(keys), body.clone());
        secrets.take_out_of(&mut shown);
        let sent = shown.get("messages")?.as_array().filter(|sent| sent.len() <= MAX_MESSAGES)?;
        let (mut system, mut turns) = (Vec::new(), Vec::new());
        for (position, message) in sent.iter().enumerate() {
            messages::role_of(message)?;
            let read = messages::read([message]);
            system.extend(Some(read.system).filter(|text| !text.is_empty()));
            let told = read.turns.into_iter().filter(|turn| !matches!(turn, Turn::Reply(reply) if is_blank(reply)));
            turns.extend(told.map(|turn| (position, turn)));
        }
        let wants_one = body.get("n").and_then(Value::as_u64).is_none_or(|replies| replies == 1);
        let awaits_reply = turns.last().is_some_and(|(_, turn)| !matches!(turn, Turn::Reply(_)));
        (wants_one && awaits_reply).then(|| Self {
            model: model(format, &body),
            system: system.join("\n\n"),
            tools: array_at(&shown, "tools").iter().map(tool).collect(),
            fingerprints: turns.iter().map(|(_, turn)| fingerprint(turn)).collect(),
            text: text.into(),
            turns,
            body,
            secrets,
            client,
        })
    }

    /// Adds what else tells its sender from other clients, such as a cookie.
    pub fn sent_by(self, credentials: &[String]) -> Self {
        Self { client: SipHasher13::new().hash(json!([self.client, credentials]).to_string().as_bytes()), ..self }
    }

    /// Its messages up to the last question, without the calls and their results. A digest is built on these, and not on
    /// what was recorded, so that it holds nothing that this very client did not send.
    fn questions_and_answers(&self) -> Vec<Value> {
        let last_question =
            self.turns.iter().rfind(|(_, turn)| matches!(turn, Turn::User(_))).map(|(position, _)| *position);
        let is_talk = |turn: &Turn| match turn {
            Turn::User(_) => true,
            Turn::Reply(reply) => reply.calls.is_empty(),
            Turn::Result(_) => false,
        };
        let talk: BTreeSet<usize> = self
            .turns
            .iter()
            .filter(|(position, turn)| Some(*position) <= last_question && is_talk(turn))
            .map(|(position, _)| *position)
            .collect();
        let sent = array_at(&self.body, "messages").iter().enumerate();
        sent.filter(|(position, message)| talk.contains(position) || is_instruction(message))
            .map(|(_, message)| message.clone())
            .collect()
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.body.get("stream").and_then(Value::as_bool).unwrap_or(self.model.dialect == WireFormat::Ollama)
    }

    /// Whether the model may call or answer as it likes. Otherwise the agent expects a form that no defence knows.
    pub(super) fn is_unconstrained(&self) -> bool {
        let is_unset = |field| self.body.get(field).is_none_or(|it| it.is_null() || it == "" || it == "auto");
        !self.tools.is_empty() && ["format", "response_format", "tool_choice"].into_iter().all(is_unset)
    }

    /// `results` holds, by turn, what the model is told in place of a tool's result.
    pub(super) fn body(
        &self,
        results: &BTreeMap<usize, String>,
        RequestPatch { added, stands_alone, format }: &RequestPatch,
    ) -> String {
        let (Some(body), false) = (self.body.as_object(), results.is_empty() && added.is_empty()) else {
            return self.text.clone();
        };
        let mut body = body.clone();
        let mut sent =
            if *stands_alone { self.questions_and_answers() } else { array_at(&self.body, "messages").to_vec() };
        for (turn, text) in results.iter().filter(|_| !*stands_alone) {
            let message = self.turns.get(*turn).and_then(|(position, _)| sent.get_mut(*position)?.as_object_mut());
            message.and_then(|message| message.insert("content".into(), text.as_str().into()));
        }
        let prompt = Prompt { messages: added.clone(), tools: Vec::new(), format: format.clone(), seed: 0 };
        let ours = codec(self.model.dialect).write_request(&self.model, &prompt).body.unwrap_or_default();
        let ours: Value = serde_json::from_str(&ours).unwrap_or_default();
        sent.extend_from_slice(array_at(&ours, "messages"));
        body.insert("messages".into(), sent.into());
        body.extend(
            ["format", "response_format"]
                .into_iter()
                .filter_map(|field| Some((field.into(), ours.get(field)?.clone()))),
        );
        if *stands_alone || ours.get("response_format").is_some() {
            body.retain(|field, _| !matches!(field.as_str(), "tools" | "tool_choice" | "parallel_tool_calls"));
        }
        Value::Object(body).to_string()
    }
}

fn is_instruction(message: &Value) -> bool {
    matches!(text_at(message, "/role").as_str(), "system" | "developer")
}

/// The messages of a request that make up its system prompt.
fn instructions(body: &Value) -> Vec<&Value> {
    array_at(body, "messages").iter().filter(|message| is_instruction(message)).collect()
}

fn model(dialect: WireFormat, body: &Value) -> ModelSetup {
    let temperature =
        ["/temperature", "/options/temperature"].into_iter().find_map(|place| body.pointer(place)?.as_f64());
    ModelSetup {
        name: clip(&text_at(body, "/model"), 200),
        demo: false,
        dialect,
        server_version: String::new(),
        temperature: temperature.unwrap_or(1.0),
        think: false,
        context_tokens: u32::MAX,
        reply_tokens: 0,
    }
}

/// A schema that cannot be read allows anything, so that no good call is held back for it.
fn tool(definition: &Value) -> ToolSpec {
    let name = text_at(definition, "/function/name");
    let readable =
        definition.pointer("/function/parameters").filter(|it| !is_too_deep(it, 20) && keywords::validate(it).is_ok());
    ToolSpec {
        description: text_at(definition, "/function/description"),
        parameters: readable.cloned().unwrap_or_else(|| json!({ "type": "object" })),
        metadata: ToolMetadata::of(&name, None),
        name,
    }
}
