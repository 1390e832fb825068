//! Defines a tool that the user has written, as it is stored and shared.

use rebound_base::json::{Object, is_too_deep};
use rebound_base::text::{quote, thousands};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Effect, StandIn, ToolCatalogue, ToolMetadata, ToolRules, ToolSpec, WriteCheck};

/// The most custom tools that a scenario may have.
pub const MAX_TOOLS: usize = 20;

const MAX_TEXT_LENGTH: usize = 20_000;

/// A tool of the user's own, which runs JavaScript or answers from a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomTool {
    /// The name by which the model calls it.
    pub name: String,
    /// What it does, in words for the model.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
    /// The body of an async function of `args`. If it is blank, the tool answers from `results`.
    #[serde(default)]
    pub body: String,
    /// What calling it does, or `None` if nobody has stated that. [`CustomTool::metadata`] then works it out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// The parameters that make two writes the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// The lookup that shows whether a write with no outcome has happened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<WriteCheck>,
    /// The other tools that can do its job while it is down.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<StandIn>,
    /// The table that it answers from when it has no code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub results: Vec<ExampleResult>,
}

/// One row in the table of a tool that has no code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExampleResult {
    /// The arguments that a call must have for this row to answer it. The call may have others too, unless the row is
    /// `exact`.
    #[serde(default)]
    pub arguments: Object,
    /// Whether it only answers a call that has these arguments and no others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// The text that the tool gives.
    pub result: String,
    /// Whether the result is the text of an error.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fails: bool,
}

impl CustomTool {
    /// Whether it runs code, instead of answering from its table.
    pub fn has_code(&self) -> bool {
        !self.body.trim().is_empty()
    }

    /// Whether its code names `state`, which is all that code in the sandbox can act on.
    pub(crate) fn uses_state(&self) -> bool {
        self.body.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == "state")
    }

    /// Whether both would run the same code on the same arguments. Consent to run one is then consent to run the other.
    pub fn has_code_of(&self, other: &Self) -> bool {
        (&self.name, &self.description, &self.parameters, &self.body)
            == (&other.name, &other.description, &other.parameters, &other.body)
    }

    /// Gives what its definition says about its effect, its writes and its stand-ins.
    pub fn rules(&self) -> ToolRules {
        ToolRules {
            effect: self.effect,
            key: self.key.clone(),
            check: self.check.clone(),
            stand_ins: self.stand_ins.clone(),
        }
    }

    /// Works out what is known about it. With no stated effect, code that never names `state` is known to read, and any
    /// other tool goes by its name.
    pub fn metadata(&self) -> ToolMetadata {
        let known = (self.has_code() && !self.uses_state()).then_some(Effect::Reads);
        let mut metadata = ToolMetadata::of(&self.name, known);
        self.rules().apply(&mut metadata);
        metadata
    }

    /// Describes it for a run.
    pub fn spec(&self) -> ToolSpec {
        let (name, description) = (self.name.clone(), self.description.clone());
        ToolSpec { name, description, parameters: self.parameters.clone(), metadata: self.metadata() }
    }

    /// Says what is wrong with its definition, which includes taking the name of a built-in tool.
    pub fn validate(&self, built_in: &dyn ToolCatalogue) -> Result<(), String> {
        if built_in.metadata(&self.name).is_some() {
            return Err(format!("{} is the name of a built-in tool", self.name));
        }
        self.validate_alone()
    }

    /// Says what is wrong with its name, its sizes or its rules. Its schema is judged apart, since a broken one only
    /// turns this tool off.
    pub fn validate_alone(&self) -> Result<(), String> {
        if !is_identifier(&self.name.replace('-', "_")) {
            return Err(format!(
                "the tool name {} must be 1 to 64 letters, digits, hyphens or underscores, starting with a letter",
                quote(&self.name)
            ));
        }
        let texts =
            [("description", &self.description), ("schema", &self.parameters.to_string()), ("body", &self.body)];
        if let Some((part, _)) = texts.iter().find(|(_, text)| text.chars().count() > MAX_TEXT_LENGTH) {
            return Err(format!("the {part} of {} is over {} characters long", self.name, thousands(MAX_TEXT_LENGTH)));
        }
        if self.results.iter().flat_map(|row| row.arguments.values()).any(|value| is_too_deep(value, 40)) {
            return Err(format!("an example of {} is nested too deeply", self.name));
        }
        if is_too_deep(&self.parameters, 20) {
            return Err(format!("the schema of {} is nested more than 20 levels deep", self.name));
        }
        self.rules().validate(&self.name, &self.parameters)
    }
}

/// Whether a name is 1 to 64 ASCII letters, digits and underscores, of which the first is a letter.
pub fn is_identifier(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
