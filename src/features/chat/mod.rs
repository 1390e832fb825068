//! The Chat page.

mod composer;
mod state;
mod view;
mod welcome;

pub use state::{Chat, Picked};
pub use view::page;
