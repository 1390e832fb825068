//! A transcript as the events of a conversation. Nothing is added that it does not hold: no times, and no policy.

use std::sync::Arc;

use rebound_base::json::Object;
use rebound_base::time::Timestamp;
use rebound_base::versioned::{ReadError, damaged};
use rebound_core::config::{Effect, Policy, Preset, Scenario, ToolMetadata, ToolSpec};
use rebound_core::tools::{ToolRegistry, output};
use rebound_core::trace::{
    CallResult, Conversation, Entry, Event, FailureKind, Origin, Outcome, RequestOptions, Run, RunStart, SideEffect,
    Status,
};
use rebound_llm::{ModelSetup, Reply, ToolCall, WireFormat};
use serde_json::{Value, json};

use super::{ToolMessage, Transcript, Turn};

impl ToolMessage {
    /// Of the result of `call`, one of `calls`: by its id, or else the next that is no other call's.
    pub fn position_for<'a>(
        call: &ToolCall,
        calls: &[ToolCall],
        mut results: impl Iterator<Item = &'a Self> + Clone,
    ) -> Option<usize> {
        let is_unclaimed = |told: &Self| told.call_id.is_empty() || calls.iter().all(|it| it.id != told.call_id);
        let by_id = results.clone().position(|told| !call.id.is_empty() && told.call_id == call.id);
        by_id.or_else(|| {
            results.position(|told| is_unclaimed(told) && (told.tool.is_empty() || told.tool == call.function.name))
        })
    }

    /// Most formats have no flag for an error, so its usual openings count too.
    pub fn failure(&self) -> Option<FailureKind> {
        let opening = self.text.trim_start().chars().take(300).collect::<String>().to_lowercase();
        let first_word = opening.split([' ', ':', '\n']).next().unwrap_or_default();
        let is_worded_so =
            first_word.ends_with("error") || first_word.ends_with("exception") || first_word == "traceback";
        if !(self.is_error || is_worded_so || output::into_result(self.text.clone()).is_err()) {
            return None;
        }
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| opening.contains(phrase));
        output::doubt_in(&self.text).or(Some(match () {
            () if says(&["rate limit", "too many requests"]) => FailureKind::RateLimited,
            () if says(&["service unavailable", "temporarily", "connection refused"]) => FailureKind::Unavailable,
            () => FailureKind::Declined,
        }))
    }
}

struct Writer {
    conversation: Conversation,
    start: RunStart,
}

impl Transcript {
    pub fn conversation(&self) -> Result<Conversation, ReadError> {
        self.check_size()?;
        let mut writer = Writer { conversation: Conversation::default(), start: self.start() };
        let mut turns = self.turns.iter().enumerate().peekable();
        while let Some((position, turn)) = turns.next() {
            match turn {
                Turn::User(text) => {
                    let mut question = text.clone();
                    while let Some((_, Turn::User(more))) = turns.next_if(|(_, turn)| matches!(turn, Turn::User(_))) {
                        question += &format!("\n\n{more}");
                    }
                    writer.begin_run(question)?;
                }
                Turn::Reply(reply) => writer.add_reply(reply, self.results_after(position))?,
                Turn::Result(_) => {}
            }
        }
        writer.end_run()?;
        if writer.conversation.runs().is_empty() { Err(ReadError::NoConversation) } else { Ok(writer.conversation) }
    }

    /// Up to the next reply. Ids come up again in a long transcript, so a result is only sought there.
    fn results_after(&self, position: usize) -> Vec<&ToolMessage> {
        let until_a_reply = self.turns.iter().skip(position + 1).take_while(|turn| !matches!(turn, Turn::Reply(_)));
        until_a_reply.filter_map(|turn| if let Turn::Result(told) = turn { Some(told) } else { None }).collect()
    }

    fn start(&self) -> RunStart {
        let name = if self.model.is_empty() { "model not named" } else { &self.model };
        let model = ModelSetup {
            name: name.into(),
            demo: false,
            dialect: WireFormat::OpenAi,
            server_version: String::new(),
            temperature: 0.0,
            think: false,
            context_tokens: u32::MAX,
            reply_tokens: 0,
        };
        let scenario =
            Scenario { system: self.system.clone(), policy: Policy::from(Preset::Fragile), ..Scenario::default() };
        let (system, tools) =
            (self.system.clone(), if self.tools.is_empty() { self.tools_as_called() } else { self.tools.clone() });
        RunStart {
            scenario,
            origin: Origin::Imported,
            model,
            system,
            memory: None,
            live_data: false,
            tools,
            notes: Vec::new(),
            fork: None,
        }
    }

    /// With no definitions, a tool is known by the arguments that it was given.
    fn tools_as_called(&self) -> Vec<ToolSpec> {
        let mut tools: Vec<(&str, Object)> = Vec::new();
        let replies =
            self.turns.iter().filter_map(|turn| if let Turn::Reply(reply) = turn { Some(reply) } else { None });
        for ToolCall { function, .. } in replies.flat_map(|reply| &reply.calls) {
            if tools.iter().all(|(name, _)| *name != function.name) {
                tools.push((&function.name, Object::new()));
            }
            for (_, properties) in
                tools.iter_mut().filter(|(name, _)| *name == function.name && function.unreadable().is_none())
            {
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
        let too_long = |_| damaged(format!("one of its turns has over {} replies", Run::MAX_EXTERNAL_ITERATIONS));
        self.conversation.push(Entry { at: Timestamp::default(), event }).map_err(too_long)
    }

    fn begin_run(&mut self, question: String) -> Result<(), ReadError> {
        self.end_run()?;
        let mut start = self.start.clone();
        start.scenario.question = question;
        start.scenario.validate(&ToolRegistry::default()).map_err(damaged)?;
        self.write(Event::RunStarted(Arc::new(start)))
    }

    fn end_run(&mut self) -> Result<(), ReadError> {
        let Some(run) = self.conversation.open_run() else { return Ok(()) };
        let is_answer = |reply: &Reply| reply.calls.is_empty() && !reply.text().is_empty();
        let has_answer = run.iterations.last().and_then(|last| last.reply.as_ref()).is_some_and(is_answer);
        let ending =
            if has_answer { Outcome::Answered { iteration: run.iterations.len() - 1 } } else { Outcome::Unrecorded };
        self.write(Event::RunEnded(ending))
    }

    fn add_reply(&mut self, reply: &Reply, mut results: Vec<&ToolMessage>) -> Result<(), ReadError> {
        if self.conversation.open_run().is_none() {
            self.begin_run(String::new())?;
        }
        let mut numbered = reply.clone();
        for (position, call) in numbered.calls.iter_mut().enumerate().filter(|(_, call)| call.id.is_empty()) {
            call.id = format!("call_{}_{position}", self.conversation.entries().len());
        }
        self.write(Event::IterationStarted(RequestOptions {
            with_tools: true,
            from_digest: false,
            seed: 0,
            notes: Vec::new(),
        }))?;
        self.write(Event::Replied { reply: numbered, injected: Vec::new() })?;
        for call in &reply.calls {
            let told = ToolMessage::position_for(call, &reply.calls, results.iter().copied())
                .map(|position| results.remove(position));
            self.add_call(call, told)?;
        }
        Ok(())
    }

    fn add_call(&mut self, ToolCall { function, .. }: &ToolCall, told: Option<&ToolMessage>) -> Result<(), ReadError> {
        self.write(Event::CallStarted)?;
        let Some(told) = told else {
            let text = "Error: the transcript has no result for this call.".into();
            return self.write(Event::CallFinished(CallResult { text, ..CallResult::not_run() }));
        };
        let failure = told.failure();
        let changes = self.conversation.open_run().is_some_and(|run| run.effect_of(function) != Effect::Reads);
        if changes && failure.is_none() {
            self.write(Event::Acted(SideEffect::default()))?;
        }
        let mut result = CallResult {
            status: if failure.is_some() { Status::Error } else { Status::Ok },
            failure,
            text: told.text.clone(),
            output: failure.is_none().then(|| told.text.clone()),
            checked: Some(function.clone()),
            ..CallResult::default()
        };
        result.take_fingerprint(function, &ToolRegistry::default());
        self.write(Event::CallFinished(result))
    }
}
