//! Finds the signs in a trace that a reply stopped short, and the calls that could take its run further.

use std::sync::Arc;

use rebound_base::text::{fold, name_words};
use rebound_base::values::MentionValue;
use serde_json::Value;

use super::leads::{self, Lead, Source, takes_an_id};
use super::subjects;
use crate::checks::ignored_results;
use crate::config::{Effect, ToolSpec};
use crate::grounding::{self, Claim};
use crate::schema::keywords::required;
use crate::trace::{Call, FailureKind, Run};

/// Chooses the calls to ask for. There are none if nothing suggests that the draft stopped short.
pub fn leads_after<'a>(runs: &'a [Arc<Run>], draft: &str) -> Vec<Lead<'a>> {
    let Some(run) = runs.last() else { return Vec::new() };
    let (leads, claims) = (leads::of(runs), grounding::claims(runs, draft));
    let has_no_source = claims.iter().any(Claim::is_unverified);
    let chosen = match run.calls().next_back() {
        // A tool that is down will be no better for being asked for.
        Some(last) if last.output().is_none() && last.failure().is_none_or(FailureKind::is_transient) => Vec::new(),
        // A write that was refused is for the user to hear of.
        Some(last) if last.output().is_none() && run.effect_of(last.invocation()) != Effect::Reads => Vec::new(),
        None => with_no_call(runs, run, leads, has_no_source),
        _ if leads.iter().any(|lead| lead.source == Source::Question) => leads,
        Some(last) if last.output().is_none() => after_refusal(run, last, leads),
        Some(last) => {
            // An id is only a way to the answer.
            let is_substance = |value: &MentionValue| !matches!(value, MentionValue::Id(_));
            let has_only_ids = ignored_results::uses(runs, last, draft, &claims, &is_substance) == Some(false);
            after_result(run, leads, has_no_source, has_only_ids)
        }
    };
    likeliest(run, chosen)
}

/// With no call, the question must be one for the tools: it has an id or a name, or the words of one of them.
fn with_no_call<'a>(runs: &[Arc<Run>], run: &Run, mut leads: Vec<Lead<'a>>, has_no_source: bool) -> Vec<Lead<'a>> {
    let is_new = |subject: &String| {
        !runs.iter().flat_map(|run| run.calls()).filter_map(Call::output).any(|it| it.contains(subject))
    };
    let has_id = subjects::open_ids(run).iter().any(is_new);
    let has_subject = has_id || subjects::open_names(run).iter().any(is_new);
    // Another agent's model may have been told when to do without its tools, and a small one seldom chooses "none". So
    // overruling it takes an id, or a word of the tool's together with a name for any arguments that it needs.
    if run.is_external() && !has_id {
        let has_arguments = |tool: &ToolSpec| has_subject || required(&tool.parameters).next().is_none();
        leads.retain(|lead| has_arguments(lead.tool) && subjects::asks_for(run, lead.tool));
        return leads;
    }
    // Later in a conversation, the answer may well be in an earlier result.
    let may_need_one = runs.len() == 1 || has_no_source;
    // The tool that the question is for may need an id, which another tool must find first.
    let is_a_lead = |tool: &ToolSpec| leads.iter().any(|lead| lead.tool.name == tool.name);
    let needs_an_id = may_need_one && run.read_only_tools().any(|it| !is_a_lead(it) && subjects::asks_for(run, it));
    leads.retain(|lead| {
        has_subject
            || needs_an_id
            || (may_need_one && subjects::asks_for(run, lead.tool))
            || (has_no_source && lead.source < Source::Model)
    });
    leads
}

/// What one tool does not know may be another's business, but a second miss is the answer.
fn after_refusal<'a>(run: &Run, refused: &Call, mut leads: Vec<Lead<'a>>) -> Vec<Lead<'a>> {
    let was_forced = run.iterations.iter().rfind(|it| !it.calls.is_empty()).is_some_and(|it| it.forced_call.is_some());
    let takes_the_same =
        |lead: &Lead| required(&lead.tool.parameters).any(|name| refused.invocation().arguments.contains_key(name));
    let lacked_an_id = !refused.reached_tool() || refused.invocation().arguments.keys().any(|name| takes_an_id(name));
    let has_subject = !subjects::open_names(run).is_empty();
    leads.retain(|lead| match lead.source {
        Source::Model if was_forced || takes_the_same(lead) || required(&lead.tool.parameters).count() > 1 => false,
        Source::Model => subjects::asks_for(run, lead.tool) || (has_subject && (lacked_an_id || !has_a_result(run))),
        Source::Question | Source::Result => true,
    });
    let ids = || refused.invocation().arguments.keys().filter(|name| takes_an_id(name));
    let finds_the_id = |lead: &Lead| ids().any(|name| subjects::speaks_of(lead.tool, name));
    if leads.iter().any(finds_the_id) {
        leads.retain(|lead| lead.source < Source::Model || finds_the_id(lead));
    }
    leads
}

fn has_a_result(run: &Run) -> bool {
    run.calls().any(|call| call.output().is_some())
}

/// After a result, one sign alone is common in a good answer, so it takes two.
fn after_result<'a>(run: &'a Run, mut leads: Vec<Lead<'a>>, has_no_source: bool, has_only_ids: bool) -> Vec<Lead<'a>> {
    if let Some(lead) = subjects::open_sibling(run).and_then(|(name, tool)| Lead::about(run.tool(&tool)?, &name)) {
        return run.read_only_tools().any(|tool| tool.name == lead.tool.name).then_some(lead).into_iter().collect();
    }
    let has_open_name = has_no_source && !subjects::open_names(run).is_empty();
    leads.retain(|lead| {
        let has_values = lead.source == Source::Result || has_open_name;
        [has_no_source || has_only_ids, has_values, subjects::asks_for(run, lead.tool)]
            .into_iter()
            .filter(|it| *it)
            .count()
            >= 2
    });
    leads
}

/// Keeps the leads with the best source, since a small model chooses better among few. An id whose letters abbreviate a
/// parameter, as "BK" does `booking_id`, goes to that.
fn likeliest<'a>(run: &Run, mut leads: Vec<Lead<'a>>) -> Vec<Lead<'a>> {
    let best = leads.iter().map(|lead| lead.source).min().filter(|best| *best == Source::Question || has_a_result(run));
    leads.retain(|lead| best.is_none_or(|best| lead.source == best));
    let fits = |lead: &Lead| lead.options.iter().any(|(name, ids)| ids.iter().any(|id| is_named_for(run, id, name)));
    if best == Some(Source::Question) && leads.iter().any(fits) {
        leads.retain(fits);
    }
    leads
}

/// Whether the id's letters abbreviate the parameter, or the question calls it by the parameter's name: "order A-12".
fn is_named_for(run: &Run, id: &Value, parameter: &str) -> bool {
    let (id, name) = (id.as_str().unwrap_or_default(), fold(parameter));
    let (letters, mut rest) = (fold(id).replace(char::is_numeric, ""), name.chars());
    let is_short_for_it =
        letters.chars().next() == name.chars().next() && letters.chars().all(|letter| rest.any(|it| it == letter));
    let label = run.question().split_once(id).and_then(|(before, _)| before.split_whitespace().next_back());
    is_short_for_it || label.is_some_and(|label| name_words(parameter).contains(&fold(label)))
}
