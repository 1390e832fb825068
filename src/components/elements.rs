//! Draws headings, notes, badges, tables and the other small elements that only show something.

use leptos::html::custom;
use leptos::prelude::*;

use super::{Binding, Icon, all, when, when_some};

/// The colour that says how something went. An icon or a word always stands beside it.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    /// It went neither well nor badly, or is not over yet.
    Plain,
    /// It worked.
    Good,
    /// It worked, with help.
    Helped,
    /// It failed. This looks calm while the run may still recover, and serious once it has not.
    Trouble,
    /// It failed in a way that needs the user's attention.
    Serious,
    /// A fault was staged on purpose.
    Fault,
    /// A defence acted.
    Defence,
}

impl Tone {
    /// Gives the CSS class that has this tone's colour.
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

/// Draws an element that has nothing but a class and children.
pub fn tag(name: &'static str, class: &str, children: impl Into<Vec<AnyView>>) -> AnyView {
    fn erased(name: &'static str, class: &str, children: Vec<AnyView>) -> AnyView {
        custom(name).class((!class.is_empty()).then(|| class.to_owned())).child(children).into_any()
    }
    erased(name, class, children.into())
}

/// Draws an element that has nothing but a class and a text.
pub fn text_tag(name: &'static str, class: &str, text: &str) -> AnyView {
    tag(name, class, [text.to_owned().into_any()])
}

/// Lays its children out side by side.
pub fn row(children: impl Into<Vec<AnyView>>) -> AnyView {
    tag("div", "row", children)
}

/// Draws a quiet line of explanation.
pub fn hint(text: &str) -> AnyView {
    text_tag("p", "hint", text)
}

/// Draws a warning, which screen readers announce.
pub fn problem(text: &str) -> AnyView {
    view! { <p class="problem" role="alert">{Icon::Warning.view()} {text_tag("span", "", text)}</p> }.into_any()
}

/// Draws a status as an icon, a word and a colour.
pub fn badge(tone: Tone, icon: Icon, text: &str) -> AnyView {
    tag("span", &format!("badge {}", tone.class()), [icon.view(), text.to_owned().into_any()])
}

/// Draws texts as a bulleted list.
pub fn bullets(items: Vec<String>) -> AnyView {
    tag("ul", "bullets", items.iter().map(|item| text_tag("li", "", item)).collect::<Vec<_>>())
}

/// Draws a caption beside a value.
pub fn labelled(caption: &str, value: AnyView) -> AnyView {
    tag("div", "labelled", [text_tag("span", "caption", caption), tag("div", "", [value])])
}

/// Draws two things to compare, each under its caption. They stack where there is no room.
pub fn side_by_side(sides: [(&str, AnyView); 2]) -> AnyView {
    tag("div", "pair", sides.map(|(caption, content)| tag("div", "", [text_tag("p", "caption", caption), content])))
}

/// Draws a group of views under a heading.
pub fn section(title: &str, children: impl Into<Vec<AnyView>>) -> AnyView {
    tag("section", "section", [text_tag("h2", "", title), all(children.into())])
}

/// Draws a link to another site, which opens in a new tab, or to a page of ours if `href` is a fragment.
pub fn link(href: &str, class: &'static str, content: AnyView) -> AnyView {
    let target = (!href.starts_with('#')).then_some("_blank");
    view! { <a href=href.to_owned() class=class target=target rel="noopener noreferrer">{content}</a> }.into_any()
}

/// Draws a section that is closed at first. Its content is only drawn while it is open.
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

/// Draws a progress bar. `share` is from 0 to 1.
pub fn progress(label: &'static str, share: f64) -> AnyView {
    view! { <progress aria-label=label value=share.to_string() /> }.into_any()
}

/// Draws a table, which scrolls sideways where it does not fit. The first cell of each row is that row's heading.
pub fn table(label: &'static str, columns: &[&str], rows: Vec<Vec<AnyView>>) -> AnyView {
    let head = tag("tr", "", columns.iter().map(|column| text_tag("th", "", column)).collect::<Vec<_>>());
    let cell = |(position, content)| tag(if position == 0 { "th" } else { "td" }, "", [content]);
    let line = |cells: Vec<AnyView>| tag("tr", "", cells.into_iter().enumerate().map(cell).collect::<Vec<_>>());
    let parts = [tag("thead", "", [head]), tag("tbody", "", rows.into_iter().map(line).collect::<Vec<_>>())];
    view! { <div class="table" role="group" aria-label=label tabindex="0">{tag("table", "", parts)}</div> }.into_any()
}

/// Shows why something could not be done, for as long as `cause` holds a reason.
pub fn error_message(cause: &Binding<Option<String>>) -> AnyView {
    let cause = cause.clone();
    when_some(move || cause.get(), |cause| problem(&cause))
}
