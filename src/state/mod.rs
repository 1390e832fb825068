//! The page's state, one small struct for each area. It is all made once, so that a run outlives the view that started it.

mod app;
mod binding;
mod chat;
mod comparison;
mod connection;
mod incoming;
mod launcher;
mod lessons;
mod library;
mod navigation;
mod notices;
mod presenter;
mod setup;
mod shelf;
mod stored;
mod thread;
mod trials;
mod undo;

pub use app::App;
pub use binding::{Binding, bind};
pub use chat::Chat;
pub use comparison::Comparison;
pub use connection::{Connection, Status};
pub use incoming::StreamedText;
pub use launcher::Launcher;
pub use lessons::Lessons;
pub use library::{Library, Listed};
pub use navigation::{Dialog, Navigation, Page};
pub use notices::{Notice, Notices, Topic};
pub use presenter::Presenter;
pub use setup::Setup;
pub use shelf::{Shelf, Unfinished};
pub use stored::Stored;
pub use thread::Thread;
pub use trials::{BUILT_IN_SOURCE, Faults, Trials, TrialsForm};
pub use undo::Undo;
