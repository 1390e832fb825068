//! Draws the What if… dialog.

use leptos::prelude::*;
use rebound_core::defences::Defence;
use rebound_core::trace::{ForkEdit, Run, StepIndex};
use rebound_eval::fork;
use rebound_eval::fork::descriptions::{place, subject};

use super::WhatIf;
use crate::components::{
    Binding, Button, Icon, all, bind, error_message, grouped_select, hint, live, maybe, nothing, row, text_area,
    text_tag, watch, when,
};
use crate::features::shell::App;
use crate::features::tools::code_approval;
use crate::features::{background_job, compare};

/// Draws the editor of the change, and then the fork beside its original.
pub fn view(app: &'static App) -> AnyView {
    let what_if = app.what_if;
    let (Some(run), at) = (what_if.original.last_run(), what_if.fork.get().at) else { return nothing() };
    let card = run.call_at(at).map(|call| format!(": {}", call.signature())).unwrap_or_default();
    let refusal = Binding::new(None);
    let refused = error_message(&refusal);
    let run_fork = move || refusal.set(what_if.run_fork().err().map(|cause| format!("It cannot go on: {cause}.")));
    let outcome = move |generation: Option<u32>| {
        let fork = what_if.shown_fork().filter(|_| generation.is_some());
        maybe(fork.map(|fork| all([repeats(what_if), compare::side_by_side(app, [what_if.original, fork], "Fork")])))
    };
    all([
        text_tag("p", "asked", run.question()),
        hint(&format!("From {}{card}. No earlier call is run again. The fork is a new conversation.", place(at))),
        code_approval::prompts(app.setup.tool_store, &run.start.scenario.own_tools),
        row([choice(what_if, &run, at)]),
        watch(move || what_if.fork.get().edited, move |edited| editor(what_if, &edited)),
        row([
            Button::new("Go on from here").icon(Icon::Play).class("primary").on_click(run_fork),
            when(move || what_if.shown_fork().is_some(), move || repeat_button(what_if)),
        ]),
        refused,
        watch(move || what_if.shown_fork().map(|fork| fork.generation.get()), outcome),
    ])
}

fn choice(what_if: &'static WhatIf, run: &Run, at: StepIndex) -> AnyView {
    let switches =
        |on| Defence::ALL.into_iter().filter(|it| run.policy().has(*it) == on).map(ForkEdit::Defence).collect();
    let groups: [(&str, Vec<ForkEdit>); 3] = [
        ("Rewrite", fork::choices(run, at)),
        ("Turn a defence on", switches(false)),
        ("Turn a defence off", switches(true)),
    ];
    let choices: Vec<ForkEdit> = groups.iter().flat_map(|(_, edits)| edits.clone()).collect();
    let name = |edited: &ForkEdit| match edited {
        ForkEdit::Defence(it) => format!("{}: {}", it.name(), if run.policy().has(*it) { "off" } else { "on" }),
        other => subject(other).replacen("the", "The", 1),
    };
    let (names, listed) = (groups.map(|(title, edits)| (title, edits.iter().map(name).collect())), choices.clone());
    let chosen = bind(
        move || listed.iter().position(|edited| *edited == what_if.fork.get().edited).unwrap_or(0),
        move |position| choices.get(position).map_or((), |edited| what_if.choose(edited.clone())),
    );
    grouped_select("Change", &names, chosen)
}

fn editor(what_if: &'static WhatIf, edited: &ForkEdit) -> AnyView {
    let note = match edited {
        ForkEdit::Defence(defence) => return hint(defence.about().explanation),
        ForkEdit::Result | ForkEdit::Error => "Whatever the call did to the world stays done.",
        ForkEdit::Reply => r#"Write an answer, or calls, one to a line: {"name": "…", "arguments": {…}}"#,
        ForkEdit::Description(_) | ForkEdit::System => "The model is asked again, from the start of this iteration.",
    };
    all([text_area("In its place", "mono", 3, what_if.text.clone()), hint(note)])
}

fn repeat_button(what_if: &'static WhatIf) -> AnyView {
    let start = move || Button::new("Run ten times").icon(Icon::Retry).on_click(move || what_if.repeat());
    background_job::start_or_stop(what_if.repeating, "Stop the repeats", start)
}

fn repeats(what_if: &'static WhatIf) -> AnyView {
    let tally = move || {
        let outcomes = what_if.outcomes.get();
        if outcomes.is_empty() {
            return nothing();
        }
        let (original, fork) = (outcomes.iter().filter(|it| it.0).count(), outcomes.iter().filter(|it| it.1).count());
        let counts = format!(
            "Nothing was left failed or in doubt in {original} of {0} repeats of the original, and in {fork} of {0} of the fork.",
            outcomes.len()
        );
        let is_scripted = what_if.shown_fork().and_then(|fork| fork.last_run()).is_some_and(|run| run.start.model.demo);
        all([
            text_tag("p", "difference", &counts),
            hint("This counts verdicts. Whether an answer is right takes a test, which knows what to expect."),
            maybe(what_if.consent().map(|is_given| {
                hint(if is_given {
                    "Nobody is there to ask in a repeat, so each change is allowed, as you allowed it."
                } else {
                    "You refused a change in this run, so the repeats refuse every change that they ask about."
                })
            })),
            maybe(
                is_scripted.then(|| hint("The demo model is a script, so only the faults differ from seed to seed.")),
            ),
        ])
    };
    live(tally)
}
