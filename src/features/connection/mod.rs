//! Why no model can be used, and the ways forward.

mod api_key;
mod state;
mod view;

pub use state::{Connection, ConnectionStatus};
pub use view::{diagnosis, pull_controls, recheck_button};
