//! Lays out the Tools page.

use leptos::prelude::*;

use super::{custom_tools, learned_notes, mcp_servers, memory, stand_ins, worlds};
use crate::components::{tag, text_tag};
use crate::features::proxy_watch::{self, ProxyWatcher};
use crate::features::shell::App;

/// Draws the sections on the world, own tools, MCP servers, stand-ins, the user's agent, memory and notes.
pub fn page(app: &'static App, watcher: &'static ProxyWatcher) -> AnyView {
    let &App { chat, navigation, notices, .. } = app;
    let content = [
        text_tag("h2", "title", "Tools"),
        text_tag("p", "lead", "What the model may call. Each tool's health is from the conversation that is open."),
        worlds::section(chat, notices),
        custom_tools::section(chat, navigation),
        mcp_servers::section(chat, notices.undo),
        stand_ins::section(chat),
        proxy_watch::section(watcher, navigation),
        memory::section(chat, notices),
        learned_notes::section(chat.setup, notices.undo),
    ];
    tag("div", "scroller", [tag("div", "sheet toolshed", content)])
}
