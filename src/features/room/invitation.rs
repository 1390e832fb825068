//! Draws the room's address, join code and QR code, large enough for the back row.

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_proxy::room::Invitation;

use super::requests::fetch_invitation;
use crate::components::{Binding, hint, problem, tag, text_tag, when_some};

/// A scanner needs a light margin of this many modules.
const QUIET_ZONE: usize = 4;

/// Draws the invitation, once the host's program has sent it.
pub fn invitation() -> AnyView {
    let fetched = Binding::new(None);
    let shown = fetched.clone();
    spawn_local(async move { fetched.set(Some(fetch_invitation().await)) });
    let missing = || problem("rebound serve did not send the invitation. If it was started again, reload the page.");
    when_some(move || shown.get(), move |invitation: Option<Invitation>| invitation.map_or_else(missing, draw))
}

fn draw(Invitation { address, code, qr_code: rows }: Invitation) -> AnyView {
    let words = [
        hint("Scan this, or open"),
        text_tag("p", "to-type", &address),
        hint("and enter"),
        text_tag("p", "to-type join-code", &code),
    ];
    tag("div", "invitation", [qr_code(&rows), tag("div", "", words)])
}

fn qr_code(rows: &[Vec<bool>]) -> AnyView {
    let modules = (QUIET_ZONE..).zip(rows).flat_map(|(y, row)| {
        (QUIET_ZONE..).zip(row).filter(|(_, is_dark)| **is_dark).map(move |(x, _)| format!("M{x} {y}h1v1h-1z"))
    });
    let (path, size) = (modules.collect::<String>(), rows.len() + 2 * QUIET_ZONE);
    view! { <svg class="qr-code" role="img" aria-label="QR code" viewBox=format!("0 0 {size} {size}")><path d=path /></svg> }.into_any()
}
