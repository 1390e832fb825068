//! The user's own agent, seen through `rebound proxy`.

mod state;
mod view;

pub use state::ProxyWatcher;
pub use view::{page, section};
