//! TODO.

mod launcher;
mod live_run;
mod streaming_reply;
mod thread;

pub use launcher::{Aside, Launcher, runner};
pub use live_run::Shared;
pub use streaming_reply::StreamedText;
pub use thread::Thread;
