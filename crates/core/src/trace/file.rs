//! Reads and writes a conversation as a file. docs/file-formats.md describes it.

use rebound_base::versioned::{self, FileFormat, ReadError, damaged};
use serde::{Deserialize, Serialize};

use super::{Conversation, Entry, Outcome, migrate};
use crate::config::ToolCatalogue;

/// The name, version and size limit of such a file.
pub const FORMAT: FileFormat = FileFormat { name: "conversation", version: 3, limit_mb: 200 };

#[derive(Serialize, Deserialize)]
struct File {
    title: String,
    /// Whether it holds text from memory. This warns whoever is about to pass the file on, and is not read back.
    #[serde(default)]
    contains_remembered_text: bool,
    /// How many secrets are masked in it. This is not read back either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    masked_secrets: Option<usize>,
    events: Vec<Entry>,
}

impl File {
    fn new(title: &str, conversation: &Conversation, secrets: usize) -> Self {
        Self {
            title: title.into(),
            contains_remembered_text: contains_remembered_text(conversation),
            masked_secrets: (secrets > 0).then_some(secrets),
            events: conversation.entries().to_vec(),
        }
    }
}

/// Writes the file with nothing masked. What leaves Rebound is masked first, by the `export` module of `rebound_eval`.
pub fn write(title: &str, conversation: &Conversation) -> String {
    write_indented(title, conversation, 0)
}

/// Writes the file of a conversation in which so many `secrets` have been masked.
pub fn write_indented(title: &str, conversation: &Conversation, secrets: usize) -> String {
    let file = File::new(title, conversation, secrets);
    let pretty = versioned::pretty(&FORMAT.wrap(&file));
    // Indenting can triple the size.
    let fits = FORMAT.check_size(pretty.len() as u64).is_ok();
    if fits { pretty } else { versioned::compact_for_file(&FORMAT.wrap(&file)) }
}

/// Writes the same on one line, for a file that is written often.
pub fn write_compact(title: &str, conversation: &Conversation, secrets: usize) -> String {
    versioned::compact(&FORMAT.wrap(&File::new(title, conversation, secrets))) + "\n"
}

/// Reads a file's title and conversation. A run that was still going when the file was written is closed.
pub fn read(text: &str, built_in: &dyn ToolCatalogue) -> Result<(String, Conversation), ReadError> {
    let file = FORMAT.read_upgrading(text, |file: &mut File| {
        file.events.iter_mut().for_each(|entry| migrate::upgrade(&mut entry.event, built_in));
    })?;
    let mut conversation = Conversation::from_entries(file.events).map_err(damaged)?;
    if conversation.runs().is_empty() {
        return Err(damaged("it has no events"));
    }
    conversation.runs().iter().try_for_each(|run| run.start.scenario.validate(built_in)).map_err(damaged)?;
    conversation.end_as(Outcome::Exported);
    Ok((file.title, conversation))
}

/// Whether any run was given text from memory, or called a tool that keeps the user's words.
pub fn contains_remembered_text(conversation: &Conversation) -> bool {
    conversation.runs().iter().any(|run| {
        let Some(remembered) = &run.start.memory else { return false };
        !remembered.is_empty() || run.calls().any(|call| run.remembers(call))
    })
}
