//! Draws the Save as test dialog.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_core::trace::{ForkEdit, Run};
use rebound_eval::suite::Suite;
use rebound_eval::test_case;

use super::TestDraft;
use crate::components::{
    Binding, Button, Icon, Tone, all, badge, bullets, code_block, copy_button, error_message, fold, hint, labelled,
    link, maybe, nothing, problem, row, tag, text_area, text_field, text_tag, watch, when_some,
};
use crate::features::model_server::Connection;
use crate::features::shell::Page;
use crate::features::{export, tests};

/// Draws the proposed test, whether the run meets it and, once it is saved, how to run the suite.
pub fn view(test: &'static TestDraft, connection: &'static Connection) -> AnyView {
    let Some(run) = test.conversation.with(|conversation| conversation.runs().last().cloned()) else {
        return nothing();
    };
    let refusal = Binding::new(None);
    let refused = error_message(&refusal);
    let save = move || refusal.set(test.save().err().map(|cause| format!("It cannot be saved: {cause}.")));
    all([
        text_tag("p", "asked", run.question()),
        watch(move || test.text.get(), move |_| expectations(test)),
        maybe(left_out(&run).map(problem)),
        text_field("Name (optional)", test.name.clone()),
        fold("Edit the test", move || text_area("The test, as JSON", "mono", 14, test.text.clone())),
        row([Button::new("Save the test").icon(Icon::Plus).class("primary").on_click(save)]),
        refused,
        when_some(move || test.saved_in.get(), move |suite| next_steps(suite, &run, connection)),
    ])
}

fn expectations(test: &TestDraft) -> AnyView {
    let case = match test.test() {
        Ok(case) => case,
        Err(cause) => return problem(&format!("The test has a mistake: {cause}.")),
    };
    let failure_reasons = test.conversation.with(|conversation| case.failure_reasons(conversation.runs()));
    let standing = match failure_reasons.is_empty() {
        true => badge(Tone::Good, Icon::Check, "passes"),
        false => all([badge(Tone::Trouble, Icon::Cross, "fails"), bullets(failure_reasons)]),
    };
    all([tests::description(&case), labelled("This run", standing)])
}

fn left_out(run: &Run) -> Option<&'static str> {
    let is_own = |name: &String| run.start.scenario.own_tools.iter().any(|tool| tool.name == *name);
    match &run.start.fork.as_ref()?.edited {
        ForkEdit::Description(tool) if !is_own(tool) => {
            Some("A test only keeps the description of a tool of your own.")
        }
        edited if edited.is_user_written() => {
            Some("A test runs from the top, without the text that you put in. To keep that, change the tool.")
        }
        _ => None,
    }
}

fn next_steps(suite: Arc<Suite>, run: &Run, connection: &'static Connection) -> AnyView {
    let model = if run.start.model.demo { " --model demo" } else { "" };
    let is_usual = suite.policy.clone().unwrap_or_default().defences == run.policy().defences;
    let policy = if is_usual { String::new() } else { format!(" --policies {}", test_case::flag(run.policy())) };
    let file = export::file_name(&suite.world.name, "json", &export::masker(connection));
    let command = format!("rebound test {file}{model}{policy} --trials 1");
    let saved = format!("It is saved in “{}”, which has {}. ", suite.world.name, count(suite.cases.len(), "test"));
    let download = Button::new("Download the suite").icon(Icon::Download).class("small");
    all([
        tag("p", "", [saved.into_any(), link(&Page::Tests.href(), "", "Open Tests".to_owned().into_any())]),
        code_block(&command),
        row([
            export::button(download, connection, Box::new(move |masker| Ok(export::suite(&suite, masker)))),
            copy_button("Copy the command", Box::new(move || Some(command.clone()))),
        ]),
        maybe((!run.start.model.demo).then(|| {
            hint(&format!(
                "The run was on {}. Name a model with --model, and a server with --address.",
                run.start.model.name
            ))
        })),
    ])
}
