//! Names all the code that is loaded lazily, and holds the state that only that code needs.

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::trace::file;
use rebound_demo::bundled::RECORDING_FILES;
use rebound_demo::sample::catalogue;
use rebound_eval::share_link;

use super::requests::LazyBundle;
use super::{LazyAction, LazyView};
use crate::components::{all, nothing};
use crate::features::compare::Comparison;
use crate::features::import::{Importer, tool_effects};
use crate::features::lessons::Lessons;
use crate::features::notices::Topic;
use crate::features::proxy_watch::ProxyWatcher;
use crate::features::save_as_test::TestDraft;
use crate::features::shell::{App, Dialog, Page, leak};
use crate::features::storage::Autosave;
use crate::features::tests::Tests;
use crate::features::trials::Trials;
use crate::features::{
    compare, export, fault_search, history, import, lab, lessons, present, proxy_watch, room, save_as_test, settings,
    tests, tools, trials, what_if,
};
use crate::platform::window;

struct LazyState {
    app: &'static App,
    comparison: Comparison,
    importer: Importer,
    lessons: Lessons,
    test_draft: TestDraft,
    tests: Tests,
    trials: Trials,
    watcher: ProxyWatcher,
}

/// Makes the lazy features' state, once their code has been fetched.
pub fn start(app: &'static App) -> &'static dyn LazyBundle {
    let (notices, autosave) = (*app.notices, Autosave::new(*app.notices));
    let state = leak(LazyState {
        app,
        comparison: Comparison::new(app.launcher),
        importer: Importer::new(app.history, app.navigation, app.notices),
        lessons: Lessons::new(app.launcher, autosave, notices),
        test_draft: TestDraft::new(app.setup.tool_store),
        tests: Tests::new(app.setup.tool_store, app.connection),
        trials: Trials::new(app.setup, autosave, notices),
        watcher: ProxyWatcher::new(app.setup),
    });
    state.watcher.start();
    state
}

impl LazyBundle for LazyState {
    fn draw(&'static self, view: LazyView) -> AnyView {
        let app = self.app;
        match view {
            LazyView::Page(page) => self.page(page),
            LazyView::Dialog(dialog) => self.dialog(dialog),
            LazyView::History => {
                history::panel(app.history, app.navigation, move || lab::sharing(app.chat, &self.importer, app.notices))
            }
            LazyView::Lab => lab::panel(app, &self.importer),
            LazyView::Stage => present::stage(app),
            LazyView::PresentedRun => present::run(app),
            LazyView::CurlButton(request) => export::curl_button(request, app.connection),
            LazyView::StandIns(pane, position) => tools::stand_ins::for_run(app.chat.setup, pane, position),
            LazyView::Review(pane, position) => {
                all([import::review(pane, position), tool_effects::of_import(pane, position, app.history)])
            }
        }
    }

    fn perform(&'static self, action: LazyAction) {
        let &App { chat, navigation, notices, presenter, fault_search, what_if, .. } = self.app;
        match action {
            // In a lesson, it is the lesson's run that the presenter wants to show.
            LazyAction::Present => match self.lessons.finished_on(navigation.page.get()) {
                Some((title, conversation)) => presenter.play(title, conversation),
                None => presenter.enter(),
            },
            LazyAction::PlayRecording(position) => {
                match file::read(RECORDING_FILES.get(position).unwrap_or(&""), &catalogue()) {
                    Ok((title, conversation)) => presenter.play(title, conversation),
                    Err(error) => notices.tell(Topic::File, format!("The recording could not be opened: {error}.")),
                }
            }
            LazyAction::OpenLink(encoded) => self.open_link(&encoded),
            LazyAction::Import(dropped) => spawn_local(import::open(dropped, &self.importer, notices)),
            LazyAction::MakeWorld => chat.make_world(),
            LazyAction::Watch(address) => self.watcher.watch(address),
            LazyAction::WhatIf(pane, position, step_index) => what_if.open(pane, position, step_index),
            LazyAction::Compare(conversation) => {
                self.comparison.open(conversation);
                navigation.dialog.set(Some(Dialog::Compare));
            }
            LazyAction::Search(conversation) => {
                fault_search.open(conversation);
                navigation.dialog.set(Some(Dialog::Search));
            }
            LazyAction::CorrectOutcome(pane, position, step) => self.importer.correct_outcome(pane, position, step),
            LazyAction::SaveAsTest(conversation, good) => {
                self.test_draft.open(conversation, good.as_ref());
                navigation.dialog.set(Some(Dialog::SaveAsTest));
            }
        }
    }
}

impl LazyState {
    fn page(&'static self, page: Page) -> AnyView {
        let app = self.app;
        match page {
            Page::Chat => nothing(),
            Page::Tools => tools::page(app, &self.watcher),
            Page::Lesson(position) if position < self.lessons.count() => lessons::page(app, &self.lessons, position),
            Page::Lessons | Page::Lesson(_) => lessons::index(app, &self.lessons),
            Page::Tests => tests::page(app, &self.tests),
            Page::Trials => trials::page(app, &self.trials),
            Page::Watch => proxy_watch::page(app, &self.watcher),
        }
    }

    fn dialog(&'static self, dialog: Dialog) -> AnyView {
        let app = self.app;
        match dialog {
            Dialog::Settings => settings::form(app.setup, app.connection),
            Dialog::Compare => compare::view(app, &self.comparison),
            Dialog::WhatIf => what_if::view(app),
            Dialog::Search => fault_search::view(app),
            Dialog::SaveAsTest => save_as_test::view(&self.test_draft, app.connection),
            Dialog::Transcripts => import::choice(&self.importer),
            Dialog::Invitation => room::invitation(),
            Dialog::Trial { question, arm, repeat } => trials::inspector(app, &self.trials, question, arm, repeat),
            Dialog::OwnTool(name) => tools::editor(app.setup, app.navigation, name),
        }
    }

    fn open_link(&self, encoded: &str) {
        let &App { chat, notices, .. } = self.app;
        match share_link::decode(encoded, &catalogue()) {
            Ok(scenario) => {
                // The link leaves the URL, or else Back and a reload would each open it again.
                window::replace_with(&Page::Chat.href());
                notices.clear(Topic::File);
                chat.open_link(scenario);
            }
            Err(error) => {
                notices.tell(Topic::File, format!("This link could not be opened: {error}. Nothing was changed."))
            }
        }
    }
}
