//! Defines a recording: what a model was asked in each run of an agent, and what it replied.

use rebound_base::secrets::{Masker, without_mark_numbers};
use rebound_base::time::Timestamp;
use rebound_base::versioned::{FileFormat, compact};
use rebound_eval::import::Turn;
use rebound_llm::wire::{ReplyHeader, read_whole};
use rebound_llm::{Reply, WireFormat};
use serde::{Deserialize, Serialize};

use crate::ChatRequest;
use crate::api_keys::ApiKeys;

/// The format of a recording's file.
pub const FORMAT: FileFormat = FileFormat { name: "recording", version: 1, limit_mb: 500 };

/// All the exchanges of a batch of runs. It holds no keys, and its secrets are masked.
#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
    pub(super) exchanges: Vec<Exchange>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Exchange {
    /// The name of the run in which it was recorded.
    pub run: String,
    pub request: Vec<Part>,
    pub status: u16,
    pub media_type: String,
    pub body: String,
}

/// One part of a request that a model's reply depends on.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Part {
    /// What it is, in words.
    pub name: String,
    pub text: String,
}

impl Part {
    /// Whether the agent's author or user wrote it, and not a tool or the model.
    pub fn is_authored(&self) -> bool {
        !self.name.starts_with("the result") && !self.name.starts_with("the reply")
    }
}

/// A request, as far as a recording tells it from others. Its headers and its sampling settings do not count.
pub struct Asked {
    pub(super) parts: Vec<Part>,
    /// The chat request that it is, unless it asks for something else.
    chat: Option<ChatRequest>,
    keys: ApiKeys,
}

impl Asked {
    /// Reads a request to `path`. `keys` are kept out of the recording.
    pub fn read(path: &str, body: &str, keys: Vec<String>) -> Self {
        let chat = WireFormat::of_path(path).and_then(|format| ChatRequest::read(format, body, keys.clone()));
        let keys = ApiKeys::new(keys);
        let mut parts = vec![("the path".to_owned(), path.to_owned())];
        parts.extend(chat.as_ref().map_or_else(|| vec![("the body".into(), keys.out_of_message(body))], parts_of));
        let mut masker = Masker::default();
        let part = |(name, text): (String, String)| Part { name, text: without_mark_numbers(&masker.text(&text)) };
        Self { parts: parts.into_iter().map(part).collect(), chat, keys }
    }

    /// Gives the body of a response with its reply edited. A stream spells a value in several pieces, so the body's own text
    /// cannot be searched.
    pub(super) fn with_reply_edited(&self, body: &str, edit: impl FnOnce(&mut Reply)) -> Option<String> {
        let ChatRequest { model, is_streamed, .. } = self.chat.as_ref()?;
        let as_it_came = read_whole(model.wire_format, body).ok()?;
        let (mut reply, header) =
            (as_it_came.clone(), ReplyHeader { model: &model.name, created: Timestamp(0), is_streamed: *is_streamed });
        edit(&mut reply);
        Some(if reply == as_it_came { body.into() } else { model.wire_format.edit_response(body, &reply, header) })
    }
}

fn parts_of(request: &ChatRequest) -> Vec<(String, String)> {
    let mut tools: Vec<_> = request.tools.iter().collect();
    tools.sort_by_key(|tool| &tool.name);
    let tools = tools.iter().map(|tool| format!("{}: {} {}", tool.name, tool.description, tool.parameters));
    let mut parts = vec![
        ("the model".into(), format!("{}{}", request.model.name, if request.is_streamed { ", streamed" } else { "" })),
        ("the system prompt".into(), request.system.clone()),
        ("the tools".into(), tools.collect::<Vec<_>>().join("\n")),
    ];
    parts.extend(request.reference.iter().map(|reference| ("the earlier turns".into(), format!("{reference:?}"))));
    for (number, (_, turn)) in (1..).zip(&request.turns) {
        let (name, text) = match turn {
            Turn::User(text) => ("the user's message", text.clone()),
            Turn::Result(result) => ("the result", result.text.clone()),
            Turn::Reply(reply) if reply.calls.is_empty() => ("the reply", reply.text()),
            Turn::Reply(reply) => {
                ("the reply", compact(&reply.calls.iter().map(|it| &it.function).collect::<Vec<_>>()))
            }
        };
        parts.push((format!("{name} in turn {number}"), text));
    }
    parts
}

impl Recording {
    /// Adds what a model replied during the run with this name.
    pub fn add(&mut self, run: &str, asked: &Asked, status: u16, media_type: &str, body: &str) {
        let mask = |text: &str| Masker::default().text(&asked.keys.out_of_message(text));
        let edited = (status == 200).then(|| asked.with_reply_edited(body, |reply| reply.rewrite(&mask))).flatten();
        let body = edited.unwrap_or_else(|| Masker::default().json(&asked.keys.out_of_refusal(body)));
        self.exchanges.push(Exchange {
            run: run.into(),
            request: asked.parts.clone(),
            status,
            media_type: media_type.into(),
            body,
        });
    }

    /// Counts its exchanges.
    pub fn count(&self) -> usize {
        self.exchanges.len()
    }
}
