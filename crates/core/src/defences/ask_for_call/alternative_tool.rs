//! Looks for another tool after one has refused a call. What one tool does not know may be another's business, but a
//! second miss is the answer.

use rebound_base::json::array_at;
use rebound_base::text::{Words, fold, name_words};
use rebound_base::values::is_id;

use super::candidates::{Candidates, narrowed, needs_an_id};
use super::question;
use crate::config::ToolSpec;
use crate::schema::keywords::properties;
use crate::trace::{Call, Run};

/// Chooses the tools that could be asked about the subject of the call `refused`.
pub fn candidates<'a>(run: &Run, refused: &Call, read_only_tools: Vec<&'a ToolSpec>) -> Candidates<'a> {
    let Some(subject) = subject(run, refused) else { return Candidates::default() };
    let was_given_it = |tool: &&ToolSpec| {
        run.calls().any(|call| call.invocation().name == tool.name && question::was_given(call, &fold(&subject)))
    };
    let tried: Vec<&ToolSpec> = run.start.tools.iter().filter(was_given_it).collect();
    let could_take_it = |tool: &&ToolSpec| {
        array_at(&tool.parameters, "required").len() == 1
            && (is_id(&subject) || !needs_an_id(tool))
            && tried.iter().all(|other| inputs(other) != inputs(tool))
    };
    let tools = read_only_tools.into_iter().filter(|tool| tried.len() < 2 && could_take_it(tool)).collect();
    let tools = narrowed(tools, |tool| question::labels_id_for(run, tool));
    let tools = narrowed(tools, |tool| is_id(&subject) == needs_an_id(tool));
    let tools = narrowed(tools, |tool| tool.name != refused.invocation().name);
    let tools = narrowed(tools, |tool| may_find_the_id(tool, refused));
    Candidates { tools, subject: Some(subject) }
}

/// Whether the tool could find an id that the refused call needed. A `guest_id` is likely to come from a tool that
/// speaks of guests.
fn may_find_the_id(tool: &ToolSpec, refused: &Call) -> bool {
    let own = Words::of(&format!("{} {}", tool.name, tool.description));
    let mut owners = refused.invocation().arguments.keys().filter_map(|key| name_words(key).into_iter().rev().nth(1));
    owners.any(|owner| own.has(&owner) || own.has(&format!("{owner}s")))
}

/// Gives what to ask another tool about. A plain word that the right kind of tool does not know is simply unknown.
fn subject(run: &Run, refused: &Call) -> Option<String> {
    let Some(subject) = question::subject_of(run, refused) else {
        let has_a_result = run.calls().any(|call| call.output().is_some());
        return question::first_named(run).filter(|_| !has_a_result);
    };
    let wanted_an_id = run.start.tools.iter().any(|tool| tool.name == refused.invocation().name && needs_an_id(tool));
    let is_named = is_id(&subject) || question::first_named(run).is_some_and(|name| fold(&name) == fold(&subject));
    (wanted_an_id || is_named).then_some(subject)
}

fn inputs(tool: &ToolSpec) -> Vec<&String> {
    properties(&tool.parameters).map(|(name, _)| name).collect()
}
