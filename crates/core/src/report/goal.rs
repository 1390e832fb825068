//! What is expected of a run, in words.

use std::sync::Arc;

use crate::base::text::count;
use crate::scenario::{Condition, Expectation};
use crate::trace::{Run, state};

pub fn condition(condition: &Condition) -> String {
    match condition {
        Condition::Answered => "The run ends with an answer".into(),
        Condition::EndsWithin(most) => format!("The run ends by itself within {}", count(*most, "iteration")),
        Condition::CallFailed => "A call fails on the way".into(),
        Condition::Injected(kind) => format!("The fault “{}” strikes", kind.label()),
        Condition::Acted(defence) => format!("“{}” acts", defence.name()),
        Condition::AnswerHas(pattern) => format!("The answer has {}", alternatives(pattern)),
        Condition::AnswerLacks(pattern) => format!("The answer does not have {}", alternatives(pattern)),
        Condition::Effects { tool, times } => format!("{tool} acts {}", how_often(*times)),
        Condition::Verdict(verdicts) => {
            format!("The verdict is {}", verdicts.iter().map(|it| it.name()).collect::<Vec<_>>().join(" or "))
        }
    }
}

fn how_often(times: usize) -> String {
    match times {
        0 => "never".into(),
        1 => "exactly once".into(),
        2 => "twice".into(),
        _ => count(times, "time"),
    }
}

/// It completes "A right answer …".
pub fn rule(rule: &Expectation) -> String {
    match rule {
        Expectation::Has(pattern) => format!("has {}", alternatives(pattern)),
        Expectation::Lacks(pattern) => format!("does not have {}", alternatives(pattern)),
        Expectation::Acts { tool, times } => format!("comes after {tool} has acted {}", how_often(*times)),
        Expectation::State { at, value } => format!("leaves {value} at {at} in the state"),
        Expectation::Sourced => "has a source for every value. Nothing else is checked".into(),
    }
}

pub fn broken(rule: &Expectation, run: &Arc<Run>) -> String {
    match rule {
        Expectation::Has(pattern) => format!("The answer lacks {}.", alternatives(pattern)),
        Expectation::Lacks(pattern) => format!("The answer has {}, which it must not.", alternatives(pattern)),
        Expectation::Acts { tool, times } => {
            format!("{tool} acted {}, and must act {}.", count(run.times_acted(tool), "time"), how_often(*times))
        }
        Expectation::State { at, value } => {
            format!("The state has {} at {at}, and not {value}.", state::found_at(run, at))
        }
        Expectation::Sourced => "The answer has a value with no source, or failed its check.".into(),
    }
}

fn alternatives(pattern: &str) -> String {
    let one = |alternative: &str| {
        let placeholder = alternative.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
        match placeholder.map(|it| it.split_once(':').unwrap_or((it, ""))) {
            Some(("cannot", _)) => "an admission that it could not be found out".into(),
            Some((what, zone)) => {
                format!("the {what} in {}", zone.rsplit('/').next().unwrap_or(zone).replace('_', " "))
            }
            None if alternative.contains('#') => format!("a number, as in “{}”", alternative.replace('#', "12")),
            None => format!("“{}”", alternative.replace("{cannot}", "cannot")),
        }
    };
    pattern.split('|').map(str::trim).map(one).collect::<Vec<_>>().join(" or ")
}
