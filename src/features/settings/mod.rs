//! Draws the Settings dialog. What it changes is stored as `crate::settings` describes.

use leptos::prelude::*;
use rebound_base::text::thousands;
use rebound_core::config::{Limits, Scenario};
use rebound_llm::server::diagnostics::ConnectError;
use rebound_llm::server::ollama::{RECOMMENDED_VERSION, SUGGESTED_MODEL};
use rebound_llm::server::{InstalledModel, ollama};
use rebound_llm::{Sampling, WireFormat};

use super::lab::RunSetup;
use super::links::banner;
use super::model_server::{self, Connection, ConnectionStatus};
use super::undo::{Undo, undo_bar};
use crate::components::{
    Binding, Button, all, bind, fold, hint, live, maybe, number, problem, row, secret_field, section, select_or,
    switch, text_area, text_field, watch, when, whole_number,
};
use crate::platform::served;

/// Draws the fields for the model server, the model, and the requests that are sent to it.
pub fn form(setup: &'static RunSetup, connection: &'static Connection) -> AnyView {
    let (settings, scenario) = (setup.settings.binding(), setup.scenario_binding());
    let system = scenario.field(|it| &mut it.system);
    let restore = restore_prompt(system.clone());
    let model = [
        match served::relay_address() {
            Some(_) if served::is_in_a_room() => hint(&room_limits()),
            Some(_) => hint("The model comes through rebound serve. For another server, start that with --upstream."),
            None => all([
                address(connection, settings.field(|it| &mut it.address)),
                fold("Key, if the server wants one", move || key(connection)),
            ]),
        },
        row([live(move || status(connection)), model_server::recheck_button(connection)]),
        when(move || connection.server().is_some_and(|server| server.is_unlisted), move || model_name(connection)),
        watch(move || connection.server().map(|server| server.models), move |models| model_choice(connection, models)),
    ];
    let own_prompt = move || {
        let suite = setup.world().filter(|suite| !suite.world.system.is_empty())?;
        Some(hint(&format!("The world {} brings its own prompt, which is used instead.", suite.world.name)))
    };
    let think = settings.field(|it| &mut it.think);
    let requests = [
        banner::reminder(setup, "The system prompt and the iteration cap are its own, and are not saved."),
        text_area("System prompt", "", 4, system),
        live(move || maybe(own_prompt())),
        restore,
        number("Temperature", Sampling::TEMPERATURE, 0.1, settings.field(|it| &mut it.temperature)),
        whole_number("Context size (tokens)", Sampling::CONTEXT_TOKENS, settings.field(|it| &mut it.context_tokens)),
        live(move || context_cap(connection)),
        whole_number("Longest reply (tokens)", Sampling::REPLY_TOKENS, settings.field(|it| &mut it.reply_tokens)),
        whole_number("Iteration cap", Limits::CAP, scenario.field(|it| &mut it.policy.limits.cap)),
        switch("Thinking", "For models that can think. Slower, and often more careful.", think),
    ];
    let note = hint("Changes apply from the next run, and are saved in this browser.");
    all([section("Model", model), section("Requests", requests), note])
}

fn room_limits() -> String {
    let [context, reply] = [Sampling::USUAL.context_tokens, Sampling::USUAL.reply_tokens].map(thousands);
    format!(
        "You share the host's model. Replies have at most {reply} tokens, and on Ollama the context is always {context}."
    )
}

/// Draws the button that restores the usual system prompt. It has an Undo of its own, since the page's is behind the
/// dialog.
fn restore_prompt(system: Binding<String>) -> AnyView {
    let undo = Undo::default();
    let restore = move || {
        let (system, own) = (system.clone(), system.get());
        system.set(Scenario::USUAL_SYSTEM.into());
        if own != Scenario::USUAL_SYSTEM {
            undo.offer("The usual prompt replaced yours.", move || system.set(own));
        }
    };
    row([Button::new("Restore the usual prompt").class("small").on_click(restore), undo_bar(undo)])
}

/// Draws the address field. The address is only checked once the field is left, since half an address could be somebody
/// else's machine.
fn address(connection: &'static Connection, address: Binding<String>) -> AnyView {
    view! { <div on:change=move |_| connection.recheck()>{text_field("Server address", address)}</div> }.into_any()
}

/// Draws the field that names the model of a server which lists none.
fn model_name(connection: &'static Connection) -> AnyView {
    let field = text_field("Model name", connection.settings.binding().field(|it| &mut it.model));
    view! { <div on:change=move |_| connection.recheck()>{field}</div> }.into_any()
}

fn key(connection: &'static Connection) -> AnyView {
    let key = connection.key;
    let typed = bind(
        move || key.text_for(&connection.address()),
        move |text| key.enter(untrack(|| connection.address()), text),
    );
    let refusal = move || {
        maybe(key.key_for(&connection.address()).err().map(|cause| problem(&format!("It is not sent: {cause}."))))
    };
    all([
        view! { <div on:change=move |_| connection.recheck()>{secret_field("API key", typed)}</div> }.into_any(),
        live(refusal),
        switch(
            "Keep the key in this browser",
            "Otherwise a reload forgets it. It is sent only to the address above.",
            bind(move || key.is_kept(), move |is_kept| key.keep(is_kept)),
        ),
    ])
}

fn status(connection: &'static Connection) -> AnyView {
    hint(&match (connection.server(), connection.status()) {
        (Some(found), _) if found.is_unlisted => "The server lists no models, so name one below.".into(),
        (_, ConnectionStatus::Blocked(connect_error)) => format!("{}.", connect_error.title()),
        (Some(found), _) if found.wire_format == WireFormat::Anthropic => {
            "A server with Anthropic's API answers.".into()
        }
        (Some(_), _) if !connection.is_ollama() => {
            "An OpenAI-compatible server answers. It sets its own context size.".into()
        }
        (Some(found), _) if ollama::is_older(&found.version, RECOMMENDED_VERSION) => {
            format!(
                "Ollama {} answers. Gemma 4 calls tools more reliably from {RECOMMENDED_VERSION} on.",
                found.version
            )
        }
        (Some(found), _) => format!("Ollama {} answers.", found.version),
        (None, _) => format!("{}.", connection.connect_error().map_or("Looking for the server", ConnectError::title)),
    })
}

fn context_cap(connection: &'static Connection) -> AnyView {
    let wanted = connection.settings.with(|settings| settings.context_tokens);
    maybe(connection.model().filter(|model| model.context_tokens < wanted).map(|model| {
        hint(&format!("{} holds at most {} tokens, so that size is used.", model.name, thousands(model.context_tokens)))
    }))
}

/// Draws the list of models, with the demo model last. `installed` is `None` while there is no connection.
fn model_choice(connection: &'static Connection, installed: Option<Vec<InstalledModel>>) -> AnyView {
    let may_pull = connection.is_ollama()
        && !served::is_in_a_room()
        && installed.as_ref().is_some_and(|models| models.iter().all(|model| model.name != SUGGESTED_MODEL));
    let installed = installed.unwrap_or_default();
    let label = |model: &InstalledModel| {
        let tools = if model.tools { "" } else { " (no tools)" };
        format!("{}{tools}{}", model.name, if model.remote { " (cloud)" } else { "" })
    };
    let mut options: Vec<String> = installed.iter().map(label).collect();
    let unchosen = if options.is_empty() { 0 } else { usize::MAX };
    if options.is_empty() {
        options.push("A real model (none found)".into());
    }
    let demo = options.len();
    options.push("Demo model (scripted)".into());
    let chosen = move || {
        let (server, wanted) = (connection.server()?, connection.settings.with(|settings| settings.model.clone()));
        server.models.iter().position(|model| Some(model) == server.choose(&wanted))
    };
    let choice = bind(
        move || if connection.settings.with(|settings| settings.demo) { demo } else { chosen().unwrap_or(unchosen) },
        move |position: usize| {
            connection.settings.update(|settings| {
                settings.demo = position == demo;
                installed.get(position).inspect(|model| settings.model.clone_from(&model.name));
            });
        },
    );
    all([
        select_or("Model", options, choice, Box::new(|| "None chosen".into())),
        maybe(may_pull.then(|| model_server::pull_controls(connection))),
    ])
}
