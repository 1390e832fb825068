//! Tells whether `rebound serve` has served this page. It then relays the model on the page's own origin.

use rebound_proxy::room::MARKER_ID;
use web_sys::Element;

use super::window;

fn marker() -> Option<Element> {
    web_sys::window()?.document()?.get_element_by_id(MARKER_ID)
}

/// Gives the relay's address as a user would type it, or `None` if something else has served the page.
pub fn relay_address() -> Option<String> {
    marker().map(|marker| window::origin() + &marker.get_attribute("data-route").unwrap_or_default())
}

/// Says whether the page is one of a room's, which share the host's model.
pub fn is_in_a_room() -> bool {
    marker().is_some_and(|marker| marker.has_attribute("data-room"))
}
