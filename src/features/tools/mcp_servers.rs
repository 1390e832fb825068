//! Draws the connected MCP servers with their tools, and the form that connects another.

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::text::count;
use rebound_core::config::{Effect, ToolSpec};

use super::tool_row::{ToolRow, tool_switch};
use super::{McpServers, SavedServer, ServerTools, Token};
use crate::components;
use crate::components::{
    Binding, Button, Icon, Tone, all, badge, each, fold, form, hint, nothing, problem, row, secret_field, switch, tag,
    text_field, text_tag, watch,
};
use crate::features::chat::Chat;
use crate::features::undo::Undo;

#[derive(Clone, PartialEq)]
enum ConnectState {
    Idle,
    Connecting,
    Failed(String),
}

/// Draws the Tools page's section on servers, and has each server list its tools again.
pub fn section(chat: &'static Chat, undo: Undo) -> AnyView {
    let servers = chat.setup.servers;
    servers.saved().get().iter().for_each(|server| servers.refresh(&server.url));
    let all_offered = Memo::new(move |_| chat.setup.offered_by_servers());
    let list = each(move || servers.saved().get().len(), move |position| server(chat, undo, all_offered, position));
    let about = hint("Over Streamable HTTP. Its tools are real: one that may change something asks before each call.");
    components::section("MCP servers", [list, connecting(servers), about])
}

fn connecting(servers: McpServers) -> AnyView {
    let (address, state) = (Binding::new(String::new()), Binding::new(ConnectState::Idle));
    let (typed, shown) = (address.clone(), state.clone());
    let button = Button::new("Connect server").icon(Icon::Plus).disabled(move || typed.get().trim().is_empty());
    let fields = [text_field("MCP server address", address.clone()), button.submits()];
    let (token, keeps_token) = (Binding::new(Token::default()), Binding::new(false));
    let token_fields = token_fields(token.clone(), keeps_token.clone());
    let connect = move || {
        let (address, state, typed) = (address.clone(), state.clone(), address.get());
        let (token, keeps_token) = (token.clone(), keeps_token.get());
        state.set(ConnectState::Connecting);
        spawn_local(async move {
            let outcome = servers.connect(&typed, token.get(), keeps_token).await;
            if outcome.is_ok() {
                // The next server must not be sent this one's token.
                address.set(String::new());
                token.set(Token::default());
            }
            state.set(outcome.err().map_or(ConnectState::Idle, ConnectState::Failed));
        });
    };
    let report = |state| match state {
        ConnectState::Idle => nothing(),
        ConnectState::Connecting => hint("Connecting…"),
        ConnectState::Failed(cause) => problem(&cause),
    };
    all([form(fields, connect), token_fields, watch(move || shown.get(), report)])
}

fn token_fields(token: Binding<Token>, is_kept: Binding<bool>) -> AnyView {
    fold("Token, if the server wants one", move || {
        let fields = [
            secret_field("Token", token.field(|it| &mut it.secret)),
            text_field("Its header, unless it is a bearer token", token.field(|it| &mut it.header)),
            switch(
                "Keep the token in this browser",
                "Otherwise a reload forgets it, and you connect again. It is sent only to the address above.",
                is_kept.clone(),
            ),
        ];
        tag("div", "stack", fields)
    })
}

fn server(chat: &'static Chat, undo: Undo, all_offered: Memo<Vec<ServerTools>>, position: usize) -> AnyView {
    let servers = chat.setup.servers;
    let saved = servers.saved().item(position, SavedServer::default());
    let (trusted, url) = (saved.field(|it| &mut it.trusted), saved.field(|it| &mut it.url));
    let shown = move || {
        let mut offered = all_offered.get().get(position).cloned().unwrap_or_default();
        // This flag is left out of the key, so that trusting a tool does not draw its switch afresh.
        offered.tools.iter_mut().for_each(|(spec, _)| spec.metadata.asks_first = false);
        (url.get(), offered)
    };
    let draw = move |(url, ServerTools { is_up, tools, notes }): (String, ServerTools)| {
        let status = match is_up {
            None => badge(Tone::Plain, Icon::Waiting, "connecting"),
            Some(true) => badge(Tone::Good, Icon::Check, &count(tools.len(), "tool")),
            Some(false) => badge(Tone::Serious, Icon::Cross, "not connected"),
        };
        let name = text_tag("strong", "", &url);
        let again =
            Button::new("List again").icon(Icon::Retry).class("small quiet").on_click(move || servers.refresh(&url));
        let remove = Button::new("Disconnect").icon(Icon::Trash).class("small quiet");
        let remove =
            remove.on_click(move || undo.remove(&servers.saved(), position, |it| format!("Disconnected {}.", it.url)));
        let lines = tools.into_iter().map(|(spec, own_name)| tool(chat, &spec, own_name, &trusted));
        let parts = [row([name, status, again, remove]), all(notes.iter().map(|note| problem(note))), all(lines)];
        tag("div", "stack", parts)
    };
    watch(shown, draw)
}

fn tool(chat: &'static Chat, spec: &ToolSpec, own_name: String, trusted: &Binding<Vec<String>>) -> AnyView {
    let ToolSpec { name, description, metadata, .. } = spec;
    let extra = (metadata.effect != Effect::Reads).then(|| switch("Trust", "", trusted.contains(own_name)));
    let line = ToolRow { name, description, metadata, on: tool_switch(chat.setup, name), extra }.view(chat);
    view! { <div role="group" aria-label=name.clone()>{line}</div> }.into_any()
}
