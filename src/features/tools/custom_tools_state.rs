//! Holds the user's own tools: those saved, those being written, and those from elsewhere that may run.

use std::collections::BTreeMap;

use leptos::prelude::*;
use rebound_base::versioned::FileFormat;
use rebound_core::config::{CustomTool, MAX_TOOLS, ToolCatalogue};
use rebound_core::tools::custom::form::ToolForm;
use rebound_core::tools::custom::parameters;
use rebound_demo::bundled;
use rebound_demo::sample::catalogue;
use serde::{Deserialize, Serialize};

use super::Worlds;
use crate::components::{Binding, bind};
use crate::features::notices::Notices;
use crate::features::storage::Stored;
use crate::features::undo::Undo;
use crate::settings::{self, Persisted, SavedTools};

/// The user's own tools and worlds. It also decides whose code may run.
pub struct ToolStore {
    /// The tools that the user has saved.
    pub saved: Stored<SavedTools>,
    /// The worlds beside the sample one.
    pub worlds: Worlds,
    drafts: Stored<Drafts>,
    /// The tools from links and files whose code the user has agreed to run.
    approved: RwSignal<Vec<CustomTool>>,
    undo: Undo,
}

const DRAFTS: FileFormat = FileFormat { name: "unfinished-tools", version: 2, limit_mb: 5 };

#[derive(Clone, Default, Serialize, Deserialize)]
struct Drafts {
    /// The editor's unsaved forms, by the name of the saved tool that is being changed. A new tool's name is empty.
    forms: BTreeMap<String, ToolForm>,
}

impl Persisted for Drafts {}

impl ToolStore {
    /// Loads the tools, their drafts and the worlds from the browser's storage.
    pub fn new(notices: Notices) -> Self {
        Self {
            saved: Stored::load(&settings::SAVED_TOOLS, notices),
            drafts: Stored::load(&DRAFTS, notices),
            worlds: Worlds::new(notices),
            undo: notices.undo,
            approved: RwSignal::default(),
        }
    }

    /// Binds the editor's form for the saved tool of this name, or with an empty name for a new tool. Each change is
    /// kept.
    pub fn form(&self, name: &str) -> Binding<ToolForm> {
        let saved = self.saved.with(|own| Some(own.tools.iter().find(|it| it.tool.name == name)?.tool.clone()));
        let fresh = ToolForm::of(saved.unwrap_or_else(bundled::example_tool));
        let (drafts, read, written) = (self.drafts, name.to_owned(), name.to_owned());
        bind(
            move || drafts.with(|it| it.forms.get(&read).unwrap_or(&fresh).clone()),
            move |form| drafts.update(|it| drop(it.forms.insert(written.clone(), form))),
        )
    }

    /// Saves `tool` in place of the one named `name`, or as a new one, and drops its draft.
    pub fn save(&self, name: &str, tool: CustomTool) -> Result<(), String> {
        self.saved.update(|own| own.save(Some(name), tool))?;
        self.drafts.update(|it| it.forms.remove(name));
        Ok(())
    }

    /// Adds a tool that answers from a table for each pasted definition, and says how many there were. If one cannot be
    /// added, none is.
    pub fn add_with_tables(&self, pasted: &str) -> Result<usize, String> {
        let (mut own, definitions) = (self.saved.with(Clone::clone), parameters::read_pasted(pasted)?);
        let number = definitions.len();
        for definition in definitions {
            let mut tool = definition.with_a_table()?;
            if catalogue().metadata(&tool.name).is_some() {
                tool.name.insert_str(0, "my_");
            }
            tool.validate(&catalogue())?;
            own.save(None, tool)?;
        }
        if own.tools.len() > MAX_TOOLS {
            return Err(format!("that would make {} own tools, and the limit is {MAX_TOOLS}", own.tools.len()));
        }
        self.saved.update(|saved| *saved = own);
        Ok(number)
    }

    /// Drops the draft of the tool of this name, and offers Undo.
    pub fn discard_changes(&self, name: &str) {
        if let Some(discarded) = self.drafts.update(|it| it.forms.remove(name)) {
            let form = self.form(name);
            self.undo.offer(format!("Discarded the changes to {}.", discarded.name), move || form.set(discarded));
        }
    }

    /// Deletes a tool with its draft, and offers Undo.
    pub fn delete(&self, name: &str) {
        let (saved, drafts) = (self.saved, self.drafts);
        let Some(deleted) = saved.update(|own| own.take(name)) else { return };
        let changes = drafts.update(|it| it.forms.remove_entry(name));
        self.undo.offer(format!("Deleted the tool {name}."), move || {
            saved.update(|own| own.put_back(deleted));
            drafts.update(|it| it.forms.extend(changes));
        });
    }

    /// Gives the saved tools that are on.
    pub fn switched_on(&self) -> Vec<CustomTool> {
        self.saved.with(|own| own.tools.iter().filter(|saved| saved.on).map(|saved| saved.tool.clone()).collect())
    }

    /// Notes that the user has agreed to run this tool's code.
    pub fn approve(&self, tool: CustomTool) {
        self.worlds.allow(&tool);
        self.approved.update(|approved| approved.push(tool));
    }

    /// Says whether a tool may run: it has no code, or its code is shipped, approved, or the user's own.
    pub fn is_trusted(&self, tool: &CustomTool) -> bool {
        !tool.has_code()
            || self.worlds.is_trusted(tool)
            || self.approved.with(|approved| approved.iter().any(|it| it.has_code_of(tool)))
            || self.saved.with(|own| own.tools.iter().any(|saved| saved.tool.has_code_of(tool)))
    }
}
