//! Holds the run that is being saved as a test, and adds that to a suite.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::versioned::pretty;
use rebound_core::config::WorldSpec;
use rebound_core::trace::Conversation;
use rebound_demo::sample;
use rebound_eval::suite::Suite;
use rebound_eval::test_case;
use rebound_eval::trials::questions::Question;

use crate::components::Binding;
use crate::features::tools::ToolStore;

/// The state of the Save as test dialog.
pub struct TestDraft {
    /// The conversation whose last run is being saved.
    pub conversation: RwSignal<Conversation>,
    /// The name under which the test is listed. If it is empty, the test's question and faults stand for it.
    pub name: Binding<String>,
    /// The test as JSON, which the user may edit.
    pub text: Binding<String>,
    /// The suite that the test has been added to.
    pub saved_in: RwSignal<Option<Arc<Suite>>>,
    tool_store: &'static ToolStore,
}

impl TestDraft {
    /// Makes an empty draft.
    pub fn new(tool_store: &'static ToolStore) -> Self {
        let (conversation, saved_in) = Default::default();
        Self {
            conversation,
            name: Binding::new(String::new()),
            text: Binding::new(String::new()),
            saved_in,
            tool_store,
        }
    }

    /// Proposes a test for the conversation's last run, which expects what `good` did if the run itself went badly. If that was the last to be opened, the user's edits are still
    /// there.
    pub fn open(&self, conversation: Conversation, good: Option<&Conversation>) {
        if self.conversation.with(|shown| *shown != conversation) {
            self.text.set(pretty(&test_case::case(conversation.runs(), good.map(Conversation::runs))));
            self.name.set(String::new());
            self.conversation.set(conversation);
            self.saved_in.set(None);
        }
    }

    /// Reads the test as it stands, or says what is wrong with it.
    pub fn test(&self) -> Result<Question, String> {
        let run =
            self.conversation.with(|conversation| conversation.runs().last().cloned()).ok_or("there is no run")?;
        let tools: Vec<String> = run.start.tools.iter().map(|tool| tool.name.clone()).collect();
        test_case::read(&self.text.get(), &tools)
    }

    /// Adds the test to the suite for the run's world, or says why it cannot.
    pub fn save(&self) -> Result<(), String> {
        let mut case = self.test()?;
        if !self.name.get().trim().is_empty() {
            case.name = self.name.get().trim().into();
        }
        let run =
            self.conversation.with(|conversation| conversation.runs().last().cloned()).ok_or("there is no run")?;
        let source = Some(run.start.scenario.world.as_str()).filter(|name| !name.is_empty()).unwrap_or(sample::NAME);
        let name = format!("{} tests", source.trim_end_matches(" tests"));
        let world = WorldSpec { name, ..test_case::world(&run) };
        let suite = self.tool_store.worlds.add_test(world, run.policy(), case)?;
        let trusted = suite.world.tools.iter().filter(|tool| self.tool_store.is_trusted(tool));
        trusted.for_each(|tool| self.tool_store.worlds.allow(tool));
        self.saved_in.set(Some(suite));
        Ok(())
    }
}
