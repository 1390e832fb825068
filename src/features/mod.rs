//! The page's state, one small struct for each area. It is all made once, so that a run outlives the view that started it.

mod background_job;
mod cards;
mod chat;
mod compare;
mod connection;
mod export;
mod fault_search;
mod history;
mod import;
mod lab;
mod lazy_loading;
mod lessons;
mod links;
pub mod notices;
mod present;
mod proxy_watch;
mod runs;
mod save_as_test;
mod settings;
pub mod shell;
pub mod storage;
mod tools;
mod trials;
mod undo;
mod what_if;
