//! Embeds the worlds, questions, lessons and recordings that travel inside the page and the program.

use std::sync::{Arc, LazyLock};

use rebound_base::versioned::ReadError;
use rebound_core::config::{CustomTool, Scenario};
use rebound_eval::suite::{self, Suite};
use serde_json::json;

use crate::lessons::{self, Lesson};
use crate::sample::catalogue;

/// The file of questions that trials ask unless the user gives their own.
pub const QUESTIONS: &str = include_str!("../../../data/questions.json");

const SUITE_FILES: [&str; 1] = [include_str!("../../../data/suites/shop.json")];

/// The worlds that ship beside the sample one, each with its cases. A test checks them, so that the page need not.
pub static SUITES: LazyLock<Vec<Arc<Suite>>> =
    LazyLock::new(|| SUITE_FILES.into_iter().filter_map(|text| suite::FORMAT.read(text).ok().map(Arc::new)).collect());

/// Finds the shipped suite whose world has this name.
pub fn suite_of(world: &str) -> Option<&'static Arc<Suite>> {
    SUITES.iter().find(|suite| suite.world.name == world)
}

/// Fills in the shipped world that a scenario names, unless it has tools of its own. That way a scenario need not spell
/// such a world out.
pub fn apply_to(scenario: &mut Scenario) {
    if let Some(suite) = suite_of(&scenario.world).filter(|_| scenario.own_tools.is_empty()) {
        suite.world.apply_to(scenario, &catalogue());
    }
}

/// Reads a lesson file, and fills in the shipped world that its scenario names.
pub fn read_lesson(text: &str) -> Result<Lesson, ReadError> {
    let mut lesson = lessons::read(text, &catalogue())?;
    apply_to(&mut lesson.scenario);
    Ok(lesson)
}

/// The files of the lessons and then the challenges, in the order in which they are offered.
pub const LESSONS: [&str; 13] = [
    include_str!("../../../data/lessons/1-cap.json"),
    include_str!("../../../data/lessons/2-return-errors.json"),
    include_str!("../../../data/lessons/3-malformed-calls.json"),
    include_str!("../../../data/lessons/4-helpful-errors.json"),
    include_str!("../../../data/lessons/5-outages.json"),
    include_str!("../../../data/lessons/6-check-the-answer.json"),
    include_str!("../../../data/lessons/7-lost-reply.json"),
    include_str!("../../../data/lessons/8-false-done.json"),
    include_str!("../../../data/lessons/9-silent-fault.json"),
    include_str!("../../../data/lessons/10-switch-tools.json"),
    include_str!("../../../data/lessons/challenge-1-exactly-once.json"),
    include_str!("../../../data/lessons/challenge-2-false-alarm.json"),
    include_str!("../../../data/lessons/challenge-3-sloppy-model.json"),
];

/// The defence of each lesson as Python, in the lessons' order. They are files of their own, so that CI can run them.
const SNIPPETS: [&str; 10] = [
    include_str!("../../../data/snippets/cap.py"),
    include_str!("../../../data/snippets/return_errors.py"),
    include_str!("../../../data/snippets/coerce_types.py"),
    include_str!("../../../data/snippets/helpful_errors.py"),
    include_str!("../../../data/snippets/outages.py"),
    include_str!("../../../data/snippets/check_the_answer.py"),
    include_str!("../../../data/snippets/lost_reply.py"),
    include_str!("../../../data/snippets/false_done.py"),
    include_str!("../../../data/snippets/silent_fault.py"),
    include_str!("../../../data/snippets/switch_tools.py"),
];

/// Reads the shipped lessons and challenges.
pub fn lessons() -> impl Iterator<Item = Lesson> {
    LESSONS.into_iter().enumerate().filter_map(|(position, text)| {
        Some(Lesson { python: SNIPPETS.get(position).map(|it| (*it).into()), ..read_lesson(text).ok()? })
    })
}

/// The titles of the recordings. They are kept apart from the files, so that the first screen need not load those.
pub const RECORDING_TITLES: [&str; RECORDING_FILES.len()] =
    ["An outage, then a loop", "A refund, paid twice", "Four bad replies, then a good one"];

/// The recorded runs of real models, as conversation files. Each names its model.
pub const RECORDING_FILES: [&str; 3] = [
    include_str!("../../../data/recordings/outage.json"),
    include_str!("../../../data/recordings/double-refund.json"),
    include_str!("../../../data/recordings/rejected-drafts.json"),
];

/// Makes the tool that the tool editor starts from.
pub fn example_tool() -> CustomTool {
    CustomTool {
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
        ..CustomTool::default()
    }
}
