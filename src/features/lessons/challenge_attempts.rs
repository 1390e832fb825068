//! Runs attempts at a challenge, and keeps the learner's last one at each.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_demo::lessons::{Lesson, LessonProgress};
use rebound_demo::model;
use rebound_eval::trials::batch::Trial;

use crate::components::Binding;
use crate::features::background_job::BackgroundJob;
use crate::features::runs::unattended_runner;
use crate::features::tools::ToolStore;

/// One try of a policy on all of a challenge's seeds.
#[derive(Clone, Default, PartialEq)]
pub struct ChallengeAttempt {
    /// The runs that have finished so far, one for each seed.
    pub trials: Vec<Trial>,
    /// Whether more runs are to come.
    pub is_running: bool,
}

/// The last attempt at each challenge, by the lesson's key. They are not saved, since the same policy gives the same
/// runs in seconds.
#[derive(Clone, Copy, Default)]
pub struct ChallengeAttempts(RwSignal<BTreeMap<String, ChallengeAttempt>>);

impl ChallengeAttempts {
    /// Gives the last attempt at the lesson with this key, or an empty one.
    pub fn at(self, key: &str) -> ChallengeAttempt {
        self.0.with(|attempts| attempts.get(key).cloned().unwrap_or_default())
    }

    /// Starts an attempt with the learner's policy. It always uses the demo model, so that a win is the policy's and
    /// not luck.
    pub fn start(self, key: String, lesson: Arc<Lesson>, progress: Binding<LessonProgress>, tool_store: &ToolStore) {
        let Some(challenge) = lesson.challenge.filter(|_| !self.at(&key).is_running) else { return };
        let policy = progress.get().policy.unwrap_or_else(|| lesson.scenario.policy.clone());
        let mut batch = challenge.batch(&lesson, policy, model::setup());
        batch.base.own_tools.retain(|tool| tool_store.is_trusted(tool));
        let show = move |trials: &[Trial], is_running| {
            self.0.update(|attempts| {
                drop(attempts.insert(key.clone(), ChallengeAttempt { trials: trials.into(), is_running }))
            });
        };
        show(&[], true);
        spawn_local(async move {
            let (runner, mut trials) = (unattended_runner(Rc::new(model::connect), Vec::new()), Vec::new());
            for slot in batch.trial_ids() {
                trials.extend(runner.trial(&batch, slot).await);
                show(&trials, true);
                BackgroundJob::yield_to_page().await;
            }
            show(&trials, false);
            progress.update(|progress| progress.passed |= challenge.score(&lesson, &trials).is_won);
        });
    }
}
