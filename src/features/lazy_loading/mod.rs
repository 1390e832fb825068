//! Fetches the pages, panels and dialogs that the chat does not need, when one of them is first asked for.
//!
//! Other features ask through [`LazyView`] and [`LazyAction`]. Only `bundle` names the code behind them, and only
//! `loader` names `bundle`, since whatever the first screen can reach becomes part of the first download.

mod bundle;
mod loader;
mod requests;

pub use loader::prepare;
pub use requests::{LazyAction, LazyView};
