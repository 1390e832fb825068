//! Says in words what is expected of a run, and how a run fell short.

use std::sync::Arc;

use rebound_base::text::count;
use rebound_base::versioned::compact;
use rebound_core::trace::{Run, world_state};
use rebound_core::verdict::{Verdict, VerdictReasons};
use rebound_core::wording::verdict;

use super::{CallRule, Condition, Expectation};

/// Words one condition of a lesson's goal, such as "A call fails on the way".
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
        Condition::Verdict(verdicts) => format!("The verdict is {}", any_of(verdicts)),
    }
}

fn any_of(verdicts: &[Verdict]) -> String {
    verdicts.iter().map(|verdict| verdict.name()).collect::<Vec<_>>().join(" or ")
}

fn call(CallRule { tool, arguments, .. }: &CallRule) -> String {
    if arguments.is_empty() { tool.clone() } else { format!("{tool} with {}", compact(arguments)) }
}

fn wanted(rule: &CallRule) -> String {
    rule.times.map_or("at least once".into(), how_often)
}

fn how_often(times: usize) -> String {
    match times {
        0 => "never".into(),
        1 => "exactly once".into(),
        2 => "twice".into(),
        _ => count(times, "time"),
    }
}

/// Words one rule of a question so that it completes "A right answer …".
pub fn rule(rule: &Expectation) -> String {
    match rule {
        Expectation::Has(pattern) => format!("has {}", alternatives(pattern)),
        Expectation::Lacks(pattern) => format!("does not have {}", alternatives(pattern)),
        Expectation::Acts { tool, times: 0 } => format!("comes without {tool} having acted"),
        Expectation::Acts { tool, times } => format!("comes after {tool} has acted {}", how_often(*times)),
        Expectation::State { at, value } => format!("leaves {value} at {at} in the state"),
        Expectation::Calls(rule) => format!("calls {} {}", call(rule), wanted(rule)),
        Expectation::Verdict(verdicts) => format!("has the verdict {}", any_of(verdicts)),
        Expectation::Sourced => "has a source for every value. Nothing else is checked".into(),
    }
}

/// Says in a sentence how `runs` broke this rule.
pub fn broken(rule: &Expectation, runs: &[Arc<Run>]) -> String {
    let times_in_all = |times: &dyn Fn(&Run) -> usize| count(runs.iter().map(|run| times(run)).sum(), "time");
    match rule {
        Expectation::Has(pattern) => format!("The answer lacks {}.", alternatives(pattern)),
        Expectation::Lacks(pattern) => format!("The answer has {}, which it must not.", alternatives(pattern)),
        Expectation::Acts { tool, times } => {
            format!("{tool} acted {}, and must act {}.", times_in_all(&|run| run.effect_count(tool)), how_often(*times))
        }
        Expectation::State { at, value } => {
            format!("The state has {} at {at}, and not {value}.", world_state::found_at(runs, at))
        }
        Expectation::Calls(rule) => {
            let made = times_in_all(&|run| rule.count_in(run));
            format!("The model called {} {made}, and must call it {}.", call(rule), wanted(rule))
        }
        Expectation::Verdict(verdicts) => {
            let found = VerdictReasons::of(runs).map(|reasons| verdict::line(&reasons)).unwrap_or_default();
            format!("The verdict must be {}. {found}.", any_of(verdicts))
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
