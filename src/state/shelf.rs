//! The user's own tools: those saved, the one being written, and those from elsewhere that may run.

use leptos::prelude::*;
use rebound_core::lab::tool_form::ToolForm;
use rebound_core::scenario::OwnTool;

use super::{Notices, Stored};
use crate::settings;
use crate::settings::OwnTools;

pub struct Shelf {
    pub saved: Stored<OwnTools>,
    /// Kept here, so that closing the editor loses nothing.
    pub unfinished: RwSignal<Option<Unfinished>>,
    /// Tools from links and files whose code the user has agreed to run.
    approved: RwSignal<Vec<OwnTool>>,
}

#[derive(Clone)]
pub struct Unfinished {
    /// Of the saved tool that is being changed. `None` for a new one.
    pub position: Option<usize>,
    pub form: ToolForm,
}

impl Shelf {
    pub fn new(notices: Notices) -> Self {
        Self {
            saved: Stored::load(&settings::OWN_TOOLS, notices),
            unfinished: RwSignal::default(),
            approved: RwSignal::default(),
        }
    }

    pub fn switched_on(&self) -> Vec<OwnTool> {
        self.saved.with(|own| own.tools.iter().filter(|saved| saved.on).map(|saved| saved.tool.clone()).collect())
    }

    pub fn approve(&self, tool: OwnTool) {
        self.approved.update(|approved| approved.push(tool));
    }

    pub fn is_trusted(&self, tool: &OwnTool) -> bool {
        self.approved.with(|approved| approved.contains(tool))
            || self.saved.with(|own| own.tools.iter().any(|saved| saved.tool == *tool))
    }
}
