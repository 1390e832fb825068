//! Makes a world that answers as another agent's tools did, so that its conversation can be run again.

use rebound_base::text::{clip, count};
use rebound_core::config::{CustomTool, Effect, Example, ExampleResult, MAX_TOOLS, ToolSpec, WorldSpec};
use rebound_core::trace::{Call, CallState, Conversation};

const MAX_EXAMPLES: usize = 20;

/// Makes a world from the runs of another agent, if there are any. Where there are too many tools, those that were
/// called come first.
pub fn world(title: &str, conversation: &Conversation) -> Option<WorldSpec> {
    let runs: Vec<_> = conversation.runs().iter().filter(|run| run.is_external()).collect();
    let start = &runs.first()?.start;
    let recorded: Vec<&Call> =
        runs.iter().flat_map(|run| run.calls()).filter(|call| call.state() != CallState::CutShort).collect();
    let tool = |ToolSpec { name, description, parameters, metadata }: &ToolSpec| {
        let row = |call: &&Call| {
            let recorded = call.result.as_ref().filter(|it| it.checked.is_some() && it.injected.is_empty());
            let result = recorded.filter(|_| call.asked.name == *name)?.text.clone();
            let arguments = call.asked.without_idempotency_key().arguments;
            Some(ExampleResult { arguments, exact: true, result, fails: call.has_failed() })
        };
        CustomTool {
            name: name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_"),
            description: description.clone(),
            parameters: parameters.clone(),
            effect: Some(metadata.effect).filter(|effect| *effect != Effect::Unknown && !metadata.is_guessed),
            key: metadata.key.clone(),
            results: recorded.iter().filter_map(row).collect(),
            ..CustomTool::default()
        }
    };
    let mut tools: Vec<CustomTool> = start.tools.iter().map(tool).collect();
    tools.sort_by_key(|tool| tool.results.is_empty());
    tools.truncate(MAX_TOOLS);
    let questions = runs.iter().map(|run| run.question()).filter(|question| !question.trim().is_empty());
    let example = |(number, question): (usize, &str)| Example {
        question: question.into(),
        shows: format!("The user's message {number}"),
        staging: None,
    };
    Some(WorldSpec {
        name: clip(title, 30),
        description: format!("From a transcript. Its tools can only repeat its {}.", count(recorded.len(), "result")),
        system: start.system.clone(),
        tools,
        examples: (1..).zip(questions).take(MAX_EXAMPLES).map(example).collect(),
        ..WorldSpec::default()
    })
}
