//! The lessons, which of them are passed, and the run of the one that is open.

use leptos::prelude::*;
use rebound_core::agent::Job;
use rebound_core::lab::lesson;
use rebound_core::lab::lesson::Lesson;
use rebound_core::scenario::Scenario;
use rebound_core::trace::{Conversation, ModelSetup, Origin};
use rebound_worlds::sample::catalogue;
use rebound_worlds::shipped;

use super::{Launcher, Page, Thread};

pub struct Lessons {
    pub all: RwSignal<Vec<Lesson>>,
    /// Positions in `all`.
    pub passed: RwSignal<Vec<usize>>,
    pub thread: Thread,
    launcher: &'static Launcher,
}

impl Lessons {
    pub fn new(launcher: &'static Launcher) -> Self {
        let built_in = catalogue();
        let all = shipped::LESSONS.into_iter().filter_map(|text| lesson::read(text, &built_in).ok()).collect();
        Self { all: RwSignal::new(all), passed: RwSignal::default(), thread: Thread::new(), launcher }
    }

    pub fn count(&self) -> usize {
        self.all.with(Vec::len)
    }

    pub fn get(&self, position: usize) -> Option<Lesson> {
        self.all.with(|all| all.get(position).cloned())
    }

    pub fn run(&self, scenario: Scenario, model: ModelSetup) {
        self.thread.show_copy(Conversation::default());
        self.launcher.run_aside(self.thread, Job { scenario, model, origin: Origin::Asked }, None, false);
    }

    /// The title and conversation of the lesson on this page, if its run has ended.
    pub fn finished_on(&self, page: Page) -> Option<(String, Conversation)> {
        let Page::Lesson(position) = page else { return None };
        self.thread.last_run()?.ending.as_ref()?;
        Some((self.get(position)?.title, self.thread.read(Conversation::clone)))
    }
}
