//! Holds one request of an agent from its arrival to its response.

use std::rc::Rc;
use std::sync::Arc;

use rebound_base::time::Clock;
use rebound_core::trace::{Failure, Outcome, Run};
use rebound_llm::transport::{KEY_MARK, Request, Response, TransportError};
use rebound_llm::{ModelError, Prompt};

use crate::{ChatRequest, Session};

/// The most megabytes of a reply that are recorded or held.
pub const MAX_REPLY_MB: usize = 32;

/// A request that is under way. While it lives, no other request joins its conversation.
pub struct Exchange {
    /// The conversation that it belongs to.
    pub session: Rc<Session>,
    /// What the agent has asked.
    pub request: ChatRequest,
    /// The clock for its waits and times.
    pub clock: Rc<dyn Clock>,
}

impl Exchange {
    /// Marks the conversation as busy with this request.
    pub fn begin(session: Rc<Session>, request: ChatRequest, clock: Rc<dyn Clock>) -> Self {
        session.idle_since.set(None);
        Self { session, request, clock }
    }

    /// Gives the conversation's open run.
    pub fn run(&self) -> Option<Arc<Run>> {
        self.session.conversation().open_run().cloned()
    }

    /// Gives the agent's own prompt, with the results that faults have replaced.
    pub fn prompt(&self) -> Option<Prompt> {
        self.request.prompt(&self.request.text, &self.session.state.borrow().replaced)
    }

    /// Gives the same for its first request to the upstream, which leaves out what the agent left out.
    pub fn first_prompt(&self) -> Option<Prompt> {
        self.request.prompt(self.first_text(), &self.session.state.borrow().replaced)
    }

    /// Gives the body of that request, before any fault has changed it.
    pub fn first_text(&self) -> &str {
        self.request.short_text.as_ref().unwrap_or(&self.request.text)
    }

    /// Notes the body that the agent gets, so that it can go on by the ids in it. `is_as_held` says that the server holds
    /// the same reply to the same request.
    pub fn remember(&self, response: &[u8], is_as_held: bool) {
        let (mut state, ChatRequest { model, text, reference, .. }) = (self.session.state.borrow_mut(), &self.request);
        state.held.extend(model.wire_format, text, reference.as_ref(), &String::from_utf8_lossy(response));
        state.has_diverged |= !is_as_held;
    }

    /// Puts the agent's key back into a request's body. A mark that the agent wrote itself is no key.
    pub fn with_key(&self, body: String) -> Request {
        Request::post("", if self.request.text.contains(KEY_MARK) { body } else { self.request.keys.put_back(body) })
    }

    /// Gives the response for an upstream that could not be reached.
    pub fn bad_gateway(&self, cause: &TransportError) -> Response {
        self.request.codec().write_error(502, &format!("rebound proxy got no reply from its upstream: {cause}"))
    }

    /// Notes that the run ends with this error, unless the agent asks again.
    pub fn fail(&self, error: ModelError) {
        self.session.state.borrow_mut().unless_retried = Some(Outcome::Failed(Failure::Request(error)));
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        if self.run().is_some() && !self.session.has_told_the_agent() {
            self.session.state.borrow_mut().unless_retried = Some(Outcome::Stopped { partial: String::new() });
        }
        self.session.idle_since.set(Some(self.clock.now()));
    }
}
