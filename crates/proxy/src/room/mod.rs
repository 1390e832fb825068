//! Holds what `rebound serve` and its page agree on, and the rules under which a room shares one model.

mod chat_limits;
mod model_list;

use std::time::Duration;

pub use chat_limits::{reset_request, within_limits};
pub use model_list::model_list;
use serde::{Deserialize, Serialize};

/// The id of the element by which a page knows that `rebound serve` has served it. Its `data-route` is the chat route
/// that the page must use, if any, and it has `data-room` in a room.
pub const MARKER_ID: &str = "rebound-serve";
/// The route that gives an attendee's place in the queue, counted from 1, or `null` if they are not waiting.
pub const PLACE: &str = "/rebound/place";
/// The route that gives the room's [`Invitation`].
pub const INVITATION: &str = "/rebound/invitation";
/// The longest that a request waits in the queue.
pub const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);

/// What somebody needs to join a room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    /// The address to type.
    pub address: String,
    /// The code to type there.
    pub code: String,
    /// The rows of a QR code that holds both. A dark module is `true`.
    pub qr_code: Vec<Vec<bool>>,
}
