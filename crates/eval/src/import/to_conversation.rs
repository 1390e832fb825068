//! Turns a transcript into the events of a conversation. Nothing is added that it does not hold: no times, and no
//! policy.

use std::sync::Arc;

use futures::FutureExt;
use rebound_base::distinct;
use rebound_base::gradual_json::{Pause, no_pause};
use rebound_base::json::Object;
use rebound_base::text::clip;
use rebound_base::time::Timestamp;
use rebound_base::versioned::{ReadError, damaged};
use rebound_core::config::{Effect, Preset, Scenario, ToolMetadata, ToolSpec};
use rebound_core::tools::{ToolRegistry, classifier};
use rebound_core::trace::{
    CallResult, Conversation, Entry, Event, Origin, Outcome, RequestOptions, Run, RunStart, SideEffect,
};
use rebound_llm::{Invocation, ModelSetup, Reply, ToolCall, ToolMessage, WireFormat};
use serde_json::{Value, json};

use super::{Transcript, Turn, external_result, position_of_result};

struct Writer {
    conversation: Conversation,
    start: RunStart,
}

impl Transcript {
    /// Makes a conversation of it, with a run for each time that the user speaks.
    pub fn conversation(&self) -> Result<Conversation, ReadError> {
        self.conversation_gradually(&no_pause).now_or_never().unwrap_or(Err(ReadError::NoConversation))
    }

    /// Does the same, with a pause before each turn.
    pub async fn conversation_gradually(&self, pause: Pause<'_>) -> Result<Conversation, ReadError> {
        let mut writer = Writer { conversation: Conversation::default(), start: self.start() };
        let mut turns = self.turns.iter().enumerate().peekable();
        while let Some((position, turn)) = turns.next() {
            pause(position as f64 / self.turns.len() as f64).await;
            match turn {
                Turn::User(text) => {
                    let mut question = text.clone();
                    while let Some((_, Turn::User(more))) = turns.next_if(|(_, turn)| matches!(turn, Turn::User(_))) {
                        question += &format!("\n\n{more}");
                    }
                    writer.begin_run(question, self.unread_in_run_at(position))?;
                }
                Turn::Reply(reply) => {
                    let run = writer.conversation.open_run();
                    match run.map(|run| {
                        (run.iterations.len() >= Run::MAX_EXTERNAL_ITERATIONS).then(|| run.question().into())
                    }) {
                        None => writer.begin_run(String::new(), self.unread_in_run_at(position))?,
                        Some(Some(question)) => writer.begin_run(question, self.unread_in_run_at(position))?,
                        Some(None) => {}
                    }
                    writer.add_reply(reply, self.results_after(position))?;
                }
                Turn::Result(_) => {}
            }
        }
        writer.end_run()?;
        if writer.conversation.runs().is_empty() { Err(ReadError::NoConversation) } else { Ok(writer.conversation) }
    }

    /// Lists what is left out of the run that begins with the turn at `start`. The first also answers for all before it.
    fn unread_in_run_at(&self, start: usize) -> Vec<String> {
        let is_question = |turn: &Turn| matches!(turn, Turn::User(_));
        let later = self.turns.iter().enumerate().skip(start).skip_while(|(_, turn)| is_question(turn));
        let end = later
            .map(|(position, _)| position)
            .find(|at| self.turns.get(*at).is_some_and(is_question))
            .unwrap_or(self.turns.len());
        let is_first = self.turns.iter().take(start).all(|turn| matches!(turn, Turn::Result(_)));
        let skipped =
            self.skipped.iter().filter(|(at, _)| (is_first || *at > start) && *at <= end).map(|(_, what)| what.clone());
        let (mut calls_left, mut has_stray_result) = (0, false);
        for turn in self.turns.get(if is_first { 0 } else { start }..end).unwrap_or_default() {
            match turn {
                Turn::Reply(reply) => calls_left = reply.calls.len(),
                Turn::Result(_) if calls_left > 0 => calls_left -= 1,
                // The user may speak before a result comes in.
                Turn::Result(_) => has_stray_result |= !self.follows_a_call(start),
                Turn::User(_) => {}
            }
        }
        distinct(skipped.chain(has_stray_result.then(|| "a result that belongs to no call".into())))
    }

    fn follows_a_call(&self, position: usize) -> bool {
        matches!(position.checked_sub(1).and_then(|before| self.turns.get(before)), Some(Turn::Reply(it)) if !it.calls.is_empty())
    }

    /// Lists the results up to the next reply. Ids come up again in a long transcript, so a result is only sought
    /// there.
    fn results_after(&self, position: usize) -> Vec<&ToolMessage> {
        let until_a_reply = self.turns.iter().skip(position + 1).take_while(|turn| !matches!(turn, Turn::Reply(_)));
        until_a_reply.filter_map(|turn| if let Turn::Result(result) = turn { Some(result) } else { None }).collect()
    }

    fn start(&self) -> RunStart {
        let name = if self.model.is_empty() { "model not named" } else { &self.model };
        let scenario = Scenario {
            system: clip(&self.system, Scenario::MAX_TEXT_LENGTH - 1),
            policy: Preset::Fragile.into(),
            ..Scenario::default()
        };
        let tools = if self.tools.is_empty() { self.tools_as_called() } else { self.tools.clone() };
        RunStart::external(Origin::Imported, scenario, ModelSetup::external(name, WireFormat::OpenAi), tools)
    }

    /// Describes each tool by the arguments that it was given, for a transcript that has no definitions.
    fn tools_as_called(&self) -> Vec<ToolSpec> {
        let mut tools: Vec<(&str, Object)> = Vec::new();
        let replies =
            self.turns.iter().filter_map(|turn| if let Turn::Reply(reply) = turn { Some(reply) } else { None });
        for ToolCall { function, .. } in replies.flat_map(|reply| &reply.calls) {
            if tools.iter().all(|(name, _)| *name != function.name) {
                tools.push((&function.name, Object::new()));
            }
            let own = tools.iter_mut().filter(|(name, _)| *name == function.name && function.unreadable().is_none());
            for (_, properties) in own {
                for (name, value) in &function.arguments {
                    let schema = schema_of(value);
                    let known = properties.entry(name).or_insert(schema.clone());
                    if *known != schema {
                        *known = json!({});
                    }
                }
            }
        }
        let spec = |(name, properties): (&str, Object)| ToolSpec {
            name: name.into(),
            description: String::new(),
            parameters: json!({ "type": "object", "properties": properties }),
            metadata: ToolMetadata::of(name, None),
        };
        tools.into_iter().map(spec).collect()
    }
}

fn schema_of(value: &Value) -> Value {
    let kind = match value {
        Value::Null => return json!({}),
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    json!({ "type": kind })
}

impl Writer {
    fn write(&mut self, event: Event) -> Result<(), ReadError> {
        self.conversation.push(Entry { at: Timestamp::default(), event }).map_err(damaged)
    }

    fn begin_run(&mut self, question: String, mut unread: Vec<String>) -> Result<(), ReadError> {
        self.end_run()?;
        let clipped = clip(&question, Scenario::MAX_TEXT_LENGTH - 1);
        unread.extend((clipped != question).then(|| "the end of a very long message".into()));
        let mut start = RunStart { unread, ..self.start.clone() };
        start.scenario.question = clipped;
        start.scenario.validate(&ToolRegistry::default()).map_err(damaged)?;
        self.write(Event::RunStarted(Arc::new(start)))
    }

    fn end_run(&mut self) -> Result<(), ReadError> {
        let Some(run) = self.conversation.open_run() else { return Ok(()) };
        let is_answer = |reply: &Reply| reply.calls.is_empty() && !reply.text().is_empty();
        let has_answer = run.iterations.last().and_then(|last| last.reply.as_ref()).is_some_and(is_answer);
        let outcome =
            if has_answer { Outcome::Answered { iteration: run.iterations.len() - 1 } } else { Outcome::Unrecorded };
        self.write(Event::RunEnded(outcome))
    }

    fn add_reply(&mut self, reply: &Reply, mut results: Vec<&ToolMessage>) -> Result<(), ReadError> {
        let mut numbered = reply.clone();
        for (position, call) in numbered.calls.iter_mut().enumerate().filter(|(_, call)| call.id.is_empty()) {
            call.id = format!("call_{}_{position}", self.conversation.entries().len());
        }
        self.write(Event::IterationStarted(RequestOptions::PLAIN))?;
        self.write(Event::replied(numbered))?;
        for call in &reply.calls {
            let result = position_of_result(call, &reply.calls, results.iter().copied())
                .map(|position| results.remove(position));
            self.add_call(&call.function, result)?;
        }
        Ok(())
    }

    fn add_call(&mut self, function: &Invocation, result: Option<&ToolMessage>) -> Result<(), ReadError> {
        self.write(Event::CallStarted)?;
        let Some(result) = result else {
            let text = "Error: the transcript has no result for this call.".into();
            return self.write(Event::CallFinished(CallResult { text, ..CallResult::not_run() }));
        };
        let effect = self.conversation.open_run().map_or(Effect::Unknown, |run| run.effect_of(function));
        let failure = classifier::classify(&result.text, result.is_error, effect);
        if effect != Effect::Reads && failure.is_none() {
            self.write(Event::Acted(SideEffect::default()))?;
        }
        self.write(Event::CallFinished(external_result(function.clone(), result.text.clone(), failure, Vec::new())))
    }
}
