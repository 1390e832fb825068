//! Holds the page's features, each in a folder with its state beside its views.
//!
//! `shell` puts them together. All state is made once and lasts as long as the page, so that a run outlives the view
//! that started it.
//!
//! # Rules
//!
//! - Work belongs to a feature's state, and never to a view, so that it goes on out of sight.
//! - The loop never waits for drawing or saving. A stored event is never changed, so no tab can overwrite another's.
//! - A deletion asks nothing, and offers Undo until the page is left.
//! - Nothing moves while the page waits, since it shares a processor with the model.
//! - Text from a model, a tool, a file or a link is only ever text.

mod background_job;
mod cards;
mod chat;
mod compare;
mod export;
mod fault_search;
mod history;
mod import;
mod lab;
mod lazy_loading;
mod lessons;
mod links;
mod model_server;
pub mod notices;
mod present;
mod proxy_watch;
mod room;
mod runs;
mod save_as_test;
mod settings;
pub mod shell;
pub mod storage;
mod tests;
mod tools;
mod trials;
mod undo;
mod what_if;
