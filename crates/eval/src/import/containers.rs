//! Reads the records that hold a conversation: a request's body, a request with its response, or a benchmark's record.

use std::borrow::Cow;

use rebound_base::distinct;
use rebound_base::gradual_json::Pause;
use rebound_base::json::text_at;
use rebound_base::text::clip;
use rebound_llm::wire::chat_messages::{first, first_text};
use rebound_llm::wire::server_history::Reference;
use rebound_llm::wire::{errors, read_whole};
use rebound_llm::{Message, Role, WireFormat};
use serde_json::Value;

use super::{Transcript, Turn, messages};

/// Where records keep a request's body, and where that keeps its messages.
const REQUESTS: [&str; 6] = ["/request/body", "/request_body", "/request", "/body", "/values", ""];
const LISTS: [&str; 6] = ["/messages", "/input", "/contents", "/traj", "/history", ""];
const RESPONSES: [&str; 5] = ["/response/body", "/response/body_raw", "/response_body", "/response", "/output"];
/// How many conversations of a log may be going on at once.
const MAX_INTERLEAVED: usize = 100;

/// One record, or several that are steps of one conversation.
struct Record {
    transcript: Transcript,
    /// The id of its last response, if it is from a log of responses.
    response_id: Option<String>,
}

/// Reads each record. In a log, a request that goes on with an earlier one is joined to it.
pub async fn read(containers: Vec<&Value>, pause: Pause<'_>) -> Vec<Transcript> {
    let (mut records, mut strays) = (Vec::<Record>::new(), 0);
    for container in containers {
        let Some((mut record, reference)) = read_one(container, pause).await else {
            strays += 1;
            continue;
        };
        let goes_on_with = |earlier: &&mut Record| match (&reference, &earlier.response_id) {
            (Some(Reference::Reply(id)), Some(last)) => id == last,
            (None, Some(_)) => record.response_id.is_some() && extends(&record.transcript, &earlier.transcript),
            _ => false,
        };
        match records.iter_mut().rev().take(MAX_INTERLEAVED).find(goes_on_with) {
            Some(earlier) if reference.is_some() => {
                earlier.transcript.append(record.transcript);
                earlier.response_id = record.response_id;
            }
            Some(earlier) => {
                record.transcript.skipped =
                    distinct(earlier.transcript.skipped.drain(..).chain(record.transcript.skipped));
                *earlier = record;
            }
            None => {
                record
                    .transcript
                    .skipped
                    .extend(reference.map(|_| (0, "the earlier turns, which the server holds".into())));
                records.push(record);
            }
        }
    }
    if strays > 0 {
        records
            .iter_mut()
            .for_each(|record| record.transcript.skip("a record of the file that holds no messages".into()));
    }
    records.into_iter().map(|record| record.transcript).collect()
}

/// Whether `later` repeats all that `earlier` was told, and has more or tries again.
fn extends(later: &Transcript, earlier: &Transcript) -> bool {
    let is_alike = |(old, new): (&Turn, &Turn)| old == new || matches!((old, new), (Turn::Reply(_), Turn::Reply(_)));
    let has_more = later.turns.len() > earlier.turns.len() || !matches!(earlier.turns.last(), Some(Turn::Reply(_)));
    has_more && later.turns.len() >= earlier.turns.len() && earlier.turns.iter().zip(&later.turns).all(is_alike)
}

/// Gives the value at a place, which a log may hold as a text of JSON.
fn json_at<'a>(container: &'a Value, place: &str) -> Option<Cow<'a, Value>> {
    let value = first(container, &[place])?;
    Some(value.as_str().and_then(|text| serde_json::from_str(text).ok()).map_or(Cow::Borrowed(value), Cow::Owned))
}

async fn read_one(container: &Value, pause: Pause<'_>) -> Option<(Record, Option<Reference>)> {
    let has_list = |request: &Value| {
        LISTS.iter().find(|place| {
            request.pointer(place).is_some_and(|it| it.is_array() || (**place == "/input" && it.is_string()))
        })
    };
    let request = REQUESTS.iter().filter_map(|place| json_at(container, place)).find(|it| has_list(it).is_some())?;
    let mut transcript = match request.pointer(has_list(&request)?)? {
        Value::String(question) => Transcript { turns: vec![Turn::User(question.clone())], ..Transcript::default() },
        list => messages::read_gradually(list.as_array()?.iter().collect(), pause).await,
    };
    let system = ["/systemInstruction/parts/0/text", "/system_instruction/parts/0/text", "/system", "/instructions"];
    transcript.system = [first_text(&request, &system), transcript.system].join("\n\n").trim().into();
    transcript.model = Some(text_at(&request, "/model")).filter(|name| !name.is_empty()).unwrap_or(transcript.model);
    transcript.tools = messages::tools(first(&request, &["/tools", "/functions"]));
    let facts = [("task", "task_id"), ("trial", "trial"), ("reward", "reward")];
    let fact = |(word, field): (&str, &str)| Some(format!("{word} {}", clip(&container.get(field)?.to_string(), 20)));
    transcript.label = facts.into_iter().filter_map(fact).collect::<Vec<_>>().join(", ");

    let response = RESPONSES.iter().find_map(|place| json_at(container, place));
    let response = response.or_else(|| container.get("choices").map(|_| Cow::Borrowed(container)));
    let response_id =
        response.map(|response| add_response(&mut transcript, &response).unwrap_or_else(|| text_at(container, "/id")));
    let reference = Reference::in_request(&request).filter(|it| !matches!(it, Reference::Item(_)));
    Some((Record { transcript, response_id }, reference))
}

/// Adds the reply in a response, and gives the response's id if it has one.
fn add_response(transcript: &mut Transcript, response: &Value) -> Option<String> {
    match response {
        Value::String(text) => {
            let streamed =
                WireFormat::ALL.into_iter().find_map(|format| Some((format, read_whole(format, text).ok()?)));
            let Some((format, reply)) = streamed else {
                match text.contains("data:") {
                    true => transcript.skip("a response that broke off".into()),
                    false => transcript.add(&Message::saying(Role::Assistant, text), false),
                }
                return None;
            };
            reply.unread.iter().for_each(|part| transcript.skip(part.clone()));
            transcript.add(&Message::new(Role::Assistant, reply.blocks()), false);
            return format.whole_response(text).get("id")?.as_str().map(str::to_owned);
        }
        Value::Array(items) => transcript.append(messages::read(items)),
        _ if first(response, &["/error"]).is_some() => {
            transcript.skip(format!(
                "a request that failed ({})",
                clip(&errors::from_response(200, &response.to_string()).detail, 80)
            ));
        }
        _ => transcript.append(messages::read([response])),
    }
    response.get("id")?.as_str().map(str::to_owned)
}
