//! Draws a conversation as cards: a run holds its iterations, and an iteration holds its calls.

mod answer;
mod buttons;
mod call;
mod context;
mod conversation;
mod gradual_drawing;
mod in_progress;
mod iteration;
mod outcome;
mod raw_request;
mod retry_timeline;
mod run;
mod side_effects;
mod verdict;

pub use context::CardButtons;
pub use conversation::{all_runs, last_run};
pub use outcome::live_data_credits;
pub use verdict::{verdict_badge, verdict_style};
