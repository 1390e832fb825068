//! Shows a room's page what it needs from the host: the place in the queue, and the invitation for the projector.

mod invitation;
mod requests;

pub use invitation::invitation;
pub use requests::place_in_queue;
