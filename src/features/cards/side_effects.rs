//! Shows what a run really changed, to set beside what its answer says.

use leptos::prelude::*;
use rebound_core::config::Effect;
use rebound_core::trace::{Call, Run, SideEffect};
use rebound_core::wording::effects;

use crate::components::{Icon, Tone, all, badge, bullets, hint, maybe, row, tag, text_tag};

/// The most changes that are listed for one effect. More would bury the next effect.
const MAX_CHANGES: usize = 12;

/// Lists the run's effects, or gives `None` for a run that neither changed anything nor tried to.
pub fn view(run: &Run) -> Option<AnyView> {
    let side_effects: Vec<(&Call, &SideEffect)> = run.side_effects().collect();
    if side_effects.is_empty() {
        let tried = run.calls().any(|call| run.effect_of(call.invocation()) != Effect::Reads);
        return tried.then(|| tag("div", "effects", [hint("No change is known to have happened.")]));
    }
    let effect = |(position, (call, side_effect)): (usize, &(&Call, &SideEffect))| {
        let is_again = side_effects
            .iter()
            .take(position)
            .any(|(other, _)| run.is_same_call(other.invocation(), call.invocation()));
        let kind = run.effect_of(call.invocation());
        effect(call, side_effect, is_again && kind.may_write(), kind == Effect::Unknown)
    };
    Some(tag("div", "effects", [all(side_effects.iter().enumerate().map(effect))]))
}

fn effect(call: &Call, side_effect: &SideEffect, is_again: bool, is_unknown: bool) -> AnyView {
    let mut changes: Vec<String> = side_effect.changes.iter().take(MAX_CHANGES).map(effects::change).collect();
    changes.extend(side_effect.changes.len().checked_sub(MAX_CHANGES + 1).map(|more| format!("and {} more", more + 1)));
    let parts = [
        row([
            text_tag("code", "", &call.asked.signature()),
            maybe(is_again.then(|| badge(Tone::Serious, Icon::Warning, "again"))),
        ]),
        if changes.is_empty() && is_unknown {
            hint("It reported success. Nothing says whether this tool changes things, so it counts as a write.")
        } else if call.tool_side.is_some() {
            hint("Its server reported success. What it changed is not in the trace.")
        } else if changes.is_empty() && call.is_confirmed() {
            hint("Its check shows that it happened. What else it changed is not in the trace.")
        } else if changes.is_empty() {
            hint("It reported success. What it changed is not in the trace.")
        } else {
            bullets(changes)
        },
    ];
    view! { <div data-effect=call.invocation().name.clone()>{all(parts)}</div> }.into_any()
}
