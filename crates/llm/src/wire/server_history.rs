//! Follows a conversation whose earlier turns the server holds, so that its client sends only what is new.
//!
//! OpenAI's Responses format does that by `previous_response_id`, `conversation` and references to items, and Anthropic's by
//! `thread`.

use std::collections::HashMap;

use rebound_base::json::{array_at, text_at};
use serde_json::{Value, json};

use super::chat_format::overlaid;
use super::chat_messages::first;
use super::responses::input_of;
use crate::WireFormat;

/// How a request refers to what its server holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    /// It goes on after the reply with this id.
    Reply(String),
    /// It goes on with the stored conversation that has this id.
    Conversation(String),
    /// It lists some items by their ids alone, of which this is the last.
    Item(String),
}

impl Reference {
    /// Finds the reference in a request, if it has one.
    pub fn in_request(body: &Value) -> Option<Self> {
        let id = |places| first(body, places)?.as_str().map(str::to_owned);
        let reply = id(&["/previous_response_id", "/thread/previous_message_id"]).map(Self::Reply);
        let item = || array_at(body, "input").iter().rev().find_map(referred_id).map(|id| Self::Item(id.into()));
        reply.or_else(|| id(&["/conversation/id", "/conversation"]).map(Self::Conversation)).or_else(item)
    }
}

fn referred_id(item: &Value) -> Option<&str> {
    let is_reference = matches!(text_at(item, "/type").as_str(), "item_reference" | "") && item.get("role").is_none();
    item.get("id")?.as_str().filter(|_| is_reference)
}

/// One conversation as its client believes the server to hold it.
#[derive(Default)]
pub struct ServerHistory {
    /// The fields that Anthropic's threads carry over from one request to the next.
    inherited: Value,
    /// Every message or item so far, as JSON.
    items: Vec<Value>,
    /// Each id by which it can be continued, with how many of the items that stands for.
    ends: Vec<(Reference, usize)>,
}

impl ServerHistory {
    /// Takes note of a request that stands alone, and of the body of the response that its client got. `reference` is how
    /// the client's own request referred to the server.
    pub fn extend(&mut self, format: WireFormat, request: &str, reference: Option<&Reference>, response: &str) {
        let is_stored = |request: &Value| match format {
            WireFormat::Responses => request.get("store") != Some(&Value::Bool(false)) || reference.is_some(),
            _ => first(request, &["/thread"]).is_some(),
        };
        let has_ids = matches!(format, WireFormat::Responses | WireFormat::Anthropic);
        let Some(request) = has_ids.then(|| serde_json::from_str(request).ok()).flatten().filter(is_stored) else {
            return;
        };
        let response = format.whole_response(response);
        self.items = items_of(format, &request);
        match format {
            WireFormat::Responses => self.items.extend_from_slice(array_at(&response, "output")),
            _ => self.items.push(json!({ "role": "assistant", "content": response.get("content") })),
        }
        let carried = ["system", "tools"].into_iter().filter_map(|field| Some((field, request.get(field)?.clone())));
        self.inherited = if format == WireFormat::Anthropic { carried.collect() } else { json!({}) };
        self.ends.push((Reference::Reply(text_at(&response, "/id")), self.items.len()));
        if let Some(conversation @ Reference::Conversation(_)) = reference {
            self.ends.push((conversation.clone(), self.items.len()));
        }
    }

    /// Gives how many of its items stand before a request with this reference, or `None` if it does not know that.
    pub fn length_before(&self, reference: &Reference) -> Option<usize> {
        match reference {
            Reference::Item(id) => self.items.iter().any(|item| item.get("id").is_some_and(|it| it == id)).then_some(0),
            _ => self.ends.iter().rfind(|(known, _)| known == reference).map(|(_, length)| *length),
        }
    }

    /// Writes the request that says the same as `body`, and needs nothing that the server holds.
    pub fn standalone(&self, format: WireFormat, body: &Value, reference: &Reference) -> Option<Value> {
        let by_id: HashMap<&str, &Value> =
            self.items.iter().filter_map(|it| Some((it.get("id")?.as_str()?, it))).collect();
        let resolved =
            |item: Value| referred_id(&item).and_then(|id| by_id.get(id)).map(|it| (*it).clone()).unwrap_or(item);
        let earlier = self.items.iter().take(self.length_before(reference)?).cloned();
        let items: Value = earlier.chain(items_of(format, body).into_iter().map(resolved)).collect();
        let changed = match format {
            WireFormat::Responses => json!({ "input": items }),
            _ => json!({ "messages": items, "thread": { "type": "create" } }),
        };
        let mut request = overlaid(overlaid(self.inherited.clone(), body.clone()), changed);
        request.as_object_mut()?.retain(|field, _| field != "previous_response_id" && field != "conversation");
        Some(request)
    }
}

fn items_of(format: WireFormat, request: &Value) -> Vec<Value> {
    if format == WireFormat::Responses { input_of(request) } else { array_at(request, "messages").to_vec() }
}
