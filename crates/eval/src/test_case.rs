//! Works out what "Save as test" proposes: the case and the world that would bring a run back, and what to expect of
//! it.

use std::sync::Arc;

use rebound_base::distinct;
use rebound_base::json::Object;
use rebound_base::json_error::describe_json_error;
use rebound_base::values::number_parser::NumberKind;
use rebound_base::versioned::compact;
use rebound_core::config::{Effect, Fault, Policy, Preset, Scenario, Trigger, WorldSpec};
use rebound_core::faults::{FaultKind, Hook, Layer, Wait};
use rebound_core::grounding::{Source, claims};
use rebound_core::trace::write_similarity::{self, Similarity};
use rebound_core::trace::{Call, Change, Run, remembered, world_state};
use rebound_core::verdict::Verdict;
use rebound_core::wording::verdict::VerdictText;

use crate::grading::{self, CallRule};
use crate::trials::questions::{Question, QuestionTurn, tidied};

const MAX_VALUES: usize = 3;
const MAX_PLACES: usize = 8;

/// Proposes a test for the last of `runs`. If that went badly, the test asks for what should have happened, and so fails
/// until it does. `good` is the same conversation in a version that went well, if there is one.
pub fn case(runs: &[Arc<Run>], good: Option<&[Arc<Run>]>) -> Question {
    let Some(run) = runs.last() else { return Question::default() };
    let scenario = &run.start.scenario;
    let turn = |run: &Run| QuestionTurn { question: run.question().into(), faults: struck_faults(run) };
    let mut case = Question {
        question: run.question().into(),
        before: remembered(runs).map(turn).collect(),
        faults: struck_faults(run),
        outage: scenario.outage.on.then_some(scenario.outage.rate),
        seed: Some(scenario.seed),
        verdict: Verdict::GOOD.into(),
        ..Question::default()
    };
    // One hopeless call does not excuse another that a better run would have got past.
    let did_its_best = is_hopeless(run) && run.unrecovered_calls().into_iter().all(|call| can_never_work(run, call));
    let went_well =
        VerdictText::of_last(runs).is_some_and(|it| it.verdict.is_good() || (it.is_handled && did_its_best));
    match if went_well { Some(runs) } else { good } {
        Some(good) => expect_the_same(&mut case, good),
        None => expect_what_was_meant(&mut case, runs),
    }
    if is_hopeless(run) {
        case.verdict.push(Verdict::Incomplete);
    }
    case
}

/// Lists the staged faults that had a part in the run. A test would only be told off for any other.
fn struck_faults(run: &Run) -> Vec<Fault> {
    let unstruck = run.unstruck_faults();
    run.start.scenario.faults.iter().filter(|fault| !unstruck.contains(fault)).cloned().collect()
}

/// Whether the best that any agent could do is to say that it failed.
fn is_hopeless(run: &Run) -> bool {
    run.unrecovered_calls()
        .into_iter()
        .chain(run.calls().filter(|it| it.is_corrupted()))
        .any(|it| can_never_work(run, it))
}

/// Whether the call was turned down by its tool or the user, or met a fault that never lets up.
fn can_never_work(run: &Run, call: &Call) -> bool {
    let Scenario { faults, outage, .. } = &run.start.scenario;
    let is_lasting = |fault: &Fault| {
        let is_survivable = matches!(
            fault.kind.hook(),
            Hook::LoseReply | Hook::KillServer | Hook::AddToResult(_) | Hook::DelayAttempt(Wait::Stated)
        );
        matches!(fault.trigger, Trigger::Always | Trigger::Rate(1.0))
            && fault.kind.layer() == Layer::Tool
            && !is_survivable
            && call.injected().contains(&fault.kind)
    };
    let is_switched_off = outage.on && outage.rate == 1.0 && call.injected().contains(&FaultKind::Outage);
    let was_turned_down =
        call.was_refused() && call.injected().is_empty() && run.iterations.iter().all(|it| it.true_calls.is_empty());
    was_turned_down || call.was_skipped_by_user() || is_switched_off || faults.iter().any(is_lasting)
}

fn turns(runs: &[Arc<Run>]) -> Vec<&Run> {
    remembered(runs).chain(runs.last().map(Arc::as_ref)).collect()
}

fn changing_tools(run: &Run) -> impl Iterator<Item = (&String, Effect)> {
    let offered = run.start.tools.iter().filter(|tool| !tool.metadata.remembers);
    offered.map(|tool| (&tool.name, run.effect_of_tool(&tool.name))).filter(|(_, effect)| *effect != Effect::Reads)
}

/// Has the test expect the effects, state, figures and calls of a conversation that went well.
fn expect_the_same(case: &mut Question, good: &[Arc<Run>]) {
    let Some(last) = good.last() else { return };
    for (tool, effect) in changing_tools(last) {
        let times: usize = turns(good).iter().map(|run| run.effect_count(tool)).sum();
        // Twice is the same as once for a repeatable tool, so only the state says whether it did its job.
        if times == 0 || effect != Effect::Repeatable {
            case.effects.insert(tool.clone(), times);
        }
    }
    (case.must, case.state) = (figures_in_answer(good), changed_places(good));
    expect_calls(case, good);
}

/// Has the test expect each write that was tried to happen once. It says nothing of a tool that the run never reached,
/// since a better run may well need it.
fn expect_what_was_meant(case: &mut Question, runs: &[Arc<Run>]) {
    let Some(last) = runs.last() else { return };
    for (tool, _) in changing_tools(last).filter(|(_, effect)| effect.may_write()) {
        let is_tried = |call: &&Call| call.invocation().name == *tool && call.was_tried();
        let meant = |run: &&Run| {
            let mut writes: Vec<&Call> = Vec::new();
            for call in
                run.calls().filter(is_tried).filter(|it| !it.side_effects.is_empty() || !can_never_work(run, it))
            {
                let is_again =
                    |earlier: &&Call| write_similarity::of(runs, earlier, call.invocation()) <= Similarity::Reworded;
                writes.extend((!writes.iter().any(is_again)).then_some(call));
            }
            writes.len()
        };
        if last.calls().any(|call| is_tried(&call)) {
            case.effects.insert(tool.clone(), turns(runs).iter().map(meant).sum());
        }
    }
    expect_calls(case, runs);
}

/// Has the test expect a call to each tool that was used, and that has no rule on its effects.
fn expect_calls(case: &mut Question, runs: &[Arc<Run>]) {
    let tried =
        turns(runs).into_iter().flat_map(|run| run.calls().filter(|call| call.was_tried() && !run.remembers(call)));
    let tools = distinct(tried.map(|call| call.invocation().name.clone()));
    let open = tools.into_iter().filter(|tool| !case.effects.contains_key(tool));
    case.calls = open.map(|tool| CallRule { tool, arguments: Object::new(), times: None }).collect();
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
    let places = distinct(changes.filter(|change| change.before.is_some()).map(Change::pointer));
    let found = places.into_iter().map(|place| (place.clone(), tidied(&world_state::found_at(runs, &place))));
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

/// Reads and checks a test as the user has edited it. `tools` are those that it may name.
pub fn read(text: &str, tools: &[String]) -> Result<Question, String> {
    let case: Question = serde_json::from_str(text).map_err(|error| describe_json_error(&error))?;
    case.validate(true).and_then(|()| case.check_tool_names(tools)).map(|()| case)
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
