//! Puts the features together: it makes their state, follows the URL, and draws the frame around the current page.

mod app_state;
mod dialog;
mod header;
mod navigation;
mod router;
mod view;

pub use app_state::{App, leak};
pub use navigation::{Dialog, Navigation, Page};
pub use view::page;
