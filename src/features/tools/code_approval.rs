//! Asks for consent to own tools that came by link or file. Each stays off until the user has seen its code and agreed.

use leptos::prelude::*;
use rebound_core::config::CustomTool;

use super::ToolStore;
use crate::components::{Button, all, code_block, hint, row, tag, text_tag, when};

/// Shows the code of each of these tools that is not trusted yet, with a button that allows it.
pub fn prompts(tool_store: &'static ToolStore, tools: &[CustomTool]) -> AnyView {
    all(tools.iter().map(|tool| {
        let (asked, shown) = (tool.clone(), tool.clone());
        when(move || !tool_store.is_trusted(&asked), move || prompt(tool_store, shown.clone()))
    }))
}

fn prompt(tool_store: &'static ToolStore, tool: CustomTool) -> AnyView {
    let parts = [
        text_tag("strong", "", &format!("This brings its own tool, {}. It is off until you agree.", tool.name)),
        text_tag("p", "", &tool.description),
        code_block(&tool.body),
        hint("Its code would run in a sandbox, with no network, no storage and no access to this page."),
        row([Button::new(&format!("Allow {}", tool.name)).on_click(move || tool_store.approve(tool.clone()))]),
    ];
    tag("div", "approval", parts)
}
