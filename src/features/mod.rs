//! Holds the page's features, each in a folder with its state beside its views.
//!
//! `shell` puts them together. All state is made once and lasts as long as the page, so that a run outlives the view
//! that started it.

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
