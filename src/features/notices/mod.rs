//! Tells the user, at the top of the page, what has gone wrong or happened out of sight.

mod state;
mod view;

pub use state::{Notices, Topic};
pub use view::view;
