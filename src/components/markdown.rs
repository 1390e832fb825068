//! Draws Markdown as Leptos nodes. HTML in it stays text, and an image becomes a link, so nothing is ever loaded.

use std::ops::Range;

use leptos::prelude::*;
use leptos::task::spawn_local;
use pulldown_cmark::{Event, Options, Parser, Tag, TextMergeWithOffset};

use super::{all, link, tag, watch};
use crate::platform::lazy::lazy_fn;

/// Anything that is nested more deeply is flattened, since building and dropping a view both recurse.
const MAX_DEPTH: usize = 12;
/// Tables with more cells than this stay text.
const MAX_CELLS: usize = 5000;

type DrawPart = dyn Fn(usize, &str) -> AnyView + Send + Sync;

/// The parts of the source that the caller draws in a way of its own.
pub struct Highlights {
    /// The offset at which each part starts in the source, and its text, in order.
    pub parts: Vec<(usize, String)>,
    /// Draws one part, given its position in `parts` and its text.
    pub draw: Box<DrawPart>,
}

type Format = fn(&str, &Highlights) -> AnyView;

// Gives the function that parses and draws Markdown.
lazy_fn!(chats, formatter: Format = formatted);

thread_local! {
    static FORMAT: ArcRwSignal<Option<Format>> = ArcRwSignal::new(None);
}

/// Starts fetching the parser. It is large, and can come while the model is thinking.
pub fn prepare_markdown() {
    if FORMAT.with(|format| format.get_untracked().is_none()) {
        spawn_local(async {
            if let Some(fetched) = formatter().await {
                FORMAT.with(|format| format.set(Some(fetched)));
            }
        });
    }
}

/// Draws `source` as Markdown. Until the parser has been fetched, it is drawn as plain text with the same highlights.
pub fn markdown(source: String, highlights: Highlights) -> AnyView {
    let draw = move |_| match FORMAT.with(|format| format.get()) {
        Some(format) => format(&source, &highlights),
        None => tag("p", "", with_marks(&source, 0..source.len(), &highlights)),
    };
    prepare_markdown();
    watch(|| FORMAT.with(|format| format.get().is_some()), draw)
}

fn formatted(source: &str, highlights: &Highlights) -> AnyView {
    let mut options = Options::ENABLE_STRIKETHROUGH;
    options.set(Options::ENABLE_TABLES, max_cells(source) <= MAX_CELLS);
    let parser = Parser::new_ext(source, options);
    all(nodes(&mut TextMergeWithOffset::new(parser.into_offset_iter()), highlights, 0, false))
}

/// Gives an upper bound on the table cells in `source`. The parser fills every row up to its heading's width, so a
/// short text can make a huge table. A blank line ends a table.
fn max_cells(source: &str) -> usize {
    let lines: Vec<&str> = source.lines().collect();
    let cells = |block: &[&str]| {
        block.len().saturating_mul(block.iter().map(|line| line.matches('|').count()).max().unwrap_or(0))
    };
    lines.split(|line| line.trim().is_empty()).map(cells).fold(0, usize::saturating_add)
}

/// Draws the events up to the end of the enclosing element.
fn nodes<'a>(
    events: &mut dyn Iterator<Item = (Event<'a>, Range<usize>)>,
    highlights: &Highlights,
    depth: usize,
    in_head: bool,
) -> Vec<AnyView> {
    let (mut views, mut flattened) = (Vec::new(), 0usize);
    while let Some((event, span)) = events.next() {
        match event {
            Event::Start(_) if depth >= MAX_DEPTH => flattened += 1,
            Event::End(_) if flattened > 0 => flattened -= 1,
            Event::End(_) => break,
            Event::Start(Tag::List(Some(first))) => views.push(numbered(first, span.start, events, highlights, depth)),
            Event::Start(start) => {
                let children = nodes(events, highlights, depth + 1, start == Tag::TableHead);
                views.push(element(start, children, in_head));
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                views.extend(with_marks(&text, span, highlights))
            }
            Event::Code(code) => views.push(tag("code", "", with_marks(&code, span, highlights))),
            Event::SoftBreak | Event::HardBreak => views.push("\n".to_owned().into_any()),
            Event::Rule => views.push(tag("hr", "", [])),
            _ => {}
        }
    }
    views
}

/// Draws a numbered list. To Markdown the answer "391." is a list, with its figure as a mere marker. So a list of one
/// plain item stays text.
fn numbered<'a>(
    first: u64,
    start: usize,
    events: &mut dyn Iterator<Item = (Event<'a>, Range<usize>)>,
    highlights: &Highlights,
    depth: usize,
) -> AnyView {
    let mut items = Vec::new();
    while let Some((Event::Start(_), _)) = events.next() {
        items.push(nodes(events, highlights, depth + 2, false));
    }
    if matches!(items.as_slice(), [only] if only.len() <= 1) {
        return tag(
            "p",
            "",
            [all(with_marks(&format!("{first}. "), start..start + 1, highlights)), all(items.into_iter().flatten())],
        );
    }
    let items = all(items.into_iter().map(|item| tag("li", "", item)));
    view! { <ol start=first.to_string()>{items}</ol> }.into_any()
}

fn element(start: Tag<'_>, children: Vec<AnyView>, in_head: bool) -> AnyView {
    let name = match start {
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            let is_safe = ["http://", "https://", "mailto:"].iter().any(|scheme| dest_url.starts_with(scheme));
            let content = if children.is_empty() { dest_url.to_string().into_any() } else { all(children) };
            return if is_safe { link(&dest_url, "", content) } else { content };
        }
        Tag::TableHead => return tag("tr", "", children),
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Paragraph | Tag::HtmlBlock => "p",
        // The question is the heading above it.
        Tag::Heading { .. } => "h3",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) => "pre",
        Tag::Table(_) => "table",
        Tag::TableRow => "tr",
        Tag::TableCell if in_head => "th",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        Tag::Strikethrough => "s",
        _ => "span",
    };
    tag(name, "", children)
}

/// Draws a text with its highlights. Escapes make `text` differ from its `span` in the source, so each part is looked
/// for again.
fn with_marks(text: &str, span: Range<usize>, highlights: &Highlights) -> Vec<AnyView> {
    let (mut views, mut rest) = (Vec::new(), text);
    for (position, (_, part)) in highlights.parts.iter().enumerate().filter(|(_, (start, _))| span.contains(start)) {
        let part = part.replace('\\', "");
        if let Some((before, after)) = rest.split_once(&part) {
            views.extend([before.to_owned().into_any(), (highlights.draw)(position, &part)]);
            rest = after;
        }
    }
    views.push(rest.to_owned().into_any());
    views
}
