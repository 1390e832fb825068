//! Headings, notes, badges and the other small things that only show text.

use leptos::html::custom;
use leptos::prelude::*;

use super::{Binding, Icon, all, when, when_some};

/// How something went. Its colour never stands alone.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Good,
    /// It worked, with help.
    Helped,
    /// Calm while the run may still recover, and serious once it has not.
    Trouble,
    Serious,
    Fault,
    Defence,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Good => "good",
            Self::Helped => "helped",
            Self::Trouble => "trouble",
            Self::Serious => "danger",
            Self::Fault => "fault",
            Self::Defence => "defence",
        }
    }
}

/// An element with nothing but a class and children.
pub fn tag(name: &'static str, class: &str, children: impl Into<Vec<AnyView>>) -> AnyView {
    fn erased(name: &'static str, class: &str, children: Vec<AnyView>) -> AnyView {
        custom(name).class((!class.is_empty()).then(|| class.to_owned())).child(children).into_any()
    }
    erased(name, class, children.into())
}

/// An element with nothing but a class and a text.
pub fn text_tag(name: &'static str, class: &str, text: &str) -> AnyView {
    tag(name, class, [text.to_owned().into_any()])
}

pub fn row(children: impl Into<Vec<AnyView>>) -> AnyView {
    tag("div", "row", children)
}

pub fn hint(text: &str) -> AnyView {
    text_tag("p", "hint", text)
}

pub fn problem(text: &str) -> AnyView {
    view! { <p class="problem" role="alert">{Icon::Warning.view()} {text_tag("span", "", text)}</p> }.into_any()
}

pub fn badge(tone: Tone, icon: Icon, text: &str) -> AnyView {
    tag("span", &format!("badge {}", tone.class()), [icon.view(), text.to_owned().into_any()])
}

pub fn bullets(items: Vec<String>) -> AnyView {
    tag("ul", "bullets", items.iter().map(|item| text_tag("li", "", item)).collect::<Vec<_>>())
}

/// A caption beside a value.
pub fn labelled(caption: &str, value: AnyView) -> AnyView {
    tag("div", "labelled", [text_tag("span", "caption", caption), tag("div", "", [value])])
}

/// Two things to compare, each under its caption. They stack where there is no room.
pub fn side_by_side(sides: [(&str, AnyView); 2]) -> AnyView {
    tag("div", "pair", sides.map(|(caption, content)| tag("div", "", [text_tag("p", "caption", caption), content])))
}

pub fn section(title: &str, children: impl Into<Vec<AnyView>>) -> AnyView {
    tag("section", "section", [text_tag("h2", "", title), all(children.into())])
}

/// To another site, or to a page of ours if `href` is a fragment.
pub fn link(href: &str, class: &'static str, content: AnyView) -> AnyView {
    let target = (!href.starts_with('#')).then_some("_blank");
    view! { <a href=href.to_owned() class=class target=target rel="noopener noreferrer">{content}</a> }.into_any()
}

/// Closed at first. Its content is only drawn while it is open.
pub fn fold(title: &str, content: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    fn erased(title: &str, content: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
        let open = Binding::new(false);
        let shown = open.clone();
        let toggled =
            move |event: leptos::ev::Event| open.set(event_target::<web_sys::HtmlDetailsElement>(&event).open());
        view! { <details class="fold" on:toggle=toggled>{text_tag("summary", "", title)} {when(move || shown.get(), content)}</details> }.into_any()
    }
    erased(title, Box::new(content))
}

/// `share` is from 0 to 1.
pub fn progress(label: &'static str, share: f64) -> AnyView {
    view! { <progress aria-label=label value=share.to_string() /> }.into_any()
}

/// The first cell of each row is its heading. It scrolls sideways where it does not fit.
pub fn table(label: &'static str, columns: &[&str], rows: Vec<Vec<AnyView>>) -> AnyView {
    let head = tag("tr", "", columns.iter().map(|column| text_tag("th", "", column)).collect::<Vec<_>>());
    let cell = |(position, content)| tag(if position == 0 { "th" } else { "td" }, "", [content]);
    let line = |cells: Vec<AnyView>| tag("tr", "", cells.into_iter().enumerate().map(cell).collect::<Vec<_>>());
    let parts = [tag("thead", "", [head]), tag("tbody", "", rows.into_iter().map(line).collect::<Vec<_>>())];
    view! { <div class="table" role="group" aria-label=label tabindex="0">{tag("table", "", parts)}</div> }.into_any()
}

/// Why something could not be done, for as long as there is a reason.
pub fn error_message(cause: &Binding<Option<String>>) -> AnyView {
    let cause = cause.clone();
    when_some(move || cause.get(), |cause| problem(&cause))
}
