//! All that lies behind `later`'s door, and the areas of the state that only it needs.

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::trace::file;
use rebound_demo::bundled::RECORDING_FILES;
use rebound_demo::sample::catalogue;
use rebound_eval::share_link;

use super::requests::{Part, Rest, Wish};
use crate::components::{all, nothing};
use crate::features::import::Importer;
use crate::features::lessons::Lessons;
use crate::features::notices::Topic;
use crate::features::proxy_watch::Watcher;
use crate::features::shell::{App, Dialog, Page, keep};
use crate::features::storage::Logbook;
use crate::features::trials::Trials;
use crate::features::{
    compare, export, fault_search, history, import, lab, lessons, present, proxy_watch, save_as_test, settings, tools,
    trials, what_if,
};
use crate::platform::window;

struct Areas {
    app: &'static App,
    importer: Importer,
    lessons: Lessons,
    trials: Trials,
    watcher: Watcher,
}

pub fn start(app: &'static App) -> &'static dyn Rest {
    let (notices, logbook) = (*app.notices, Logbook::new(*app.notices));
    let areas = keep(Areas {
        app,
        importer: Importer::new(app.library, app.navigation),
        lessons: Lessons::new(app.launcher, logbook, notices),
        trials: Trials::new(app.setup, logbook, notices),
        watcher: Watcher::new(app.setup),
    });
    areas.watcher.start();
    areas
}

impl Rest for Areas {
    fn draw(&'static self, part: Part) -> AnyView {
        let &App { chat, library, navigation, notices, presenter, workbench, .. } = self.app;
        match part {
            Part::Page(page) => self.page(page),
            Part::Dialog(dialog) => self.dialog(dialog),
            Part::History => history::panel(library, navigation),
            Part::Lab => lab::panel(chat, &self.importer, notices),
            Part::Stage => present::stage(chat, presenter, navigation),
            Part::PresentedRun => present::run(chat, presenter, workbench),
            Part::CurlButton(request, connection) => export::curl_button(request, connection),
            Part::Review(thread, position) => all([
                import::review(thread, position),
                crate::features::import::tool_effects::of_import(thread, position, library),
            ]),
        }
    }

    fn carry_out(&'static self, wish: Wish) {
        let &App { chat, navigation, notices, presenter, workbench, .. } = self.app;
        match wish {
            // In a lesson, it is the lesson's run that the presenter wants to show.
            Wish::Present => match self.lessons.finished_on(navigation.page.get()) {
                Some((title, conversation)) => presenter.play(title, conversation),
                None => presenter.enter(),
            },
            Wish::PlayRecording(position) => {
                match file::read(RECORDING_FILES.get(position).unwrap_or(&""), &catalogue()) {
                    Ok((title, conversation)) => presenter.play(title, conversation),
                    Err(error) => notices.tell(Topic::File, format!("The recording could not be opened: {error}.")),
                }
            }
            Wish::OpenLink(encoded) => self.open_link(&encoded),
            Wish::Import(dropped) => spawn_local(import::open(dropped, &self.importer, notices)),
            Wish::MakeWorld => chat.make_world(),
            Wish::Watch(address) => self.watcher.watch(address),
            Wish::WhatIf(thread, position, step_index) => workbench.what_if.open(thread, position, step_index),
            Wish::Compare(conversation) => workbench.comparison.open(conversation),
            Wish::Search(conversation) => workbench.searching.open(conversation),
            Wish::SaveAsTest(conversation) => workbench.new_test.open(conversation),
        }
    }
}

impl Areas {
    fn page(&'static self, page: Page) -> AnyView {
        let &App { chat, connection, library, navigation, notices, setup, workbench, .. } = self.app;
        match page {
            Page::Chat => nothing(),
            Page::Tools => tools::page(chat, &self.watcher, navigation, notices),
            Page::Lesson(position) if position < self.lessons.count() => {
                lessons::page(&self.lessons, connection, setup.shelf, workbench, navigation, position)
            }
            Page::Lessons | Page::Lesson(_) => lessons::index(&self.lessons, navigation, notices),
            Page::Trials => trials::page(&self.trials, setup, connection, navigation, notices),
            Page::Watch => proxy_watch::page(&self.watcher, connection, library, navigation),
        }
    }

    fn dialog(&'static self, dialog: Dialog) -> AnyView {
        let &App { connection, navigation, setup, workbench, .. } = self.app;
        match dialog {
            Dialog::Settings => settings::form(setup, connection),
            Dialog::Compare => compare::sides(&workbench.comparison, connection, setup.shelf, navigation),
            Dialog::WhatIf => what_if::view(&workbench.what_if, connection, setup.shelf),
            Dialog::Search => fault_search::view(workbench, connection, setup.shelf),
            Dialog::SaveAsTest => save_as_test::view(&workbench.new_test, connection),
            Dialog::Transcripts => import::choice(&self.importer),
            Dialog::Trial { question, arm, repeat } => {
                trials::inspector(&self.trials, connection, workbench, question, arm, repeat)
            }
            Dialog::OwnTool(name) => tools::editor(setup, navigation, name),
        }
    }

    fn open_link(&self, encoded: &str) {
        let &App { chat, notices, .. } = self.app;
        match share_link::decode(encoded, &catalogue()) {
            Ok(scenario) => {
                // Or else Back and a reload would each open it again.
                window::replace_with(&Page::Chat.href());
                notices.clear(Topic::File);
                chat.borrow(scenario);
            }
            Err(error) => {
                notices.tell(Topic::File, format!("This link could not be opened: {error}. Nothing was changed."))
            }
        }
    }
}
