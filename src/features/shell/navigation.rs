//! Tracks which page, panels and dialog are shown.

use leptos::prelude::*;

use crate::platform::window;

/// The parts of the app that are on screen.
#[derive(Default)]
pub struct Navigation {
    /// The page in the middle.
    pub page: RwSignal<Page>,
    /// The dialog that is open, if one is.
    pub dialog: RwSignal<Option<Dialog>>,
    /// Whether the history's sidebar is open.
    pub history_open: RwSignal<bool>,
    /// Whether the Lab is open.
    pub lab_open: RwSignal<bool>,
}

/// One of the app's pages, each of which has a URL fragment.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Page {
    /// The open conversation, with the message box.
    #[default]
    Chat,
    /// The worlds, tools, servers and memory.
    Tools,
    /// The list of lessons.
    Lessons,
    /// The lesson at this position in the list.
    Lesson(usize),
    /// The saved tests, by suite.
    Tests,
    /// The form and the results of batches of trials.
    Trials,
    /// The user's own agent, as a proxy sees it.
    Watch,
}

/// One of the app's modal dialogs.
#[derive(Clone, PartialEq)]
pub enum Dialog {
    /// The settings of the model and its requests.
    Settings,
    /// A run beside its rerun.
    Compare,
    /// A run beside its fork.
    WhatIf,
    /// The search for the faults that break a run.
    Search,
    /// The test case that is made from a run.
    SaveAsTest,
    /// The choice among the conversations of a file that has several.
    Transcripts,
    /// The address and code with which people join a room.
    Invitation,
    /// One trial of the batch that is shown, as cards.
    Trial {
        /// The position of the trial's question in the batch.
        question: usize,
        /// The position of the trial's arm.
        arm: usize,
        /// The repeat to show, or `None` for the first that failed.
        repeat: Option<usize>,
    },
    /// The editor of the own tool of this name, or with an empty name, of a new one.
    OwnTool(String),
}

impl Navigation {
    /// Turns to a page, and adds it to the browser's history.
    pub fn go(&self, to: Page) {
        if self.page.get_untracked() != to {
            self.page.set(to);
            window::go_to(&to.href());
        }
    }

    /// Turns to a page, and leaves the dialog open. A change of the fragment would close the dialog, and replacing it
    /// does not.
    pub fn go_behind_dialog(&self, to: Page) {
        if self.page.get_untracked() != to {
            self.page.set(to);
            window::replace_with(&to.href());
        }
    }
}

impl Page {
    /// Gives the page's URL fragment, with its `#`.
    pub fn href(self) -> String {
        match self {
            Self::Chat => "#/".into(),
            Self::Tools => "#/tools".into(),
            Self::Lessons => "#/lessons".into(),
            Self::Lesson(position) => format!("#/lessons/{}", position + 1),
            Self::Tests => "#/tests".into(),
            Self::Trials => "#/trials".into(),
            Self::Watch => "#/watch".into(),
        }
    }
}
