//! Reads and writes the envelope of everything that Rebound saves or opens: JSON that names its `format` and `version`.
//!
//! A format's version rises at most once between two releases. No version renames or removes a field, and what it adds
//! has a default or a migration. `tests/fixtures` holds what each release wrote, and is never edited.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json_error::describe_json_error;
use crate::text::{clip, quote};

/// One kind of file, with the version that is written and the size that is accepted.
pub struct FileFormat {
    /// The `format` field, without its `rebound.` prefix.
    pub name: &'static str,
    /// The version that is written, which is also the newest that can be read.
    pub version: u64,
    /// The size of the largest file that is read, in megabytes.
    pub limit_mb: usize,
}

/// The reason why a file cannot be read. Its text is a clause about the file, to follow the file's name.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ReadError {
    /// The file is larger than its format's limit, which is given in megabytes.
    #[error("it is larger than the limit of {0} MB")]
    TooLarge(usize),
    /// The file holds nothing but white space.
    #[error("it is empty")]
    Empty,
    /// The file was saved in an encoding other than UTF-8.
    #[error("some of its characters are unreadable. Save it again as UTF-8")]
    NotUnicode,
    /// The file is not JSON. The text says where and why.
    #[error("it is not JSON, or was cut short ({0})")]
    NotJson(String),
    #[error(
        "it is not a Rebound {expected} file (its format is {found}). One starts with {{\"format\": \"rebound.{expected}\", \"version\": {version}"
    )]
    /// The file is JSON, but of another format.
    Foreign {
        /// The name of the format that was asked for.
        expected: &'static str,
        /// The current version of that format.
        version: u64,
        /// The format that the file names, in quotes, or "not stated".
        found: String,
    },
    /// The file is in a later version of its format than this build knows.
    #[error("it is from a newer Rebound (format version {found}; this one reads up to {supported})")]
    Newer {
        /// The version that the file names.
        found: u64,
        /// The newest version that can be read.
        supported: u64,
    },
    #[error(
        "it is not a Rebound conversation, and has no list of messages and no agent's spans. One list looks like [{{\"role\": \"user\", \"content\": \"Hi\"}}]"
    )]
    /// The file was given as a conversation, and holds none in any form that can be imported.
    NoConversation,
    /// The file is of the right format, but its contents are wrong. The text says how.
    #[error("it is damaged: {0}")]
    Damaged(String),
}

#[derive(serde::Deserialize)]
struct Header {
    format: Option<Value>,
    version: Option<Value>,
    /// This tells characters that were always unreadable from those that saving in a wrong encoding has made so.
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
    /// Puts this format's name and version before the fields of `body`, ready to be written.
    pub fn wrap<'a, T: Serialize>(&self, body: &'a T) -> impl Serialize + 'a {
        Envelope { format: format!("rebound.{}", self.name), version: self.version, body }
    }

    /// Gives the size limit in bytes.
    pub fn limit_bytes(&self) -> u64 {
        (self.limit_mb as u64) << 20
    }

    /// Refuses a size that is over the limit, so that such a file need not be read at all.
    pub fn check_size(&self, bytes: u64) -> Result<(), ReadError> {
        if bytes > self.limit_bytes() { Err(ReadError::TooLarge(self.limit_mb)) } else { Ok(()) }
    }

    /// Reads a file of this format, once its size, format, encoding and version have been checked.
    pub fn read<T: DeserializeOwned>(&self, text: &str) -> Result<T, ReadError> {
        self.read_upgrading(text, |_| {})
    }

    /// Reads a file as [`read`](Self::read) does, and applies `upgrade` if it was written in version 1.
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

    /// Gives the text without its byte order mark, and its version. The header is checked before the body is read, so
    /// that a newer file is called newer and not damaged.
    fn check<'a>(&self, text: &'a str) -> Result<(&'a str, u64), ReadError> {
        self.check_size(text.len() as u64)?;
        let text = text.trim_start_matches('\u{feff}');
        let foreign = |found| ReadError::Foreign { expected: self.name, version: self.version, found };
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

/// Makes the error for a file whose contents are wrong. A long `cause` is cut, since it may cite the file.
pub fn damaged(cause: impl ToString) -> ReadError {
    ReadError::Damaged(clip(&cause.to_string(), 300))
}

/// Writes a value as JSON on one line.
pub fn compact(value: &impl Serialize) -> String {
    // Serialising fails only for maps with keys that are not strings, and we have none.
    let json = serde_json::to_string(value).unwrap_or_default();
    // On opening, a literal U+FFFD means that the file was saved in the wrong encoding.
    json.replace(char::REPLACEMENT_CHARACTER, "\\ufffd")
}

/// Writes a value as indented JSON, for a file.
pub fn pretty(value: &impl Serialize) -> String {
    indent(&compact(value))
}

/// Writes a value on one line, for a file that would be too large if it were indented.
pub fn compact_for_file(value: &impl Serialize) -> String {
    let json = compact(value);
    with_unreadable_flag(&json).map_or(json, |value| value.to_string())
}

/// Indents a JSON text, and returns any other text as it is. Going through a `Value` spares the build a second copy of
/// every serialiser.
pub fn indent(json: &str) -> String {
    with_unreadable_flag(json).map_or_else(|| json.to_owned(), |value| format!("{value:#}\n"))
}

/// Parses `json`, and flags it if it is a versioned file that has a U+FFFD on purpose.
fn with_unreadable_flag(json: &str) -> Option<Value> {
    let mut value: Value = serde_json::from_str(json).ok()?;
    let is_unreadable = value.get("format").is_some() && json.contains("\\ufffd");
    if let Some(fields) = value.as_object_mut().filter(|_| is_unreadable) {
        fields.insert("has_unreadable_characters".into(), true.into());
    }
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: FileFormat = FileFormat { name: "note", version: 2, limit_mb: 1 };

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Note {
        text: String,
    }

    fn file(format: &str, version: u64, text: &str) -> String {
        format!(r#"{{"format": "{format}", "version": {version}, "text": {text}}}"#)
    }

    #[test]
    fn what_is_written_reads_back_even_with_a_replacement_character() {
        let note = Note { text: "a\u{fffd}".into() };
        let wrapped = FORMAT.wrap(&note);
        for text in [compact(&wrapped), pretty(&wrapped), format!("\u{feff}{}", compact_for_file(&wrapped))] {
            assert_eq!(FORMAT.read::<Note>(&text).as_ref(), Ok(&note), "{text}");
        }
    }

    #[test]
    fn each_kind_of_bad_file_has_its_own_error() {
        let error = |text: &str| FORMAT.read::<Note>(text).unwrap_err();
        assert_eq!(error(" \n"), ReadError::Empty);
        assert_eq!(error(&" ".repeat((1 << 20) + 1)), ReadError::TooLarge(1));
        assert_eq!(error(&file("rebound.note", 2, "\"\u{fffd}\"")), ReadError::NotUnicode);
        assert_eq!(
            error(&file("note", 2, "1")),
            ReadError::Foreign { expected: "note", version: 2, found: "\"note\"".into() }
        );
        assert_eq!(error(&file("rebound.note", 3, "1")), ReadError::Newer { found: 3, supported: 2 });
        assert!(matches!(error("{\"format\""), ReadError::NotJson(_)));
        assert!(matches!(error(&file("rebound.note", 2, "1")), ReadError::Damaged(_)));
        assert!(matches!(error(&file("rebound.note", 0, "\"a\"")), ReadError::Damaged(_)));
    }

    #[test]
    fn only_version_1_is_upgraded() {
        let read =
            |version| FORMAT.read_upgrading(&file("rebound.note", version, "\"a\""), |it: &mut Note| it.text.push('!'));
        assert_eq!([1, 2].map(|version| read(version).unwrap().text), ["a!", "a"]);
    }
}
