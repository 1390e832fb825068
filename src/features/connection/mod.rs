//! Why no model can be used, and the ways forward.

mod api_key;
mod state;
mod view;

pub use state::{Connection, Status};
pub use view::{diagnosis, pull, recheck};
