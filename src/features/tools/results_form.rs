//! Draws an own tool's table of example results as a form.

use leptos::prelude::*;
use rebound_core::tools::custom::form::ResultRow;

use crate::components::{Binding, Button, Icon, all, each, hint, row, switch, tag, text_area};
use crate::features::undo::{Undo, undo_bar};

/// Draws a row of fields for each result, and a button that adds one.
pub fn form(rows: Binding<Vec<ResultRow>>) -> AnyView {
    let (counted, added, undo) = (rows.clone(), rows.clone(), Undo::default());
    let add = Button::new("Add a result").icon(Icon::Plus).class("small");
    all([
        hint(
            "A call gets the result of the row whose arguments it has. For example, {\"city\": \"Oslo\"} answers every call about Oslo. A row with no arguments answers all other calls.",
        ),
        each(move || counted.get().len(), move |position| line(undo, rows.clone(), position)),
        row([add.on_click(move || added.update(|rows| rows.push(ResultRow::default()))), undo_bar(undo)]),
    ])
}

fn line(undo: Undo, rows: Binding<Vec<ResultRow>>, position: usize) -> AnyView {
    let item = rows.item(position, ResultRow::default());
    let remove = Button::icon_only(Icon::Trash, "Remove this result");
    let fields = [
        text_area("When given (JSON)", "mono", 2, item.field(|it| &mut it.arguments)),
        text_area("Result", "mono", 2, item.field(|it| &mut it.result)),
        switch("No other arguments", "", item.field(|it| &mut it.exact)),
        switch("Fails", "", item.field(|it| &mut it.fails)),
        remove.on_click(move || undo.remove(&rows, position, |_| "Removed a result.".into())),
    ];
    tag("div", "parameter", fields)
}
