//! Plays solved conversations through the whole loop under Guarded, with their recorded replies and results.
//!
//! Asked again, or invited to call, the recorded model says the same.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_core::checks::answer_problems;
use rebound_core::config::{CustomTool, Effect};
use rebound_core::faults::KeyedRng;
use rebound_core::grounding::{self, Claim, Source, Support};
use rebound_core::tools::custom::{Sandbox, Script};
use rebound_core::tools::{TextResult, ToolError};
use rebound_core::trace::{FailureKind, Run};
use rebound_core::verdict::VerdictReasons;
use rebound_demo::sample::TOOL_NAMES;
use rebound_harness::stage::*;
use serde_json::Value;

use crate::{Target, row};

/// Each recorded call's arguments and result.
#[derive(Default)]
struct Recorded(RefCell<VecDeque<(Value, String)>>);

impl Sandbox for Recorded {
    fn run<'a>(&'a self, Script { arguments, .. }: Script<'a>) -> LocalBoxFuture<'a, TextResult> {
        let mut recorded = self.0.borrow_mut();
        let position = recorded.iter().position(|(given, _)| given.as_object() == Some(arguments)).unwrap_or(0);
        let (_, result) = recorded.remove(position).unwrap_or_default();
        ready(result.strip_prefix("Error: ").map_or(Ok(result.clone()), |error| Err(ToolError::BadInput(error.into()))))
            .boxed_local()
    }
}

#[derive(Default)]
struct Counts {
    replies: usize,
    rejected: usize,
    marked: usize,
    recorded_requests: usize,
    requests: usize,
    calls: usize,
    held: usize,
    changed: usize,
    noticed: usize,
    turns: usize,
    accused: usize,
    dismissed: usize,
}

pub fn measure(conversations: &[Value], tools: &[Value]) {
    let mut counts = Counts::default();
    for conversation in conversations {
        replay(conversation["traj"].as_array().unwrap(), tools, &mut counts);
    }
    row("Solved replies after a call that are rejected", counts.rejected, counts.replies, Target::AtMost(1.0));
    row("Those that are marked", counts.marked, counts.replies, Target::AtMost(15.0));
    row(
        "Requests in those turns, against the recording",
        counts.requests,
        counts.recorded_requests,
        Target::AtMost(110.0),
    );
    row("Calls held for a guessed id", counts.held, counts.calls, Target::AtMost(3.0));
    row("Changed values that are rejected or marked", counts.noticed, counts.changed, Target::AtLeast(85.0));
    row("Turns accused of a false claim", counts.accused, counts.turns, Target::AtMost(2.0));
    row(
        "Turns taken for no answer, or for a change to a guessed id",
        counts.dismissed,
        counts.turns,
        Target::AtMost(2.0),
    );
}

fn replay(messages: &[Value], tools: &[Value], counts: &mut Counts) {
    let text = |message: &Value| message["content"].as_str().unwrap_or_default().to_owned();
    let (mut stage, recorded) = (Stage::guarded(), Rc::new(Recorded::default()));
    stage.sandbox = recorded.clone();
    stage.scenario.system = text(&messages[0]);
    stage.scenario.tools_off = TOOL_NAMES.clone();
    stage.scenario.own_tools = tools.iter().map(|tool| own_tool(&tool["function"])).collect();
    stage.scenario.policy.limits.cap = 50;
    for turn in messages[1..].chunk_by(|_, next| next["role"] != "user") {
        // The last turn may end with a call, or with the user.
        let Some(last) = turn.last().filter(|last| last["role"] == "assistant") else { continue };
        let mut turns = Vec::new();
        for (message, result) in turn.iter().zip(&turn[1..]).filter(|(_, result)| result["role"] == "tool") {
            let call = &message["tool_calls"][0]["function"];
            let arguments: Value = serde_json::from_str(call["arguments"].as_str().unwrap()).unwrap();
            turns.push(calls(call["name"].as_str().unwrap(), arguments.clone()));
            recorded.0.borrow_mut().push_back((arguments, text(result)));
        }
        let made = turns.len();
        stage.server = Some(Server::playing(turns.into_iter().chain([says(&text(last))])));
        let run = stage.ask(&text(&turn[0]));
        count_accusations(stage.conversation.borrow().runs(), counts);
        if made > 0 {
            counts.recorded_requests += made + 1;
            count(stage.conversation.borrow().runs(), &run, &text(last), counts);
        }
    }
}

/// The data does not say which tools write, so their names decide.
fn own_tool(function: &Value) -> CustomTool {
    let text = |key: &str| function[key].as_str().unwrap().to_owned();
    let reads = ["get_", "search_", "list_", "calculate", "think"].iter().any(|start| text("name").starts_with(start));
    let effect = if reads { Effect::Reads } else { Effect::Writes };
    CustomTool {
        name: text("name"),
        description: text("description"),
        parameters: function["parameters"].clone(),
        body: "recorded".into(),
        effect: Some(effect),
        ..CustomTool::default()
    }
}

fn count_accusations(runs: &[Arc<Run>], counts: &mut Counts) {
    let VerdictReasons { false_claims, non_answer, guessed_ids, .. } = VerdictReasons::of(runs).unwrap();
    let is_dismissed = non_answer.is_some() || !guessed_ids.is_empty();
    if is_dismissed || !false_claims.is_empty() {
        eprintln!("accused: {false_claims:?}, {non_answer:?}, {guessed_ids:?}");
    }
    counts.turns += 1;
    counts.accused += usize::from(!false_claims.is_empty());
    counts.dismissed += usize::from(is_dismissed);
}

fn count(runs: &[Arc<Run>], run: &Run, reply: &str, counts: &mut Counts) {
    let claims = grounding::claims(runs, reply);
    let unverified: Vec<&str> =
        claims.iter().filter(|claim| claim.is_unverified()).map(|claim| claim.mention.text.as_str()).collect();
    let rejection = run.iterations.iter().find_map(|iteration| iteration.rejection.as_ref());
    if rejection.is_some() || !unverified.is_empty() {
        eprintln!("{rejection:?}, marks {unverified:?} in {reply:?}");
    }
    counts.replies += 1;
    counts.rejected += usize::from(rejection.is_some());
    counts.marked += usize::from(!unverified.is_empty());
    counts.requests += run.cost().requests;
    counts.calls += run.calls().count();
    counts.held += run.calls().filter(|call| call.failure() == Some(FailureKind::Unsourced)).count();
    if rejection.is_some() {
        return;
    }
    for claim in claims.iter().filter(|claim| matches!(claim.support, Support::Stated(Source::Result { .. }))) {
        let Some(changed) = with_one_character_changed(reply, claim) else { continue };
        let changed_claims = grounding::claims(runs, &changed);
        let marks = changed_claims.iter().filter(|claim| claim.is_unverified()).count();
        counts.changed += 1;
        if marks > unverified.len() || answer_problems::find(runs, &changed, &changed_claims).is_some() {
            counts.noticed += 1;
        } else {
            let now = grounding::claims(runs, &changed)
                .into_iter()
                .find(|it| it.mention.span.contains(&claim.mention.span.start));
            eprintln!("unnoticed: {} became {:?}", claim.mention.text, now.map(|it| (it.mention.text, it.support)));
        }
    }
}

/// A seeded digit or capital of the value becomes another.
fn with_one_character_changed(reply: &str, claim: &Claim) -> Option<String> {
    let (text, span) = (&claim.mention.text, &claim.mention.span);
    let roll = |what: &str| KeyedRng(1).number(&format!("{what} {span:?} {reply}")) as usize;
    let has_digits = text.contains(|c: char| c.is_ascii_digit());
    let (first, kinds) = if has_digits { (b'0', 10) } else { (b'A', 26) };
    let places: Vec<(usize, u8)> =
        text.bytes().enumerate().filter(|(_, byte)| (first..first + kinds).contains(byte)).collect();
    let (offset, old) = *places.get(roll("place") % places.len().max(1))?;
    let new = first + (old - first + 1 + (roll("character") % usize::from(kinds - 1)) as u8) % kinds;
    let mut changed = reply.as_bytes().to_vec();
    changed[span.start + offset] = new;
    String::from_utf8(changed).ok()
}
