//! Holds the run that is being saved as a test, and adds its case to a suite.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::versioned::pretty;
use rebound_core::config::WorldSpec;
use rebound_core::trace::Conversation;
use rebound_demo::sample;
use rebound_eval::suite::Suite;
use rebound_eval::test_case;

use crate::components::Binding;
use crate::features::tools::ToolStore;

/// The state of the Save as test dialog.
pub struct TestDraft {
    /// The conversation whose last run is being saved.
    pub conversation: RwSignal<Conversation>,
    /// The case as JSON, which the user may edit.
    pub text: Binding<String>,
    /// The suite that the case has been added to.
    pub saved_in: RwSignal<Option<Arc<Suite>>>,
    tool_store: &'static ToolStore,
}

impl TestDraft {
    /// Makes an empty draft.
    pub fn new(tool_store: &'static ToolStore) -> Self {
        let (conversation, saved_in) = Default::default();
        Self { conversation, text: Binding::new(String::new()), saved_in, tool_store }
    }

    /// Proposes a case for the conversation's last run. If that was the last to be opened, the user's edits are still
    /// there.
    pub fn open(&self, conversation: Conversation) {
        if self.conversation.with(|shown| *shown != conversation) {
            self.text.set(pretty(&test_case::case(conversation.runs())));
            self.conversation.set(conversation);
            self.saved_in.set(None);
        }
    }

    /// Adds the case to the suite for the run's world, or says why it cannot.
    pub fn save(&self) -> Result<(), String> {
        let case = test_case::read(&self.text.get())?;
        let run =
            self.conversation.with(|conversation| conversation.runs().last().cloned()).ok_or("there is no run")?;
        let source = Some(run.start.scenario.world.as_str()).filter(|name| !name.is_empty()).unwrap_or(sample::NAME);
        let name = format!("{} tests", source.trim_end_matches(" tests"));
        let suite = self.tool_store.worlds.add_case(WorldSpec { name, ..test_case::world(&run) }, case)?;
        let trusted = suite.world.tools.iter().filter(|tool| self.tool_store.is_trusted(tool));
        trusted.for_each(|tool| self.tool_store.worlds.allow(tool));
        self.saved_in.set(Some(suite));
        Ok(())
    }
}
