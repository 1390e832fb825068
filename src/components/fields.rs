//! Draws labelled inputs. Each applies what is typed at once.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicU32, Ordering};

use leptos::ev::{Event, SubmitEvent};
use leptos::html::{Input, Select};
use leptos::prelude::*;
use web_sys::{HtmlInputElement, HtmlSelectElement};

use super::{Binding, LiveEdit, all, hint, maybe, text_tag, when_some};

/// Draws a label and its control, to which it gives an id. The label stands beside its control, not around it, so that
/// its text is the name alone.
fn field(label: &str, class: &'static str, control: Box<dyn FnOnce(String) -> AnyView + '_>) -> AnyView {
    static FIELDS: AtomicU32 = AtomicU32::new(0);
    let id = format!("field-{}", FIELDS.fetch_add(1, Ordering::Relaxed));
    let control = control(id.clone());
    view! { <div class=class><label for=id>{label.to_owned()}</label> {control}</div> }.into_any()
}

/// Draws a row of fields that Enter submits.
pub fn form(children: impl Into<Vec<AnyView>>, submit: impl Fn() + 'static) -> AnyView {
    fn erased(children: Vec<AnyView>, submit: Box<dyn Fn()>) -> AnyView {
        let submitted = move |event: SubmitEvent| {
            event.prevent_default();
            untrack(&submit);
        };
        view! { <form class="row" on:submit=submitted>{children}</form> }.into_any()
    }
    erased(children.into(), Box::new(submit))
}

/// Draws a switch that turns something on and off, with its explanation unless that is empty.
pub fn switch(label: &str, explanation: &str, on: Binding<bool>) -> AnyView {
    let shown = on.clone();
    view! {
        <div class="switch">
            <button type="button" role="switch" aria-checked=move || shown.get().to_string() on:click=move |_| on.update(|on| *on = !*on)>
                {label.to_owned()}
            </button>
            {maybe((!explanation.is_empty()).then(|| hint(explanation)))}
        </div>
    }
    .into_any()
}

/// Draws a drop-down list. `chosen` is a position in `options`.
pub fn select(label: &str, options: Vec<String>, chosen: Binding<usize>) -> AnyView {
    select_or(label, options, chosen, Box::new(String::new))
}

/// Draws a drop-down list that may have nothing chosen. While `chosen` is past the end of `options`, it shows
/// `otherwise`, which cannot be picked.
pub fn select_or(
    label: &str,
    options: Vec<String>,
    chosen: Binding<usize>,
    otherwise: Box<dyn Fn() -> String + Send + Sync>,
) -> AnyView {
    let (outside, count) = (chosen.clone(), options.len());
    let stand_in = when_some(
        move || (outside.get() >= count).then(&otherwise),
        |name| view! { <option disabled=true selected=true>{name}</option> }.into_any(),
    );
    drop_down(label, all([option_tags(&options), stand_in]), count, chosen)
}

/// Draws a drop-down list whose options stand under headings. `chosen` counts through all the groups.
pub fn grouped_select(label: &str, groups: &[(&'static str, Vec<String>)], chosen: Binding<usize>) -> AnyView {
    let filled = groups.iter().filter(|(_, options)| !options.is_empty());
    let drawn =
        all(filled
            .map(|(title, options)| view! { <optgroup label=*title>{option_tags(options)}</optgroup> }.into_any()));
    drop_down(label, drawn, groups.iter().map(|(_, options)| options.len()).sum(), chosen)
}

fn option_tags(names: &[String]) -> AnyView {
    all(names.iter().map(|name| text_tag("option", "", name)))
}

fn drop_down(label: &str, options: AnyView, count: usize, chosen: Binding<usize>) -> AnyView {
    let (node, shown) = (NodeRef::<Select>::new(), chosen.clone());
    Effect::new(move || {
        if let Some((select, position)) = node.get().zip(Some(shown.get()).filter(|position| *position < count)) {
            select.set_selected_index(position as i32);
        }
    });
    let change = move |event: Event| {
        chosen.set(event_target::<HtmlSelectElement>(&event).selected_index().try_into().unwrap_or(0))
    };
    field(
        label,
        "field",
        Box::new(|id| view! { <select id=id node_ref=node on:change=change>{options}</select> }.into_any()),
    )
}

/// Draws a field for one line of text.
pub fn text_field(label: &str, value: Binding<String>) -> AnyView {
    line_field(label, "text", value)
}

/// Draws a field for one line of text, whose characters are hidden.
pub fn secret_field(label: &str, value: Binding<String>) -> AnyView {
    line_field(label, "password", value)
}

fn line_field(label: &str, kind: &'static str, value: Binding<String>) -> AnyView {
    let shown = value.clone();
    let typed = move |event: Event| value.set(event_target_value(&event));
    let input = |id| view! { <input id=id type=kind autocomplete="off" spellcheck="false" prop:value=move || shown.get() on:input=typed /> };
    field(label, "field wide", Box::new(|id| input(id).into_any()))
}

/// Draws a field for several lines of text.
pub fn text_area(label: &str, class: &'static str, rows: u8, value: Binding<String>) -> AnyView {
    let shown = value.clone();
    let typed = move |event: Event| value.set(event_target_value(&event));
    let area = |id| view! { <textarea id=id class=class rows=rows spellcheck="false" prop:value=move || shown.get() on:input=typed /> };
    field(label, "field wide", Box::new(|id| area(id).into_any()))
}

/// Draws a field for a number. A value out of range is not applied while it is being typed, and is brought into range
/// when the field is left. A field that is left empty keeps the value that it had.
pub fn number(label: &str, range: RangeInclusive<f64>, step: f64, value: Binding<f64>) -> AnyView {
    let (node, least, most) = (NodeRef::<Input>::new(), *range.start(), *range.end());
    let edit = LiveEdit::new(value.clone());
    let (shown, watched, on_input, on_blur) = (value.clone(), edit.clone(), edit.clone(), edit.clone());
    Effect::new(move || {
        let shown = shown.get();
        // Writing back what the user's own typing saved would turn a half-typed "0." into "0".
        node.get().filter(|_| !watched.has_saved(&shown)).inspect(|input| input.set_value_as_number(shown));
    });
    let typed = move |event: Event| {
        let typed = event_target::<HtmlInputElement>(&event).value_as_number();
        on_input.typed((range.contains(&typed) && (step < 1.0 || typed.fract() == 0.0)).then_some(typed));
    };
    let left = move |event: Event| {
        edit.end();
        let input: HtmlInputElement = event_target(&event);
        if input.value_as_number().is_finite() {
            value.set(input.value_as_number().max(least).min(most));
        }
        input.set_value_as_number(untrack(|| value.get()));
    };
    let [least, most, step] = [least, most, step].map(|number| number.to_string());
    let input = |id| view! { <input id=id type="number" min=least max=most step=step node_ref=node on:input=typed on:change=left on:blur=move |_| on_blur.end() /> };
    field(label, "field", Box::new(|id| input(id).into_any()))
}

/// Draws a [`number`] field that takes only whole numbers.
pub fn whole_number(label: &str, range: RangeInclusive<u32>, value: Binding<u32>) -> AnyView {
    let value = value.map(f64::from, |whole, typed: f64| *whole = typed.round() as u32);
    number(label, f64::from(*range.start())..=f64::from(*range.end()), 1.0, value)
}
