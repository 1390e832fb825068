//! Keeps the notes about tools that the defence Learn from failures draws from runs.

use std::cmp::Reverse;
use std::sync::Arc;

use rebound_core::config::ToolNote;
use rebound_core::defences::learn_from_failures;
use rebound_core::trace::Run;
use serde::{Deserialize, Serialize};

const MAX_KEPT: usize = 100;
/// A tool gets only so many notes, since every word in a description distracts a small model.
const MAX_FOR_A_TOOL: usize = 3;

/// All the notes that have been kept, for every world.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolNotes {
    /// The notes, with the one that came up last first.
    pub notes: Vec<KeptNote>,
}

/// One note, with where and how often it was learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptNote {
    /// The world that it was learnt in, since two worlds may each have a tool of one name.
    pub world: String,
    /// The note itself, which names its tool.
    pub note: ToolNote,
    /// The number of runs that have taught it.
    pub times: usize,
}

impl ToolNotes {
    /// Adds what the last of `runs` teaches, and drops the oldest notes if there are too many.
    pub fn learn(&mut self, runs: &[Arc<Run>]) {
        let world = runs.last().map(|run| run.start.scenario.world.clone()).unwrap_or_default();
        for note in learn_from_failures::notes(runs) {
            let known = self.notes.iter().position(|kept| kept.world == world && kept.note == note);
            let times = known.map_or(0, |position| self.notes.remove(position).times).saturating_add(1);
            self.notes.insert(0, KeptNote { world: world.clone(), note, times });
        }
        self.notes.truncate(MAX_KEPT);
    }

    /// Picks the notes to use in a world: for each tool, those that came up most often, and of those the newest.
    pub fn best(&self, world: &str) -> Vec<ToolNote> {
        let mut ranked: Vec<&KeptNote> = self.notes.iter().filter(|kept| kept.world == world).collect();
        ranked.sort_by_key(|kept| Reverse(kept.times));
        let mut best: Vec<ToolNote> = Vec::new();
        for KeptNote { note, .. } in ranked {
            if best.iter().filter(|other| other.tool == note.tool).count() < MAX_FOR_A_TOOL {
                best.push(note.clone());
            }
        }
        best
    }
}
