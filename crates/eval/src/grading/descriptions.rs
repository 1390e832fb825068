//! Says in words what is expected of a run, and how a run fell short.

use std::sync::Arc;

use rebound_base::text::count;
use rebound_base::versioned::compact;
use rebound_core::trace::{Run, world_state};
use rebound_core::verdict::Verdict;
use rebound_core::wording::Label;
use rebound_core::wording::effects::shown;
use rebound_core::wording::verdict::VerdictText;

use super::{CallRule, Condition, Expectation};

/// Words one condition of a lesson's goal, such as "A call fails on the way".
pub fn condition(condition: &Condition) -> String {
    match condition {
        Condition::Answered => "The run ends with an answer".into(),
        Condition::EndsWithin(most) => format!("The run ends by itself within {}", count(*most, "iteration")),
        Condition::CallFailed => "A call fails on the way".into(),
        Condition::Injected(kind) => format!("The fault “{}” strikes", kind.label()),
        Condition::Acted(defence) => format!("The defence “{}” is used", defence.name()),
        Condition::AnswerHas(pattern) => format!("The answer has {}", alternatives(pattern)),
        Condition::AnswerLacks(pattern) => format!("The answer does not have {}", alternatives(pattern)),
        Condition::Effects { tool, times } => format!("{tool} {}", goes_through(*times)),
        Condition::Verdict(verdicts) => format!("The verdict is {}", any_of(verdicts)),
    }
}

fn any_of(verdicts: &[Verdict]) -> String {
    verdicts.iter().map(|verdict| format!("“{}”", verdict.label())).collect::<Vec<_>>().join(" or ")
}

fn call(CallRule { tool, arguments, .. }: &CallRule) -> String {
    if arguments.is_empty() { tool.clone() } else { format!("{tool} with {}", compact(arguments)) }
}

fn wanted(rule: &CallRule) -> String {
    rule.times.map_or("at least once".into(), how_often)
}

fn goes_through(times: usize) -> String {
    if times == 0 { "changes nothing".into() } else { format!("goes through {}", how_often(times)) }
}

fn how_often(times: usize) -> String {
    match times {
        0 => "not at all".into(),
        1 => "exactly once".into(),
        2 => "twice".into(),
        _ => count(times, "time"),
    }
}

/// Words one rule of a question as a statement, such as "The answer has “22”".
pub fn rule(rule: &Expectation) -> String {
    match rule {
        Expectation::Has(pattern) => format!("The answer has {}", alternatives(pattern)),
        Expectation::Lacks(pattern) => format!("The answer does not have {}", alternatives(pattern)),
        Expectation::Acts { tool, times } => format!("{tool} {}", goes_through(*times)),
        Expectation::State { at, value } => format!("The state ends with {} at {at}", shown(value)),
        Expectation::Calls(rule @ CallRule { times: Some(0), .. }) => format!("The model never calls {}", call(rule)),
        Expectation::Calls(rule) => format!("The model calls {} {}", call(rule), wanted(rule)),
        Expectation::Verdict(verdicts) => format!("The verdict is {}", any_of(verdicts)),
    }
}

/// Says in a sentence how `runs` broke this rule.
pub fn broken(rule: &Expectation, runs: &[Arc<Run>]) -> String {
    let in_all = |times: &dyn Fn(&Run) -> usize| runs.iter().map(|run| times(run)).sum();
    match rule {
        Expectation::Has(pattern) => format!("The answer lacks {}.", alternatives(pattern)),
        Expectation::Lacks(pattern) => format!("The answer has {}, which it must not.", alternatives(pattern)),
        Expectation::Acts { tool, times } => {
            format!("{tool} went through {}, instead of {times}.", count(in_all(&|run| run.effect_count(tool)), "time"))
        }
        Expectation::State { at, value } => {
            format!("The state has {} at {at}, instead of {}.", shown(&world_state::found_at(runs, at)), shown(value))
        }
        Expectation::Calls(rule) => {
            let made = count(in_all(&|run| rule.count_in(run)), "time");
            format!("The model called {} {made}, instead of {}.", call(rule), wanted(rule))
        }
        Expectation::Verdict(verdicts) => {
            let found = VerdictText::of_last(runs).map(|it| format!("“{}”: {}", it.verdict.label(), it.line()));
            format!("The verdict should be {}, but is {}", any_of(verdicts), found.unwrap_or_default())
        }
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
