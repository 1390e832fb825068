//! Tests the core. Most tests drive the whole loop on a simulated clock, through `stage`.

#![cfg(test)]

mod answer_check;
mod arbitrary;
mod connecting;
mod custom_tools;
mod defences;
mod effects;
mod faults;
mod file_formats;
mod forced_calls;
mod history;
mod hostile;
mod learn_from_failures;
mod long_results;
mod mcp;
mod mcp_results;
mod ollama_bugs;
mod openai;
mod pipeline;
mod pipeline_alone;
mod prefetch;
mod properties;
mod release_81040c4;
mod release_8e6ea22;
mod schemas;
mod seeds;
mod self_healing;
mod silent_faults;
mod soak;
mod tool_output;
mod verdicts;
mod version_2;
mod wording;
mod world_state;
mod write_checks;
mod writes;
