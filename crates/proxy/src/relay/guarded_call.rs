//! Takes one call to its result, with or without a policy, and words the response for its client.

use std::rc::Rc;
use std::time::Duration;

use rebound_base::text::clip;
use rebound_base::time::timeout;
use rebound_core::config::Scenario;
use rebound_core::defences::{Defence, safe_writes};
use rebound_core::faults::Injector;
use rebound_core::pipeline::{Runtime, ToolPipeline, Unattended};
use rebound_core::schema::keywords::{properties, required};
use rebound_core::tools::mcp::protocol::INVALID_PARAMS;
use rebound_core::tools::{ReportedFailure, ToolError, ToolRegistry, classifier};
use rebound_core::trace::{Call, Event, FailureKind, KnownFrom, Status};
use rebound_eval::import::external_result;
use rebound_llm::{Invocation, ToolCall};

use super::staged_tool::{CallScope, LastAttempt, StagedTool, asks_for_input};
use super::tool_list::ToolList;
use super::{json_rpc, results};

/// The most characters of a lookup's result that go with the error of a write in doubt.
const MAX_LOOKUP_LENGTH: usize = 2000;

/// Makes one attempt, as the client asked for it. It gives the response, or `None` if the link's failure is to pass.
pub(super) async fn undefended(scope: &CallScope, id: &str, asked: &Invocation) -> Option<String> {
    scope.journal.record(Event::CallReceived(ToolCall { id: String::new(), function: asked.clone() }));
    scope.journal.record(Event::CallStarted);
    let outcome = scope.attempt(&asked.arguments).await;
    let text = match &outcome {
        Ok(output) => output.text.clone(),
        Err(error) => format!("{} failed: {}.", asked.name, error.cause()),
    };
    let failure = outcome.as_ref().err().map(|error| ReportedFailure { kind: error.kind(), is_guessed: false });
    scope.journal.record(Event::CallFinished(external_result(asked.clone(), text.clone(), failure, Vec::new())));
    Some(match (scope.last.take(), outcome) {
        (LastAttempt::Replied(response), _) => results::passed_on(id, &response, &[]),
        (LastAttempt::Unlinked(_), _) => return None,
        (LastAttempt::NoReply, Ok(_)) => results::spoiled(id, &scope.target.definition, &text),
        (LastAttempt::NoReply, Err(ToolError::Gone)) => {
            json_rpc::error(id, INVALID_PARAMS, &format!("Unknown tool: {}", asked.name))
        }
        (LastAttempt::NoReply, Err(_)) => results::failure(id, &text),
    })
}

/// Runs the call through the tool pipeline, which records it in the scope's journal.
pub(super) async fn run(scope: &Rc<CallScope>, tools: &ToolList, scenario: &Scenario, asked: &Invocation) {
    let (target, mut registry) = (&scope.target.spec, ToolRegistry::default());
    let is_listed = tools.find(&target.name).is_some();
    // Only the error for an unknown tool needs all the others.
    let is_needed = |name: &str| !is_listed || name == target.name || target.metadata.refers_to(name);
    let needed = tools.tools.iter().filter(|tool| is_needed(&tool.spec.name));
    needed.for_each(|tool| registry.add(Rc::new(StagedTool(tool.clone(), scope.clone()))));
    let injector = &Injector::new(&Scenario::default(), tools.declared.clone());
    let (clock, journal) = (scope.clock.as_ref(), &scope.journal);
    let pipeline =
        ToolPipeline::new(Runtime { tools: &registry, scenario, injector, user: &Unattended, clock, journal });
    pipeline.call(ToolCall { id: String::new(), function: asked.clone() }).await;
}

/// Words the response for a call that the pipeline has finished, with `notes` after its text. Wherever the defences have
/// nothing to add, it is the server's own.
pub(super) fn response(scope: &CallScope, id: &str, call: &Call, mut notes: Vec<String>) -> Option<String> {
    let (result, definition) = (call.result.as_ref()?, &scope.target.definition);
    let text = [result.text.clone()].into_iter().chain(notes.clone()).collect::<Vec<_>>().join("\n");
    let is_own_error = result.known_from == KnownFrom::Guess || !result.failure.is_some_and(FailureKind::is_transient);
    let is_in_doubt = call.gave_no_outcome() && result.defences.contains(&Defence::SafeWrites);
    Some(match (scope.last.take(), result.status) {
        (LastAttempt::Unlinked(error), Status::Error) if error.is_for_the_client() => return None,
        (LastAttempt::Replied(response), _) if asks_for_input(&response) => results::passed_on(id, &response, &[]),
        (_, Status::Degraded) => results::explained(id, definition, &text),
        _ if call.is_confirmed() => results::explained(id, definition, &text),
        (LastAttempt::Replied(response), Status::Ok | Status::Repaired) => {
            notes.extend(result.repairs.iter().filter_map(|repair| repair.defence.hooks().explain_repair(repair)));
            results::passed_on(id, &response, &notes)
        }
        (_, Status::Ok | Status::Repaired) => results::spoiled(id, definition, &text),
        // A JSON-RPC error ends some agents, so only a result is passed on as it is.
        (LastAttempt::Replied(response), Status::Error)
            if is_own_error && !is_in_doubt && json_rpc::field(&response, "result").is_some() =>
        {
            results::passed_on(id, &response, &notes)
        }
        (_, Status::Error) => results::failure(id, &text),
    })
}

/// Looks up the record that a write in doubt is about, and words what it shows. That never lets the write go again, but
/// it gives the model something true to tell the user, and many agents give up after a second error.
pub(super) async fn look_at_record(
    scope: &CallScope,
    tools: &ToolList,
    write: &Invocation,
    limit: Duration,
) -> Option<String> {
    let names = safe_writes::lookups(scope.journal.conversation().runs().last()?, write);
    let mut lookups = names.iter().filter_map(|name| tools.find(name));
    let tool = lookups.find(|it| !it.spec.metadata.is_guessed && required(&it.spec.parameters).next().is_some())?;
    let mut lookup = Invocation { name: tool.spec.name.clone(), arguments: write.arguments.clone() };
    lookup.arguments.retain(|name, _| properties(&tool.spec.parameters).any(|(known, _)| known == name));
    let outcome = timeout(scope.clock.as_ref(), limit, scope.look_up(tool, &lookup.arguments)).await?;
    let shown = clip(&classifier::classified(outcome, tool.spec.metadata.effect).ok()?.text, MAX_LOOKUP_LENGTH);
    let words = format!("{} shows now: {shown}", lookup.signature());
    scope.logged.borrow_mut().tool_side.lookup = Some(lookup);
    Some(words)
}
