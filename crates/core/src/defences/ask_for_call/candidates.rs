//! Cuts down the tools that are offered, since a small model chooses better among few.

use rebound_base::text::name_words;
use rebound_base::values::is_name_of_id;

use crate::config::ToolSpec;
use crate::schema::keywords::required;

/// Keeps the tools that are `wanted`, or all of them if none is.
pub fn narrowed(tools: Vec<&ToolSpec>, wanted: impl Fn(&ToolSpec) -> bool) -> Vec<&ToolSpec> {
    if tools.iter().any(|tool| wanted(tool)) { tools.into_iter().filter(|tool| wanted(tool)).collect() } else { tools }
}

/// Whether the tool requires a parameter that is named like an id.
pub fn needs_an_id(tool: &ToolSpec) -> bool {
    let is_id_word = |word: &String| matches!(word.as_str(), "number" | "no" | "code" | "ref" | "reference");
    required(&tool.parameters).any(|name| is_name_of_id(name) || name_words(name).last().is_some_and(is_id_word))
}

/// The tools that a forced call may choose from.
#[derive(Default)]
pub struct Candidates<'a> {
    /// The tools themselves.
    pub tools: Vec<&'a ToolSpec>,
    /// What the call should be about, in the question's words.
    pub subject: Option<String>,
}

impl<'a> From<Vec<&'a ToolSpec>> for Candidates<'a> {
    fn from(tools: Vec<&'a ToolSpec>) -> Self {
        Self { tools, subject: None }
    }
}
