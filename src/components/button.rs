//! Draws buttons, among them those that copy a text or open a file.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use leptos::ev::Event;
use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::versioned::{FileFormat, ReadError};
use web_sys::HtmlInputElement;

use super::{Binding, Icon, maybe, text};
use crate::platform::{clipboard, files, pending_work};

type Condition = Option<Arc<dyn Fn() -> bool + Send + Sync>>;

/// A builder for a button. [`Button::on_click`] or [`Button::submits`] turns it into a view.
pub struct Button {
    label: String,
    icon: Option<Icon>,
    class: &'static str,
    disabled: Condition,
    expanded: Condition,
    pressed: Condition,
}

impl Button {
    /// Starts a plain button with this label.
    pub fn new(label: &str) -> Self {
        Self { label: label.into(), icon: None, class: "", disabled: None, expanded: None, pressed: None }
    }

    /// Starts a button that shows only an icon. The label is still its accessible name, and its tooltip.
    pub fn icon_only(icon: Icon, label: &str) -> Self {
        Self::new(label).icon(icon).class("bare")
    }

    /// Puts an icon before the label.
    pub fn icon(self, icon: Icon) -> Self {
        Self { icon: Some(icon), ..self }
    }

    /// Sets the button's CSS classes, which style/controls.css defines.
    pub fn class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    /// Disables the button for as long as `when` holds.
    pub fn disabled(self, when: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { disabled: Some(Arc::new(when)), ..self }
    }

    /// Tells screen readers whether the thing that this button opens is open.
    pub fn expanded(self, when: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { expanded: Some(Arc::new(when)), ..self }
    }

    /// Makes it a toggle button, which is shown as pressed for as long as `when` holds.
    pub fn pressed(self, when: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { pressed: Some(Arc::new(when)), ..self }
    }

    /// Draws the button, which runs `action` when it is clicked.
    pub fn on_click(self, action: impl Fn() + 'static) -> AnyView {
        self.view("button", Box::new(action))
    }

    /// Draws the button as the one that submits the [`form`](super::form) around it.
    pub fn submits(self) -> AnyView {
        self.view("submit", Box::new(|| ()))
    }

    fn view(self, kind: &'static str, action: Box<dyn Fn()>) -> AnyView {
        let Self { label, icon, class, disabled, expanded, pressed } = self;
        let tooltip = (class.contains("bare") || class.contains("shrinks")).then(|| label.clone());
        view! {
            <button
                type=kind
                class=format!("button {class}")
                title=tooltip
                disabled=move || disabled.as_ref().is_some_and(|when| when())
                aria-expanded=move || expanded.as_ref().map(|when| when().to_string())
                aria-pressed=move || pressed.as_ref().map(|when| when().to_string())
                on:click=move |_| untrack(&action)
            >
                {maybe(icon.map(Icon::view))}
                <span>{label}</span>
            </button>
        }
        .into_any()
    }
}

/// Draws a button that copies a text to the clipboard, and says whether that worked. `content` gives `None` when there
/// is nothing to copy.
pub fn copy_button(label: &str, content: Box<dyn Fn() -> Option<String>>) -> AnyView {
    let outcome = Binding::new("");
    let shown = outcome.clone();
    let copy = move || {
        let (Some(content), outcome) = (content(), outcome.clone()) else { return };
        spawn_local(async move {
            outcome.set(if clipboard::copy(&content).await {
                "Copied"
            } else {
                "The browser refused. Select the text and copy it."
            });
            set_timeout(move || outcome.set(""), Duration::from_secs(3));
        });
    };
    view! {
        <span class="copy">
            {Button::new(label).icon(Icon::Copy).class("small").on_click(copy)}
            <span aria-live="polite">{text(move || shown.get().into())}</span>
        </span>
    }
    .into_any()
}

/// Opens a file, given its name and its text.
type Opener = Rc<dyn Fn(&str, &str) -> Result<(), ReadError>>;

/// Reads a file and opens it, or gives a sentence that says why it could not be opened.
async fn open_file(file: &gloo_file::File, format: &'static FileFormat, open: Opener) -> Result<(), String> {
    let opened = files::read(file, format).await.and_then(|text| untrack(|| open(&file.name(), &text)));
    opened.map_err(|error| format!("{} could not be opened: {error}.", file.name()))
}

/// Draws a button that picks one file and opens it. `report` gets a sentence that says why the file could not be
/// opened, or `None` if it was.
pub fn file_button(
    label: &'static str,
    format: &'static FileFormat,
    open: Opener,
    report: Rc<dyn Fn(Option<String>)>,
) -> AnyView {
    file_picker(
        label,
        Box::new(move |file| {
            let (open, report) = (open.clone(), report.clone());
            spawn_local(async move {
                let _pending = pending_work::begin(format!("opening {}", file.name()));
                report(
                    open_file(&file, format, open).await.err().map(|refusal| format!("{refusal} Nothing was changed.")),
                );
            });
        }),
    )
}

/// Draws a button that picks one file, and hands it to `take` unread.
pub fn file_picker(label: &'static str, take: Box<dyn Fn(gloo_file::File)>) -> AnyView {
    let chosen = move |event: Event| {
        let input: HtmlInputElement = event_target(&event);
        let Some(file) = input.files().and_then(|files| files.get(0)).map(gloo_file::File::from) else { return };
        // The input is cleared, or else choosing the same file again would not count as a change.
        input.set_value("");
        take(file);
    };
    view! {
        <label class="button">
            {Icon::Upload.view()}
            <span>{label}</span>
            <input class="unseen" type="file" accept=".json,.jsonl,.ndjson,.traj,.csv,.tsv,.txt" on:change=chosen />
        </label>
    }
    .into_any()
}
