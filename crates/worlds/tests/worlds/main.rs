//! The shipped tools, lessons and demo model, through the whole loop.

#![cfg(test)]

mod demo_model;
mod lessons;
mod live_data;
mod memory;
mod sample_tools;
// The core's tests use all of it.
#[allow(dead_code)]
#[path = "../../../core/tests/scenarios/stage.rs"]
mod stage;
