//! Opens another agent's transcript as a conversation.

mod messages;
mod otlp;
mod review;
mod to_conversation;
mod to_world;
mod tool_results;
mod transcript;

use rebound_base::json::{is_too_deep, text_at};
use rebound_base::json_error::describe_json_error;
use rebound_base::text::clip;
use rebound_base::versioned::{ReadError, damaged};
use rebound_llm::wire::chat_messages::text_of;
pub use review::review;
use serde_json::Value;
pub use to_world::world;
pub use tool_results::{external_result, position_of_result};
pub use transcript::{Transcript, Turn, turns_of};

const LIMIT_MB: usize = 50;
/// Where files keep their list of messages.
const LISTS: [&str; 7] =
    ["/messages", "/input", "/traj", "/history", "/body/messages", "/request/messages", "/request/body/messages"];

/// Reads the conversations in a file, of which there is at least one.
pub fn read(text: &str) -> Result<Vec<Transcript>, ReadError> {
    let documents = documents(text)?;
    let items: Vec<&Value> =
        documents.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)).collect();
    let transcripts = if items.iter().any(|item| item.get("resourceSpans").is_some()) {
        otlp::read(&items)
    } else if documents.len() > 1 && documents.iter().all(Value::is_array) {
        documents.iter().filter_map(of_container).collect()
    } else if items.iter().any(|item| messages::is_message(item)) {
        vec![messages::read(items.iter().copied())]
    } else {
        items.into_iter().filter_map(of_container).collect()
    };
    let transcripts: Vec<Transcript> = transcripts.into_iter().filter(|it| !it.turns.is_empty()).collect();
    if transcripts.is_empty() {
        return Err(ReadError::NoConversation);
    }
    Ok(transcripts)
}

/// Parses a text that holds one JSON document, or one to a line.
fn documents(text: &str) -> Result<Vec<Value>, ReadError> {
    if text.len() > LIMIT_MB << 20 {
        return Err(ReadError::TooLarge(LIMIT_MB));
    }
    let text = text.trim_start_matches('\u{feff}').trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    let stream = serde_json::Deserializer::from_str(fenced.map_or(text, |(_language, inside)| inside)).into_iter();
    let documents =
        stream.collect::<Result<Vec<Value>, _>>().map_err(|error| ReadError::NotJson(describe_json_error(&error)))?;
    if documents.iter().any(|document| is_too_deep(document, 60)) {
        return Err(damaged("it is nested more than 60 levels deep"));
    }
    if documents.is_empty() { Err(ReadError::Empty) } else { Ok(documents) }
}

/// Reads a list of messages, a request's body, or a benchmark's record.
fn of_container(container: &Value) -> Option<Transcript> {
    let place = [""].into_iter().chain(LISTS).find(|place| container.pointer(place).is_some_and(Value::is_array))?;
    let request = container.pointer(place.rsplit_once('/').map_or("", |(parent, _)| parent))?;
    let mut transcript = messages::read(container.pointer(place)?.as_array()?);
    transcript.system.insert_str(0, &request.get("system").map(text_of).unwrap_or_default());
    transcript.model = text_at(request, "/model");
    transcript.tools = messages::tools(request.get("tools").or_else(|| request.get("functions")));
    let facts = [("task", "task_id"), ("trial", "trial"), ("reward", "reward")];
    let fact = |(word, field): (&str, &str)| Some(format!("{word} {}", clip(&container.get(field)?.to_string(), 20)));
    transcript.label = facts.into_iter().filter_map(fact).collect::<Vec<_>>().join(", ");
    Some(transcript)
}
