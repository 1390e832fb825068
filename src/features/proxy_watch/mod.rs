//! Shows the user's own agent live, as `rebound proxy` sees it, and sends the Lab's faults to that proxy.

mod state;
mod view;

pub use state::ProxyWatcher;
pub use view::{page, section};
