//! Provides the lessons: guided exercises in which the learner changes a policy until a run meets a goal.

mod challenge;
mod challenge_attempts;
mod index_page;
mod lesson_page;
mod state;
mod take_home;

pub use challenge_attempts::{ChallengeAttempt, ChallengeAttempts};
pub use index_page::index;
pub use lesson_page::page;
pub use state::{Lessons, ListedLesson};
