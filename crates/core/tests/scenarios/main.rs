//! The native tests. Most drive the whole loop on a simulated clock, through `stage`.

#![cfg(test)]

mod answer_check;
mod arbitrary;
mod chains;
mod comparisons;
mod connecting;
mod defences;
mod dispatcher;
mod effects;
mod faults;
mod forks;
mod formats;
mod head_starts;
mod history;
mod hostile;
mod incidents;
mod learning;
mod long_results;
mod mcp;
mod ollama_bugs;
mod openai;
mod own_tools;
mod properties;
mod proxy;
mod release_81040c4;
mod release_8e6ea22;
mod results;
mod runner;
mod schemas;
mod search;
mod secrets;
mod silent_faults;
mod soak;
mod state;
mod suites;
mod trials;
mod verdicts;
mod version_2;
mod words;
mod write_checks;
mod writes;
