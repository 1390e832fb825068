//! Runs of a real model, exported from the page and built in unchanged.

pub struct Recording {
    pub title: &'static str,
    /// A conversation file.
    pub file: &'static str,
}

impl Recording {
    pub const MODEL: &str = "SmolLM2-1.7B-Instruct";
}

pub static RECORDINGS: [Recording; 2] = [
    Recording { title: "An outage, then a loop", file: include_str!("../../../../data/recordings/outage.json") },
    Recording {
        title: "Four bad replies, then a good one",
        file: include_str!("../../../../data/recordings/rejected-drafts.json"),
    },
];
