//! TODO.

mod state;
mod view;

pub use state::{Notices, Topic};
pub use view::view;
