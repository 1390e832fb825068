//! The page's state. It is all made once, at the root, so that a run outlives whichever view started it.

mod app;
mod binding;
mod connection;
mod incoming;
mod library;
mod notices;
mod stored;
mod thread;
mod trials;

pub use app::{App, Dialog, Page};
pub use binding::{Binding, bind};
pub use connection::Status;
pub use incoming::StreamedText;
pub use library::Listed;
pub use thread::Thread;
pub use trials::{Faults, TrialsForm};
