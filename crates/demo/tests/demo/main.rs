//! The shipped tools, lessons and demo model, through the whole loop.

#![cfg(test)]

mod demo_model;
mod lessons;
mod live_data;
mod memory;
mod sample_tools;
