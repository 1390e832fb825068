//! This saves each failing trial's trace in a folder, for the page to open.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use rebound_base::secrets::Masker;
use rebound_core::trace::file;
use rebound_eval::export::{self, ExportFormat};
use rebound_eval::trials::batch::{Batch, Trial};

use crate::output_guard::{Destination, OutputGuard, OutputKind, opens_as};

const KIND: OutputKind =
    OutputKind { flag: "--traces", name: "trace of a run", is_own: |opening| opens_as(&file::FORMAT, opening) };

/// Knows where each trial's trace would go, by the positions of its case and its repeat.
pub struct FailureTraces(HashMap<(usize, usize), Destination>);

impl FailureTraces {
    /// Checks the place of every trace, since any trial may fail.
    pub fn allow(folder: &Path, batch: &Batch, guard: &mut OutputGuard) -> Result<Self> {
        guard.folder(KIND.flag, folder)?;
        let allow = |(case, repeat): (usize, usize)| {
            let path = folder.join(format!("case-{}-trial-{}.json", case + 1, repeat + 1));
            Ok(((case, repeat), guard.file_in_folder(KIND, &path)?))
        };
        let trials = batch.trial_ids().filter(|slot| slot.arm == 0).map(|slot| (slot.question, slot.repeat));
        trials.map(allow).collect::<Result<_>>().map(Self)
    }

    /// Saves the trial's trace, and returns its path.
    pub fn save(&self, Trial { slot, conversation, .. }: &Trial) -> Result<&Path> {
        let destination = self.0.get(&(slot.question, slot.repeat)).context("The batch has no such trial")?;
        let title = conversation.default_title();
        let text = export::conversation(ExportFormat::Json, &title, conversation, &mut Masker::default())?;
        destination.write(&[&text])?;
        Ok(&destination.given)
    }
}
