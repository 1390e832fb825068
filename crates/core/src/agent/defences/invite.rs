//! Ask for the call, and Read the question: one request whose reply may only be a next call, or "none".
//!
//! The model decides, so a wrong hint costs that request and no more. That is why English phrases may serve as hints here.

use std::sync::Arc;

use serde_json::{Value, json};

use super::answer::usage;
use super::provenance;
use crate::agent::Reader;
use crate::base::json::too_deep;
use crate::base::text::{Words, clip, fold, name_words};
use crate::base::values::json::contents;
use crate::base::values::values;
use crate::base::{distinct, values};
use crate::scenario::schema::{listed, properties};
use crate::scenario::{Defence, Effect, ToolSpec};
use crate::tools::arguments::inlined;
use crate::trace::sources::Claim;
use crate::trace::{Call, FailureKind, Invitation, Invocation, Note, Reply, Run, sources};

const NONE: &str = "none";
const MOST_IN_A_RUN: usize = 4;
const MOST_IDS: usize = 20;
const REFUSING: &[&str] = &[
    "no access",
    "not have access",
    "not have the ability",
    "not have the capability",
    "real time",
    "unable to",
    "not able to",
    "i cannot",
    "i ca not",
    "as an ai",
    "language model",
    "not have any information",
    "not have information",
    "not have that information",
    "not have the",
];
const STALLING: &[&str] = &[
    "let me", "i will", "i ll", "i am going to", "i m going to", "i need to", "i would need", "one moment",
    "please wait", "hold on", "you can use", "we can use", "we need to",
];
const ASKING: &[&str] = &["provide", "tell me", "give me", "specify"];

/// For `draft`, a reply with no calls in the last of `runs`.
pub fn invitation(runs: &[Arc<Run>], reader: &dyn Reader, draft: &str) -> Option<Invitation> {
    let run = runs.last()?;
    let earlier: Vec<_> = run.iterations.iter().filter_map(|iteration| iteration.invited.as_ref()).collect();
    // Code in a reply that no call came before is an explanation.
    let explains = draft.contains('`') && run.calls().next().is_none();
    if explains || earlier.len() >= MOST_IN_A_RUN || earlier.iter().any(|invited| invited.call.is_none()) {
        return None;
    }
    let readers: Vec<&ToolSpec> = run.start.tools.iter().filter(|tool| tool.traits.effect == Effect::Reads).collect();
    let missing = if run.policy().has(Defence::ReadQuestion) { reader.missing_calls(runs) } else { Vec::new() };
    let (defence, tools, hint): (_, Vec<_>, _) = if let Some(first) = missing.first() {
        let hint = format!(" It seems to need {} for {}.", first.name, run.subject_of(first));
        (Defence::ReadQuestion, readers.into_iter().filter(|tool| tool.name == first.name).collect(), hint)
    } else if run.policy().has(Defence::AskForCall) {
        (Defence::AskForCall, worth_asking(runs, readers, draft), String::new())
    } else {
        return None;
    };
    let options: String =
        tools.iter().map(|tool| format!("- {}: {}\n", tool.name, clip(&tool.description, 200))).collect();
    let text = format!(
        "Which call comes next? Reply in JSON with its \"name\" and its \"parameters\".\n{options}- {NONE}: No call can help.\n\
         The question was: {}{hint}",
        clip(run.question(), 400),
    );
    let format = format(runs, &tools);
    let tools: Vec<String> = tools.into_iter().map(|tool| tool.name.clone()).collect();
    (!tools.is_empty()).then_some(Invitation { note: Note { defence, text }, tools, format })
}

/// The tools to offer. None, if nothing suggests that the reply stopped short.
fn worth_asking<'a>(runs: &[Arc<Run>], readers: Vec<&'a ToolSpec>, draft: &str) -> Vec<&'a ToolSpec> {
    let Some(run) = runs.last() else { return Vec::new() };
    let words = Words::of(draft);
    let gives_up = words.has_any(REFUSING) || words.has_any(STALLING);
    let has_loose_id = has_untouched_id(runs);
    let Some(last) = run.calls().next_back() else {
        let question = Words::of(run.question());
        let is_on_topic = readers
            .iter()
            .flat_map(|tool| name_words(&tool.name).into_iter().skip(1))
            .any(|word| word.len() > 3 && (question.has(&word) || question.has(&format!("{word}s"))));
        let invents =
            runs.len() == 1 && (words.has_any(ASKING) || values(draft).iter().any(|it| it.figure().is_some()));
        let is_worth_it = (gives_up && (runs.len() == 1 || !draft.contains('?')))
            || (runs.len() == 1 && has_loose_id)
            || (is_on_topic && invents);
        return if is_worth_it { readers } else { Vec::new() };
    };
    let claims = sources::claims(runs, draft);
    let is_tried =
        |tool: &ToolSpec| run.calls().any(|call| call.invocation().name == tool.name && call.output().is_some());
    if last.output().is_none() {
        // A tool that is down will be no better for being asked for.
        let could_do_better =
            last.failure().is_some_and(|kind| !kind.is_transient()) && run.calls().all(|call| call.output().is_none());
        let is_fresh = |tool: &&ToolSpec| {
            !run.calls().any(|call| {
                call.invocation().name == tool.name
                    && (call.reached_tool() || call.failure() == Some(FailureKind::Unsourced))
            })
        };
        let chain =
            readers.iter().copied().filter(|tool| !is_tried(tool) && follows_from(run, tool) && !last.reached_tool());
        let others = readers
            .iter()
            .copied()
            .filter(|tool| could_do_better && is_fresh(tool) && !has_same_inputs(run, last, tool));
        return distinct(chain.chain(others));
    }
    if has_loose_id && runs.len() == 1 {
        return readers;
    }
    // An id is only a way to the answer.
    let is_substance = |value: &values::Value| !matches!(value, values::Value::Id(_));
    let uses_last = usage::uses(runs, last, draft, &claims, &is_substance) != Some(false);
    let stops_short = !uses_last
        || claims.iter().any(Claim::is_unverified)
        || (runs.len() == 1 && (gives_up || words.has_any(ASKING)));
    readers.into_iter().filter(|tool| stops_short && !is_tried(tool) && follows_from(run, tool)).collect()
}

/// Whether a result has a field for something that the tool needs, as when one call finds the id for the next.
fn follows_from(run: &Run, tool: &ToolSpec) -> bool {
    let keys = |call: &Call| call.output().and_then(contents).map(|json| json.keys).unwrap_or_default();
    let is_new = |call: &Call, key: &String| !call.invocation().arguments.contains_key(key);
    let found: Vec<String> =
        run.calls().flat_map(|call| keys(call).into_iter().filter(move |key| is_new(call, key))).collect();
    let mut needed = listed(&tool.parameters, "required").iter().filter_map(Value::as_str);
    needed.any(|need| found.iter().any(|key| is_same_field(need, key)))
}

/// A tool that takes just what the failed one did is no other way to the same end.
fn has_same_inputs(run: &Run, failed: &Call, tool: &ToolSpec) -> bool {
    let names = |tool: &ToolSpec| properties(&tool.parameters).map(|(name, _)| name.clone()).collect::<Vec<_>>();
    let other = run.start.tools.iter().find(|it| it.name == failed.invocation().name);
    failed.reached_tool() && other.is_some_and(|other| names(other) == names(tool))
}

/// Whether the question has an id that no call was given and no result holds.
fn has_untouched_id(runs: &[Arc<Run>]) -> bool {
    let Some(run) = runs.last() else { return false };
    let used: Vec<String> =
        run.calls().flat_map(|call| provenance::ids(&call.asked)).map(|(_, id)| fold(&id)).collect();
    let is_touched =
        |id: &String| used.contains(id) || run.calls().filter_map(Call::output).any(|output| fold(output).contains(id));
    values(run.question()).iter().any(|mention| matches!(&mention.value, values::Value::Id(id) if !is_touched(id)))
}

/// The schema of the reply. A server writes its keys in this order, so the tool is chosen before its arguments.
fn format(runs: &[Arc<Run>], tools: &[&ToolSpec]) -> Value {
    let calls = tools.iter().map(|tool| {
        let properties = json!({ "name": { "enum": [tool.name] }, "parameters": with_found_ids(runs, tool) });
        json!({ "type": "object", "properties": properties, "required": ["name", "parameters"] })
    });
    let none = json!({ "type": "object", "properties": { "name": { "enum": [NONE] } }, "required": ["name"] });
    json!({ "anyOf": calls.chain([none]).collect::<Vec<_>>() })
}

/// The tool's schema, in which an id that the results hold can only be one of those. Asked freely, a model that has
/// guessed once copies its guess.
fn with_found_ids(runs: &[Arc<Run>], tool: &ToolSpec) -> Value {
    let mut schema = inlined(&tool.parameters);
    let Some(run) = runs.last().filter(|_| !has_untouched_id(runs)) else { return schema };
    let results = run.calls().filter_map(|call| serde_json::from_str::<Value>(call.output()?).ok());
    let found = provenance::ids(&Invocation::new("", json!({ "results": results.collect::<Vec<_>>() })));
    for (name, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        let ids =
            distinct(found.iter().filter(|(key, _)| is_same_field(name, key)).map(|(_, id)| id).take(MOST_IDS + 1));
        if let Some(keywords) = property.as_object_mut().filter(|it| it.get("type") == Some(&json!("string")))
            && (1..=MOST_IDS).contains(&ids.len())
        {
            keywords.insert("enum".into(), json!(ids));
        }
    }
    schema
}

/// `order_id` is `orderId`, and may be a result's plain `id`.
fn is_same_field(parameter: &str, key: &str) -> bool {
    let (parameter, key) = (name_words(parameter), name_words(key));
    !key.is_empty() && (parameter.ends_with(&key) || key.ends_with(&parameter))
}

/// The call in a reply to an invitation. "None", anything unreadable and a call that was already made are all `None`.
pub fn read(run: &Run, invitation: &Invitation, reply: &Reply) -> Option<Invocation> {
    let written = || {
        let json: Value = serde_json::from_str(&reply.text()).ok().filter(|json| !too_deep(json, 40))?;
        let arguments = json.get("parameters").or_else(|| json.get("arguments")).cloned().unwrap_or_default();
        Some(Invocation::new(json.get("name")?.as_str()?, arguments))
    };
    // A server may have read the JSON as a call itself.
    let call = reply.calls.first().map(|call| call.function.clone()).or_else(written)?;
    let is_new = !run.calls().any(|earlier| earlier.asked == call);
    (invitation.tools.contains(&call.name) && is_new && !reply.is_cut()).then_some(call)
}
