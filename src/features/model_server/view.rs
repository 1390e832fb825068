//! Says why no model can be used, and offers the ways forward.

use leptos::prelude::*;
use rebound_llm::server::diagnostics::{self, ConnectError, FixStep};
use rebound_llm::server::ollama::{PullProgress, SUGGESTED_MODEL, SUGGESTED_MODEL_SIZE};

use super::{Connection, ConnectionStatus};
use crate::components::{
    Button, Icon, all, code_block, copy_button, hint, live, maybe, nothing, problem, progress, row, tag, text,
    text_tag, watch,
};
use crate::features::shell::{Dialog, Navigation};
use crate::platform::{served, window};

/// Draws the cause with the steps that fix it, or nothing while a model is ready.
pub fn diagnosis(connection: &'static Connection, navigation: &'static Navigation) -> AnyView {
    watch(
        move || (connection.status(), connection.address()),
        move |(status, address)| match status {
            ConnectionStatus::Blocked(connect_error) => card(connection, navigation, connect_error, &address),
            ConnectionStatus::Checking if !diagnostics::is_local(&window::origin()) && !served::is_in_a_room() => hint(
                "Looking for Ollama on your computer. If the browser asks whether this page may do that, allow it.",
            ),
            ConnectionStatus::Checking | ConnectionStatus::Ready(_) => nothing(),
        },
    )
}

fn card(
    connection: &'static Connection,
    navigation: &'static Navigation,
    connect_error: ConnectError,
    address: &str,
) -> AnyView {
    let file_name = window::file_on_disk().unwrap_or_default();
    let steps = connect_error.fix(address, &window::origin(), &file_name, window::operating_system());
    let has_none_with_tools = connection.models().iter().all(|model| model.demo);
    let use_demo = Button::new("Use the demo model").icon(Icon::Play).class("primary");
    let retry = (connect_error != ConnectError::OnDisk).then(|| {
        let change =
            Button::new("Open Settings").class("quiet").on_click(move || navigation.dialog.set(Some(Dialog::Settings)));
        row([recheck_button(connection), change])
    });
    let fix = [
        tag("h2", "", [Icon::Warning.view(), connect_error.title().to_owned().into_any()]),
        all(steps.into_iter().map(step)),
        maybe(
            (matches!(connect_error, ConnectError::NoModel | ConnectError::NoTools)
                && has_none_with_tools
                && connection.is_ollama())
            .then(|| pull_controls(connection)),
        ),
        maybe(retry),
    ];
    let demo = [
        use_demo.on_click(move || connection.settings.update(|settings| settings.demo = true)),
        hint(
            "It needs nothing installed. It is a script, not a language model, but the loop, faults and defences are the real ones.",
        ),
    ];
    tag("section", "diagnosis", [tag("div", "fix", fix), tag("div", "offer", demo)])
}

/// Draws the Check again button, with a note while it checks.
pub fn recheck_button(connection: &'static Connection) -> AnyView {
    let checking = text(move || if connection.checking.get() { "Checking…" } else { "" }.into());
    all([
        Button::new("Check again").icon(Icon::Retry).on_click(move || connection.recheck()),
        tag("span", "hint", [checking]),
    ])
}

fn step(FixStep { text, command }: FixStep) -> AnyView {
    let command = command.map(|command| {
        tag("div", "command", [code_block(&command), copy_button("Copy", Box::new(move || Some(command.clone())))])
    });
    // The odd parts stood between backticks.
    let parts =
        text.split('`').enumerate().map(|(n, part)| text_tag(if n % 2 == 1 { "code" } else { "span" }, "", part));
    all([tag("p", "", parts.collect::<Vec<_>>()), maybe(command)])
}

/// Draws the button that downloads the suggested model, or that download's progress.
pub fn pull_controls(connection: &'static Connection) -> AnyView {
    let pulled = move || connection.pull.get().and_then(Result::ok);
    let controls = move |pulling| {
        if pulling {
            return row([
                live(move || maybe(pulled().map(pull_progress))),
                Button::new("Cancel").on_click(move || connection.cancel_pull()),
            ]);
        }
        let start = Button::new(&format!("Pull {SUGGESTED_MODEL}"))
            .icon(Icon::Download)
            .on_click(move || connection.start_pull());
        row([start, hint(&format!("A download of {SUGGESTED_MODEL_SIZE}."))])
    };
    let failure = move || {
        maybe(
            connection.pull.get().and_then(Result::err).map(|cause| problem(&format!("The download failed: {cause}"))),
        )
    };
    all([watch(move || pulled().is_some(), controls), live(failure)])
}

fn pull_progress(PullProgress { status, completed, total }: PullProgress) -> AnyView {
    let gigabytes = |bytes: u64| bytes as f64 / 1e9;
    let words = if total == 0 { status } else { format!("{:.1} of {:.1} GB", gigabytes(completed), gigabytes(total)) };
    all([progress("Download", completed as f64 / total.max(1) as f64), hint(&words)])
}
