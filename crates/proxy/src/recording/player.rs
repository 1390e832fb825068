//! Finds the recorded reply to a request, or says where the request first differs from all that were recorded.

use std::collections::{HashMap, HashSet};

use rebound_base::text::clip;
use rebound_base::values::is_name_of_id;
use rebound_llm::Reply;
use rebound_llm::transport::Response;
use serde_json::Value;

use super::changing_values;
use super::recorded::{Asked, Part, Recording};

/// So many characters are shown on each side of a difference.
const CONTEXT: usize = 50;

/// Serves a recording.
pub struct Player {
    recording: Recording,
    /// The positions of the exchanges, by what stays the same in their requests.
    by_request: HashMap<Vec<String>, Vec<usize>>,
    run: String,
    /// The positions of those that this run has had.
    served: HashSet<usize>,
}

fn steady(parts: &[Part]) -> Vec<String> {
    parts.iter().map(|part| changing_values::split(&part.text, part.is_authored()).0).collect()
}

fn changing(parts: &[Part]) -> impl Iterator<Item = String> {
    parts.iter().flat_map(|part| changing_values::split(&part.text, part.is_authored()).1)
}

impl Player {
    /// Makes a player that has not begun a run.
    pub fn new(recording: Recording) -> Self {
        let mut by_request: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, exchange) in recording.exchanges.iter().enumerate() {
            by_request.entry(steady(&exchange.request)).or_default().push(position);
        }
        Self { recording, by_request, run: String::new(), served: HashSet::new() }
    }

    /// Begins the run with this name. Where a request was recorded several times, that run's own replies come first, in order.
    pub fn begin_run(&mut self, name: &str) {
        self.run = name.into();
        self.served.clear();
    }

    /// Gives the recorded response, with today's ids and times in it. The error is the lines that show the first difference.
    pub fn play(&mut self, asked: &Asked) -> Result<Response, Vec<String>> {
        let positions = self.by_request.get(&steady(&asked.parts)).into_iter().flatten();
        let candidates = positions.filter_map(|position| Some((*position, self.recording.exchanges.get(*position)?)));
        let best = candidates.min_by_key(|(position, it)| (self.served.contains(position), it.run != self.run));
        let Some((position, exchange)) = best else { return Err(self.first_difference(asked)) };
        self.served.insert(position);
        let mut today = HashMap::new();
        for (recorded, now) in changing(&exchange.request).zip(changing(&asked.parts)) {
            today.entry(recorded).or_insert(now);
        }
        today.retain(|recorded, now| recorded != now);
        let updated =
            (!today.is_empty()).then(|| asked.with_reply_edited(&exchange.body, |reply| update(reply, &today)));
        Ok(Response::typed(exchange.status, &exchange.media_type, updated.flatten().as_ref().unwrap_or(&exchange.body)))
    }

    fn first_difference(&self, asked: &Asked) -> Vec<String> {
        let now = steady(&asked.parts);
        let shared = |recorded: &[String]| {
            let parts = recorded.iter().zip(&now).take_while(|(one, other)| one == other).count();
            let characters = recorded.get(parts).zip(now.get(parts)).map(|(one, other)| common_length(one, other));
            (parts, characters)
        };
        let Some(nearest) = self.by_request.keys().max_by_key(|recorded| (shared(recorded), *recorded)) else {
            return vec!["The recording is empty.".into()];
        };
        let (part, characters) = shared(nearest);
        let excerpt = |parts: &[String]| match parts.get(part) {
            Some(text) => clip(
                &text.chars().skip(characters.unwrap_or(0).saturating_sub(CONTEXT)).collect::<String>(),
                3 * CONTEXT,
            ),
            None => "(the request ends here)".into(),
        };
        let name = asked.parts.get(part).map_or("its length", |part| &part.name);
        vec![
            format!("The nearest request that was recorded first differs in {name}:"),
            format!("  recorded: {}", excerpt(nearest)),
            format!("  now:      {}", excerpt(&now)),
        ]
    }
}

fn common_length(one: &str, other: &str) -> usize {
    one.chars().zip(other.chars()).take_while(|(one, other)| one == other).count()
}

/// Puts today's values into a reply, so that its calls are about the records that today's tools have made.
fn update(reply: &mut Reply, today: &HashMap<String, String>) {
    reply.rewrite(&|text| changing_values::replace(text, today));
    let arguments = reply.calls.iter_mut().flat_map(|call| &mut call.function.arguments);
    for (_, value) in arguments.filter(|(name, _)| is_name_of_id(name)) {
        let digits = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        if let Some(now) = today.get(&digits).filter(|_| digits.bytes().all(|it| it.is_ascii_digit())) {
            *value =
                now.parse::<u64>().ok().filter(|_| value.is_number()).map_or_else(|| now.as_str().into(), Value::from);
        }
    }
}
