//! Holds the tools of a server as its client is to see them, with what is known about each.

use std::rc::Rc;
use std::sync::Arc;

use rebound_base::json::text_at;
use rebound_core::config::{Effect, Scenario, ToolSpec};
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::{Origin, RunStart};
use rebound_llm::{ModelSetup, ToolDefinition, WireFormat};
use serde_json::{Value, json};

/// One tool on offer.
#[derive(Clone)]
pub(super) struct ListedTool {
    /// Its description, under the name that the client knows.
    pub spec: ToolSpec,
    /// Its definition as the server listed it.
    pub definition: Value,
}

/// The tools of one listing, after the staged faults.
pub(super) struct ToolList {
    /// The definitions as the server listed them.
    pub definitions: Vec<Value>,
    /// The tools that are on offer.
    pub tools: Vec<Rc<ListedTool>>,
    /// The same tools, for checking a call against.
    pub declared: Rc<ToolRegistry>,
    /// The start of a run that has these tools, which the journal of each call shares.
    pub start: Arc<RunStart>,
}

/// Gives a tool's name after a fault may have replaced it, or `None` if it is gone.
pub(super) fn offered_name(name: String, replaced: &[(String, Option<String>)]) -> Option<String> {
    replaced.iter().find(|(old, _)| *old == name).map_or(Some(name), |(_, new)| new.clone())
}

impl ListedTool {
    /// Describes a tool by its definition, and by what the scenario says about it.
    pub fn new(definition: &Value, label: &str, scenario: &Scenario) -> Self {
        let (name, description) = (text_at(definition, "/name"), text_at(definition, "/description"));
        let parameters = definition.get("inputSchema").cloned().unwrap_or_else(|| json!({ "type": "object" }));
        let mut spec =
            ToolSpec::external(ToolDefinition { name, description, parameters }, Effect::annotated(definition));
        spec.metadata.server = Some(label.into());
        scenario.apply_rules(&mut spec);
        Self { spec, definition: definition.clone() }
    }
}

impl ToolList {
    /// Makes the list from a server's definitions. `replaced` are the tools that a fault has removed or renamed.
    pub fn new(
        definitions: Vec<Value>,
        label: &str,
        scenario: &Scenario,
        replaced: &[(String, Option<String>)],
    ) -> Self {
        let offered = |definition: &Value| {
            let mut tool = ListedTool::new(definition, label, scenario);
            tool.spec.name = offered_name(tool.spec.name, replaced)?;
            Some(Rc::new(tool))
        };
        let tools: Vec<Rc<ListedTool>> = definitions.iter().filter_map(offered).collect();
        let specs: Vec<ToolSpec> = tools.iter().map(|tool| tool.spec.clone()).collect();
        let (declared, model) =
            (ToolRegistry::declared(specs.clone()), ModelSetup::external("", WireFormat::default()));
        let start = RunStart::external(Origin::Proxied, scenario.clone(), model, specs);
        Self { definitions, tools, declared: Rc::new(declared), start: Arc::new(start) }
    }

    /// Finds a tool by the name that the client knows.
    pub fn find(&self, name: &str) -> Option<&Rc<ListedTool>> {
        self.tools.iter().find(|tool| tool.spec.name == name)
    }
}
