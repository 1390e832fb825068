//! Finds the model server and its models, and tells the user how to get one working when none can be used.

mod api_key;
mod state;
mod view;

pub use state::{Connection, ConnectionStatus};
pub use view::{diagnosis, pull_controls, recheck_button};
