//! Reads a conversation as browser storage holds it: a header, and one JSON text per event.

use std::collections::HashSet;

use rebound_base::json_error::describe_json_error;
use rebound_base::text::normalize;
use rebound_base::time::Timestamp;
use rebound_base::versioned::{FileFormat, ReadError, compact, damaged};
use serde::{Deserialize, Serialize};

use super::{Conversation, Entry, Event, migrate};
use crate::config::ToolCatalogue;
use crate::verdict::Verdict;
use crate::wording::Label;

const FORMAT: FileFormat = FileFormat { name: "record", version: 3, limit_mb: 50 };
/// The most bytes of words that are kept for searching. The header is rewritten with every save, so it must stay small.
const SEARCHED_BYTES: usize = 200_000;

/// What a list of conversations needs to know about one, without reading its events.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredHeader {
    /// The conversation's title.
    pub title: String,
    /// When its latest event happened.
    pub updated: Timestamp,
    /// How many events it has.
    pub events: usize,
    /// The words of the questions and replies and the names of the called tools, each once, for searching.
    pub text: String,
    /// How many of its first events are in format version 1. They stay so, since events are never written again.
    #[serde(default)]
    pub version_1_events: usize,
    /// The gravest verdict of its runs, so that a list need not open each conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

impl StoredHeader {
    /// Makes the header of a conversation that has no events yet.
    pub fn new(title: &str) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Takes in the events that are being added.
    pub fn note(&mut self, entries: &[Entry]) {
        let mut known = None;
        for entry in entries {
            (self.updated, self.events) = (entry.at, self.events + 1);
            let said = match &entry.event {
                Event::RunStarted(start) => start.scenario.question.clone(),
                Event::Replied { reply, .. } => {
                    reply.calls.iter().fold(reply.content.clone(), |said, call| said + " " + &call.function.name)
                }
                _ => continue,
            };
            let known = known.get_or_insert_with(|| self.text.split(' ').map(str::to_owned).collect::<HashSet<_>>());
            for word in normalize(&said).split_whitespace() {
                if self.text.len() < SEARCHED_BYTES && known.insert(word.into()) {
                    self.text.extend([word, " "]);
                }
            }
        }
    }

    /// Whether every word of the query is in its title, its verdict, its questions, its replies or its tools' names.
    pub fn matches(&self, query: &str) -> bool {
        let verdict = self.verdict.map(|it| format!("{} {}", it.name(), it.label())).unwrap_or_default();
        let title = normalize(&format!("{} {verdict}", self.title));
        normalize(query).split_whitespace().all(|word| title.contains(word) || self.text.contains(word))
    }

    /// Writes it for storage.
    pub fn json(&self) -> String {
        compact(&FORMAT.wrap(self))
    }
}

/// Reads a stored header, of this format version or an older one.
pub fn read_header(text: &str) -> Result<StoredHeader, ReadError> {
    FORMAT.read_upgrading(text, |header: &mut StoredHeader| header.version_1_events = header.events)
}

/// Reads a stored header and all the events that go with it.
pub fn read(
    header: &str,
    events: &[String],
    built_in: &dyn ToolCatalogue,
) -> Result<(StoredHeader, Conversation), ReadError> {
    let mut conversation = Conversation::default();
    Ok((read_into(&mut conversation, header, events, built_in)?, conversation))
}

/// Adds `events`, which follow the conversation's own, and gives the header that describes the result.
///
/// A header may count fewer events than are stored, since Undo in an older release could put an old header over a
/// conversation that had gone on. Such events are read like any other, and the header that is returned takes them in.
pub fn read_into(
    conversation: &mut Conversation,
    header: &str,
    events: &[String],
    built_in: &dyn ToolCatalogue,
) -> Result<StoredHeader, ReadError> {
    let (mut header, known) = (read_header(header)?, conversation.entries().len());
    if !(known..=known + events.len()).contains(&header.events) {
        return Err(damaged(format!("it has {} of its {} events", known + events.len(), header.events)));
    }
    for (number, text) in (known + 1..).zip(events) {
        let unreadable = |error| damaged(format!("event {number}: {}", describe_json_error(&error)));
        let mut entry: Entry = serde_json::from_str(text).map_err(unreadable)?;
        if number <= header.version_1_events {
            migrate::upgrade(&mut entry.event, built_in);
        }
        conversation.push(entry).map_err(damaged)?;
    }
    let uncounted = conversation.entries().get(header.events..).unwrap_or_default();
    if !uncounted.is_empty() {
        header.note(uncounted);
        header.verdict = conversation.overall_verdict();
    }
    Ok(header)
}
