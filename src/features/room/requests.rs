//! Asks the host's `rebound serve` about the room.

use rebound_llm::transport::{Request, Transport};
use rebound_proxy::room::{INVITATION, Invitation, PLACE};

use crate::platform::fetch::Fetch;
use crate::platform::window;

async fn get(path: &str) -> Option<String> {
    Fetch { base: window::origin() }.send(Request::get(path)).await.ok()?.text().await.ok()
}

/// Gives this browser's place in the queue, counted from 1, or `None` if it is not waiting.
pub async fn place_in_queue() -> Option<usize> {
    get(PLACE).await?.parse().ok()
}

/// Gives what somebody needs to join.
pub(super) async fn fetch_invitation() -> Option<Invitation> {
    serde_json::from_str(&get(INVITATION).await?).ok()
}
