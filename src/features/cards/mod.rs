//! Draws a conversation as cards: a run holds its iterations, and an iteration holds its calls.

mod actions;
mod answer;
mod attempts;
mod call;
mod context;
mod conversation;
mod effects;
mod ending;
mod gradual_drawing;
mod iteration;
mod progress;
mod raw;
mod run;
mod verdict;

pub use context::CardButtons;
pub use conversation::{all_runs, last_run};
pub use ending::attribution;
pub use verdict::{look, verdict_badge};
