//! Lays out the Tests page, with a section for each suite.

use std::rc::Rc;

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_demo::bundled;
use rebound_demo::sample::catalogue;
use rebound_eval::suite::{self, Suite};

use super::state::{TestKey, Tests};
use super::test_row::{self, Standing, SuiteContext};
use crate::components::{
    Binding, Button, Icon, all, each, error_message, file_button, fold, hint, keyed, problem, row, section, tag, text,
    text_tag, when, when_some,
};
use crate::features::shell::App;
use crate::features::tools::code_approval;
use crate::features::{export, lab, model_server};

/// Draws the user's suites, newest first, and then the shipped ones.
pub fn page(app: &'static App, tests: &'static Tests) -> AnyView {
    let (worlds, notices, job) = (app.setup.tool_store.worlds, app.notices, tests.job);
    let import = move |_: &str, text: &str| {
        worlds.add(suite::read(text, &catalogue())?);
        Ok(())
    };
    let names = move || worlds.all().iter().rev().map(|suite| suite.world.name.clone()).collect();
    let stop = move || Button::new("Stop").icon(Icon::Stop).on_click(move || job.stop());
    let content = [
        text_tag("h2", "title", "Tests"),
        text_tag(
            "p",
            "lead",
            "A test is a question, the faults to inject, and what must be true afterwards. To add one, press Save as test under any run.",
        ),
        model_server::diagnosis(app.connection, app.navigation),
        row([
            file_button("Import a suite", &suite::FORMAT, Rc::new(import), notices.file_reporter()),
            when(move || job.running.get(), stop),
        ]),
        when_some(move || job.error.get(), |error| problem(&error.to_string())),
        keyed(names, move |name| suite_section(app, tests, name)),
    ];
    tag("div", "scroller", [tag("div", "sheet broad tests", content)])
}

fn suite_section(app: &'static App, tests: &'static Tests, name: String) -> AnyView {
    let suite = app.setup.tool_store.worlds.suite(&name);
    let is_shipped = bundled::suite_of(&name).is_some();
    let context = SuiteContext { app, tests, suite: suite.clone(), is_shipped, refusal: Binding::new(None) };
    let (counted, summed, listed) = (suite.clone(), suite.clone(), context.clone());
    let parts = [
        tag("p", "hint", [text(move || summary(tests, &summed.get()))]),
        code_approval::prompts(app.setup.tool_store, &suite.get().world.tools),
        buttons(&context),
        error_message(&context.refusal),
        if is_shipped { hint("This suite comes with Rebound. Make a copy to change it.") } else { policy(&suite) },
        tag(
            "ul",
            "test-list",
            [each(move || counted.get().cases.len(), move |position| test_row::view(&listed, position))],
        ),
    ];
    section(&name, parts)
}

fn summary(tests: &Tests, suite: &Suite) -> String {
    let results: Vec<_> = suite.cases.iter().filter_map(|test| tests.result(&TestKey::of(suite, test))).collect();
    let about =
        format!("{}, under {}.", count(suite.cases.len(), "test"), suite.policy.clone().unwrap_or_default().name());
    let Some(last) = results.last() else { return about };
    let passed = results.iter().filter(|result| Standing::of(result) == Standing::Passed).count();
    format!("{about} {passed} of {} passed, in one run each on {}.", results.len(), last.batch.model.label())
}

fn buttons(context: &SuiteContext) -> AnyView {
    let SuiteContext { app, tests, suite, is_shipped, .. } = context.clone();
    let (worlds, run, exported) = (app.setup.tool_store.worlds, context.clone(), suite.clone());
    let button = |label: &str, icon| Button::new(label).icon(icon).class("small");
    let last = if is_shipped {
        button("Make a copy", Icon::Copy).on_click(move || {
            let mut copy = suite.get();
            copy.world.name += " tests";
            worlds.add(copy);
        })
    } else {
        button("Delete the suite", Icon::Trash).on_click(move || worlds.remove(&suite.get().world.name))
    };
    let write = move |masker: &mut _| Ok(export::suite(&exported.get(), masker));
    row([
        button("Run all", Icon::Play)
            .disabled(move || tests.job.running.get())
            .on_click(move || run.run(run.suite.get().cases)),
        export::button(button("Export the suite", Icon::Download), app.connection, Box::new(write)),
        last,
    ])
}

fn policy(suite: &Binding<Suite>) -> AnyView {
    let policy = suite.map(|suite| suite.policy.unwrap_or_default(), |suite, policy| suite.policy = Some(policy));
    let (switched, limited) = (policy.clone(), policy.clone());
    let details = move || all([lab::defence_switches(&switched, &[]), lab::limit_fields(&limited)]);
    all([
        tag("div", "row rerun", [lab::preset_choice("Run under", policy)]),
        fold("Single defences and limits", details),
    ])
}
