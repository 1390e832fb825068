//! Draws the outage switch.

use leptos::prelude::*;
use rebound_base::text::percent;
use rebound_core::config::ToolCatalogue;
use rebound_demo::sample::catalogue;

use super::RunSetup;
use crate::components::{switch, tag, text, when_some};

/// Draws the switch with what it breaks and how often, for as long as one of `tools` depends on its service.
pub fn switch_for(setup: &'static RunSetup, tools: impl Fn() -> Vec<String> + Send + Sync + 'static) -> AnyView {
    let target = move || {
        let built_in = catalogue();
        tools().into_iter().find(|name| built_in.metadata(name).is_some_and(|tool| tool.outage_service.is_some()))
    };
    when_some(target, move |tool| {
        let effect = move || match setup.lab(|lab| lab.scenario.outage.rate) {
            1.0 => format!("Makes every {tool} call fail."),
            rate => format!("Makes {} of {tool} calls fail.", percent(rate)),
        };
        let on = setup.scenario_binding().field(|scenario| &mut scenario.outage.on);
        tag("div", "outage", [switch("Geocoding outage", "", on), tag("span", "hint", [text(effect)])])
    })
}
