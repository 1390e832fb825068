//! Tests the core. Most tests drive the whole loop on a simulated clock, through `stage`.

#![cfg(test)]

mod answer_check;
mod arbitrary;
mod chains;
mod connecting;
mod defences;
mod dispatcher;
mod effects;
mod faults;
mod formats;
mod head_starts;
mod history;
mod hostile;
mod learning;
mod long_results;
mod mcp;
mod ollama_bugs;
mod openai;
mod own_tools;
mod properties;
mod release_81040c4;
mod release_8e6ea22;
mod results;
mod schemas;
mod silent_faults;
mod soak;
mod state;
mod verdicts;
mod version_2;
mod words;
mod write_checks;
mod writes;
