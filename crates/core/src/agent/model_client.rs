//! Asks a model for a reply: retries around the staged faults, around the wire format, around the transport.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use rebound_base::time::millis;
use rebound_llm::{Completions, Frames, ModelError, ModelSetup, Prompt, Reply};

use crate::faults::{FaultKind, Hook, Injector, KeyedRng};
use crate::trace::{Event, FailedRequest, Journal};

/// The one way in which a run reaches its model, in the page and in the proxy.
pub struct ModelClient<'a> {
    /// What makes a single request.
    pub completions: Completions<'a>,
    /// The faults that requests meet.
    pub injector: &'a Rc<Injector>,
    /// Where replies and failures are recorded.
    pub journal: &'a Journal,
}

impl ModelClient<'_> {
    /// Sends `prompt` for the open iteration until a reply comes or the defences give up, and records each outcome.
    pub async fn ask(&self, prompt: &Prompt) {
        loop {
            let outcome = self.attempt(prompt).await;
            let (injected, true_calls) = (self.injector.take_struck(), self.injector.take_true_calls());
            let error = match outcome {
                Ok(reply) => return self.journal.record(Event::Replied { reply, injected, true_calls }),
                Err(error) => error,
            };
            let (wait, partial) =
                (self.wait_after(&error), self.completions.transport.redact(&self.journal.take_partial()));
            let failed = FailedRequest { error: error.clone(), partial, injected, retry_in_ms: wait.map(millis) };
            self.journal.record(Event::RequestFailed(failed));
            self.completions.recover_from(&error).await;
            let Some(wait) = wait else { return };
            self.completions.clock.sleep(wait).await;
        }
    }

    /// Sends `prompt` once, and records nothing. It meets no faults, so that the run's other requests meet the same
    /// ones under any policy.
    pub(crate) async fn ask_aside(&self, prompt: &Prompt) -> Result<Reply, ModelError> {
        let outcome = Completions { model: &self.model(), ..self.completions }.complete(prompt).await;
        if let Err(error) = &outcome {
            self.completions.recover_from(error).await;
        }
        outcome.map(|reply| self.with_call_ids(reply, prompt))
    }

    async fn attempt(&self, prompt: &Prompt) -> Result<Reply, ModelError> {
        let watch =
            self.journal.conversation().open_run().and_then(|run| run.policy().first(|it| it.watch_stream(run)));
        let mut is_repeating = watch.map_or_else(|| Box::new(|_: &str| false) as Box<_>, |(_, watch)| watch);
        let frames = self.injector.around_request(self.open(prompt), !prompt.tools.is_empty()).await?;
        // A stall is shown while it lasts. Every other fault of a request shows at once, with its outcome.
        let hangs = |fault: &FaultKind| matches!(fault.hook(), Hook::BreakStream { hangs: true });
        let stall = Cell::new(self.injector.struck().into_iter().find(hangs));
        let on_piece = |piece: &Reply| {
            stall.take().into_iter().for_each(|fault| self.journal.record(Event::Struck(fault)));
            self.journal.stream(piece);
        };
        let completions = Completions { model: &self.model(), ..self.completions };
        Ok(self.with_call_ids(completions.read(frames, &on_piece, &mut is_repeating).await?, prompt))
    }

    /// Gives the model's set-up, as far as it has been fitted to its server by now. Another agent's requests are its own.
    fn model(&self) -> ModelSetup {
        let conversation = self.journal.conversation();
        conversation
            .open_run()
            .filter(|run| !run.is_external())
            .map_or(self.completions.model, |run| &run.start.model)
            .clone()
    }

    /// Sends the request, and again in another form for as long as the server says what it does not take.
    async fn open(&self, prompt: &Prompt) -> Result<Frames, ModelError> {
        loop {
            let model = &self.model();
            let error = match (Completions { model, ..self.completions }).open(prompt).await {
                Ok(frames) => return Ok(frames),
                Err(error) => error,
            };
            let is_own = self.journal.conversation().open_run().is_some_and(|run| !run.is_external());
            let adapted = model.adapted_to(&error).filter(|_| is_own).ok_or(error)?;
            self.journal.record(Event::ModelAdapted(adapted));
        }
    }

    /// Gives the wait before the request is sent again, or `None` to give up.
    fn wait_after(&self, error: &ModelError) -> Option<Duration> {
        let conversation = self.journal.conversation();
        let run = conversation.open_run().filter(|_| error.kind.is_transient())?;
        let (current, earlier) = run.iterations.split_last()?;
        // Another agent may ask again after Rebound has given up, and then the count starts afresh.
        let attempt =
            current.failed_requests.iter().rev().take_while(|(_, it)| it.retry_in_ms.is_some()).count() as u32;
        let roll = KeyedRng(run.start.scenario.seed).roll(&format!("request jitter {} {attempt}", earlier.len()));
        let stated = error.retry_after_s.map(|seconds| Duration::from_secs(seconds.into()));
        Some(run.policy().first(|hooks| hooks.retry(run.policy().limits, attempt, stated, roll))?.1)
    }

    /// Numbers the calls that have no id, since Ollama gives none before 0.12.10. Another agent's replies stay as they came.
    fn with_call_ids(&self, mut reply: Reply, prompt: &Prompt) -> Reply {
        let is_own = self.journal.conversation().open_run().is_some_and(|run| !run.is_external());
        for (position, call) in reply.calls.iter_mut().enumerate().filter(|(_, call)| is_own && call.id.is_empty()) {
            call.id = format!("call_{}_{position}", prompt.messages.len());
        }
        reply
    }
}
