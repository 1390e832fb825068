//! Own tools that came by link or file. Each stays off until the user has seen its code and agreed.

use leptos::prelude::*;
use rebound_core::config::CustomTool;

use super::Shelf;
use crate::components::{Button, all, code_block, hint, row, said, tag, when};

pub fn requests(shelf: &'static Shelf, tools: &[CustomTool]) -> AnyView {
    all(tools.iter().map(|tool| {
        let (asked, shown) = (tool.clone(), tool.clone());
        when(move || !shelf.is_trusted(&asked), move || request(shelf, shown.clone()))
    }))
}

fn request(shelf: &'static Shelf, tool: CustomTool) -> AnyView {
    let parts = [
        said("strong", "", &format!("This brings its own tool, {}. It is off until you agree.", tool.name)),
        said("p", "", &tool.description),
        code_block(&tool.body),
        hint("Its code would run in a sandbox, with no network, no storage and no access to this page."),
        row([Button::new(&format!("Allow {}", tool.name)).on_click(move || shelf.approve(tool.clone()))]),
    ];
    tag("div", "approval", parts)
}
