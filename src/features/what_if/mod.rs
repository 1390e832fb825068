//! What if…: the change, and then the fork beside its original.

mod state;
mod view;

pub use state::WhatIf;
pub use view::view;
