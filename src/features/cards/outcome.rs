//! Draws how a run ended: its answer and what that rests on, or why there is none.

use leptos::prelude::*;
use rebound_base::distinct;
use rebound_core::grounding::Claim;
use rebound_core::trace::{AnswerProblems, Call, Outcome, Run};
use rebound_core::verdict::VerdictReasons;
use rebound_core::wording::effects::notices;
use rebound_core::wording::no_answer::{Explanation, explain};
use rebound_core::wording::{faults, summary};

use super::context::CardContext;
use super::{CardButtons, answer, buttons, side_effects};
use crate::components::{Icon, all, bullets, code_block, hint, link, maybe, side_by_side, tag, text_tag};
use crate::features::lazy_loading::LazyView;

/// Draws all that stands below the iterations of a run that has ended.
pub fn view(context: CardContext, run: &Run, claims: &[Claim]) -> AnyView {
    let answer = run.answer().map(|text| answer::view(context.pane, &text, claims, &notices(run)));
    let basis = answer.is_some().then(|| text_tag("p", "basis", &context.read_runs(summary::basis)));
    let verdict = context.read_runs(|runs| VerdictReasons::given(runs, claims)).map(|it| it.verdict());
    let told = match (answer, side_effects::view(run)) {
        (Some(answer), Some(effects)) => {
            side_by_side([("What the agent said", answer), ("What really happened", effects)])
        }
        (None, Some(effects)) => all([text_tag("p", "caption", "What really happened"), effects]),
        (answer, None) => maybe(answer),
    };
    let may_propose =
        context.buttons == CardButtons::Chat && !run.is_external() && run.calls().any(Call::was_left_down);
    all([
        told,
        maybe(run.warnings().map(|findings| warnings(run, findings))),
        maybe(explain(run).map(|explanation| no_answer(context, run, explanation))),
        maybe(faults::never_struck(run).map(|note| hint(&note))),
        maybe(may_propose.then(|| LazyView::StandIns(context.pane, context.position).draw())),
        tag("div", "closing", [maybe(basis), buttons::view(context, run, verdict)]),
        maybe(run.is_imported().then(|| LazyView::Review(context.pane, context.position).draw())),
        maybe((run.start.live_data && run.calls().next().is_some()).then(live_data_credits)),
    ])
}

fn warnings(run: &Run, findings: &AnswerProblems) -> AnyView {
    let results = distinct(run.calls().filter_map(|call| call.output()));
    let results = (!results.is_empty()).then(|| {
        all([text_tag("strong", "", "What the tools said"), bullets(results.into_iter().map(str::to_owned).collect())])
    });
    let title = "No draft passed the check. This is the best of them.".to_owned();
    let title = tag("strong", "", [Icon::Warning.view(), title.into_any()]);
    tag("div", "outcome warnings", [title, bullets(summary::problems(findings)), maybe(results)])
}

fn no_answer(context: CardContext, run: &Run, Explanation { what_happened, what_to_try }: Explanation) -> AnyView {
    let partial = match &run.outcome {
        Some(Outcome::Stopped { partial }) if !partial.is_empty() => Some(code_block(partial)),
        _ => None,
    };
    let icon = if what_to_try.is_empty() { Icon::Stop } else { Icon::Warning };
    // The advice is about the Lab and Settings, which only the chat follows.
    let advice =
        (context.buttons == CardButtons::Chat && !what_to_try.is_empty()).then(|| text_tag("p", "", what_to_try));
    tag("div", "outcome", [tag("strong", "", [icon.view(), what_happened.into_any()]), maybe(advice), maybe(partial)])
}

/// Credits the public services that live data comes from.
pub fn live_data_credits() -> AnyView {
    let words = |text: &str| text.to_owned().into_any();
    let site = |href, name| link(href, "", words(name));
    let parts = [
        site("https://open-meteo.com/", "Weather data by Open-Meteo.com"),
        words(" ("),
        site("https://creativecommons.org/licenses/by/4.0/", "CC BY 4.0"),
        words("; free for non-commercial use only, up to 10,000 calls a day). Places from "),
        site("https://www.geonames.org/", "GeoNames"),
        words(". Rates from "),
        site("https://frankfurter.dev/", "Frankfurter"),
        words("."),
    ];
    tag("p", "hint", parts)
}
