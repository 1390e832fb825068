//! A conversation as browser storage holds it: a header, and one JSON text per event.

use serde::{Deserialize, Serialize};

use super::{Conversation, Entry, Event};
use crate::document::{Format, ReadError, compact, damaged};
use crate::language::{clip, plain};
use crate::time::Timestamp;

const FORMAT: Format = Format { name: "record", version: 1, limit_mb: 50 };
/// The header is rewritten with every save, so it must stay small.
const SEARCHED_BYTES: usize = 30_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub title: String,
    pub updated: Timestamp,
    pub events: usize,
    /// The questions and replies, for searching.
    pub text: String,
}

impl Header {
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Takes in the events that are being added.
    pub fn note(&mut self, entries: &[Entry]) {
        for entry in entries {
            (self.updated, self.events) = (entry.at, self.events + 1);
            let said = match &entry.event {
                Event::RunStarted(start) => &start.scenario.question,
                Event::Replied { reply, .. } => &reply.content,
                _ => continue,
            };
            if self.text.len() < SEARCHED_BYTES {
                self.text.extend([plain(&clip(said, 1000)).as_str(), " "]);
            }
        }
    }

    pub fn matches(&self, query: &str) -> bool {
        let title = plain(&self.title);
        plain(query).split_whitespace().all(|word| title.contains(word) || self.text.contains(word))
    }

    pub fn json(&self) -> String {
        compact(&FORMAT.wrap(self))
    }
}

pub fn read_header(text: &str) -> Result<Header, ReadError> {
    FORMAT.read(text)
}

pub fn read(header: &str, events: &[String]) -> Result<(Header, Conversation), ReadError> {
    let header = read_header(header)?;
    if header.events != events.len() {
        return Err(damaged(format!("it has {} of its {} events", events.len(), header.events)));
    }
    let parse = |(number, text): (usize, &String)| {
        serde_json::from_str(text).map_err(|error| damaged(format!("event {number}: {error}")))
    };
    let entries: Vec<Entry> = (1..).zip(events).map(parse).collect::<Result<_, _>>()?;
    Ok((header, Conversation::from_entries(entries).map_err(damaged)?))
}
