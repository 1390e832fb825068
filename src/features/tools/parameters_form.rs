//! Draws an own tool's parameters as a form.

use leptos::prelude::*;
use rebound_base::json::text_at;
use rebound_base::text::quote;
use rebound_core::tools::custom::parameters::{FORM_TYPES, Parameter};
use serde_json::json;

use crate::components::{Binding, Button, Icon, all, each, row, select_or, switch, tag, text_field};
use crate::features::undo::{Undo, undo_bar};

/// Draws a row of fields for each parameter, and a button that adds one.
pub fn form(rows: Binding<Vec<Parameter>>) -> AnyView {
    let (counted, added) = (rows.clone(), rows.clone());
    let add = Button::new("Add a parameter").icon(Icon::Plus).class("small");
    // The form has its own Undo, since the page's is behind the dialog, and this one means nothing without the form.
    let undo = Undo::default();
    all([
        each(move || counted.get().len(), move |position| line(undo, rows.clone(), position)),
        row([add.on_click(move || added.update(|rows| rows.push(blank()))), undo_bar(undo)]),
    ])
}

fn blank() -> Parameter {
    Parameter { name: String::new(), required: true, schema: json!({ "type": "string" }) }
}

fn line(undo: Undo, rows: Binding<Vec<Parameter>>, position: usize) -> AnyView {
    let parameter = rows.item(position, blank());
    let keyword = |keyword: &'static str| {
        parameter.map(
            move |it| text_at(&it.schema, &format!("/{keyword}")),
            move |it, text: String| {
                if let Some(fields) = it.schema.as_object_mut() {
                    fields.insert(keyword.into(), text.into());
                }
            },
        )
    };
    let types = FORM_TYPES.map(str::to_owned).to_vec();
    let kind = keyword("type").position_in(types.clone(), usize::MAX);
    let parts = [
        text_field("Parameter", parameter.field(|it| &mut it.name)),
        select_or("Type", types, kind, Box::new(|| "as in its schema".into())),
        text_field("Meaning", keyword("description")),
        switch("Required", "", parameter.field(|it| &mut it.required)),
        Button::icon_only(Icon::Trash, "Remove this parameter")
            .on_click(move || undo.remove(&rows, position, |it| format!("Removed the parameter {}.", quote(&it.name)))),
    ];
    tag("div", "parameter", parts)
}
