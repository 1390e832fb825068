//! Opens another agent's transcript as a conversation.

mod containers;
mod frameworks;
mod messages;
mod otlp;
mod review;
mod sessions;
mod to_conversation;
mod to_world;
mod tool_results;
mod transcript;

use futures::FutureExt;
use rebound_base::gradual_json::{self, Pause, no_pause};
use rebound_base::json::is_too_deep;
use rebound_base::versioned::{ReadError, damaged};
pub use review::review;
use serde_json::Value;
pub use to_world::world;
pub use tool_results::{external_result, position_of_result};
pub use transcript::{Transcript, Turn, turns_of};

/// The size of the largest file that is opened.
pub const LIMIT_MB: usize = 50;

/// Reads the conversations in a file, of which there is at least one.
pub fn read(text: &str) -> Result<Vec<Transcript>, ReadError> {
    read_gradually(text, &no_pause).now_or_never().unwrap_or(Err(ReadError::Empty))
}

/// Does the same with many pauses.
pub async fn read_gradually(text: &str, pause: Pause<'_>) -> Result<Vec<Transcript>, ReadError> {
    let documents = documents(text, pause).await?;
    let pause: Pause<'_> = &|_| pause(1.0);
    let items: Vec<&Value> =
        documents.iter().flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice)).collect();
    let transcripts = if items.iter().any(|item| item.get("resourceSpans").is_some()) {
        otlp::read(&items, pause).await
    } else if documents.len() > 1 && documents.iter().all(Value::is_array) {
        containers::read(documents.iter().collect(), pause).await
    } else if items.iter().any(|item| messages::is_message(item)) {
        vec![messages::read_gradually(items, pause).await]
    } else {
        containers::read(items, pause).await
    };
    let transcripts: Vec<Transcript> = transcripts.into_iter().filter(|it| !it.turns.is_empty()).collect();
    if transcripts.is_empty() {
        return Err(ReadError::NoConversation);
    }
    Ok(transcripts)
}

/// Parses a text that holds one JSON document, or one to a line.
async fn documents(text: &str, pause: Pause<'_>) -> Result<Vec<Value>, ReadError> {
    if text.len() > LIMIT_MB << 20 {
        return Err(ReadError::TooLarge(LIMIT_MB));
    }
    let text = text.trim_start_matches('\u{feff}').trim();
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    let documents = gradual_json::documents(fenced.map_or(text, |(_language, inside)| inside), pause).await;
    let documents = documents.map_err(ReadError::NotJson)?;
    if documents.iter().any(|document| is_too_deep(document, 60)) {
        return Err(damaged("it is nested more than 60 levels deep"));
    }
    if documents.is_empty() { Err(ReadError::Empty) } else { Ok(documents) }
}
