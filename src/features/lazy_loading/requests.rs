//! What the rest of the page can ask of the lazily loaded bundle, without naming any of its code.

use leptos::prelude::*;
use rebound_core::trace::{Conversation, StepIndex};
use rebound_llm::transport::Request;

use crate::features::runs::Thread;
use crate::features::shell::{Dialog, Page};
use crate::platform::pending_work::Pending;

pub trait Rest {
    fn draw(&'static self, part: Part) -> AnyView;
    fn carry_out(&'static self, wish: Wish);
}

#[derive(Clone)]
pub enum Part {
    Page(Page),
    Dialog(Dialog),
    History,
    Lab,
    Stage,
    PresentedRun,
    /// What the defences would have done in this run of an incident.
    Review(Thread, usize),
    /// The button that copies this request as a curl command.
    CurlButton(Request),
}

pub enum Wish {
    Present,
    PlayRecording(usize),
    /// What follows its prefix in the fragment.
    OpenLink(String),
    /// Files that were dropped together, each with the guard that lasts until it has been read.
    Import(Vec<(gloo_file::File, Pending)>),
    MakeWorld,
    Watch(String),
    WhatIf(Thread, usize, StepIndex),
    Compare(Conversation),
    Search(Conversation),
    SaveAsTest(Conversation),
}
