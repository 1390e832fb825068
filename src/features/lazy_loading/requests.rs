//! Lists what the rest of the page can ask of the lazily loaded bundle, without naming any of its code.

use leptos::prelude::*;
use rebound_core::trace::{Conversation, StepIndex};
use rebound_llm::transport::Request;

use crate::features::runs::Pane;
use crate::features::shell::{Dialog, Page};
use crate::platform::pending_work::PendingWork;

/// The interface of the bundle, through which the first screen uses it without naming its code.
pub trait LazyBundle {
    /// Draws one of the bundle's views.
    fn draw(&'static self, view: LazyView) -> AnyView;
    /// Carries out one of the bundle's actions.
    fn perform(&'static self, action: LazyAction);
}

/// A view whose code is loaded lazily.
#[derive(Clone)]
pub enum LazyView {
    /// Any page other than the chat.
    Page(Page),
    /// The content of a dialog.
    Dialog(Dialog),
    /// The sidebar of saved conversations.
    History,
    /// The panel of faults and defences.
    Lab,
    /// Present mode's diagram, narration and controls.
    Stage,
    /// The run that Present mode steps through.
    PresentedRun,
    /// The notes on what the defences would have done in the imported run at this position.
    Review(Pane, usize),
    /// The stand-ins that are proposed for the tools that were down in the run at this position.
    StandIns(Pane, usize),
    /// The button that copies this request as a curl command.
    CurlButton(Request),
}

/// An action whose code is loaded lazily.
pub enum LazyAction {
    /// Enters Present mode.
    Present,
    /// Plays the bundled recording at this position in Present mode.
    PlayRecording(usize),
    /// Opens a scenario link, given what follows its prefix in the fragment.
    OpenLink(String),
    /// Imports files that were dropped together, each with the guard that lasts until it has been read.
    Import(Vec<(gloo_file::File, PendingWork)>),
    /// Makes a world from the imported conversation that is open, so that it can be run again.
    MakeWorld,
    /// Starts watching the proxy at this address.
    Watch(String),
    /// Opens What if… for one step of the run at this position in the pane.
    WhatIf(Pane, usize, StepIndex),
    /// Opens the Compare dialog for the conversation's last run.
    Compare(Conversation),
    /// Opens the fault search for the conversation's last run.
    Search(Conversation),
    /// Opens Save as test for the conversation's last run, with a version of it that went well if there is one.
    SaveAsTest(Conversation, Option<Conversation>),
    /// Opens a copy of the pane's conversation in which this call of this run has the other outcome.
    CorrectOutcome(Pane, usize, StepIndex),
}
