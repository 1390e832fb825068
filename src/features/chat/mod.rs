//! The Chat page.

mod composer;
mod state;
mod view;
mod welcome;

pub use state::{Chat, PickedExample};
pub use view::page;
