//! Holds the lessons, how far the learner has come in each, and their runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::versioned::{FileFormat, ReadError};
use rebound_core::agent::RunRequest;
use rebound_core::config::Scenario;
use rebound_core::trace::{Conversation, Origin, file};
use rebound_demo::bundled;
use rebound_demo::lessons::{Lesson, LessonProgress};
use rebound_demo::sample::catalogue;
use rebound_llm::ModelSetup;
use serde::{Deserialize, Serialize};

use super::ChallengeAttempts;
use crate::components::{Binding, bind};
use crate::features::notices::Notices;
use crate::features::runs::{DetachedRun, Launcher, Pane, SharedConversation};
use crate::features::shell::Page;
use crate::features::storage::{Autosave, Stored};
use crate::platform::window;
use crate::settings::Persisted;

const LESSONS: FileFormat = FileFormat { name: "lessons", version: 1, limit_mb: 5 };

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct SavedLessons {
    opened: Vec<LessonFile>,
    /// The learner's progress, by each lesson's key.
    progress: BTreeMap<String, LessonProgress>,
}

impl Persisted for SavedLessons {}

/// A lesson file that the user opened, with its text as it was.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct LessonFile {
    key: String,
    text: String,
}

/// A lesson as it stands in the list.
#[derive(Clone, PartialEq)]
pub struct ListedLesson {
    /// The name under which its progress is saved: a shipped lesson's title, or an id for one from a file.
    pub key: String,
    /// The lesson's text, scenario and goal.
    pub lesson: Arc<Lesson>,
    /// Whether the user opened it from a file, and so may remove it.
    pub is_from_file: bool,
}

/// A lesson's last run, and the one before it. Either may be empty.
#[derive(Clone, Default)]
struct Runs {
    last: SharedConversation,
    earlier: SharedConversation,
}

/// The state of the lesson pages.
pub struct Lessons {
    /// The shipped lessons, followed by those from files.
    pub all: Memo<Vec<ListedLesson>>,
    /// The pane that shows the open lesson's last run.
    pub pane: Pane,
    /// The pane that shows the run before that.
    pub earlier: Pane,
    /// The last attempt at each challenge.
    pub attempts: ChallengeAttempts,
    saved_lessons: Stored<SavedLessons>,
    runs: StoredValue<BTreeMap<String, Runs>, LocalStorage>,
    launcher: &'static Launcher,
    autosave: Autosave,
    notices: Notices,
}

fn list_name(key: &str) -> String {
    format!("lesson {key}")
}

impl Lessons {
    /// Reads the shipped lessons, and loads the learner's files and progress.
    pub fn new(launcher: &'static Launcher, autosave: Autosave, notices: Notices) -> Self {
        let saved_lessons = Stored::<SavedLessons>::load(&LESSONS, notices);
        let opened = Memo::new(move |_| saved_lessons.with(|saved_lessons| saved_lessons.opened.clone()));
        let all = Memo::new(move |_| {
            let shipped = bundled::lessons().map(|it| ListedLesson {
                key: it.title.clone(),
                lesson: Arc::new(it),
                is_from_file: false,
            });
            let from_files = opened.get().into_iter().filter_map(|LessonFile { key, text }| {
                Some(ListedLesson { key, lesson: Arc::new(bundled::read_lesson(&text).ok()?), is_from_file: true })
            });
            shipped.chain(from_files).collect()
        });
        let (pane, earlier, (attempts, runs)) = (Pane::new(), Pane::new(), Default::default());
        Self { all, pane, earlier, attempts, saved_lessons, runs, launcher, autosave, notices }
    }

    /// Says how many lessons are listed.
    pub fn count(&self) -> usize {
        self.all.with(Vec::len)
    }

    /// Gives the lesson at this position in the list.
    pub fn get(&self, position: usize) -> Option<ListedLesson> {
        self.all.with(|all| all.get(position).cloned())
    }

    /// Binds the saved progress in the lesson with this key.
    pub fn progress(&self, key: &str) -> Binding<LessonProgress> {
        let (saved_lessons, read, written) = (self.saved_lessons, key.to_owned(), key.to_owned());
        bind(
            move || saved_lessons.with(|saved_lessons| saved_lessons.progress.get(&read).cloned().unwrap_or_default()),
            move |progress| {
                saved_lessons.update(|saved_lessons| drop(saved_lessons.progress.insert(written.clone(), progress)))
            },
        )
    }

    /// Adds a lesson from a file, and gives its position. A lesson that is already listed is not listed again.
    pub fn open_file(&self, text: &str) -> Result<usize, ReadError> {
        let lesson = bundled::read_lesson(text)?;
        let known = self.all.with(|all| all.iter().position(|it| it.lesson.is_same_as(&lesson)));
        Ok(known.or_else(|| self.replace_file(&lesson.title, text)).unwrap_or_else(|| {
            let opened = LessonFile { key: format!("file {:08x}", window::random()), text: text.into() };
            self.saved_lessons.update(|saved_lessons| saved_lessons.opened.push(opened));
            self.count() - 1
        }))
    }

    /// Puts an edited file in the place of the opened lesson with this title, if there is one, and offers Undo.
    fn replace_file(&self, title: &str, text: &str) -> Option<usize> {
        let position = self.all.with(|all| all.iter().position(|it| it.is_from_file && it.lesson.title == title))?;
        let (key, saved_lessons) = (self.get(position)?.key, self.saved_lessons);
        let swap = move |text: String| {
            saved_lessons.update(|saved| {
                saved.opened.iter_mut().find(|file| file.key == key).map(|file| std::mem::replace(&mut file.text, text))
            })
        };
        let old = swap(text.into())?;
        self.notices
            .undo
            .offer(format!("Replaced “{title}” with the file that you opened."), move || drop(swap(old)));
        Some(position)
    }

    /// Removes a lesson that came from a file, and offers Undo.
    pub fn remove(&self, ListedLesson { key, lesson, .. }: &ListedLesson) {
        let opened = self.saved_lessons.binding().field(|saved_lessons| &mut saved_lessons.opened);
        if let Some(position) = opened.get().iter().position(|it| it.key == *key) {
            self.notices.undo.remove(&opened, position, |_| format!("Removed “{}”.", lesson.title));
        }
    }

    /// Puts a lesson's runs on screen. Another lesson's run goes on out of sight.
    pub fn show(&'static self, key: &str) {
        let known = self.runs.with_value(|runs| runs.get(key).cloned());
        if known.is_none() {
            spawn_local(self.restore(key.to_owned()));
        }
        self.set_runs(key, known.unwrap_or_default());
    }

    fn set_runs(&self, key: &str, runs: Runs) {
        self.pane.show(runs.last.clone());
        self.earlier.show(runs.earlier.clone());
        self.runs.update_value(|all| drop(all.insert(key.into(), runs)));
    }

    async fn restore(&'static self, key: String) {
        let saved = self.autosave.read(&list_name(&key)).await;
        let runs = self.runs.with_value(|runs| runs.get(&key).cloned());
        // The learner may have started a run in the meantime.
        let Some(Runs { last, earlier }) = runs.filter(|runs| runs.last.borrow().runs().is_empty()) else { return };
        for (text, (conversation, pane)) in saved.iter().zip([(last, self.pane), (earlier, self.earlier)]) {
            conversation.replace(file::read(text, &catalogue()).map(|(_, read)| read).unwrap_or_default());
            if pane.shows(&conversation) {
                pane.refresh();
            }
        }
    }

    /// Runs the lesson on screen under the learner's policy, and saves the run as it goes.
    pub fn run(&self, ListedLesson { key, lesson, .. }: ListedLesson, model: ModelSetup) {
        let (progress, autosave, earlier) = (self.progress(&key), self.autosave, self.pane.shown());
        let policy = progress.get().policy.unwrap_or_else(|| lesson.scenario.policy.clone());
        let request =
            RunRequest { scenario: Scenario { policy, ..lesson.scenario.clone() }, model, origin: Origin::Asked };
        self.set_runs(&key, Runs { last: Rc::new(RefCell::default()), earlier: earlier.clone() });
        let on_event = move |conversation: &Conversation| {
            // The run is saved as it would stand if the page closed now.
            let mut closed = conversation.clone();
            closed.interrupt();
            autosave.write(list_name(&key), 0, [&closed, &earlier.borrow()].map(|it| file::write(&key, it)).into());
            if let Some(run) = conversation.runs().last().filter(|run| run.outcome.is_some()) {
                progress.update(|progress| progress.note(&lesson, run));
            }
        };
        let detached =
            DetachedRun { memory: None, live_data: false, servers: Vec::new(), on_event: Box::new(on_event) };
        self.launcher.run_detached(self.pane, request, detached);
    }

    /// Gives the title and conversation of the lesson on this page, if its run has ended.
    pub fn finished_on(&self, page: Page) -> Option<(String, Conversation)> {
        let Page::Lesson(position) = page else { return None };
        self.pane.last_run()?.outcome.as_ref()?;
        Some((self.get(position)?.lesson.title.clone(), self.pane.read(Conversation::clone)))
    }
}
