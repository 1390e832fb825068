//! TODO.

pub mod launcher;
mod live_run;
mod run_actions;
mod streaming_reply;
pub mod thread;

pub use launcher::Launcher;
pub use run_actions::Workbench;
pub use streaming_reply::StreamedText;
pub use thread::Thread;
