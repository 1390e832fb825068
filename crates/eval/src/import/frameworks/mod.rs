//! Reads the messages that agent frameworks save in forms of their own. Each has a file here, and a place in the list below.

mod gemini;
mod langchain;
mod pydantic_ai;
mod vercel;

use rebound_llm::Message;
use serde_json::Value;

/// Reads an item as messages, or gives `None` if it is not in that framework's form.
type Reader = fn(&Value) -> Option<Vec<Message>>;

const READERS: [Reader; 4] = [pydantic_ai::read, langchain::read, vercel::read, gemini::read];

/// Reads an item in the form of whichever framework wrote it, or gives `None` if none did.
pub fn read(item: &Value) -> Option<Vec<Message>> {
    READERS.iter().find_map(|read| read(item))
}
