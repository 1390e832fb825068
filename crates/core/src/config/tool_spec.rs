//! Defines what a tool says of itself. The core asks this, and never matches on a tool's name.

use std::collections::BTreeMap;

use rebound_base::json::{by_name, canonical, is_too_deep};
use rebound_base::text::normalize;
use rebound_llm::{Invocation, ToolDefinition, is_idempotency_key};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Effect;
use crate::schema::keywords::{self, properties};

/// The description of a tool. The model is told all of it but the metadata.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// The name by which the model calls it.
    pub name: String,
    /// What it does, in words for the model.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub parameters: Value,
    /// What the defences and the faults need to know about it.
    #[serde(default, rename = "traits")]
    pub metadata: ToolMetadata,
}

/// What Rebound knows about a tool, and does not tell the model. The defaults fit a tool of which nothing is known.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolMetadata {
    /// What calling it does to the world.
    pub effect: Effect,
    /// Whether the effect was guessed from the tool's name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_guessed: bool,
    /// The parameters that make two writes the same. With none, all of them do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// How to find out whether a write that gave no outcome has happened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<WriteCheck>,
    /// The other tools for the same job, in the order in which they are tried.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stand_ins: Vec<StandIn>,
    /// Whether asking again tells the model nothing new, even if the text differs. That holds for a clock, and not for
    /// a die.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub steady: bool,
    /// Whether it keeps the user's words for later conversations.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub remembers: bool,
    /// A template that says what a call is about, with arguments in braces: "{nights} nights in {room}".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The argument that a staged fault should misname or leave out.
    #[serde(skip_serializing_if = "Option::is_none", rename = "spoilable")]
    pub fault_target: Option<FaultTarget>,
    /// The service behind it that the outage switch takes down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outage_service: Option<String>,
    /// The MCP server that it comes from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Whether it acts on the real world, so that it needs consent under any policy.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub asks_first: bool,
}

impl ToolMetadata {
    /// Whether a defence may call the tool with this name on behalf of this one.
    pub fn refers_to(&self, tool: &str) -> bool {
        self.check.as_ref().is_some_and(|check| check.tool == tool) || self.stand_ins.iter().any(|it| it.tool == tool)
    }

    /// Makes the metadata of a tool whose effect may have been stated. If it was not, its name is all there is to go
    /// by.
    pub fn of(name: &str, stated: Option<Effect>) -> Self {
        let effect = stated.unwrap_or_else(|| Effect::guessed_from(name));
        Self { effect, is_guessed: stated.is_none() && effect == Effect::Reads, ..Self::default() }
    }
}

impl ToolSpec {
    /// Describes another agent's tool. A schema that cannot be read allows anything, so that no good call is held back for
    /// it.
    pub fn external(ToolDefinition { name, description, parameters }: ToolDefinition, stated: Option<Effect>) -> Self {
        let readable = Some(parameters).filter(|it| !is_too_deep(it, 20) && keywords::validate(it).is_ok());
        let parameters = readable.unwrap_or_else(|| json!({ "type": "object" }));
        Self { metadata: ToolMetadata::of(&name, stated), name, description, parameters }
    }

    /// Whether it has the other tool's description and parameters, as a tool has that was only renamed.
    pub fn is_defined_like(&self, other: &Self) -> bool {
        self.description == other.description && self.parameters == other.parameters
    }

    /// Gives the parameter by which the tool knows a call that it has already carried out.
    pub fn idempotency_key(&self) -> Option<&String> {
        properties(&self.parameters).map(|(name, _)| name).find(|name| is_idempotency_key(name))
    }
}

/// What an earlier failure taught about a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolNote {
    /// The name of the tool.
    pub tool: String,
    /// The lesson, as it is added to the tool's description.
    pub text: String,
}

/// The argument that a staged fault misnames or leaves out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FaultTarget {
    /// Its true name.
    pub argument: String,
    /// A name that a model might give it by mistake.
    pub wrong_name: String,
}

/// A set of tools that can be asked about, but not called. It covers those that are switched off too.
pub trait ToolCatalogue {
    /// Gives the description of each tool.
    fn specs(&self) -> &[ToolSpec];

    /// Gives the usual spelling of a value that one of the tools knows under several.
    fn known_value(&self, written: &str) -> Option<String>;

    /// Gives a text that is equal for calls that differ only in how their arguments are spelled. The seeded random
    /// numbers are keyed by it, so it must never change.
    fn call_key(&self, call: &Invocation) -> String {
        let normal = |value: &Value| match (value.as_str(), value.as_f64()) {
            (Some(text), _) => normalize(self.known_value(text).as_deref().unwrap_or(text.trim())),
            (_, Some(number)) => number.to_string(),
            _ => canonical(value),
        };
        let arguments: Vec<_> =
            by_name(&call.arguments).into_iter().map(|(name, value)| (name, normal(value))).collect();
        format!("{}{arguments:?}", call.name)
    }

    /// Gives what is known about the tool with this name, if there is one.
    fn metadata(&self, tool: &str) -> Option<&ToolMetadata> {
        self.specs().iter().find(|spec| spec.name == tool).map(|spec| &spec.metadata)
    }
}

/// A lookup that is made before a write, and again if the write gives no outcome.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WriteCheck {
    /// The lookup's name. It must only read.
    pub tool: String,
    /// For each parameter of the lookup, the write's parameter that gives its value. With none, they go by the same names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, String>,
    /// A JSON pointer to what the write changes in the lookup's result. An empty one stands for the whole result.
    pub changes: String,
}

/// Another tool that can do the job of one that only reads.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandIn {
    /// Its name. It must only read too.
    pub tool: String,
    /// For a parameter of the stand-in, the other tool's parameter that gives its value. The rest go by the same names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, String>,
}

impl StandIn {
    /// Gives the call to it that stands for `call`. `parameters` is its own schema.
    pub fn call_for(&self, call: &Invocation, parameters: &Value) -> Invocation {
        let is_free =
            |name: &&String| !self.arguments.contains_key(*name) && !self.arguments.values().any(|it| it == *name);
        let same_names = properties(parameters).map(|(name, _)| name).filter(is_free).map(|name| (name, name));
        let pass = |(to, from): (&String, &String)| Some((to.clone(), call.arguments.get(from)?.clone()));
        Invocation {
            name: self.tool.clone(),
            arguments: self.arguments.iter().chain(same_names).filter_map(pass).collect(),
        }
    }
}
