//! Draws the user's own agent, as `rebound proxy` sees it.

use leptos::prelude::*;
use rebound_core::config::Scenario;
use rebound_core::trace::Conversation;
use rebound_core::wording::faults;
use rebound_demo::sample::catalogue;
use rebound_proxy::control_api::{FaultSettings, SessionSummary};

use super::ProxyWatcher;
use crate::components;
use crate::components::{
    Binding, Button, Icon, Tone, all, badge, form, hint, link, maybe, problem, row, secret_field, tag, text_tag, watch,
    when, when_some,
};
use crate::features::cards::{self, CardButtons};
use crate::features::import::tool_effects;
use crate::features::lab;
use crate::features::shell::{App, Navigation, Page};

/// Draws the Tools page's section in which a proxy's address is entered.
pub fn section(watcher: &'static ProxyWatcher, navigation: &'static Navigation) -> AnyView {
    let back = move || link(&Page::Watch.href(), "", "Back to the proxy that you are watching".to_owned().into_any());
    let parts = [address_form(watcher, navigation), when(move || watcher.update.with(Option::is_some), back)];
    components::section("Your own agent", parts)
}

fn address_form(watcher: &'static ProxyWatcher, navigation: &'static Navigation) -> AnyView {
    let typed = Binding::new(String::new());
    let fields = [secret_field("Proxy address", typed.clone()), Button::new("Watch it").submits()];
    let start = move || {
        watcher.watch(typed.get());
        navigation.go(Page::Watch);
    };
    all([
        form(fields, start),
        hint(
            "Start your agent with rebound run, or put rebound proxy before its model. Then paste the address that it prints.",
        ),
    ])
}

/// Draws the proxy's faults, its list of conversations, and the cards of the chosen one.
pub fn page(app: &'static App, watcher: &'static ProxyWatcher) -> AnyView {
    let &App { history, navigation, .. } = app;
    let pane = watcher.pane;
    let keep = move || {
        let mut copy = pane.read(Conversation::clone);
        copy.interrupt();
        history.import(copy.default_title(), copy);
        navigation.go(Page::Chat);
    };
    let watched = move || {
        let listed = move || {
            watcher.update.with(|update| update.as_ref().map(|update| update.conversations.clone())).unwrap_or_default()
        };
        let keep =
            move || row([Button::new("Keep it in the history").icon(Icon::Download).class("small").on_click(keep)]);
        let shown = [
            cards::all_runs(app, pane, CardButtons::None),
            when(move || !watcher.is_planned(), move || tool_effects::of_proxy(pane, watcher.setup)),
            when(move || pane.event_count.get() > 0, keep),
        ];
        let notices =
            move || watcher.update.with(|update| update.as_ref().map(|it| it.notices.clone())).unwrap_or_default();
        all([
            watch(notices, |notices| all(notices.iter().map(|notice| problem(notice)))),
            watch(
                move || {
                    (watcher.update.with(|update| update.as_ref().map(|it| it.staged.clone())), watcher.lab_faults())
                },
                move |(there, here)| faults(watcher, there, &here),
            ),
            tag("div", "watched", [watch(listed, move |listed| list(watcher, listed)), tag("div", "stack", shown)]),
        ])
    };
    let stop = move || Button::new("Stop watching").class("small quiet").on_click(move || watcher.watch(String::new()));
    let content = [
        row([text_tag("h2", "title", "Your agent"), when(move || watcher.update.with(Option::is_some), stop)]),
        when_some(move || watcher.error.get(), |error| problem(&error)),
        when(
            move || watcher.update.with(Option::is_none) || watcher.error.with(Option::is_some),
            move || address_form(watcher, navigation),
        ),
        when(move || watcher.update.with(Option::is_some), watched),
    ];
    tag("div", "scroller", [tag("div", "sheet broad toolshed", content)])
}

fn faults(watcher: &'static ProxyWatcher, there: Option<FaultSettings>, here: &FaultSettings) -> AnyView {
    let FaultSettings { faults, outage, .. } = there.unwrap_or_default();
    let differs = (&faults, outage) != (&here.faults, here.outage);
    let staged = faults::faults(&Scenario { faults, outage, ..Scenario::default() }, &catalogue());
    let badges = all(staged.iter().map(|fault| badge(Tone::Fault, Icon::Bolt, &format!("injected: {fault}"))));
    if watcher.is_planned() {
        return row([badges]);
    }
    let state = if staged.is_empty() { "The proxy stages no faults. " } else { "" };
    let use_lab =
        differs.then(|| Button::new("Use the Lab's faults").class("small").on_click(move || watcher.send_faults()));
    row([
        lab::outage_switch(watcher.setup, move || watcher.setup.proxy_tools.get()),
        badges,
        hint(&format!("{state}A change to the Lab's faults steers it, from the next run on.")),
        maybe(use_lab),
    ])
}

fn list(watcher: &'static ProxyWatcher, listed: Vec<SessionSummary>) -> AnyView {
    if listed.is_empty() {
        return hint("Nothing has come through yet. Run your agent against the proxy.");
    }
    let newest = listed.first().map(|it| it.number);
    let entry = move |SessionSummary { number, title, verdict }| {
        let is_shown =
            move || watcher.update.with(|update| update.as_ref().is_some_and(|update| update.number == number));
        let button = Button::new(&format!("{number}. {title}")).class("small quiet").pressed(is_shown);
        let state = verdict.map_or_else(|| badge(Tone::Plain, Icon::Waiting, "running"), cards::verdict_badge);
        let parts =
            [button.on_click(move || watcher.wanted.set(Some(number).filter(|_| Some(number) != newest))), state];
        tag("li", "", parts)
    };
    tag("ul", "proxied", listed.into_iter().map(entry).collect::<Vec<_>>())
}
