//! Holds the search for what breaks a run: its map so far, and the case that is open.

use std::rc::Rc;

use futures::FutureExt;
use leptos::prelude::*;
use rebound_core::trace::Conversation;
use rebound_eval::search::{Diagnosis, FaultMap, FaultSearch};

use crate::components::Binding;
use crate::features::background_job::BackgroundJob;
use crate::features::runs::{Launcher, Pane};

/// The state of the search's dialog. The search goes on while the dialog is closed.
pub struct FaultSearchState {
    /// The conversation whose last run is searched.
    pub base: Pane,
    /// The faults to try, with the results of those that have been tried.
    pub map: RwSignal<Option<FaultMap>>,
    /// The most requests that the search may send to the model.
    pub budget: Binding<u32>,
    /// The number of requests that have gone to the model.
    pub sent: RwSignal<usize>,
    /// The job that fills in the map.
    pub mapping: BackgroundJob,
    /// The position, among the map's cases, of the one that is open.
    pub chosen: RwSignal<Option<usize>>,
    /// The pane that shows the open case's run, or its cured run.
    pub inspected: Pane,
    /// The result of shrinking the open case and looking for its cure.
    pub diagnosis: RwSignal<Option<Diagnosis>>,
    /// The job that works out the diagnosis.
    pub diagnosing: BackgroundJob,
    search: StoredValue<Option<Rc<FaultSearch>>, LocalStorage>,
    launcher: &'static Launcher,
}

impl FaultSearchState {
    /// Makes the state, with no run to search yet.
    pub fn new(launcher: &'static Launcher) -> Self {
        let (map, sent, mapping, chosen, diagnosis, diagnosing, search) = Default::default();
        let (base, inspected, budget) = (Pane::new(), Pane::new(), Binding::new(0));
        Self { base, map, budget, sent, mapping, chosen, inspected, diagnosis, diagnosing, search, launcher }
    }

    /// Turns to the last run of `base`. If that was the last to be searched, its map is still there.
    pub fn open(&self, base: Conversation) {
        if self.base.read(|shown| *shown != base) {
            let map = FaultMap::of(&base);
            self.mapping.stop();
            self.choose(None);
            self.budget.set(map.usual_budget() as u32);
            self.map.set(Some(map));
            self.sent.set(0);
            self.search.set_value(None);
            self.base.show_copy(base);
        }
    }

    fn search(&self) -> Result<Rc<FaultSearch>, &'static str> {
        let base = self.base.read(|base| self.launcher.prepare_rerun(base))?;
        let runner = self.launcher.runner_for(&base.runs().last().ok_or("there is no run")?.start);
        let search =
            self.search.write_value().get_or_insert_with(|| Rc::new(FaultSearch::new(runner, base, 0))).clone();
        search.replies.budget.set(self.budget.get() as usize);
        Ok(search)
    }

    /// Goes on from where the map stands, or says why it cannot.
    pub fn start(&'static self) -> Result<(), &'static str> {
        let search = self.search()?;
        let work = async move {
            while let Some(probes) = self.map.with_untracked(|map| map.as_ref()?.next()) {
                let case = search.case(probes).await;
                self.sent.set(search.replies.sent.get());
                let case = case?;
                self.map.update(|map| map.iter_mut().for_each(|map| map.cases.push(case.clone())));
                BackgroundJob::yield_to_page().await;
            }
            Ok(())
        };
        self.mapping.start(work.boxed_local());
        Ok(())
    }

    /// Opens the case at this position, or closes the open one.
    pub fn choose(&self, position: Option<usize>) {
        let case = self.map.with_untracked(|map| map.as_ref()?.cases.get(position?).cloned());
        self.diagnosing.stop();
        self.diagnosis.set(None);
        self.inspected.show_copy(case.map(|case| Conversation::clone(&case.conversation)).unwrap_or_default());
        self.chosen.set(position);
    }

    /// Starts shrinking the open case and looking for its cure.
    pub fn diagnose(&'static self) {
        let (Ok(search), failed) = (self.search(), self.inspected.read(Conversation::clone)) else { return };
        let work = async move {
            let found = search.diagnose(&failed).await;
            self.sent.set(search.replies.sent.get());
            self.diagnosis.set(Some(found?));
            Ok(())
        };
        self.diagnosing.start(work.boxed_local());
    }
}
