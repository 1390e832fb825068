//! What the rest of the page can ask of the lazily loaded bundle, without naming any of its code.

use leptos::prelude::*;
use rebound_core::trace::{Conversation, StepIndex};
use rebound_llm::transport::Request;

use crate::features::runs::Pane;
use crate::features::shell::{Dialog, Page};
use crate::platform::pending_work::PendingWork;

pub trait LazyBundle {
    fn draw(&'static self, view: LazyView) -> AnyView;
    fn perform(&'static self, action: LazyAction);
}

#[derive(Clone)]
pub enum LazyView {
    Page(Page),
    Dialog(Dialog),
    History,
    Lab,
    Stage,
    PresentedRun,
    /// What the defences would have done in this run of an incident.
    Review(Pane, usize),
    /// The button that copies this request as a curl command.
    CurlButton(Request),
}

pub enum LazyAction {
    Present,
    PlayRecording(usize),
    /// What follows its prefix in the fragment.
    OpenLink(String),
    /// Files that were dropped together, each with the guard that lasts until it has been read.
    Import(Vec<(gloo_file::File, PendingWork)>),
    MakeWorld,
    Watch(String),
    WhatIf(Pane, usize, StepIndex),
    Compare(Conversation),
    Search(Conversation),
    SaveAsTest(Conversation),
}
