//! Draws a run's verdict, as a badge or as the line above its cards.

use leptos::prelude::*;
use rebound_core::verdict::Verdict;
use rebound_core::wording::Label;
use rebound_core::wording::verdict::VerdictText;

use crate::components::{Icon, Tone, badge, tag, text_tag};

/// Gives the colour and the icon that stand for a verdict.
pub fn verdict_style(verdict: Verdict) -> (Tone, Icon) {
    match verdict {
        Verdict::Clean => (Tone::Good, Icon::Check),
        Verdict::Recovered => (Tone::Helped, Icon::Shield),
        Verdict::Incomplete => (Tone::Trouble, Icon::Warning),
        Verdict::Doubtful => (Tone::Serious, Icon::Warning),
        Verdict::Unanswered => (Tone::Serious, Icon::Cross),
    }
}

/// Draws a verdict as a badge, for lists of runs.
pub fn verdict_badge(verdict: Verdict) -> AnyView {
    let (tone, icon) = verdict_style(verdict);
    badge(tone, icon, verdict.label())
}

/// Draws what happened to the request. A run that is still going keeps the line's place, so that its cards do not move
/// when it ends.
pub fn line(text: Option<VerdictText>) -> AnyView {
    let Some(VerdictText { verdict, headline, details, is_handled }) = text else {
        return text_tag("p", "verdict plain", "Still working…");
    };
    let (tone, icon) = if is_handled { (Tone::Helped, Icon::Shield) } else { verdict_style(verdict) };
    let words = [text_tag("strong", "", &headline), format!(" {details}").into_any()];
    tag("p", &format!("verdict {}", tone.class()), [icon.view(), tag("span", "", words)])
}
