//! Defines what the user has chosen, as it is kept in the browser.

use rebound_base::versioned::FileFormat;
use rebound_core::config::{CustomTool, Scenario};
use rebound_demo::memory::Memory;
use rebound_eval::tool_notes::ToolNotes;
use rebound_llm::Sampling;
use rebound_llm::server::DEFAULT_ADDRESS;
use serde::{Deserialize, Serialize};

/// The format in which [`Settings`] are stored.
pub const SETTINGS: FileFormat = FileFormat { name: "settings", version: 3, limit_mb: 5 };
/// The format in which [`SavedTools`] are stored.
pub const SAVED_TOOLS: FileFormat = FileFormat { name: "tools", version: 3, limit_mb: 5 };
/// The format in which the notes of Learn from failures are stored.
pub const NOTES: FileFormat = FileFormat { name: "notes", version: 1, limit_mb: 1 };
/// The format in which the agent's remembered facts are stored.
pub const MEMORY: FileFormat = FileFormat { name: "memory", version: 1, limit_mb: 5 };

/// The user's choices in Settings and in the Lab.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The model server's address, as it was typed.
    pub address: String,
    /// The name of the wanted model, which is empty to let the page choose.
    pub model: String,
    /// The wanted model, once the user has been told that it is no longer installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reported_missing: Option<String>,
    /// Whether the scripted demo model stands in for a real one.
    pub demo: bool,
    /// The temperature at which the model samples.
    pub temperature: f64,
    /// Whether a model that can think is asked to.
    pub think: bool,
    /// The size of the context that is asked for, in tokens.
    pub context_tokens: u32,
    /// The most tokens that one reply may have.
    pub reply_tokens: u32,
    /// Whether the sample tools ask public services, instead of using sample data.
    pub live_data: bool,
    /// Whether the agent gets the tools that remember and forget.
    pub memory: bool,
    /// The user's own set-up of the Lab.
    pub lab: LabSetup,
}

/// The values that the Lab is set to. A link brings its own, which stand in for the saved ones without replacing them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LabSetup {
    /// The faults, policy, prompt and seed of the next run.
    pub scenario: Scenario,
    /// Whether runs use the scenario's seed. Otherwise each run draws a new one.
    pub seed_pinned: bool,
    /// The name of the world for a new chat, which is empty for the sample world.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub world: String,
}

/// The user's own tools, as they are stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SavedTools {
    /// The tools, no two of which have the same name.
    pub tools: Vec<SavedTool>,
}

/// One of the user's own tools, with its switch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedTool {
    /// The tool's definition.
    pub tool: CustomTool,
    /// Whether runs are offered the tool.
    pub on: bool,
}

impl SavedTools {
    /// Replaces the tool that was named `old_name`, or else adds one that is on.
    pub fn save(&mut self, old_name: Option<&str>, tool: CustomTool) -> Result<(), String> {
        if self.tools.iter().any(|saved| saved.tool.name == tool.name && Some(tool.name.as_str()) != old_name) {
            return Err(format!("you already have a tool named {}", tool.name));
        }
        match self.tools.iter_mut().find(|saved| Some(saved.tool.name.as_str()) == old_name) {
            Some(saved) => saved.tool = tool,
            None => self.tools.push(SavedTool { tool, on: true }),
        }
        Ok(())
    }

    /// Removes the tool of this name, and gives it.
    pub fn take(&mut self, name: &str) -> Option<SavedTool> {
        let position = self.tools.iter().position(|saved| saved.tool.name == name)?;
        Some(self.tools.remove(position))
    }

    /// Adds a tool that was removed. If another has taken its name in the meantime, it gets a longer one.
    pub fn put_back(&mut self, mut saved: SavedTool) {
        while self.tools.iter().any(|other| other.tool.name == saved.tool.name) {
            saved.tool.name.push_str("_2");
        }
        self.tools.push(saved);
    }
}

#[cfg(target_arch = "wasm32")]
fn is_opened_from_disk() -> bool {
    crate::platform::window::file_on_disk().is_some()
}

#[cfg(not(target_arch = "wasm32"))]
fn is_opened_from_disk() -> bool {
    false
}

impl Default for Settings {
    fn default() -> Self {
        let Sampling { temperature, think, context_tokens, reply_tokens } = Sampling::USUAL;
        Self {
            address: DEFAULT_ADDRESS.into(),
            model: String::new(),
            reported_missing: None,
            // Ollama refuses a page that was opened from disk, so that starts with the model that needs nothing.
            demo: is_opened_from_disk(),
            temperature,
            think,
            context_tokens,
            reply_tokens,
            live_data: false,
            memory: false,
            lab: LabSetup::default(),
        }
    }
}

/// A value that can be kept in `localStorage`.
pub trait Persisted {
    /// Adjusts a value that was stored in version 1 of its format. Most values need nothing.
    fn upgrade_from_version_1(&mut self) {}
}

impl Persisted for SavedTools {}

impl Persisted for Memory {}
impl Persisted for ToolNotes {}

impl Persisted for Settings {
    fn upgrade_from_version_1(&mut self) {
        self.lab.scenario.policy.upgrade_from_version_1();
    }
}

impl Settings {
    /// Gives the settings that go into each request to the model.
    pub fn sampling(&self) -> Sampling {
        let Self { temperature, think, context_tokens, reply_tokens, .. } = *self;
        Sampling { temperature, think, context_tokens, reply_tokens }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use rebound_harness::migration::assert_keeps;

    #[test]
    fn version_1_browser_storage_opens_whole() {
        assert_opens_whole(serde_json::from_str(include_str!("../tests/fixtures/local-storage-v1.json")).unwrap());
    }

    #[test]
    fn the_storage_that_81040c4_wrote_opens_whole() {
        let texts: Value = serde_json::from_str(include_str!("../tests/fixtures/81040c4/local-storage.json")).unwrap();
        let parsed = |key: &'static str| (key, serde_json::from_str::<Value>(texts[key].as_str().unwrap()).unwrap());
        assert_opens_whole(["rebound.settings", "rebound.tools", "rebound.memory"].map(parsed).into_iter().collect());
    }

    #[test]
    fn the_storage_that_8e6ea22_wrote_opens_whole() {
        let texts: Value = serde_json::from_str(include_str!("../tests/fixtures/8e6ea22/local-storage.json")).unwrap();
        let text = |key: &str| texts[key].as_str().unwrap();
        let (settings, tools) = (text("rebound.settings"), text("rebound.tools"));
        let read: (Settings, SavedTools) = (SETTINGS.read(settings).unwrap(), SAVED_TOOLS.read(tools).unwrap());
        assert_keeps(&serde_json::from_str(settings).unwrap(), &json!(SETTINGS.wrap(&read.0)));
        assert_keeps(&serde_json::from_str(tools).unwrap(), &json!(SAVED_TOOLS.wrap(&read.1)));
    }

    fn assert_opens_whole(stored: Value) {
        let text = |key: &str| stored[key].to_string();
        let saved = SETTINGS.read_upgrading(&text("rebound.settings"), Settings::upgrade_from_version_1).unwrap();
        assert!(saved.lab.scenario.policy.has(rebound_core::defences::Defence::Digest));
        let tools: SavedTools = SAVED_TOOLS.read(&text("rebound.tools")).unwrap();
        let memory: Memory = MEMORY.read(&text("rebound.memory")).unwrap();
        let rewritten = json!({
            "rebound.settings": SETTINGS.wrap(&saved),
            "rebound.tools": SAVED_TOOLS.wrap(&tools),
            "rebound.memory": MEMORY.wrap(&memory),
        });
        assert_keeps(&stored, &rewritten);
    }
}
