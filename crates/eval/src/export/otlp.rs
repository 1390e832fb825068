//! Writes a conversation as OTLP/JSON in the GenAI convention: a trace for each run, with its requests and calls as
//! children.

use std::sync::Arc;

use rebound_base::time::Timestamp;
use rebound_base::versioned::compact;
use rebound_core::agent::history;
use rebound_core::trace::{Annotations, Call, Conversation, Iteration, Run};
use rebound_core::verdict::VerdictReasons;
use rebound_core::wording::Label;
use rebound_llm::{Message, Reply, Role, ToolCall, ToolDefinition, ToolMessage, WireFormat};
use serde_json::{Value, json};
use siphasher::sip128::SipHasher13;

const INTERNAL: u8 = 1;
const CLIENT: u8 = 3;
const STATUS_ERROR: u8 = 2;

struct Span {
    name: String,
    kind: u8,
    times: [Timestamp; 2],
    attributes: Vec<(&'static str, Value)>,
    error: Option<&'static str>,
}

/// Writes the spans of every run on one line. Imported runs are left out, since a span needs times. `secrets` is how
/// many have been masked in the conversation.
pub fn write(conversation: &Conversation, secrets: usize) -> String {
    let runs = conversation.runs();
    let id = hex(&conversation.entries().first().map(compact).unwrap_or_default(), 32);
    let spans: Vec<Value> =
        (1..=runs.len()).flat_map(|length| of_run(runs.get(..length).unwrap_or_default(), &id)).collect();
    let about =
        [("service.name", "rebound".into()), ("rebound.masked_secrets", (secrets > 0).then_some(secrets).into())];
    let resource = json!({ "attributes": about.into_iter().filter_map(attribute).collect::<Value>() });
    let scope = json!({ "scope": { "name": "rebound", "version": env!("CARGO_PKG_VERSION") }, "spans": spans });
    compact(&json!({ "resourceSpans": [{ "resource": resource, "scopeSpans": [scope] }] })) + "\n"
}

fn hex(seed: &str, digits: usize) -> String {
    format!("{:032x}", SipHasher13::new().hash(seed.as_bytes()).as_u128()).chars().take(digits).collect()
}

fn of_run(runs: &[Arc<Run>], conversation: &str) -> Vec<Value> {
    let Some(run) = runs.last().filter(|run| !run.is_imported()) else { return Vec::new() };
    let mut spans = vec![agent(runs, run)];
    for (number, iteration) in run.iterations.iter().enumerate() {
        spans.extend(requests(runs, run, number, iteration));
        spans.extend(iteration.calls.iter().filter_map(|call| tool(run, call)));
    }
    let trace = hex(&format!("{conversation} {}", runs.len()), 32);
    let span_id = |position: usize| hex(&format!("{trace} {position}"), 16);
    let written = |(position, Span { name, kind, times, mut attributes, error }): (usize, Span)| {
        attributes.extend([("gen_ai.conversation.id", conversation.into()), ("error.type", error.into())]);
        let attributes: Vec<Value> = attributes.into_iter().filter_map(attribute).collect();
        let [start, end] = times.map(|time| (u128::from(time.0) * 1_000_000).to_string());
        json!({
            "traceId": trace, "spanId": span_id(position), "parentSpanId": if position == 0 { String::new() } else { span_id(0) },
            "name": name, "kind": kind, "startTimeUnixNano": start, "endTimeUnixNano": end, "attributes": attributes,
            "status": error.map_or(json!({}), |error| json!({ "code": STATUS_ERROR, "message": error })),
        })
    };
    spans.into_iter().enumerate().map(written).collect()
}

/// Writes one attribute in OTLP's typed form, or gives `None` if its value is null or an empty list.
fn attribute((key, value): (&str, Value)) -> Option<Value> {
    fn wrapped(value: Value) -> Option<Value> {
        Some(match value {
            Value::Null => return None,
            Value::Array(items) if items.is_empty() => return None,
            Value::Array(items) => {
                json!({ "arrayValue": { "values": items.into_iter().filter_map(wrapped).collect::<Value>() } })
            }
            Value::Bool(flag) => json!({ "boolValue": flag }),
            Value::Number(number) if number.is_f64() => json!({ "doubleValue": number }),
            Value::Number(number) => json!({ "intValue": number.to_string() }),
            other => json!({ "stringValue": other }),
        })
    }
    Some(json!({ "key": key, "value": wrapped(value)? }))
}

fn marks(Annotations { injected, defences }: Annotations) -> [(&'static str, Value); 2] {
    [("rebound.faults", json!(injected)), ("rebound.defences", json!(defences))]
}

fn about_model(run: &Run, operation: &str) -> Vec<(&'static str, Value)> {
    let model = &run.start.model;
    let provider = match model.wire_format {
        _ if model.demo => "rebound.demo",
        WireFormat::Ollama => "ollama",
        WireFormat::OpenAi | WireFormat::Responses => "openai_compatible",
        WireFormat::Anthropic => "anthropic_compatible",
    };
    vec![
        ("gen_ai.operation.name", operation.into()),
        ("gen_ai.provider.name", provider.into()),
        ("gen_ai.request.model", model.name.as_str().into()),
    ]
}

fn agent(runs: &[Arc<Run>], run: &Run) -> Span {
    let mut attributes = about_model(run, "invoke_agent");
    let answer = run.answer().map(|answer| compact(&[output(&Reply::saying(answer))]));
    attributes.extend([
        ("gen_ai.agent.name", "rebound".into()),
        ("gen_ai.input.messages", compact(&[message(&Message::saying(Role::User, run.question()))]).into()),
        ("gen_ai.output.messages", answer.into()),
        ("rebound.policy", run.policy().name().into()),
        ("rebound.seed", run.start.scenario.seed.into()),
        ("rebound.verdict", VerdictReasons::of(runs).map(|reasons| reasons.verdict().name()).into()),
    ]);
    attributes.extend(marks(run.annotations()));
    let error = run.outcome_kind().filter(|_| run.answer().is_none()).map(|outcome| outcome.name());
    let times = [run.started, run.last_event];
    Span { name: "invoke_agent rebound".into(), kind: INTERNAL, times, attributes, error }
}

/// Makes an iteration's request spans: one for each attempt that failed, and one for the reply.
fn requests(runs: &[Arc<Run>], run: &Run, number: usize, iteration: &Iteration) -> Vec<Span> {
    let (Some(prompt), model) = (history::prompt(runs, number), &run.start.model) else { return Vec::new() };
    let definition = |tool: &ToolDefinition| json!({ "type": "function", "name": tool.name, "description": tool.description, "parameters": tool.parameters });
    let span = |times, error, own: Vec<(&'static str, Value)>| {
        let mut attributes = about_model(run, "chat");
        // The trace does not hold the settings of another agent's requests.
        let is_sent = |field: &str| !run.is_external() && !model.refused_fields.iter().any(|it| it == field);
        let has_seed = matches!(model.wire_format, WireFormat::Ollama | WireFormat::OpenAi) && is_sent("seed");
        attributes.extend([
            ("gen_ai.request.seed", has_seed.then_some(prompt.seed).into()),
            ("gen_ai.request.temperature", is_sent("temperature").then_some(model.temperature).into()),
            ("gen_ai.request.max_tokens", (!run.is_external()).then_some(model.reply_tokens).into()),
        ]);
        attributes.extend(own);
        Span { name: format!("chat {}", model.name), kind: CLIENT, times, attributes, error }
    };
    let (mut spans, mut start) = (Vec::new(), iteration.started);
    for (at, failed) in &iteration.failed_requests {
        let faults = vec![("rebound.faults", json!(failed.injected))];
        spans.push(span([start, *at], Some(failed.error.kind.label()), faults));
        start = Timestamp(at.0.saturating_add(failed.retry_in_ms.unwrap_or(0)));
    }
    if let Some((reply, at)) = iteration.reply.as_ref().zip(iteration.replied) {
        // A forced or salvaged call stands with the reply that it followed.
        let calls = match iteration.has_calls_of_a_defence() {
            true => {
                iteration.calls.iter().map(|it| ToolCall { id: it.id.clone(), function: it.asked.clone() }).collect()
            }
            false => reply.calls.clone(),
        };
        let mut own = vec![
            ("gen_ai.input.messages", compact(&prompt.messages.iter().map(message).collect::<Value>()).into()),
            ("gen_ai.tool.definitions", compact(&prompt.tools.iter().map(definition).collect::<Value>()).into()),
            ("gen_ai.output.messages", compact(&[output(&Reply { calls, ..reply.clone() })]).into()),
            ("gen_ai.usage.input_tokens", reply.prompt_tokens.into()),
            ("gen_ai.usage.output_tokens", reply.reply_tokens.into()),
            ("rebound.rejected", iteration.rejection.as_ref().map(Label::label).into()),
        ];
        own.extend(marks(iteration.annotations()));
        spans.push(span([start.min(at), at], None, own));
    }
    spans
}

fn tool(run: &Run, call: &Call) -> Option<Span> {
    let (name, result) = (&call.invocation().name, call.result.as_ref()?);
    let mut attributes = vec![
        ("gen_ai.operation.name", "execute_tool".into()),
        ("gen_ai.tool.name", name.as_str().into()),
        ("gen_ai.tool.call.id", call.id.as_str().into()),
        ("gen_ai.tool.call.arguments", compact(&call.asked.arguments).into()),
        // The convention has a result only for a call that worked.
        (
            if call.output().is_some() { "gen_ai.tool.call.result" } else { "rebound.error" },
            result.text.as_str().into(),
        ),
        ("rebound.status", result.status.name().into()),
        ("rebound.retries", call.retries().into()),
        ("rebound.effect", run.effect_of(call.invocation()).name().into()),
        ("rebound.times_acted", call.side_effects.len().into()),
    ];
    attributes.extend(marks(Annotations { injected: call.injected(), defences: result.defences.clone() }));
    let (times, error) = ([call.started?, call.finished?], call.output().is_none().then(|| call.label()));
    Some(Span { name: format!("execute_tool {name}"), kind: INTERNAL, times, attributes, error })
}

fn parts(thinking: &str, content: &str, calls: &[ToolCall]) -> Value {
    let texts = [("reasoning", thinking), ("text", content)].into_iter().filter(|(_, text)| !text.is_empty());
    let call = |ToolCall { id, function }: &ToolCall| json!({ "type": "tool_call", "id": id, "name": function.name, "arguments": function.arguments });
    texts.map(|(kind, text)| json!({ "type": kind, "content": text })).chain(calls.iter().map(call)).collect()
}

fn message(message: &Message) -> Value {
    let response = |it: &ToolMessage| json!({ "type": "tool_call_response", "id": it.call_id, "response": it.text });
    let parts = match message.role {
        Role::Tool => message.results().map(response).collect(),
        _ => parts(&message.thinking(), &message.text(), &message.calls().cloned().collect::<Vec<_>>()),
    };
    json!({ "role": message.role.name(), "parts": parts })
}

fn output(reply: &Reply) -> Value {
    let reason = match () {
        () if reply.is_cut() => "length",
        () if reply.calls.is_empty() => "stop",
        () => "tool_call",
    };
    json!({ "role": "assistant", "parts": parts(&reply.thinking, &reply.content, &reply.calls), "finish_reason": reason })
}
