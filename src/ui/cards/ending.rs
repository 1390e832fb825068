//! How a run ended: its answer and what that rests on, or why there is none.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::base::distinct;
use rebound_core::base::text::list;
use rebound_core::lab::incident;
use rebound_core::report::effects::notices;
use rebound_core::report::ending::{Explanation, explain};
use rebound_core::report::{staging, summary};
use rebound_core::trace::sources::Claim;
use rebound_core::trace::{Ending, Findings, Origin, Run, RunStart};

use super::{Context, answer, effects};
use crate::state::Chat;
use crate::ui::compare;
use crate::ui::kit::{Button, Icon, all, bullets, code_block, link, maybe, said, side_by_side, tag, text, when};

pub fn view(context: Context, position: usize, run: &Run, claims: &[Claim]) -> AnyView {
    let answer = run.answer().map(|text| answer::view(context.thread, &text, claims, &notices(run)));
    let basis = answer
        .is_some()
        .then(|| context.thread.read(|it| summary::basis(it.runs().get(..=position).unwrap_or_default())));
    let told = match (answer, effects::view(run)) {
        (Some(answer), Some(effects)) => {
            side_by_side([("What the agent said", answer), ("What really happened", effects)])
        }
        (None, Some(effects)) => all([said("p", "caption", "What really happened"), effects]),
        (answer, None) => maybe(answer),
    };
    all([
        told,
        maybe(run.warnings().map(|findings| warnings(run, findings))),
        maybe(explain(run).map(|explanation| no_answer(context, run, explanation))),
        tag("div", "closing", [maybe(basis.map(|basis| said("p", "basis", &basis))), actions(context, position, run)]),
        maybe(run.is_imported().then(|| review(context, position))),
        maybe((run.start.live_data && run.calls().next().is_some()).then(attribution)),
    ])
}

fn review(context: Context, position: usize) -> AnyView {
    let notes = context.thread.read(|conversation| incident::review(conversation, position));
    let has_calls = context.thread.read(|it| it.runs().get(position).is_some_and(|run| run.calls().next().is_some()));
    let notes: Vec<String> = notes.into_iter().map(|(defence, note)| format!("{} {note}.", defence.name())).collect();
    match (notes.is_empty(), has_calls) {
        (true, false) => maybe(None),
        (true, true) => said("p", "basis", "No defence would have acted here."),
        (false, _) => tag("div", "review", [said("strong", "", "What the defences would have done"), bullets(notes)]),
    }
}

fn warnings(run: &Run, findings: &Findings) -> AnyView {
    let results = distinct(run.calls().filter_map(|call| call.output()));
    let results = (!results.is_empty()).then(|| {
        all([said("strong", "", "What the tools said"), bullets(results.into_iter().map(str::to_owned).collect())])
    });
    let title = tag(
        "strong",
        "",
        [Icon::Warning.view(), "No draft passed the check. This is the best of them.".to_owned().into_any()],
    );
    tag("div", "outcome warnings", [title, bullets(summary::problems(findings)), maybe(results)])
}

fn no_answer(context: Context, run: &Run, Explanation { what_happened, what_to_try }: Explanation) -> AnyView {
    let partial = match &run.ending {
        Some(Ending::Stopped { partial }) if !partial.is_empty() => Some(code_block(partial)),
        _ => None,
    };
    let icon = if what_to_try.is_empty() { Icon::Stop } else { Icon::Warning };
    // The advice is about the Lab and Settings, which only the chat follows.
    let advice = (context.chat.is_some() && !what_to_try.is_empty()).then(|| said("p", "", what_to_try));
    tag("div", "outcome", [tag("strong", "", [icon.view(), what_happened.into_any()]), maybe(advice), maybe(partial)])
}

fn actions(context: Context, position: usize, run: &Run) -> AnyView {
    let thread = context.thread;
    if run.is_imported() {
        let make = |chat: &'static Chat| {
            Button::new("Make a world from this").icon(Icon::Flask).class("small").on_click(move || chat.make_world())
        };
        let is_last_imported = thread.read(|it| it.runs().get(position + 1).is_none_or(|next| !next.is_imported()));
        return maybe(context.chat.filter(|_| is_last_imported && !run.start.tools.is_empty()).map(make));
    }
    let went_badly = run.answer().is_none() || run.warnings().is_some();
    let again = context.chat.filter(|_| went_badly).map(|chat| {
        let start = run.start.clone();
        when(move || thread.rows.with(Vec::len) == position + 1, move || try_again(chat, start.clone()))
    });
    let compare = context.comparison.map(|comparison| {
        let button = Button::new(&format!("Compare with {}", compare::rival(run.policy()).name()))
            .icon(Icon::Compare)
            .class("small quiet");
        button.on_click(move || comparison.open(thread.read(|conversation| conversation.before(position + 1))))
    });
    all([maybe(again), maybe(compare)])
}

/// It runs as the Lab is now, so that a change can be tried. It says where that differs from the run.
fn try_again(chat: &'static Chat, start: Arc<RunStart>) -> AnyView {
    let question = start.scenario.question.clone();
    let changes = move || {
        let mut changed = staging::differences(&start.scenario, &chat.setup.scenario());
        changed.extend(chat.connection.model().filter(|model| model.name != start.model.name).map(|_| "model"));
        if changed.is_empty() { String::new() } else { format!("with your own {}, not this run's", list(changed)) }
    };
    let button = Button::new("Try again").icon(Icon::Retry).class("small");
    all([button.on_click(move || chat.ask(question.clone(), Origin::TriedAgain)), tag("span", "hint", [text(changes)])])
}

pub fn attribution() -> AnyView {
    let words = |text: &str| text.to_owned().into_any();
    let site = |href, name| link(href, "", words(name));
    tag(
        "p",
        "hint",
        [
            site("https://open-meteo.com/", "Weather data by Open-Meteo.com"),
            words(" ("),
            site("https://creativecommons.org/licenses/by/4.0/", "CC BY 4.0"),
            words("; free for non-commercial use only, up to 10,000 calls a day). Places from "),
            site("https://www.geonames.org/", "GeoNames"),
            words(". Rates from "),
            site("https://frankfurter.dev/", "Frankfurter"),
            words("."),
        ],
    )
}
