//! The native tests. Most drive the whole loop on a simulated clock, through `stage`.

#![cfg(test)]

mod answer_check;
mod arbitrary;
mod chains;
mod comparisons;
mod connecting;
mod defences;
mod dispatcher;
mod faults;
mod formats;
mod history;
mod incidents;
#[path = "../../../../tests/support/keeps.rs"]
mod keeps;
mod mcp;
mod ollama_bugs;
mod openai;
mod own_tools;
mod properties;
mod release_81040c4;
mod results;
mod runner;
mod schemas;
mod silent_faults;
mod soak;
mod stage;
mod state;
mod trials;
mod verdicts;
mod words;
mod writes;
