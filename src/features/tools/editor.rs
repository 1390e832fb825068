//! Draws the dialog in which an own tool is written, tried and saved.

use std::rc::Rc;
use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::versioned::compact;
use rebound_core::tools::custom::form::{ToolForm, ToolTester};
use rebound_core::tools::custom::parameters::{self, PastedDefinition};
use rebound_core::tools::custom::sample_arguments;
use rebound_demo::sample::catalogue;

use super::{ToolStore, effect, results_form};
use crate::components::{
    Binding, Button, Icon, all, bind, code_block, fold, hint, maybe, nothing, problem, row, section, switch, tag,
    text_area, text_field, watch, when_some,
};
use crate::features::lab::RunSetup;
use crate::features::shell::Navigation;
use crate::platform::clock::BrowserClock;
use crate::platform::sandbox::FrameSandbox;

/// Draws the editor of the saved tool named `name`, or with an empty name, of a new one.
pub fn view(setup: &'static RunSetup, navigation: &'static Navigation, name: String) -> AnyView {
    let (tool_store, form) = (setup.tool_store, setup.tool_store.form(&name));
    let refusal = Binding::new(None::<(ToolForm, String)>);
    let (saving, refused, current) = (form.clone(), refusal.clone(), form.clone());
    let closing = |act: fn(&ToolStore, &str)| {
        let name = name.clone();
        move || {
            act(tool_store, &name);
            navigation.dialog.set(None);
        }
    };
    let discard = Button::new("Discard changes").class("quiet").on_click(closing(ToolStore::discard_changes));
    let delete = Button::new("Delete this tool").icon(Icon::Trash).class("quiet");
    let delete = maybe((!name.is_empty()).then(|| delete.on_click(closing(ToolStore::delete))));
    let save = move || match saving.get().tool(&catalogue()).and_then(|tool| tool_store.save(&name, tool)) {
        Ok(()) => navigation.dialog.set(None),
        Err(cause) => refusal.set(Some((saving.get(), format!("It cannot be saved: {cause}.")))),
    };
    let definition = [
        text_field("Name", form.field(|it| &mut it.name)),
        text_field("Description", form.field(|it| &mut it.description)),
        effect_choice(&form),
        parameter_section(&form),
        write_rules(form.clone()),
    ];
    all([
        tag(
            "div",
            "editor",
            [tag("div", "stack", definition), tag("div", "stack", [answering(&form), try_out(setup, form)])],
        ),
        when_some(move || refused.get().filter(|(form, _)| *form == current.get()), |(_, cause)| problem(&cause)),
        row([Button::new("Save the tool").class("primary").on_click(save), discard, delete]),
    ])
}

fn answering(form: &Binding<ToolForm>) -> AnyView {
    const ABOUT_THE_BODY: &str = "It gets args and state, may await, and returns text or JSON. Throw new BadInput(\"…\") or \
                                  new Unavailable(\"…\") to fail on purpose. It has no network, no storage and no page.";
    let (uses_table, form) = (form.field(|it| &mut it.uses_table), form.clone());
    let draw = move |uses_table| match uses_table {
        true => results_form::form(form.field(|it| &mut it.results)),
        false => all([text_area("JavaScript body", "mono", 12, form.field(|it| &mut it.body)), hint(ABOUT_THE_BODY)]),
    };
    all([switch("Answer from a table", "", uses_table.clone()), watch(move || uses_table.get(), draw)])
}

fn effect_choice(form: &Binding<ToolForm>) -> AnyView {
    const ABOUT: &str =
        "A repeatable tool changes something, but twice is the same as once. One that writes does it again.";
    let watched = form.clone();
    let unstated = move || {
        let tool = watched.get().tool(&catalogue()).ok().filter(|tool| tool.effect.is_none())?;
        Some(format!("Until you state it, its effect is: {}.", effect::words(&tool.metadata())))
    };
    all([
        effect::choice("Effect", form.field(|it| &mut it.effect)),
        watch(unstated, |unstated| hint(format!("{} {ABOUT}", unstated.unwrap_or_default()).trim())),
    ])
}

/// Draws the fields that Safe writes can use, for a tool that changes things.
fn write_rules(form: Binding<ToolForm>) -> AnyView {
    fold("If its reply is lost", move || {
        all([
            text_field("Key", form.field(|it| &mut it.key)),
            hint(
                "The parameters that make two calls the same write, such as: order_id, amount. With none, all of them do.",
            ),
            text_field("Lookup that checks it", form.field(|it| &mut it.check.tool)),
            text_field("Field that it changes", form.field(|it| &mut it.check.changes)),
            hint(
                "Such as get_order and /refunded. The lookup runs before the write, and again if no reply comes. \
                 The write is only sent again if that field is as it was.",
            ),
        ])
    })
}

fn parameter_section(form: &Binding<ToolForm>) -> AnyView {
    let (pasted_into, watched) = (form.clone(), form.clone());
    let warnings = move || parameters::warnings(&watched.get().parameters());
    let parts = [
        super::parameters_form::form(form.field(|it| &mut it.rows)),
        fold("Paste JSON instead", move || paste(pasted_into.clone())),
        watch(warnings, |warnings| all(warnings.iter().map(|warning| problem(warning)))),
    ];
    section("Parameters", parts)
}

fn paste(form: Binding<ToolForm>) -> AnyView {
    let text = Binding::new(format!("{:#}", form.get().parameters()));
    let area = text_area("A JSON Schema, or one or more tool definitions", "mono", 8, text.clone());
    let outcome = Binding::new(Ok(Vec::new()));
    let (shown, chosen_into) = (outcome.clone(), form.clone());
    let apply = move || {
        let read = parameters::read_pasted(&text.get());
        if let Ok([only]) = read.as_deref() {
            form.update(|form| form.take(only.clone()));
        }
        outcome.set(read);
    };
    let draw = move |read: Result<Vec<PastedDefinition>, String>| match read {
        Err(cause) => problem(&format!("It cannot be used: {cause}.")),
        Ok(tools) if tools.len() > 1 => {
            row([hint("Which one?"), all(tools.into_iter().map(|it| choice(&chosen_into, it)))])
        }
        Ok(_) => nothing(),
    };
    all([area, row([Button::new("Use this JSON").class("small").on_click(apply)]), watch(move || shown.get(), draw)])
}

fn choice(form: &Binding<ToolForm>, pasted: PastedDefinition) -> AnyView {
    let (form, button) = (form.clone(), Button::new(pasted.name.as_deref().unwrap_or("No name")).class("small"));
    button.on_click(move || form.update(|form| form.take(pasted.clone())))
}

/// The result of trying a form on its sample arguments. It is shown only while both are unchanged.
#[derive(Clone)]
struct TestResult {
    input: (ToolForm, String),
    told: String,
}

fn try_out(setup: &'static RunSetup, form: Binding<ToolForm>) -> AnyView {
    // Until the user writes their own, the arguments follow the parameters.
    let (written, outcome) = (Binding::new(None::<String>), Binding::new(None::<TestResult>));
    let (own, sampled, shown) = (written.clone(), form.clone(), outcome.clone());
    let arguments = bind(
        move || own.get().unwrap_or_else(|| compact(&sample_arguments(&sampled.get().parameters()))),
        move |text| written.set(Some(text)),
    );
    let area = text_area("Sample arguments", "mono", 2, arguments.clone());
    let input = move || (form.get(), arguments.get());
    let current = input.clone();
    let run = move || {
        let limit = Duration::from_secs(setup.lab(|lab| lab.scenario.policy.limits.tool_timeout_s).into());
        let (input, outcome, state) = (input(), outcome.clone(), setup.scenario().state);
        outcome.set(Some(TestResult { input: input.clone(), told: "Running…".into() }));
        spawn_local(async move {
            let (form, arguments) = &input;
            let tester = ToolTester {
                built_in: &catalogue(),
                sandbox: Rc::new(FrameSandbox),
                clock: &BrowserClock,
                limit,
                state,
            };
            let told = form.try_out(arguments, tester).await;
            outcome.update(|shown| {
                shown.iter_mut().filter(|it| it.input == input).for_each(|it| it.told.clone_from(&told))
            });
        });
    };
    let still_true = move || shown.get().filter(|tried| tried.input == current()).map(|tried| tried.told);
    let result = when_some(still_true, |told| code_block(&told));
    all([
        area,
        row([Button::new("Try it").icon(Icon::Play).on_click(run)]),
        view! { <div role="status">{result}</div> }.into_any(),
    ])
}
