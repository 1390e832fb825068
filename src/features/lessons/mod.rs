//! The list of lessons.

mod challenge;
mod challenge_attempts;
mod lesson;
mod state;
mod view;

pub use challenge_attempts::{Attempt, Attempts};
pub use lesson::page;
pub use state::{Lessons, ListedLesson};
pub use view::index;
