//! The envelope of everything that Rebound saves or opens: JSON that names its `format` and `version`.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json_error::describe_json_error;
use crate::text::{clip, quote};

pub struct FileFormat {
    /// The `format` field, without its `rebound.` prefix.
    pub name: &'static str,
    pub version: u64,
    pub limit_mb: usize,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ReadError {
    #[error("it is larger than the limit of {0} MB")]
    TooLarge(usize),
    #[error("it is empty")]
    Empty,
    #[error("some of its characters are unreadable. Save it again as UTF-8")]
    NotUnicode,
    #[error("it is not JSON, or was cut short ({0})")]
    NotJson(String),
    #[error(
        "it is not a Rebound {expected} file (its format is {found}). One starts with {{\"format\": \"rebound.{expected}\", \"version\": 1"
    )]
    Foreign { expected: &'static str, found: String },
    #[error("it is from a newer Rebound (format version {found}; this one reads up to {supported})")]
    Newer { found: u64, supported: u64 },
    #[error(
        "it is not a Rebound conversation, and has no list of messages and no agent's spans. One list looks like [{{\"role\": \"user\", \"content\": \"Hi\"}}]"
    )]
    NoConversation,
    #[error("it is damaged: {0}")]
    Damaged(String),
}

#[derive(serde::Deserialize)]
struct Header {
    format: Option<Value>,
    version: Option<Value>,
    /// Tells characters that were always unreadable from those that saving in a wrong encoding has made so.
    has_unreadable_characters: Option<Value>,
}

#[derive(Serialize)]
struct Envelope<'a, T> {
    format: String,
    version: u64,
    #[serde(flatten)]
    body: &'a T,
}

impl FileFormat {
    pub fn wrap<'a, T: Serialize>(&self, body: &'a T) -> impl Serialize + 'a {
        Envelope { format: format!("rebound.{}", self.name), version: self.version, body }
    }

    pub fn limit_bytes(&self) -> u64 {
        (self.limit_mb as u64) << 20
    }

    pub fn check_size(&self, bytes: u64) -> Result<(), ReadError> {
        if bytes > self.limit_bytes() { Err(ReadError::TooLarge(self.limit_mb)) } else { Ok(()) }
    }

    pub fn read<T: DeserializeOwned>(&self, text: &str) -> Result<T, ReadError> {
        self.read_upgrading(text, |_| {})
    }

    /// `upgrade` is applied to what was written in version 1.
    pub fn read_upgrading<T: DeserializeOwned>(
        &self,
        text: &str,
        upgrade: impl FnOnce(&mut T),
    ) -> Result<T, ReadError> {
        let (text, version) = self.check(text)?;
        let mut read = serde_json::from_str(text).map_err(|error| damaged(describe_json_error(&error)))?;
        if version == 1 {
            upgrade(&mut read);
        }
        Ok(read)
    }

    /// The header comes first, so that a newer file is called newer and not damaged.
    fn check<'a>(&self, text: &'a str) -> Result<(&'a str, u64), ReadError> {
        self.check_size(text.len() as u64)?;
        let text = text.trim_start_matches('\u{feff}');
        let foreign = |found| ReadError::Foreign { expected: self.name, found };
        let header: Header = match serde_json::from_str(text) {
            Ok(header) => header,
            Err(_) if text.trim().is_empty() => return Err(ReadError::Empty),
            Err(error) if error.is_data() => return Err(foreign("not stated".into())),
            Err(error) => return Err(ReadError::NotJson(describe_json_error(&error))),
        };
        match header.format.as_ref().and_then(Value::as_str) {
            Some(format) if format.strip_prefix("rebound.") == Some(self.name) => {}
            other => return Err(foreign(other.map_or("not stated".into(), quote))),
        }
        if text.contains(char::REPLACEMENT_CHARACTER) && header.has_unreadable_characters != Some(Value::Bool(true)) {
            return Err(ReadError::NotUnicode);
        }
        match header.version.as_ref().and_then(Value::as_u64) {
            Some(found) if found > self.version => Err(ReadError::Newer { found, supported: self.version }),
            Some(version @ 1..) => Ok((text, version)),
            _ => Err(damaged("its version is missing or not a whole number from 1")),
        }
    }
}

pub fn damaged(cause: impl ToString) -> ReadError {
    ReadError::Damaged(clip(&cause.to_string(), 300))
}

pub fn compact(value: &impl Serialize) -> String {
    // Serialising fails only for maps with keys that are not strings, and we have none.
    let json = serde_json::to_string(value).unwrap_or_default();
    // On opening, a literal U+FFFD means that the file was saved in the wrong encoding.
    json.replace(char::REPLACEMENT_CHARACTER, "\\ufffd")
}

/// Indented, for a file.
pub fn pretty(value: &impl Serialize) -> String {
    indent(&compact(value))
}

/// For a file that would be too large if it were indented.
pub fn compact_for_file(value: &impl Serialize) -> String {
    let json = compact(value);
    with_unreadable_flag(&json).map_or(json, |value| value.to_string())
}

/// Going through a `Value` spares the build a second copy of every serialiser.
pub fn indent(json: &str) -> String {
    with_unreadable_flag(json).map_or_else(|| json.to_owned(), |value| format!("{value:#}\n"))
}

fn with_unreadable_flag(json: &str) -> Option<Value> {
    let mut value: Value = serde_json::from_str(json).ok()?;
    let is_unreadable = value.get("format").is_some() && json.contains("\\ufffd");
    if let Some(fields) = value.as_object_mut().filter(|_| is_unreadable) {
        fields.insert("has_unreadable_characters".into(), true.into());
    }
    Some(value)
}
