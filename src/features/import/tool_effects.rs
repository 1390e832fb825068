//! Shows what another agent's tools were taken to do, and lets the user put that right.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_core::config::{Effect, ToolSpec};
use rebound_core::trace::Run;
use rebound_eval::corrections;

use crate::components::{Binding, all, bind, fold, hint, nothing, tag, text_tag, watch};
use crate::features::history::ChatHistory;
use crate::features::lab::RunSetup;
use crate::features::runs::Pane;
use crate::features::tools::effect;

/// Lists the tools of unstated effect that an imported run called. A stored conversation never changes, so a correction
/// opens a copy.
pub fn of_import(pane: Pane, position: usize, history: &'static ChatHistory) -> AnyView {
    let Some(run) = pane.run_at(position) else { return nothing() };
    let called = unstated(&run).filter(|tool| run.calls().any(|call| call.asked.name == tool.name)).cloned().collect();
    let correction = move |tool: &str| {
        let tool = tool.to_owned();
        let correct = move |effect: Option<Effect>| {
            let Some(effect) = effect else { return };
            if let Some(copy) = pane.read(|conversation| corrections::with_effect(conversation, &tool, effect)) {
                history.import(format!("{} ({tool}: {})", copy.default_title(), effect.name()), copy);
            }
        };
        bind(|| None, correct)
    };
    list(called, "If you state one, a copy of this conversation opens, judged by what you said.", Arc::new(correction))
}

/// Lists the tools of unstated effect that the agent behind a proxy had in its last run.
pub fn of_proxy(pane: Pane, setup: &'static RunSetup) -> AnyView {
    let tools = move || {
        let Some(run) = pane.last_run() else { return Vec::new() };
        let stated = untrack(|| setup.lab(|lab| lab.scenario.tools.clone()));
        let is_open = |tool: &&ToolSpec| is_unstated(tool) || stated.contains_key(&tool.name);
        run.start.tools.iter().filter(is_open).cloned().collect()
    };
    let correction = move |tool: &str| effect::stated_in(setup.scenario_binding(), tool);
    watch(tools, move |tools| {
        list(tools, "What you state here holds from the agent's next run on.", Arc::new(correction))
    })
}

fn is_unstated(tool: &ToolSpec) -> bool {
    tool.metadata.is_guessed || tool.metadata.effect == Effect::Unknown
}

fn unstated(run: &Run) -> impl Iterator<Item = &ToolSpec> {
    run.start.tools.iter().filter(|tool| is_unstated(tool))
}

type Correction = Arc<dyn Fn(&str) -> Binding<Option<Effect>> + Send + Sync>;

fn list(tools: Vec<ToolSpec>, outcome: &'static str, correction: Correction) -> AnyView {
    if tools.is_empty() {
        return nothing();
    }
    fold(&format!("The agent does not say what {} can change", count(tools.len(), "tool")), move || {
        let line = |ToolSpec { name, metadata, .. }: &ToolSpec| {
            let choice = tag("div", "inline-field", [effect::choice(&format!("What {name} does"), correction(name))]);
            tag("div", "tool", [text_tag("code", "", name), tag("div", "row", [effect::view(metadata), choice])])
        };
        all([hint(outcome), all(tools.iter().map(line))])
    })
}
