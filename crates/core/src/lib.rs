//! Everything in Rebound that decides. It does no I/O: time, chance and bytes come in as arguments.

pub mod agent;
pub mod base;
pub mod faults;
pub mod lab;
pub mod model;
pub mod question;
pub mod report;
pub mod scenario;
pub mod tools;
pub mod trace;
