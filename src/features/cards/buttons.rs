//! Draws the buttons of a run that has ended, such as Try again, Compare and What if….

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::text::list;
use rebound_core::trace::{Conversation, KnownFrom, Origin, Run, RunStart, StepIndex};
use rebound_core::verdict::Verdict;
use rebound_core::wording::faults;
use rebound_eval::corrections::can_correct_outcome;
use rebound_eval::search::can_search;

use super::CardButtons;
use super::context::CardContext;
use crate::components::{Button, Icon, all, hint, maybe, nothing, row, tag, text, when, when_some};
use crate::features::chat::Chat;
use crate::features::compare;
use crate::features::lazy_loading::LazyAction;

/// Draws the buttons that stand under the run.
pub fn view(context: CardContext, run: &Run, verdict: Option<Verdict>) -> AnyView {
    let CardContext { app, pane, buttons, position } = context;
    let is_in_chat = buttons == CardButtons::Chat;
    if run.is_external() {
        let make = Button::new("Run it again here").icon(Icon::Play).class("small");
        let is_last_external = pane.run_at(position + 1).is_none_or(|next| !next.is_external());
        let may_make = is_in_chat && is_last_external && !run.start.tools.is_empty();
        return maybe(may_make.then(|| make.on_click(|| LazyAction::MakeWorld.perform())));
    }
    let went_badly = run.answer().is_none() || run.warnings().is_some();
    let again = (is_in_chat && went_badly).then(|| {
        let start = run.start.clone();
        when(move || pane.run_count() == position + 1, move || try_again(app.chat, start.clone()))
    });
    all([maybe(again), maybe((buttons != CardButtons::None).then(|| analysis_buttons(context, run, verdict)))])
}

/// Draws the "What if…" button of one step's card, which appears once the run has ended.
pub fn what_if(CardContext { pane, buttons, position, .. }: CardContext, step: StepIndex) -> AnyView {
    let run = pane.run_signals.with_untracked(|rows| rows.get(position).cloned());
    let Some(run) = run.filter(|_| buttons != CardButtons::None) else { return nothing() };
    let open = move || LazyAction::WhatIf(pane, position, step).perform();
    let button = move || Button::new("What if…").icon(Icon::Fork).class("small quiet").on_click(open);
    when(move || run.with(|run| run.outcome.is_some() && !run.is_external()), button)
}

/// Says on a call's card how it is known whether the call failed, with a button that puts a wrong guess right.
pub fn correction(CardContext { pane, position, .. }: CardContext, step: StepIndex) -> AnyView {
    let Some(run) = pane.run_signals.with_untracked(|rows| rows.get(position).cloned()) else { return nothing() };
    let standing = move || {
        run.with(|run| {
            let call = run.call_at(step).filter(|call| can_correct_outcome(run, call))?;
            Some((call.result.as_ref()?.known_from, call.has_failed()))
        })
    };
    when_some(standing, move |(known_from, has_failed)| {
        let note = match known_from {
            KnownFrom::Guess => "Nothing flagged this as a failure. Rebound guessed so from its wording.",
            KnownFrom::Tool => "Nothing flagged this as a failure, so Rebound took it for a result.",
            KnownFrom::User => "You have corrected whether this call failed.",
        };
        let button = Button::new(if has_failed { "It did not fail" } else { "It failed" }).class("small quiet");
        row([hint(note), button.on_click(move || LazyAction::CorrectOutcome(pane, position, step).perform())])
    })
}

fn analysis_buttons(
    CardContext { app, pane, position, .. }: CardContext,
    run: &Run,
    verdict: Option<Verdict>,
) -> AnyView {
    let what_if = app.what_if;
    let button = |label: &str, icon| Button::new(label).icon(icon).class("small quiet");
    let up_to_it = move || pane.read(|conversation| conversation.before(position + 1));
    let is_last_fork = run.start.fork.is_some();
    let beside = when(
        move || is_last_fork && what_if.shown_fork().is_some_and(|fork| fork.shows(&pane.shown())),
        move || button("Beside the original", Icon::Fork).on_click(move || what_if.show()),
    );
    // A new search would take the place of the map that this run is a cell of.
    let is_cell = pane.shows(&app.fault_search.inspected.shown());
    let search = (verdict.is_some_and(Verdict::is_good) && can_search(run) && !is_cell)
        .then(|| button("Find what breaks it", Icon::Bolt).on_click(move || LazyAction::Search(up_to_it()).perform()));
    let rival_preset = format!("Compare with {}", compare::rival_preset(run.policy()).name());
    let good_version = move || is_cell.then(|| app.fault_search.base.read(Conversation::clone));
    let buttons = [
        beside,
        maybe(search),
        button("Save as test", Icon::Check)
            .on_click(move || LazyAction::SaveAsTest(up_to_it(), good_version()).perform()),
        button(&rival_preset, Icon::Compare).on_click(move || LazyAction::Compare(up_to_it()).perform()),
    ];
    tag("div", "actions", buttons)
}

/// Draws the button that asks the question again as the Lab is set now, so that a change can be tried. A note beside it
/// says where that differs from the run.
fn try_again(chat: &'static Chat, start: Arc<RunStart>) -> AnyView {
    let question = start.scenario.question.clone();
    let changes = move || {
        let mut changed = faults::differences(&start.scenario, &chat.setup.scenario());
        changed.extend(chat.connection.model().filter(|model| model.name != start.model.name).map(|_| "model"));
        if changed.is_empty() { String::new() } else { format!("with your own {}, not this run's", list(changed)) }
    };
    let button = Button::new("Try again").icon(Icon::Retry).class("small");
    all([button.on_click(move || chat.ask(question.clone(), Origin::TriedAgain)), tag("span", "hint", [text(changes)])])
}
