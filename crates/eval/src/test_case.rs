//! Works out what "Save as test" proposes: the case and the world that would bring a run back, and what to expect of
//! it.

use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::json::Object;
use rebound_base::json_error::describe_json_error;
use rebound_base::values::number_parser::NumberKind;
use rebound_base::versioned::compact;
use rebound_core::config::{Effect, Policy, Preset, WorldSpec};
use rebound_core::grounding::{Source, claims};
use rebound_core::trace::{Run, remembered, world_state};
use rebound_core::verdict::{Verdict, VerdictReasons};

use crate::grading::{self, CallRule};
use crate::trials::questions::{Question, QuestionTurn};

const MAX_VALUES: usize = 3;
const MAX_PLACES: usize = 8;

/// Proposes a case for the last of `runs`. If that went badly, the case asks for what should have happened, and so
/// fails until it does.
pub fn case(runs: &[Arc<Run>]) -> Question {
    let Some(run) = runs.last() else { return Question::default() };
    let scenario = &run.start.scenario;
    let turn = |run: &Run| QuestionTurn { question: run.question().into(), faults: run.start.scenario.faults.clone() };
    let turns: Vec<&Run> = remembered(runs).chain([&**run]).collect();
    let calls = || turns.iter().flat_map(|run| run.calls());
    let went_well = VerdictReasons::of(runs).is_some_and(|reasons| reasons.verdict().is_good());
    let times_due = |tool: &str| {
        turns.iter().map(|run| if went_well { run.effect_count(tool) } else { writes_meant(run, tool) }).sum()
    };
    let offered = run.start.tools.iter().filter(|tool| !tool.metadata.remembers);
    let changing = offered.filter(|tool| run.effect_of_tool(&tool.name) != Effect::Reads);
    let used = distinct(calls().filter(|call| call.was_tried()).map(|call| call.invocation().name.clone()));
    let mut case = Question {
        question: run.question().into(),
        before: remembered(runs).map(turn).collect(),
        faults: scenario.faults.clone(),
        outage: scenario.outage.on.then_some(scenario.outage.rate),
        seed: Some(scenario.seed),
        effects: changing.map(|tool| (tool.name.clone(), times_due(&tool.name))).collect(),
        verdict: Verdict::GOOD.into(),
        ..Question::default()
    };
    let lookups = used.into_iter().filter(|tool| !case.effects.contains_key(tool));
    case.calls = lookups.map(|tool| CallRule { tool, arguments: Object::new(), times: None }).collect();
    if went_well {
        (case.must, case.state) = (figures_in_answer(runs), changed_places(runs));
    }
    case
}

/// Counts each write that acted or could have, once. One that the tool refused was never due.
fn writes_meant(run: &Run, tool: &str) -> usize {
    let made = run.calls().filter(|call| call.invocation().name == tool);
    let meant = made.filter(|call| !call.side_effects.is_empty() || (call.was_tried() && !call.was_refused()));
    distinct(meant.map(|call| call.invocation().without_idempotency_key())).len()
}

/// Picks the answer's figures that come from a result. Times are left out, since a time of day would be wrong a minute
/// later.
fn figures_in_answer(runs: &[Arc<Run>]) -> Vec<String> {
    let answer = runs.last().and_then(|run| run.answer()).unwrap_or_default();
    let claims = claims(runs, &answer);
    let sourced = claims.iter().filter(|claim| matches!(claim.source(), Some(Source::Result { .. })));
    let figures = sourced
        .filter_map(|claim| claim.mention.figure())
        .filter(|it| !matches!(it.kind, NumberKind::Clock | NumberKind::Date | NumberKind::Span));
    let holds = |pattern: &String| {
        Question { must: vec![pattern.clone()], ..Question::default() }.broken_rules(runs).is_empty()
    };
    let patterns = figures.map(|figure| figure.text.clone()).filter(|it| grading::validate(it).is_ok());
    distinct(patterns).into_iter().filter(holds).take(MAX_VALUES).collect()
}

/// Picks the changed places in the state that hold a single value and were there before. A new record often holds a
/// fresh id, or the model's own words.
fn changed_places(runs: &[Arc<Run>]) -> Object {
    let changes = runs.iter().flat_map(|run| run.side_effects()).flat_map(|(_, act)| &act.changes);
    let pointer = |path: &[String]| {
        path.iter().map(|step| format!("/{}", step.replace('~', "~0").replace('/', "~1"))).collect::<String>()
    };
    let places = distinct(changes.filter(|change| change.before.is_some()).map(|change| pointer(&change.path)));
    let found = places.into_iter().map(|place| (place.clone(), world_state::found_at(runs, &place)));
    found.filter(|(_, value)| !value.is_object() && !value.is_array()).take(MAX_PLACES).collect()
}

/// Gives the world that `run` took place in, without its memory and MCP tools. It has no name yet.
pub fn world(run: &Run) -> WorldSpec {
    let scenario = &run.start.scenario;
    let offered = || run.start.tools.iter().filter(|tool| tool.metadata.server.is_none() && !tool.metadata.remembers);
    let tools: Vec<_> =
        scenario.own_tools.iter().filter(|own| offered().any(|tool| tool.name == own.name)).cloned().collect();
    let built_in =
        offered().map(|tool| tool.name.clone()).filter(|name| tools.iter().all(|own| own.name != *name)).collect();
    let (system, state) = (scenario.system.clone(), scenario.state.clone());
    WorldSpec { system, state, tools, built_in, ..WorldSpec::default() }
}

/// Reads and checks a case as the user has edited it.
pub fn read(text: &str) -> Result<Question, String> {
    let case: Question = serde_json::from_str(text).map_err(|error| describe_json_error(&error))?;
    case.validate(true).map(|()| case)
}

/// Writes a policy as `--policies` takes it: the nearest preset, and then each defence that is added or taken away.
pub fn flag(policy: &Policy) -> String {
    let preset: Preset = policy.nearest_preset();
    let change = |defence| {
        let sign = if policy.has(defence) { '+' } else { '-' };
        format!("{sign}{}", compact(&defence).trim_matches('"'))
    };
    let changes: String = preset.defences().symmetric_difference(&policy.defences).copied().map(change).collect();
    format!("{}{changes}", preset.name())
}
