//! A trace in words. Everything here is for people to read, so nothing may decide on it.

pub mod backing;
pub mod caption;
pub mod comparison;
pub mod effects;
pub mod ending;
pub mod fork;
pub mod goal;
pub mod health;
mod label;
pub mod markdown;
pub mod otlp;
pub mod progress;
pub mod staging;
pub mod summary;
pub mod verdict;

pub use label::Label;
