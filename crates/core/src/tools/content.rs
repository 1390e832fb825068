//! Defines what a tool gives: text for a model, and the content that a client may want unchanged.

use serde_json::Value;

/// What a tool gives for a call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolOutput {
    /// The result as a model reads it.
    pub text: String,
    /// The content blocks that the text was made from, as they came. A tool that only gives text has none.
    pub blocks: Vec<Value>,
    /// The result as data, if the tool gave that too.
    pub structured: Option<Box<Value>>,
}

impl<Text: Into<String>> From<Text> for ToolOutput {
    fn from(text: Text) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}
