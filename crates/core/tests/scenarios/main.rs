//! The native tests. Most drive the whole loop on a simulated clock, through `stage`.

#![cfg(test)]

mod answer_check;
mod comparisons;
mod connecting;
mod defences;
mod demo_model;
mod dispatcher;
mod faults;
mod formats;
mod history;
#[path = "../../../../tests/support/keeps.rs"]
mod keeps;
mod lessons;
mod live_data;
mod memory;
mod ollama_bugs;
mod own_tools;
mod properties;
mod sample_tools;
mod stage;
mod trials;
