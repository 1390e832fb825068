//! One tool in a list: its switch, its effect and its health.

use leptos::prelude::*;
use rebound_core::base::text::clip;
use rebound_core::scenario::Effect;

use super::health;
use crate::state::{Binding, Chat, Setup};
use crate::ui::kit::{Icon, Tone, badge, maybe, switch, tag};

pub struct Line<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub effect: Effect,
    pub on: Binding<bool>,
    /// A control of its own.
    pub extra: Option<AnyView>,
}

impl Line<'_> {
    pub fn view(self, chat: &'static Chat) -> AnyView {
        let Self { name, description, effect, on, extra } = self;
        let (tone, icon) = match effect {
            Effect::Reads => (Tone::Plain, Icon::Download),
            Effect::Repeatable => (Tone::Helped, Icon::Retry),
            Effect::Writes => (Tone::Trouble, Icon::Pencil),
        };
        let traits = tag("div", "row", [badge(tone, icon, effect.name()), maybe(extra)]);
        tag("div", "tool", [switch(name, &clip(description, 160), on), traits, health::view(chat, name.into())])
    }
}

/// The switch of a tool that is on unless the scenario names it.
pub fn offered(setup: &'static Setup, name: &str) -> Binding<bool> {
    let (read, written) = (name.to_owned(), name.to_owned());
    setup.scenario_binding().map(
        move |scenario| !scenario.tools_off.contains(&read),
        move |scenario, on: bool| {
            scenario.tools_off.retain(|off| *off != written);
            scenario.tools_off.extend((!on).then(|| written.clone()));
        },
    )
}
