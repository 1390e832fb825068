//! Reads the events that answer one request over Streamable HTTP. A server that numbers its events may close the stream
//! early, and expects its client to ask for the rest.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::LocalBoxStream;
use rebound_base::time::Clock;
use rebound_llm::transport::{Event, Response, TransportError, events};

/// How long to wait before a stream is resumed, unless the server says.
const USUAL_WAIT: Duration = Duration::from_millis(500);
/// How often in a row a stream is resumed without a new event.
const MAX_IDLE_RESUMES: usize = 3;

/// A stream of events that goes on across connections.
pub struct ResumableStream<'a> {
    events: LocalBoxStream<'static, Result<Event, TransportError>>,
    clock: &'a dyn Clock,
    last_id: String,
    wait: Duration,
    idle_resumes: usize,
}

impl<'a> ResumableStream<'a> {
    /// Starts with the body of the first response.
    pub fn new(response: Response, clock: &'a dyn Clock) -> Self {
        Self { events: events(response.body), clock, last_id: String::new(), wait: USUAL_WAIT, idle_resumes: 0 }
    }

    /// Gives the data of the next event, or `None` once the stream has ended for good. `resume` asks the server for the
    /// events after the one with the id that it is given.
    pub async fn next(&mut self, resume: impl AsyncFn(&str) -> Option<Response>) -> Option<String> {
        loop {
            if let Some(Ok(Event { data, id, retry, .. })) = self.events.next().await {
                self.wait = retry.unwrap_or(self.wait);
                if !id.is_empty() && id != self.last_id {
                    (self.last_id, self.idle_resumes) = (id, 0);
                }
                return Some(data);
            }
            self.idle_resumes += 1;
            if self.last_id.is_empty() || self.idle_resumes > MAX_IDLE_RESUMES {
                return None;
            }
            self.clock.sleep(self.wait).await;
            self.events = events(resume(&self.last_id).await.filter(|response| response.status == 200)?.body);
        }
    }
}
