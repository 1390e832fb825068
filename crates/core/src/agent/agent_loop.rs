//! Advances a run until it has tool calls or an end. Who runs the calls is not its business.

use rebound_base::json::is_too_deep;
use rebound_llm::{Invocation, Prompt, Reply, ToolCall};
use serde_json::Value;

use super::{History, ModelClient, Step, history, next_step};
use crate::defences::Defence;
use crate::trace::{Event, ForcedCallRequest, ForcedCallResult, Outcome, Run};

/// The loop around a model. It owns corrections and forced calls, and records all that it does in the client's journal.
pub struct AgentLoop<'a> {
    /// The way to the model.
    pub client: ModelClient<'a>,
    /// What the model is shown.
    pub history: &'a dyn History,
}

/// Why the loop has stopped advancing.
pub enum Yield {
    /// This call is next, and any others of its reply follow it. The loop can go on once its result is in the journal.
    Call(Invocation),
    /// The run is over. Recording that is left to the caller.
    End(Outcome),
}

impl AgentLoop<'_> {
    /// Takes steps until there is a call to run, or the run is over.
    pub async fn advance(&self) -> Yield {
        let journal = self.client.journal;
        loop {
            let step = next_step(journal.conversation().runs());
            match step {
                Some(Step::BeginIteration(options)) => journal.record(Event::IterationStarted(options)),
                Some(Step::AskModel) => self.ask_model().await,
                Some(Step::ForceCall(request)) => self.force_call(request).await,
                Some(Step::Salvage(defence, calls)) => self.salvage(defence, calls),
                Some(Step::Reject(rejection)) => journal.record(Event::ReplyRejected(rejection)),
                Some(Step::CallTool(call)) => return Yield::Call(call),
                Some(Step::Finish(outcome)) => return Yield::End(outcome),
                None => return Yield::End(Outcome::Interrupted),
            }
        }
    }

    /// Asks the model for the reply of the iteration that is open.
    pub async fn ask_model(&self) {
        match self.prompt() {
            Some(prompt) => self.client.ask(&prompt).await,
            None => self.client.journal.close(Outcome::Interrupted),
        }
    }

    /// Asks for a call or "none".
    async fn force_call(&self, request: ForcedCallRequest) {
        let journal = self.client.journal;
        let Some(prompt) = self.prompt().map(|prompt| history::with_forced_call(prompt, &request)) else {
            return journal.close(Outcome::Interrupted);
        };
        let response = self.client.ask_aside(&prompt).await;
        let run = journal.conversation().open_run().cloned();
        let function = run.zip(response.as_ref().ok()).and_then(|(run, reply)| call_in(reply, &request, &run));
        let call = function.map(|function| ToolCall { id: self.history.own_call_id(&prompt, 0), function });
        journal.record(Event::CallForced(Box::new(ForcedCallResult { forced_request: request, response, call })));
    }

    fn salvage(&self, defence: Defence, written: Vec<Invocation>) {
        let prompt = self.prompt().unwrap_or_default();
        let with_id = |(position, function)| ToolCall { id: self.history.own_call_id(&prompt, position), function };
        let calls = written.into_iter().enumerate().map(with_id).collect();
        self.client.journal.record(Event::CallsSalvaged { defence, calls });
    }

    fn prompt(&self) -> Option<Prompt> {
        self.history.prompt(self.client.journal.conversation().runs())
    }
}

/// Reads the call in the reply to a forced request. "None", anything unreadable and a call that was already made give none.
fn call_in(reply: &Reply, forced_request: &ForcedCallRequest, run: &Run) -> Option<Invocation> {
    let written = || {
        let json: Value = serde_json::from_str(&reply.text()).ok().filter(|json| !is_too_deep(json, 40))?;
        let arguments = json.get("parameters").or_else(|| json.get("arguments")).cloned().unwrap_or_default();
        Some(Invocation::new(json.get("name")?.as_str()?, arguments))
    };
    // A server may have read the JSON as a call itself.
    let call = reply.calls.first().map(|call| call.function.clone()).or_else(written)?;
    let is_new = !run.calls().any(|earlier| earlier.asked == call);
    (forced_request.tools.contains(&call.name) && is_new && !reply.is_cut()).then_some(call)
}
