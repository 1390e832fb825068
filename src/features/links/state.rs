//! Tracks the scenario link that is open in this tab, and the conversations that it applies to.
//!
//! A link stands in for the user's set-up in a new chat, and in the conversations that were begun under it. Any other
//! conversation keeps the user's own set-up, since a run with other tools would also start its state afresh.

use leptos::prelude::*;
use rebound_base::time::Timestamp;
use rebound_core::trace::Conversation;
use serde::{Deserialize, Serialize};

use crate::features::history::ChatHistory;
use crate::features::storage::tab_storage;
use crate::features::undo::Undo;
use crate::settings::LabSetup;

/// The open link, if there is one. It outlives a reload, and stays in this tab.
#[derive(Clone, Copy)]
pub struct ScenarioLink {
    lab: RwSignal<Option<LabSetup>>,
    usage: RwSignal<Usage>,
    undo: Undo,
}

/// The record of what the user has done under the link.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Usage {
    /// The time at which each of its conversations began. Unlike an id, that stays the same in a copy.
    conversations: Vec<Timestamp>,
    /// Whether its set-up was changed, so that opening the link again would not bring it back.
    is_edited: bool,
}

impl ScenarioLink {
    /// Takes up the link that this tab had before a reload, if any.
    pub fn restore(undo: Undo) -> Self {
        Self { lab: tab_storage::signal("borrowed"), usage: tab_storage::signal("link-usage"), undo }
    }

    /// Gives the link's set-up, whether or not it applies to the conversation on screen.
    pub fn lab(self) -> Option<LabSetup> {
        self.lab.get()
    }

    /// Says whether a link is open.
    pub fn is_open(self) -> bool {
        self.lab.with(Option::is_some)
    }

    /// Gives the link's set-up, if the next question in the chat would run under it.
    pub fn lab_for_chat(self, history: &ChatHistory) -> Option<LabSetup> {
        let lab = self.lab()?;
        let is_its_own = |began| self.usage.with(|usage| usage.conversations.contains(&began));
        // A question that is asked during a recording starts a new chat.
        let applies =
            history.shows_recording.get() || history.pane.first_run().is_none_or(|run| is_its_own(run.started));
        applies.then_some(lab)
    }

    /// Changes the link's set-up. It does nothing once the link has been left.
    pub fn edit(self, changed: LabSetup) {
        if untrack(|| self.lab()).is_some_and(|lab| lab != changed) {
            self.lab.set(Some(changed));
            self.usage.update(|usage| usage.is_edited = true);
        }
    }

    /// Notes that this conversation runs under the link.
    pub fn include(self, conversation: &Conversation) {
        if let Some(began) = conversation.runs().first().map(|run| run.started)
            && !self.usage.with_untracked(|usage| usage.conversations.contains(&began))
        {
            self.usage.update(|usage| usage.conversations.push(began));
        }
    }

    /// Goes back to the user's own set-up, at their request.
    pub fn leave(self) {
        self.set(None, Usage::default());
    }

    /// Puts another link's set-up, or none, in this one's place. Changes that the user made to it can be had back with
    /// Undo.
    pub fn replace(self, lab: Option<LabSetup>) {
        let (before, usage) = (self.lab.get_untracked(), self.usage.get_untracked());
        if before == lab {
            return;
        }
        if usage.is_edited {
            self.undo.offer("Closed a link's scenario that you had changed.", move || self.set(before, usage));
        }
        self.set(lab, Usage::default());
    }

    fn set(self, lab: Option<LabSetup>, usage: Usage) {
        self.lab.set(lab);
        self.usage.set(usage);
    }
}
