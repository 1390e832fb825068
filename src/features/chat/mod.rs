//! Provides the Chat page, where the user asks a question and watches the run that answers it.

mod composer;
mod lazy_cards;
mod staged_faults;
mod state;
mod view;
mod welcome;

pub use lazy_cards::prefetch_when_used;
pub use state::{Chat, PickedExample};
pub use view::page;
