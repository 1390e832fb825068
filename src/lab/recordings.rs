//! Runs of a real model, exported from the page and built in unchanged.

pub struct Recording {
    pub title: &'static str,
    /// A conversation file.
    pub file: &'static str,
}

impl Recording {
    pub const MODEL: &str = "SmolLM2-1.7B-Instruct";
}

pub static RECORDINGS: [Recording; 0] = [];
