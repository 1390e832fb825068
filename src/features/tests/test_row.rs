//! Draws one test: its name and last result and, unfolded, its rules, its editor and its run.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::versioned::pretty;
use rebound_core::trace::Conversation;
use rebound_eval::grading::Grade;
use rebound_eval::suite::Suite;
use rebound_eval::test_case;
use rebound_eval::trials::questions::Question;
use rebound_eval::trials::results::Results;

use super::description;
use super::state::{TestKey, Tests};
use crate::components::{
    Binding, Button, Icon, Tone, all, badge, bind, error_message, fold, live, maybe, nothing, problem, tag, text_area,
    text_field, text_tag, watch, when, when_some,
};
use crate::features::cards::{self, CardButtons};
use crate::features::shell::App;

/// What the rows of one suite share.
#[derive(Clone)]
pub struct SuiteContext {
    /// The state that the buttons act on.
    pub app: &'static App,
    /// The state of the Tests page.
    pub tests: &'static Tests,
    /// The suite.
    pub suite: Binding<Suite>,
    /// Whether the suite comes with Rebound, and so cannot be changed.
    pub is_shipped: bool,
    /// The reason why its tests could not be run.
    pub refusal: Binding<Option<String>>,
}

impl SuiteContext {
    /// Runs these tests of the suite, or shows why that cannot be done.
    pub fn run(&self, tests: Vec<Question>) {
        self.refusal.set(self.tests.run(self.suite.get(), tests).err().map(|cause| format!("It cannot run: {cause}.")));
    }
}

/// How a test stands after a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Every rule held.
    Passed,
    /// A rule was broken.
    Failed,
    /// No rule was broken, but one of its faults never struck.
    Unproven,
}

impl Standing {
    /// Works out the standing from a batch of one trial.
    pub fn of(result: &Results) -> Self {
        match result.trials.first() {
            Some(trial) if trial.grade != Grade::Correct => Self::Failed,
            Some(_) if result.unstruck_faults(None).is_empty() => Self::Passed,
            _ => Self::Unproven,
        }
    }
}

/// Draws the row of the test at this position in the suite.
pub fn view(context: &SuiteContext, position: usize) -> AnyView {
    let SuiteContext { app, tests, suite, is_shipped, .. } = context.clone();
    let list = suite.field(|suite| &mut suite.cases);
    let (test, name) = (list.item(position, Question::default()), suite.get().world.name);
    let [keyed, listed, titled, asked] = [(); 4].map(|()| test.clone());
    let key = ArcMemo::new(move |_| TestKey::of(&suite.get(), &keyed.get()));
    let entry = ArcMemo::new(move |_| Some((name.clone(), listed.get())));
    let opened = entry.clone();
    let is_open = ArcMemo::new(move |_| tests.open.get() == opened.get());
    let (expanded, shown, runner, unfolded) = (is_open.clone(), is_open.clone(), context.clone(), context.clone());
    let title = view! {
        <button type="button" class="title" aria-expanded=move || expanded.get().to_string() on:click=move |_| tests.open.set(entry.get().filter(|_| !is_open.get()))>
            {live(move || title(&titled.get()))}
        </button>
    };
    let run = Button::icon_only(Icon::Play, "Run this test").disabled(move || tests.job.running.get());
    let delete =
        move || app.notices.undo.remove(&list, position, |test| format!("Deleted the test “{}”.", test.title()));
    let parts = [
        title.into_any(),
        status(tests, key.clone()),
        run.on_click(move || runner.run(vec![asked.get()])),
        maybe((!is_shipped).then(|| Button::icon_only(Icon::Trash, "Delete this test").on_click(delete))),
        when(move || shown.get(), move || details(&unfolded, &test, key.clone())),
    ];
    tag("li", "", parts)
}

/// Draws the name, with the faults that tell two tests of one question apart.
fn title(test: &Question) -> AnyView {
    let staged = if test.staged().is_empty() { "no faults".into() } else { test.staged().join("; ") };
    all([text_tag("span", "", test.title()), text_tag("span", "hint", &staged)])
}

fn status(tests: &'static Tests, key: ArcMemo<TestKey>) -> AnyView {
    live(move || match tests.result(&key.get()).map(|result| Standing::of(&result)) {
        Some(Standing::Passed) => badge(Tone::Good, Icon::Check, "passed"),
        Some(Standing::Failed) => badge(Tone::Serious, Icon::Cross, "failed"),
        Some(Standing::Unproven) => badge(Tone::Trouble, Icon::Ask, "a fault never struck"),
        None if tests.job.running.get() && tests.running.get() == Some(key.get()) => {
            badge(Tone::Plain, Icon::Waiting, "running")
        }
        None => nothing(),
    })
}

fn details(context: &SuiteContext, test: &Binding<Question>, key: ArcMemo<TestKey>) -> AnyView {
    let &SuiteContext { app, tests, is_shipped, .. } = context;
    let described = test.clone();
    let description = move |test: Question| {
        all([
            maybe((test.title() != test.question).then(|| text_tag("p", "asked", &test.question))),
            description(&test),
        ])
    };
    let parts = [
        watch(move || described.get(), description),
        maybe((!is_shipped).then(|| editor(context, test))),
        when_some(move || tests.result(&key.get()), move |result| last_run(app, tests, &result)),
    ];
    tag("div", "stack", parts)
}

/// Draws the fields that change a test. Each valid text is saved as it is typed.
fn editor(SuiteContext { tests, suite, .. }: &SuiteContext, test: &Binding<Question>) -> AnyView {
    let (open, read, written) = (tests.open, test.clone(), test.clone());
    // The unfolded test is known by its content, so that has to follow each change.
    let test = bind(
        move || read.get(),
        move |changed: Question| {
            open.update(|open| open.iter_mut().for_each(|(_, test)| test.clone_from(&changed)));
            written.set(changed);
        },
    );
    let (name, tools) = (test.field(|test| &mut test.name), suite.get().tool_names());
    let (typed, mistake) = (Binding::new(pretty(&Question { name: String::new(), ..test.get() })), Binding::new(None));
    let (shown, refused) = (typed.clone(), mistake.clone());
    let json = bind(
        move || shown.get(),
        move |text: String| {
            let saved = test_case::read(&text, &tools)
                .map(|read| test.update(|it| *it = Question { name: it.name.clone(), ..read }));
            mistake.set(saved.err().map(|cause| format!("This is not saved, because {cause}.")));
            typed.set(text);
        },
    );
    let area = move || all([text_area("The test, as JSON", "mono", 12, json.clone()), error_message(&refused)]);
    all([text_field("Name", name), fold("Edit the test", area)])
}

fn last_run(app: &'static App, tests: &'static Tests, result: &Arc<Results>) -> AnyView {
    let Some((trial, test)) = result.trials.first().zip(result.batch.questions.first()) else { return nothing() };
    tests.pane.show_copy(Conversation::clone(&trial.conversation));
    let reasons = all(test.failure_reasons(trial.conversation.runs()).iter().map(|reason| problem(reason)));
    all([reasons, cards::all_runs(app, tests.pane, CardButtons::Analysis)])
}
