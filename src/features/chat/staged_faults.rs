//! Shows above the message box what will go wrong on purpose in the next run.

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_core::wording::faults;

use crate::components::{Button, Icon, tag, when_some};
use crate::features::lab::{self, RunSetup};
use crate::features::shell::Navigation;

/// Draws the outage switch where it acts, and a button that names the Lab's faults and opens the Lab.
pub fn view(setup: &'static RunSetup, navigation: &'static Navigation) -> AnyView {
    let staged = move || {
        setup.lab(|lab| match lab.scenario.faults.as_slice() {
            [] => None,
            [only] => Some(format!("Staged: {}", faults::fault(only))),
            several => Some(format!("{} staged", count(several.len(), "fault"))),
        })
    };
    let button = move |words: String| {
        Button::new(&words).icon(Icon::Bolt).class("small quiet").on_click(move || navigation.lab_open.set(true))
    };
    tag("div", "staged-faults", [lab::outage_switch(setup, move || setup.tool_names()), when_some(staged, button)])
}
