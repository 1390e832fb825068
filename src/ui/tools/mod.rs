//! The Tools page: worlds, own tools, MCP servers and memory.

mod editor;
pub mod effect;
mod health;
mod line;
mod memory;
mod notes;
mod own;
mod parameters;
mod results;
mod servers;
mod worlds;

pub use editor::view as editor;
use leptos::prelude::*;
pub use worlds::choice as world_choice;

use super::kit::{said, tag};
use super::watching;
use crate::state::{Chat, Navigation, Notices, Watcher};

pub fn page(
    chat: &'static Chat,
    watcher: &'static Watcher,
    navigation: &'static Navigation,
    notices: &'static Notices,
) -> AnyView {
    let content = [
        said("h2", "title", "Tools"),
        said("p", "lead", "What the model may call. Each tool's health is from the conversation that is open."),
        worlds::section(chat, notices),
        own::section(chat, navigation),
        servers::section(chat, notices.undo),
        watching::section(watcher, navigation),
        memory::section(chat, notices),
        notes::section(chat.setup, notices.undo),
    ];
    tag("div", "scroller", [tag("div", "sheet toolshed", content)])
}
