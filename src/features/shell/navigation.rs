//! Which page, panels and dialog are shown.

use leptos::prelude::*;

use crate::platform::window;

#[derive(Default)]
pub struct Navigation {
    pub page: RwSignal<Page>,
    pub dialog: RwSignal<Option<Dialog>>,
    pub history_open: RwSignal<bool>,
    pub lab_open: RwSignal<bool>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Page {
    #[default]
    Chat,
    Tools,
    Lessons,
    Lesson(usize),
    Trials,
    Watch,
}

#[derive(Clone, PartialEq)]
pub enum Dialog {
    Settings,
    Compare,
    WhatIf,
    Search,
    SaveAsTest,
    /// The conversations of a file that has several.
    Transcripts,
    Trial {
        question: usize,
        arm: usize,
        /// `None` for the first that failed.
        repeat: Option<usize>,
    },
    /// The own tool of this name, or with an empty name a new one.
    OwnTool(String),
}

impl Navigation {
    pub fn go(&self, to: Page) {
        if self.page.get_untracked() != to {
            self.page.set(to);
            window::go_to(&to.href());
        }
    }

    /// A change of the fragment would close the dialog, and replacing it does not.
    pub fn go_behind_dialog(&self, to: Page) {
        if self.page.get_untracked() != to {
            self.page.set(to);
            window::replace_with(&to.href());
        }
    }
}

impl Page {
    pub fn href(self) -> String {
        match self {
            Self::Chat => "#/".into(),
            Self::Tools => "#/tools".into(),
            Self::Lessons => "#/lessons".into(),
            Self::Lesson(position) => format!("#/lessons/{}", position + 1),
            Self::Trials => "#/trials".into(),
            Self::Watch => "#/watch".into(),
        }
    }
}
