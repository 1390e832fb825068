//! Holds the run that is being forked, the change, and how the two versions fare.

use std::rc::Rc;

use futures::FutureExt;
use leptos::prelude::*;
use rebound_base::time::Clock;
use rebound_core::pipeline::Refusing;
use rebound_core::trace::{Choice, Conversation, Fork, ForkEdit, StepIndex};
use rebound_core::verdict::Verdict;
use rebound_eval::fork::{self, ForkPair};

use crate::components::Binding;
use crate::features::background_job::BackgroundJob;
use crate::features::history::ChatHistory;
use crate::features::runs::{Launcher, Pane};
use crate::features::shell::{Dialog, Navigation, Page};
use crate::platform::clock::BrowserClock;

const REPEATS: usize = 10;

/// The state of the What if… dialog.
pub struct WhatIf {
    /// The conversation whose last run is forked.
    pub original: Pane,
    /// The step at which the run is forked, and what is changed there.
    pub fork: Binding<Fork>,
    /// The text that takes the place of what is changed.
    pub text: Binding<String>,
    /// The texts that were typed for the other changes of this card, in case the user turns back to one.
    drafts: StoredValue<Vec<(ForkEdit, String)>>,
    /// Whether the original and the fork ended well, for each repeat.
    pub outcomes: RwSignal<Vec<(bool, bool)>>,
    /// The job that runs both versions again on other seeds.
    pub repeating: BackgroundJob,
    /// The id of the fork's conversation, with the two versions, once the fork has been made.
    made: RwSignal<Option<(String, ForkPair)>>,
    history: &'static ChatHistory,
    launcher: &'static Launcher,
    navigation: &'static Navigation,
}

impl WhatIf {
    /// Makes the state, with no run to fork yet.
    pub fn new(history: &'static ChatHistory, launcher: &'static Launcher, navigation: &'static Navigation) -> Self {
        let fork = Binding::new(Fork { parent: String::new(), at: StepIndex::Iteration(0), edited: ForkEdit::Reply });
        let (drafts, outcomes, repeating, made) = Default::default();
        let (original, text) = (Pane::new(), Binding::new(String::new()));
        Self { original, fork, text, drafts, outcomes, repeating, made, history, launcher, navigation }
    }

    /// Opens the dialog for a card of the run at `position` in `pane`. What was being typed for the same card is still
    /// there.
    pub fn open(&self, pane: Pane, position: usize, at: StepIndex) {
        let parent = pane.read(|conversation| conversation.before(position + 1));
        if self.fork.get().at != at || self.original.read(|shown| *shown != parent) {
            let title =
                if pane.shows(&self.history.pane.shown()) { self.history.title() } else { parent.default_title() };
            let likeliest = parent.runs().last().and_then(|run| fork::choices(run, at).into_iter().next());
            self.original.show_copy(parent);
            self.fork.update(|fork| (fork.parent, fork.at) = (title, at));
            self.drafts.set_value(Vec::new());
            self.edit(likeliest.unwrap_or(ForkEdit::Reply));
            self.repeating.stop();
            self.made.set(None);
        }
        self.show();
    }

    /// Opens the dialog as it was left.
    pub fn show(&self) {
        self.navigation.dialog.set(Some(Dialog::WhatIf));
    }

    /// Turns to another change of the same card, and keeps what was typed for this one.
    pub fn choose(&self, edited: ForkEdit) {
        let draft = untrack(|| (self.fork.get().edited, self.text.get()));
        self.drafts.update_value(|drafts| {
            drafts.retain(|(other, _)| *other != draft.0);
            drafts.push(draft);
        });
        self.edit(edited);
    }

    /// Fills the editor for a change: with its draft, or else with what the run has in that place.
    fn edit(&self, edited: ForkEdit) {
        let at = untrack(|| self.fork.get().at);
        let draft = self.drafts.get_value().into_iter().find(|(other, _)| *other == edited).map(|(_, text)| text);
        let present = || untrack(|| self.original.last_run()).map(|run| fork::current_text(&run, at, &edited));
        self.text.set(draft.or_else(present).unwrap_or_default());
        self.fork.update(|fork| fork.edited = edited);
    }

    /// Gives the chat's pane, while the fork is the conversation in it.
    pub fn shown_fork(&self) -> Option<Pane> {
        let is_shown = self.made.with(|made| made.as_ref().is_some_and(|(id, _)| *id == self.history.current_id.get()));
        is_shown.then_some(self.history.pane)
    }

    /// Makes the fork as a new conversation in the chat and runs it from the change on, or says why it cannot.
    pub fn run_fork(&self) -> Result<(), String> {
        let parent = self.original.read(|parent| self.launcher.prepare_rerun(parent))?;
        let versions = fork::versions(&parent, self.fork.get(), &self.text.get())?;
        let change =
            versions.changed.runs().last().and_then(|run| fork::descriptions::change(&run.start)).unwrap_or_default();
        let title = format!("What if: {change} ({})", parent.default_title());
        let fork = versions.changed.shifted_to(BrowserClock.now());
        self.launcher.link_in_use().inspect(|link| link.include(&fork));
        let save = self.history.show_for_resume(title, fork);
        self.launcher.resume(self.history.pane, Box::new(save));
        self.repeating.stop();
        self.outcomes.set(Vec::new());
        self.made.set(Some((self.history.current_id.get(), versions)));
        self.navigation.go_behind_dialog(Page::Chat);
        Ok(())
    }

    /// Says whether the user allowed every change that either version asked about, or gives `None` if neither asked.
    pub fn consent(&self) -> Option<bool> {
        let runs = [Some(self.original), self.shown_fork()].into_iter().flatten().filter_map(Pane::last_run);
        let choices: Vec<Choice> =
            runs.flat_map(|run| run.calls().flat_map(|call| call.choices.clone()).collect::<Vec<_>>()).collect();
        if choices.contains(&Choice::Refuse) { Some(false) } else { choices.contains(&Choice::Allow).then_some(true) }
    }

    /// Runs both versions on several other seeds, in the background.
    pub fn repeat(&'static self) {
        let Some((_, versions)) = self.made.get() else { return };
        let Some(mut runner) = versions.changed.runs().last().map(|run| self.launcher.runner_for(&run.start)) else {
            return;
        };
        if self.consent() == Some(false) {
            runner.user = Rc::new(Refusing);
        }
        self.outcomes.set(Vec::new());
        let work = async move {
            let ends_well = async |begun: Conversation| {
                Ok(runner.finish(begun, None).await?.verdict().is_some_and(Verdict::is_good))
            };
            for repeat in 0..REPEATS {
                let [original, changed] = versions.reseeded(repeat);
                let outcome = (ends_well(original).await?, ends_well(changed).await?);
                self.outcomes.update(|outcomes| outcomes.push(outcome));
                BackgroundJob::yield_to_page().await;
            }
            Ok(())
        };
        self.repeating.start(work.boxed_local());
    }
}
