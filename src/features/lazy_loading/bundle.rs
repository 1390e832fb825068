//! All that lies behind `later`'s door, and the areas of the state that only it needs.

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::trace::file;
use rebound_demo::bundled::RECORDING_FILES;
use rebound_demo::sample::catalogue;
use rebound_eval::share_link;

use super::requests::{Part, Rest, Wish};
use crate::components::{all, nothing};
use crate::features::compare::Comparison;
use crate::features::import::{Importer, tool_effects};
use crate::features::lessons::Lessons;
use crate::features::notices::Topic;
use crate::features::proxy_watch::Watcher;
use crate::features::save_as_test::NewTest;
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
    comparison: Comparison,
    importer: Importer,
    lessons: Lessons,
    new_test: NewTest,
    trials: Trials,
    watcher: Watcher,
}

pub fn start(app: &'static App) -> &'static dyn Rest {
    let (notices, logbook) = (*app.notices, Logbook::new(*app.notices));
    let areas = keep(Areas {
        app,
        comparison: Comparison::new(app.launcher),
        importer: Importer::new(app.library, app.navigation),
        lessons: Lessons::new(app.launcher, logbook, notices),
        new_test: NewTest::new(app.setup.shelf),
        trials: Trials::new(app.setup, logbook, notices),
        watcher: Watcher::new(app.setup),
    });
    areas.watcher.start();
    areas
}

impl Rest for Areas {
    fn draw(&'static self, part: Part) -> AnyView {
        let app = self.app;
        match part {
            Part::Page(page) => self.page(page),
            Part::Dialog(dialog) => self.dialog(dialog),
            Part::History => history::panel(app.library, app.navigation),
            Part::Lab => lab::panel(app, &self.importer),
            Part::Stage => present::stage(app),
            Part::PresentedRun => present::run(app),
            Part::CurlButton(request) => export::curl_button(request, app.connection),
            Part::Review(thread, position) => {
                all([import::review(thread, position), tool_effects::of_import(thread, position, app.library)])
            }
        }
    }

    fn carry_out(&'static self, wish: Wish) {
        let &App { chat, navigation, notices, presenter, searching, what_if, .. } = self.app;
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
            Wish::WhatIf(thread, position, step_index) => what_if.open(thread, position, step_index),
            Wish::Compare(conversation) => {
                self.comparison.open(conversation);
                navigation.dialog.set(Some(Dialog::Compare));
            }
            Wish::Search(conversation) => {
                searching.open(conversation);
                navigation.dialog.set(Some(Dialog::Search));
            }
            Wish::SaveAsTest(conversation) => {
                self.new_test.open(conversation);
                navigation.dialog.set(Some(Dialog::SaveAsTest));
            }
        }
    }
}

impl Areas {
    fn page(&'static self, page: Page) -> AnyView {
        let app = self.app;
        match page {
            Page::Chat => nothing(),
            Page::Tools => tools::page(app, &self.watcher),
            Page::Lesson(position) if position < self.lessons.count() => lessons::page(app, &self.lessons, position),
            Page::Lessons | Page::Lesson(_) => lessons::index(&self.lessons, app.navigation, app.notices),
            Page::Trials => trials::page(app, &self.trials),
            Page::Watch => proxy_watch::page(app, &self.watcher),
        }
    }

    fn dialog(&'static self, dialog: Dialog) -> AnyView {
        let app = self.app;
        match dialog {
            Dialog::Settings => settings::form(app.setup, app.connection),
            Dialog::Compare => compare::sides(app, &self.comparison),
            Dialog::WhatIf => what_if::view(app),
            Dialog::Search => fault_search::view(app),
            Dialog::SaveAsTest => save_as_test::view(&self.new_test, app.connection),
            Dialog::Transcripts => import::choice(&self.importer),
            Dialog::Trial { question, arm, repeat } => trials::inspector(app, &self.trials, question, arm, repeat),
            Dialog::OwnTool(name) => tools::editor(app.setup, app.navigation, name),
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
