//! TODO.

mod state;

pub use state::{Notice, Notices, Topic};
