//! Everything that the views share, and the ways to start a run.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::agent::Job;
use rebound_core::base::text::clip;
use rebound_core::lab::lesson;
use rebound_core::lab::lesson::Lesson;
use rebound_core::lab::tool_form::ToolForm;
use rebound_core::report::ending::explain;
use rebound_core::report::summary;
use rebound_core::scenario::{Outage, OwnTool, Scenario};
use rebound_core::tools::ToolResult;
use rebound_core::trace::{Conversation, Ending, Failure, ModelErrorKind, Origin};
use rebound_worlds::memory::{Memory, MemoryStore};
use rebound_worlds::sample::live::Services;
use rebound_worlds::sample::{Extras, TOOL_NAMES, catalogue};
use rebound_worlds::{memory, shipped};

use super::connection::Connection;
use super::library::Library;
use super::notices::Notices;
use super::stored::Stored;
use super::thread::{Hookup, Thread};
use super::trials::Trials;
use super::{Binding, bind};
use crate::browser::clock::BrowserClock;
use crate::browser::fetch::Fetch;
use crate::browser::{intl, page};
use crate::settings;
use crate::settings::{LabSetup, OwnTools, Settings};

/// One pointer, since hundreds of closures each hold a copy.
#[derive(Clone, Copy)]
pub struct App(&'static AppState);

impl Deref for App {
    type Target = AppState;

    fn deref(&self) -> &AppState {
        self.0
    }
}

pub struct AppState {
    pub notices: Notices,
    pub settings: Stored<Settings>,
    pub memory: Stored<Memory>,
    pub own_tools: Stored<OwnTools>,
    /// A link's set-up. While there is one, the Lab shows and edits it, and nothing of it is saved.
    pub borrowed: RwSignal<Option<LabSetup>>,
    /// Tools from links and files whose code the user has agreed to run.
    pub approved: RwSignal<Vec<OwnTool>>,
    pub outage: Signal<Outage>,
    pub connection: Connection,
    pub library: Library,
    pub message: RwSignal<String>,
    pub page: RwSignal<Page>,
    pub dialog: RwSignal<Option<Dialog>>,
    pub history_open: RwSignal<bool>,
    pub lab_open: RwSignal<bool>,
    pub presenting: RwSignal<bool>,
    /// The event that Present mode shows. `None` follows the newest.
    pub step: RwSignal<Option<usize>>,
    pub lessons: RwSignal<Vec<Lesson>>,
    pub passed_lessons: RwSignal<Vec<usize>>,
    pub trials: Trials,
    /// The own tool that is being written, by its position, so that closing the editor loses nothing.
    pub tool_form: RwSignal<Option<(Option<usize>, ToolForm)>>,
    pub lesson_thread: Thread,
    /// The chat as it was at `step`.
    pub replay: Thread,
    /// For the runs in a dialog: a comparison's two sides, or one trial.
    pub dialog_threads: [Thread; 2],
    services: StoredValue<Rc<Services>, LocalStorage>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Chat,
    Lessons,
    Lesson(usize),
    Trials,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialog {
    Settings,
    /// The last run of the first dialog thread, and its rerun in the second.
    Compare,
    Trial {
        question: usize,
        arm: usize,
    },
    /// The own tool at this position, or a new one.
    OwnTool(Option<usize>),
}

impl App {
    pub fn new() -> Self {
        let notices = Notices::default();
        let settings: Stored<Settings> = Stored::load(&settings::SETTINGS, notices);
        let borrowed: RwSignal<Option<LabSetup>> = RwSignal::default();
        let saved_outage = move || settings.with(|settings| settings.lab.scenario.outage);
        let services =
            Services::new(Rc::new(BrowserClock), intl::utc_offset, &|origin| Rc::new(Fetch { base: origin.into() }));
        Self(Box::leak(Box::new(AppState {
            notices,
            settings,
            memory: Stored::load(&settings::MEMORY, notices),
            own_tools: Stored::load(&settings::OWN_TOOLS, notices),
            borrowed,
            approved: RwSignal::default(),
            outage: Signal::derive(move || {
                borrowed.with(|lab| lab.as_ref().map_or_else(saved_outage, |lab| lab.scenario.outage))
            }),
            connection: Connection::new(settings),
            library: Library::new(notices),
            message: RwSignal::default(),
            page: RwSignal::new(Page::Chat),
            dialog: RwSignal::default(),
            history_open: RwSignal::default(),
            lab_open: RwSignal::default(),
            presenting: RwSignal::default(),
            step: RwSignal::default(),
            lessons: RwSignal::new(
                shipped::LESSONS.into_iter().filter_map(|text| lesson::read(text, &catalogue()).ok()).collect(),
            ),
            passed_lessons: RwSignal::default(),
            trials: Trials::new(),
            tool_form: RwSignal::default(),
            lesson_thread: Thread::new(),
            replay: Thread::new(),
            dialog_threads: [Thread::new(), Thread::new()],
            services: StoredValue::new_local(Rc::new(services)),
        })))
    }

    pub fn lab<T>(self, read: impl FnOnce(&LabSetup) -> T) -> T {
        self.borrowed.with(|borrowed| match borrowed {
            Some(lab) => read(lab),
            None => self.settings.with(|settings| read(&settings.lab)),
        })
    }

    pub fn edit_lab(self, change: impl FnOnce(&mut LabSetup)) {
        if self.borrowed.with_untracked(Option::is_some) {
            self.borrowed.update(|borrowed| borrowed.as_mut().map_or((), change));
        } else {
            self.settings.update(|settings| change(&mut settings.lab));
        }
    }

    pub fn lab_binding(self) -> Binding<LabSetup> {
        bind(move || self.lab(Clone::clone), move |changed| self.edit_lab(|lab| *lab = changed))
    }

    pub fn scenario_binding(self) -> Binding<Scenario> {
        self.lab_binding().field(|lab| &mut lab.scenario)
    }

    /// The tools that a run would be offered now.
    pub fn tool_names(self) -> Vec<String> {
        let Scenario { own_tools, tools_off, .. } = self.scenario();
        let remembering = memory::TOOL_NAMES.into_iter().filter(|_| self.settings.with(|settings| settings.memory));
        let names = TOOL_NAMES
            .into_iter()
            .chain(remembering)
            .map(str::to_owned)
            .chain(own_tools.into_iter().map(|tool| tool.name));
        names.filter(|name| !tools_off.contains(name)).collect()
    }

    pub fn is_trusted(self, tool: &OwnTool) -> bool {
        self.approved.with(|approved| approved.contains(tool))
            || self.own_tools.with(|own| own.tools.iter().any(|saved| saved.tool == *tool))
    }

    /// What the Lab is set to, with the own tools that are on. Its question is empty.
    pub fn scenario(self) -> Scenario {
        let mut scenario = Scenario { question: String::new(), ..self.lab(|lab| lab.scenario.clone()) };
        if self.borrowed.with(Option::is_none) {
            scenario.own_tools = self
                .own_tools
                .with(|own| own.tools.iter().filter(|saved| saved.on).map(|saved| saved.tool.clone()).collect());
        }
        scenario.own_tools.retain(|tool| self.is_trusted(tool));
        scenario
    }

    /// The scenario that asking `question` now would run.
    pub fn scenario_for(self, question: String) -> Scenario {
        let scenario = Scenario { question, ..self.scenario() };
        // Short enough to read out to a room.
        if self.lab(|lab| lab.seed_pinned) { scenario } else { Scenario { seed: page::random() % 100_000, ..scenario } }
    }

    /// Asks in the chat. If that cannot be done now, the question waits in the message box.
    pub fn ask(self, question: String, origin: Origin) {
        let chat = self.library.chat;
        spawn_local(async move {
            if untrack(|| self.connection.model()).is_none() {
                if self.message.with_untracked(|message| message.trim().is_empty()) {
                    self.message.set(question.clone());
                }
                let situation = || {
                    untrack(|| {
                        (chat.generation.get(), chat.length.get(), self.message.get(), self.settings.with(|it| it.demo))
                    })
                };
                let before = situation();
                self.connection.check().await;
                // A check can take minutes, and by then the user may have moved on.
                if situation() != before {
                    return;
                }
            }
            untrack(|| {
                let Some(model) = self.connection.model().filter(|_| !chat.running.get()) else { return };
                let scenario = self.scenario_for(question.clone());
                if let Err(cause) = scenario.validate(&catalogue()) {
                    return self.notices.tell(format!("That cannot be sent: {cause}."));
                }
                self.message.maybe_update(|message| (message.trim() == question).then(|| message.clear()).is_some());
                self.step.set(None);
                let has_memory = self.settings.with(|settings| settings.memory);
                let extras = self.extras(true, has_memory.then(|| Rc::new(self.memory) as Rc<dyn MemoryStore>));
                let save = self.library.writer();
                let on_event = Box::new(move |conversation: &Conversation| {
                    save();
                    self.report(conversation);
                });
                chat.start(
                    Job { scenario, model, origin },
                    Hookup { connection: self.connection, extras, outage: Some(self.outage), on_event },
                );
            });
        });
    }

    /// Runs a given job outside the chat. Nothing that it does is saved, to memory or the history.
    pub fn run_aside(self, thread: Thread, mut job: Job, memory: Option<Memory>, live_data: bool) {
        job.scenario.own_tools.retain(|tool| self.is_trusted(tool));
        let extras = self.extras(live_data, memory.map(|memory| Rc::new(RefCell::new(memory)) as Rc<dyn MemoryStore>));
        thread.start(
            job,
            Hookup { connection: self.connection, extras, outage: None, on_event: Box::new(move |it| self.report(it)) },
        );
    }

    /// Live data is only ever used while the user's own switch is on.
    fn extras(self, live_data: bool, memory: Option<Rc<dyn MemoryStore>>) -> Extras {
        let live = (live_data && self.settings.with(|settings| settings.live_data)).then(|| self.services.get_value());
        Extras { live, memory }
    }

    /// A screen reader hears how a run ends, and nothing of its stream.
    fn report(self, conversation: &Conversation) {
        let Some(run) = conversation.runs().last() else { return };
        let said = match (run.answer(), explain(run)) {
            (Some(answer), _) => format!("Answer: {}. {}.", clip(&answer, 600), summary::basis(conversation.runs())),
            (_, Some(explanation)) => explanation.what_happened,
            _ if run.calls().any(|call| call.paused) => {
                "A tool is unavailable. The run waits for your decision.".into()
            }
            _ => String::new(),
        };
        self.notices.spoken.maybe_update(|spoken| (*spoken != said).then(|| *spoken = said).is_some());
        if let Some(Ending::Failed(Failure::Request(error))) = &run.ending
            && matches!(error.kind, ModelErrorKind::Unreachable | ModelErrorKind::ModelMissing)
        {
            self.connection.recheck();
        }
    }
}

impl MemoryStore for Stored<Memory> {
    fn read(&self) -> Memory {
        untrack(|| self.with(Clone::clone))
    }

    fn change(&self, change: &dyn Fn(&mut Memory) -> ToolResult) -> ToolResult {
        self.update(change)
    }
}
