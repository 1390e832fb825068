//! The page. `kit` holds the parts that views are built from, and every other module one view.

mod app_state;
mod dialog;
mod header;
mod navigation;
mod router;
mod view;

pub use app_state::{App, leak};
pub use navigation::{Dialog, Navigation, Page};
pub use view::page;
