//! What is expected of a run, in words.

use crate::base::text::count;
use crate::scenario::Condition;

pub fn condition(condition: &Condition) -> String {
    match condition {
        Condition::Answered => "The run ends with an answer".into(),
        Condition::EndsWithin(most) => format!("The run ends by itself within {}", count(*most, "iteration")),
        Condition::CallFailed => "A call fails on the way".into(),
        Condition::Injected(kind) => format!("The fault “{}” strikes", kind.label()),
        Condition::Acted(defence) => format!("“{}” acts", defence.name()),
        Condition::AnswerHas(pattern) => format!("The answer has {}", alternatives(pattern)),
    }
}

/// Each completes "A right answer …".
pub fn rules(must: &[String], must_not: &[String]) -> Vec<String> {
    let wanted = must.iter().map(|pattern| format!("has {}", alternatives(pattern)));
    wanted.chain(must_not.iter().map(|pattern| format!("does not have {}", alternatives(pattern)))).collect()
}

fn alternatives(pattern: &str) -> String {
    pattern.replace('|', " or ")
}
