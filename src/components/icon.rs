//! Draws line icons on a 24-unit grid. Each stands beside a word, so screen readers skip it.
//!
//! No icon moves, since on a laptop the page shares its processor with the model.

use leptos::prelude::*;

/// One of the page's icons.
#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    /// A question mark, for a question or a doubt.
    Ask,
    /// An arrowhead that points left.
    Back,
    /// A lightning bolt, for a fault.
    Bolt,
    /// A half-shaded circle, for a result that is not fresh.
    Cached,
    /// A tick, for success.
    Check,
    /// Two columns side by side.
    Compare,
    /// Two overlapping sheets.
    Copy,
    /// A cross, for failure and for closing.
    Cross,
    /// An arrow that points down to a line.
    Download,
    /// A flask, for the Lab.
    Flask,
    /// An arrow that splits in two.
    Fork,
    /// An arrowhead that points right.
    Forward,
    /// Rebound's bouncing arrow.
    Logo,
    /// A pencil, for editing, drafts and writes.
    Pencil,
    /// A triangle, for starting something.
    Play,
    /// A plus sign, for adding something.
    Plus,
    /// An arrow that goes round in a circle.
    Retry,
    /// A monitor, for Present mode.
    Screen,
    /// An arrow that points up.
    Send,
    /// A shield, for a defence.
    Shield,
    /// A window with a sidebar, for the history.
    Sidebar,
    /// Two sliders, for Settings.
    Sliders,
    /// A clock face.
    Waiting,
    /// A square, for stopping something.
    Stop,
    /// A bin, for deleting something.
    Trash,
    /// An arrow that points up from a line.
    Upload,
    /// A triangle with an exclamation mark.
    Warning,
}

impl Icon {
    /// Draws the icon as an inline SVG.
    pub fn view(self) -> AnyView {
        view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=self.path() /></svg> }.into_any()
    }

    fn path(self) -> &'static str {
        match self {
            Self::Ask => "M8 9a4 4 0 1 1 6 3.5c-1.3.8-2 1.3-2 3M12 20v.01",
            Self::Back => "M15 5l-7 7 7 7",
            Self::Bolt => "M13 3 5 14h6l-1 7 9-11h-6z",
            Self::Cached => "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M9 6v12M6.5 8v8",
            Self::Check => "M5 13l5 5 9-11",
            Self::Compare => "M4 5h6v14H4zM14 5h6v14h-6z",
            Self::Copy => "M9 9h11v11H9zM5 15H4V4h11v1",
            Self::Cross => "M6 6l12 12M18 6 6 18",
            Self::Download => "M12 4v11M7 11l5 5 5-5M5 20h14",
            Self::Flask => "M9 3h6M10 3v6L4.5 20h15L14 9V3M7.5 15h9",
            Self::Fork => "M7 21V4M4 7l3-3 3 3M7 17c0-4 10-3 10-9V4M14 7l3-3 3 3",
            Self::Forward => "M9 5l7 7-7 7",
            Self::Logo => "M3 6c4 1 6 6 7 14 1-7 4-12 10-14M15 4l5 2-2 5",
            Self::Pencil => "M4 20l1-5L16 4l4 4L9 19zM13 7l4 4",
            Self::Play => "M7 5v14l12-7z",
            Self::Plus => "M12 5v14M5 12h14",
            Self::Retry => "M19 8a8 8 0 1 0 1 5M20 3v5h-5",
            Self::Screen => "M3 4h18v12H3zM12 16v4M8 20h8",
            Self::Send => "M12 19V5M6 11l6-6 6 6",
            Self::Shield => "M12 3l7 3v6c0 4-3 7-7 9-4-2-7-5-7-9V6z",
            Self::Sidebar => "M3 5h18v14H3zM9 5v14",
            Self::Sliders => "M4 7h16M4 17h16M9 4v6M15 14v6",
            Self::Waiting => "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16M12 8v4l3 2",
            Self::Stop => "M7 7h10v10H7z",
            Self::Trash => "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
            Self::Upload => "M12 16V5M7 9l5-5 5 5M5 20h14",
            Self::Warning => "M12 4 2.5 20h19zM12 10v4M12 17v.01",
        }
    }
}
