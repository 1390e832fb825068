//! Proposes tools that could do another's job. A proposal never acts until the user has accepted it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rebound_base::json::is_equal;
use rebound_base::text::{list, name_words};
use rebound_core::config::{Effect, StandIn, ToolSpec};
use rebound_core::schema::keywords::{properties, required};
use rebound_core::trace::{Call, Run};
use serde_json::Value;

/// Words that say where a tool comes from, or that any lookup has, and so nothing about its job.
const GENERIC: &[&str] = &[
    "a", "alt", "alternative", "an", "and", "another", "api", "at", "backup", "between", "by", "check", "current",
    "fallback", "fetch", "find", "for", "from", "get", "given", "gives", "in", "is", "it", "look", "lookup", "mcp",
    "mirror", "no", "now", "of", "or", "other", "provider", "query", "read", "returns", "second", "secondary",
    "service", "source", "the", "to", "two", "up", "with",
];
/// Two tools are alike if they share at least this much of the words about their jobs.
const MIN_SHARED: f64 = 0.5;
/// Each tool is held against each other, so only so many are looked at.
const MAX_TOOLS: usize = 200;

/// One tool that could stand in for another.
#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    /// The name of the tool whose job it would do.
    pub tool: String,
    /// What accepting it adds to that tool.
    pub stand_in: StandIn,
    /// Whether a model has got round a failure this way. Otherwise the two tools only describe themselves alike.
    pub was_seen: bool,
}

impl Proposal {
    /// Says in a sentence why it is proposed.
    pub fn reason(&self) -> String {
        let Self { tool, stand_in: StandIn { tool: other, .. }, was_seen } = self;
        match was_seen {
            true => format!("The model used {other} when {tool} was down."),
            false => format!("{other} seems to do the same job as {tool}."),
        }
    }
}

/// Says which argument goes where, if any changes its name.
pub fn mapping(stand_in: &StandIn) -> Option<String> {
    let pairs = list(stand_in.arguments.iter().map(|(to, from)| format!("{from} as {to}")));
    (!pairs.is_empty()).then(|| format!("It gets {pairs}."))
}

/// Proposes stand-ins among `tools`, first from what models did in `runs`. `backups` may stand in, and need none themselves.
pub fn propose(tools: &[ToolSpec], backups: &[ToolSpec], runs: &[Arc<Run>]) -> Vec<Proposal> {
    let only_reads = |tool: &&ToolSpec| tool.metadata.effect == Effect::Reads && !tool.metadata.asks_first;
    let described = |tool| (tool, job_words(tool));
    let readers: Vec<_> = tools.iter().filter(only_reads).take(MAX_TOOLS).map(described).collect();
    let spares: Vec<_> = backups.iter().map(described).collect();
    let find = |name: &str| readers.iter().map(|(tool, _)| *tool).find(|tool| tool.name == name);
    let mut found: Vec<Proposal> =
        runs.iter().flat_map(|run| seen_in(run)).filter(|it| find(&it.stand_in.tool).is_some()).collect();
    for (tool, words) in &readers {
        let alike =
            readers.iter().chain(&spares).filter(|(other, theirs)| other.name != tool.name && are_alike(words, theirs));
        let proposal = |stand_in| Proposal { tool: tool.name.clone(), stand_in, was_seen: false };
        found.extend(alike.filter_map(|(other, _)| mapped(tool, other)).map(proposal));
    }
    let mut pairs = BTreeSet::new();
    found.retain(|Proposal { tool, stand_in, .. }| {
        let is_new = find(tool).is_some_and(|tool| tool.metadata.stand_ins.iter().all(|it| it.tool != stand_in.tool));
        is_new && pairs.insert((tool.clone(), stand_in.tool.clone()))
    });
    found
}

fn words_of(text: &str) -> BTreeSet<String> {
    let words = text.split_whitespace().flat_map(name_words).filter(|word| !GENERIC.contains(&word.as_str()));
    words
        .map(|word| word.trim_end_matches(char::is_numeric).trim_end_matches('s').to_owned())
        .filter(|word| word.len() > 2)
        .collect()
}

/// Gives the words in a tool's name, and those in its name and description. Its parameters say nothing of its job.
fn job_words(tool: &ToolSpec) -> [BTreeSet<String>; 2] {
    let inputs: BTreeSet<String> = properties(&tool.parameters).flat_map(|(name, _)| words_of(name)).collect();
    let opening: String = tool.description.split(". ").next().unwrap_or_default().chars().take(300).collect();
    [words_of(&tool.name), &words_of(&format!("{} {opening}", tool.name)) - &inputs]
}

fn are_alike([name, all]: &[BTreeSet<String>; 2], [other_name, other_all]: &[BTreeSet<String>; 2]) -> bool {
    let (shared, together) = (all.intersection(other_all).count(), all.union(other_all).count());
    (!name.is_empty() && name == other_name) || (shared > 0 && shared as f64 >= MIN_SHARED * together as f64)
}

/// Pairs the parameters of two tools: by name, then by their words, and the rest in order. It gives `None` unless each
/// that either tool requires has a partner.
fn mapped(tool: &ToolSpec, other: &ToolSpec) -> Option<StandIn> {
    let (mut open, mut theirs): (Vec<_>, Vec<_>) =
        (properties(&tool.parameters).collect(), properties(&other.parameters).collect());
    let about = |(name, schema): &(&String, &Value)| {
        words_of(&format!("{name} {}", schema.get("description").and_then(Value::as_str).unwrap_or_default()))
    };
    let is_required = |tool: &ToolSpec, name: &str| required(&tool.parameters).any(|it| it == name);
    let mut arguments = BTreeMap::new();
    for round in 0..3 {
        open.retain(|own| {
            let fits = |their: &(&String, &Value)| match round {
                0 => their.0 == own.0,
                _ if their.1.get("type") != own.1.get("type") => false,
                1 => !about(own).is_empty() && about(own) == about(their),
                _ => is_required(tool, own.0) && is_required(other, their.0),
            };
            let Some((to, _)) = theirs.iter().position(fits).map(|position| theirs.remove(position)) else {
                return true;
            };
            arguments.extend((to != own.0).then(|| (to.clone(), own.0.clone())));
            false
        });
    }
    let is_whole = !open.iter().any(|(name, _)| is_required(tool, name))
        && !theirs.iter().any(|(name, _)| is_required(other, name));
    is_whole.then(|| StandIn { tool: other.name.clone(), arguments })
}

/// Finds each lookup that was down, and whose values the model then took to another tool.
fn seen_in(run: &Run) -> Vec<Proposal> {
    let was_down = |call: &&Call| call.has_failed() && call.was_left_down();
    let asked_for = words_of(run.question());
    let mut found = Vec::new();
    for (position, iteration) in run.iterations.iter().enumerate() {
        for failed in iteration.calls.iter().filter(was_down).map(Call::invocation) {
            let later =
                run.iterations.iter().skip(position + 1).flat_map(|it| &it.calls).filter(|call| call.succeeded());
            let proposal = |good: &Call| {
                let (good, own_words) = (good.invocation(), words_of(&failed.name));
                // The question may have asked for that other thing too.
                let is_another_job = words_of(&good.name).difference(&own_words).any(|word| asked_for.contains(word));
                let source =
                    |value| failed.arguments.iter().find(|(_, own)| is_equal(own, value)).map(|(name, _)| name.clone());
                let mut arguments: BTreeMap<_, _> = good
                    .arguments
                    .iter()
                    .map(|(to, value)| Some((to.clone(), source(value)?)))
                    .collect::<Option<_>>()?;
                let takes_all = !arguments.is_empty()
                    && failed.arguments.keys().all(|name| arguments.values().any(|it| it == name));
                arguments.retain(|to, from| to != from);
                let stand_in = StandIn { tool: good.name.clone(), arguments };
                (good.name != failed.name && takes_all && !is_another_job).then(|| Proposal {
                    tool: failed.name.clone(),
                    stand_in,
                    was_seen: true,
                })
            };
            found.extend(later.into_iter().find_map(proposal));
        }
    }
    found
}
