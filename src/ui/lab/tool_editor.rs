//! Writing, trying and saving an own tool.

use std::time::Duration;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_core::base::document::compact;
use rebound_core::lab::tool_form::ToolForm;
use rebound_core::tools::own::schema::{self, Pasted};
use rebound_worlds::sample::catalogue;
use rebound_worlds::shipped;

use super::parameters;
use crate::browser::clock::BrowserClock;
use crate::browser::sandbox::FrameSandbox;
use crate::state::{Binding, Navigation, Setup, Unfinished, bind};
use crate::ui::kit::{
    Button, Icon, all, code_block, fold, hint, maybe, problem, row, section, text_area, text_field, watch,
};

pub fn view(setup: &'static Setup, navigation: &'static Navigation, position: Option<usize>) -> AnyView {
    let shelf = setup.shelf;
    let saved = position.and_then(|position| shelf.saved.with(|own| Some(own.tools.get(position)?.tool.clone())));
    let unfinished = shelf.unfinished.get().filter(|it| it.position == position).map(|it| it.form);
    let fresh = ToolForm::of(saved.clone().unwrap_or_else(shipped::example_tool));
    let form = Binding::new(unfinished.unwrap_or(fresh)).map(
        |form| form,
        move |form, changed: ToolForm| {
            shelf.unfinished.set(Some(Unfinished { position, form: changed.clone() }));
            *form = changed;
        },
    );
    let saving = form.clone();
    let (old_name, refusal) = (saved.map(|tool| tool.name), Binding::new(None::<String>));
    let (deleted, refused) = (old_name.clone(), refusal.clone());
    let close = move || {
        shelf.unfinished.set(None);
        navigation.dialog.set(None);
    };
    let save = move || match saving
        .get()
        .tool(&catalogue())
        .and_then(|tool| shelf.saved.update(|own| own.save(old_name.as_deref(), tool)))
    {
        Ok(()) => close(),
        Err(cause) => refusal.set(Some(format!("It cannot be saved: {cause}."))),
    };
    let delete = move |name: String| {
        Button::new("Delete for good").icon(Icon::Trash).class("small danger").on_click(move || {
            shelf.saved.update(|own| own.tools.retain(|saved| saved.tool.name != name));
            close();
        })
    };
    all([
        text_field("Name", form.field(|it| &mut it.name)),
        text_field("Description", form.field(|it| &mut it.description)),
        parameter_section(&form),
        text_area("JavaScript body", "mono", 8, form.field(|it| &mut it.body)),
        hint(
            "It gets args, may await, and returns text or JSON. Throw new BadInput(\"…\") or new Unavailable(\"…\") to fail on purpose. It has no network, no storage and no page.",
        ),
        trial(setup, form),
        watch(move || refused.get(), |cause| maybe(cause.map(|cause| problem(&cause)))),
        row([
            Button::new("Save the tool").class("primary").on_click(save),
            Button::new("Discard changes").class("quiet").on_click(close),
        ]),
        maybe(deleted.map(|name| fold("Delete this tool", move || delete(name.clone())))),
    ])
}

fn parameter_section(form: &Binding<ToolForm>) -> AnyView {
    let (pasted_into, watched) = (form.clone(), form.clone());
    let warnings = move || schema::warnings(&watched.get().parameters());
    let parts = [
        parameters::form(form.field(|it| &mut it.rows)),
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
        let read = schema::read_pasted(&text.get());
        if let Ok([only]) = read.as_deref() {
            form.update(|form| form.take(only.clone()));
        }
        outcome.set(read);
    };
    let draw = move |read: Result<Vec<Pasted>, String>| match read {
        Err(cause) => problem(&format!("It cannot be used: {cause}.")),
        Ok(tools) if tools.len() > 1 => {
            row([hint("Which one?"), all(tools.into_iter().map(|it| choice(&chosen_into, it)))])
        }
        Ok(_) => maybe(None),
    };
    all([area, row([Button::new("Use this JSON").class("small").on_click(apply)]), watch(move || shown.get(), draw)])
}

fn choice(form: &Binding<ToolForm>, pasted: Pasted) -> AnyView {
    let (form, button) = (form.clone(), Button::new(pasted.name.as_deref().unwrap_or("No name")).class("small"));
    button.on_click(move || form.update(|form| form.take(pasted.clone())))
}

fn trial(setup: &'static Setup, form: Binding<ToolForm>) -> AnyView {
    // Until the user writes their own, the arguments follow the parameters.
    let (written, outcome) = (Binding::new(None::<String>), Binding::new(String::new()));
    let (own, sampled, shown) = (written.clone(), form.clone(), outcome.clone());
    let arguments = bind(
        move || own.get().unwrap_or_else(|| compact(&schema::sample_arguments(&sampled.get().parameters()))),
        move |text| written.set(Some(text)),
    );
    let area = text_area("Sample arguments", "mono", 2, arguments.clone());
    let run = move || {
        let limit = Duration::from_secs(setup.lab(|lab| lab.scenario.policy.limits.tool_timeout_s).into());
        let (form, arguments, outcome) = (form.get(), arguments.get(), outcome.clone());
        outcome.set("Running…".into());
        spawn_local(async move {
            outcome.set(form.try_out(&arguments, &catalogue(), &FrameSandbox, &BrowserClock, limit).await)
        });
    };
    let result = watch(move || shown.get(), |text| maybe((!text.is_empty()).then(|| code_block(&text))));
    all([
        area,
        row([Button::new("Try it").icon(Icon::Play).on_click(run)]),
        view! { <div role="status">{result}</div> }.into_any(),
    ])
}
