//! The line above a run's cards.

use leptos::prelude::*;
use rebound_core::report::{Label, verdict};
use rebound_core::verdict::{Verdict, VerdictReasons};

use crate::components::{Icon, Tone, badge, said, tag};

pub fn look(verdict: Verdict) -> (Tone, Icon) {
    match verdict {
        Verdict::Clean => (Tone::Good, Icon::Check),
        Verdict::Recovered => (Tone::Helped, Icon::Shield),
        Verdict::Incomplete => (Tone::Trouble, Icon::Warning),
        Verdict::Doubtful => (Tone::Serious, Icon::Ask),
        Verdict::Unanswered => (Tone::Serious, Icon::Cross),
    }
}

pub fn verdict_badge(verdict: Verdict) -> AnyView {
    let (tone, icon) = look(verdict);
    badge(tone, icon, verdict.label())
}

/// A run that is still going keeps the line's place, so that its cards do not move when it ends.
pub fn line(reasons: Option<VerdictReasons>) -> AnyView {
    let Some(reasons) = reasons else { return said("p", "verdict plain", "No verdict yet") };
    let (tone, icon) = look(reasons.verdict());
    let words = [said("strong", "", &format!("{}: ", reasons.verdict().label())), verdict::reason(&reasons).into_any()];
    tag("p", &format!("verdict {}", tone.class()), [icon.view(), tag("span", "", words)])
}
