//! The questions, lessons and recordings that travel inside the page and the program.

use rebound_core::scenario::{Effect, OwnTool};
use serde_json::json;

pub const QUESTIONS: &str = include_str!("../../../data/questions.json");

pub const LESSONS: [&str; 6] = [
    include_str!("../../../data/lessons/1-cap.json"),
    include_str!("../../../data/lessons/2-return-errors.json"),
    include_str!("../../../data/lessons/3-malformed-calls.json"),
    include_str!("../../../data/lessons/4-helpful-errors.json"),
    include_str!("../../../data/lessons/5-outages.json"),
    include_str!("../../../data/lessons/6-check-the-answer.json"),
];

/// A run of a real model, exported from the page and built in unchanged.
pub struct Recording {
    pub title: &'static str,
    /// A conversation file.
    pub file: &'static str,
}

impl Recording {
    pub const MODEL: &str = "SmolLM2-1.7B-Instruct";
}

pub static RECORDINGS: [Recording; 2] = [
    Recording { title: "An outage, then a loop", file: include_str!("../../../data/recordings/outage.json") },
    Recording {
        title: "Four bad replies, then a good one",
        file: include_str!("../../../data/recordings/rejected-drafts.json"),
    },
];

/// What the tool editor starts from.
pub fn example_tool() -> OwnTool {
    OwnTool {
        name: "split_bill".into(),
        description: "Split a bill between some people.".into(),
        parameters: json!({
            "type": "object",
            "properties": {
                "bill": { "type": "number", "description": "The whole bill" },
                "people": { "type": "integer", "description": "How many share it, at least 1" },
            },
            "required": ["bill", "people"],
        }),
        body: "if (args.people < 1) {\n  throw new BadInput(\"people must be at least 1.\");\n}\n\
                   return `Each person pays ${(args.bill / args.people).toFixed(2)}.`;"
            .into(),
        effect: Effect::Reads,
    }
}
