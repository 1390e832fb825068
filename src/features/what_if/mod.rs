//! Provides What if…, which changes one step of a finished run, goes on from there, and compares the fork with its
//! original.

mod state;
mod view;

pub use state::WhatIf;
pub use view::view;
