//! Runs the agent in the page: the launcher starts a run, a live run drives it, and a pane holds its conversation for
//! the cards to draw.

mod conversation_pane;
mod launcher;
mod live_run;
mod streaming_reply;

pub use conversation_pane::Pane;
pub use launcher::{DetachedRun, Launcher, unattended_runner};
pub use live_run::SharedConversation;
pub use streaming_reply::StreamedText;
