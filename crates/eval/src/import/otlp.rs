//! Reads spans in OTLP/JSON as messages, in the GenAI or the OpenInference convention.

use std::collections::{BTreeMap, HashMap};

use rebound_base::gradual_json::Pause;
use rebound_base::json::{Object, array_at, text_at};
use rebound_llm::wire::chat_messages::text_of;
use rebound_llm::{Invocation, Reply, ToolCall, ToolMessage};
use serde_json::{Value, json};

use super::{Transcript, Turn, messages};

const STATUS_ERROR: u64 = 2;

struct Span {
    trace: String,
    start: u64,
    attributes: Object,
    /// Its status's message, if it failed.
    error: Option<String>,
}

#[derive(PartialEq)]
enum Kind {
    Model,
    Tool,
    Other,
}

/// Gives a transcript for each conversation that the spans name, and for each trace that names none.
pub async fn read(documents: &[&Value], pause: Pause<'_>) -> Vec<Transcript> {
    let scopes =
        documents.iter().flat_map(|it| array_at(it, "resourceSpans")).flat_map(|it| array_at(it, "scopeSpans"));
    let mut spans = Vec::new();
    for span in scopes.flat_map(|scope| array_at(scope, "spans")) {
        pause(1.0).await;
        spans.push(Span::of(span));
    }
    spans.sort_by_key(|span| span.start);
    // Often only a trace's root names its conversation.
    let name_in = |span: &Span| span.text(&["gen_ai.conversation.id", "session.id"]);
    let conversations: HashMap<&str, String> = spans.iter().filter_map(|it| Some((&*it.trace, name_in(it)?))).collect();
    let (mut groups, mut places) = (Vec::<Vec<&Span>>::new(), HashMap::new());
    for span in &spans {
        let place =
            *places.entry(conversations.get(span.trace.as_str()).unwrap_or(&span.trace)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups.get_mut(place).into_iter().for_each(|group| group.push(span));
    }
    let mut transcripts = Vec::new();
    for spans in &groups {
        transcripts.push(transcript(spans, pause).await);
    }
    transcripts
}

impl Span {
    fn of(span: &Value) -> Self {
        let start =
            span.get("startTimeUnixNano").and_then(|time| time.as_u64().or_else(|| time.as_str()?.parse().ok()));
        let has_failed =
            span.pointer("/status/code").is_some_and(|code| *code == STATUS_ERROR || code == "STATUS_CODE_ERROR");
        Self {
            trace: text_at(span, "/traceId").to_lowercase(),
            start: start.unwrap_or(0),
            attributes: fields(array_at(span, "attributes")),
            error: has_failed.then(|| text_at(span, "/status/message")),
        }
    }

    fn text(&self, names: &[&str]) -> Option<String> {
        names.iter().find_map(|name| self.attributes.get(*name)).map(text_of)
    }

    /// Gives an attribute as JSON, whether it is structured or JSON in a string.
    fn json(&self, name: &str) -> Option<Value> {
        let value = self.attributes.get(name)?;
        Some(value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| value.clone()))
    }

    fn kind(&self) -> Kind {
        match self.text(&["gen_ai.operation.name", "openinference.span.kind"]).as_deref() {
            Some("chat" | "text_completion" | "generate_content" | "LLM") => Kind::Model,
            Some("execute_tool" | "TOOL") => Kind::Tool,
            _ => Kind::Other,
        }
    }

    fn is_own_run(&self) -> bool {
        self.attributes.contains_key("rebound.policy")
    }

    /// Reads the messages on one `side` of the span, which is "input" or "output".
    fn messages(&self, side: &str) -> Transcript {
        let listed = self.json(&format!("gen_ai.{side}.messages")).and_then(|list| list.as_array().cloned());
        let flattened = || items(&self.attributes, &format!("llm.{side}_messages")).iter().map(flat_message).collect();
        messages::read(&listed.unwrap_or_else(flattened))
    }

    fn result(&self) -> ToolMessage {
        let unrecorded =
            || self.error.clone().filter(|it| !it.is_empty()).unwrap_or("(The trace does not hold the result.)".into());
        ToolMessage {
            call_id: self.text(&["gen_ai.tool.call.id", "tool.id", "tool_call.id"]).unwrap_or_default(),
            tool: self.text(&["gen_ai.tool.name", "tool.name"]).unwrap_or_default(),
            text: self.text(&["gen_ai.tool.call.result", "output.value", "rebound.error"]).unwrap_or_else(unrecorded),
            is_error: self.error.is_some() || self.attributes.contains_key("error.type"),
            media: Vec::new(),
        }
    }
}

fn fields(pairs: &[Value]) -> Object {
    pairs.iter().map(|pair| (text_at(pair, "/key"), pair.get("value").map(plain).unwrap_or_default())).collect()
}

fn plain(wrapped: &Value) -> Value {
    match wrapped.as_object().and_then(|kinds| kinds.iter().next()) {
        Some((kind, list)) if kind == "arrayValue" => array_at(list, "values").iter().map(plain).collect(),
        Some((kind, list)) if kind == "kvlistValue" => fields(array_at(list, "values")).into(),
        Some((kind, Value::String(digits))) if kind == "intValue" => {
            digits.parse::<i64>().map_or(Value::Null, Value::from)
        }
        Some((_, value)) => value.clone(),
        None => Value::Null,
    }
}

/// Gathers the items of a flattened list. OpenInference writes a list as `name.0.field`, `name.1.field` and so on.
fn items(attributes: &Object, name: &str) -> Vec<Object> {
    let mut items = BTreeMap::<u64, Object>::new();
    for (key, value) in attributes {
        let place = key.strip_prefix(name).and_then(|rest| rest.strip_prefix('.')?.split_once('.'));
        if let Some((number, field)) = place.and_then(|(number, field)| Some((number.parse().ok()?, field))) {
            items.entry(number).or_default().insert(field.into(), value.clone());
        }
    }
    items.into_values().collect()
}

fn flat_message(flat: &Object) -> Value {
    let call = |it: &Object| json!({ "id": it.get("tool_call.id"), "name": it.get("tool_call.function.name"), "arguments": it.get("tool_call.function.arguments") });
    let block = |it: &Object| json!({ "type": it.get("message_content.type"), "text": it.get("message_content.text") });
    let contents = items(flat, "message.contents");
    let (inline_calls, blocks): (Vec<_>, Vec<_>) =
        contents.iter().partition(|it| it.contains_key("tool_call.function.name"));
    let listed_calls = items(flat, "message.tool_calls");
    let calls = if listed_calls.is_empty() { inline_calls } else { listed_calls.iter().collect() };
    let calls: Value = calls.into_iter().map(call).collect();
    json!({
        "role": flat.get("message.role"), "name": flat.get("message.name"), "tool_call_id": flat.get("message.tool_call_id"),
        "content": flat.get("message.content").cloned().unwrap_or_else(|| blocks.into_iter().map(block).collect()), "tool_calls": calls,
    })
}

async fn transcript(spans: &[&Span], pause: Pause<'_>) -> Transcript {
    if spans.iter().any(|span| span.is_own_run()) {
        return own_transcript(spans);
    }
    let mut whole = Transcript::default();
    let has_messages = spans.iter().any(|span| span.kind() == Kind::Model && !span.messages("output").turns.is_empty());
    for span in spans {
        pause(1.0).await;
        match span.kind() {
            Kind::Model => whole.add_request(span),
            Kind::Tool => whole.add_tool(span),
            Kind::Other => {}
        }
    }
    if !has_messages {
        let has_input = |span: &Span| span.attributes.keys().any(|key| key.contains("input"));
        whole.frame_with(spans.iter().find(|span| span.kind() == Kind::Other && has_input(span)));
    }
    whole
}

/// Reads spans that Rebound wrote. In Rebound's own export, the requests also hold corrections and drafts. Each run's
/// span has its question and its answer.
fn own_transcript(spans: &[&Span]) -> Transcript {
    let mut whole = Transcript::default();
    for (root, rest) in spans.chunk_by(|_, next| !next.is_own_run()).filter_map(<[_]>::split_first) {
        whole.turns.extend(root.messages("input").turns);
        for span in rest {
            match span.kind() {
                Kind::Model => {
                    let has_calls = |turn: &Turn| matches!(turn, Turn::Reply(reply) if !reply.calls.is_empty());
                    let is_taken = |turn: &Turn| has_calls(turn) && !span.attributes.contains_key("rebound.rejected");
                    if whole.system.is_empty() {
                        whole.take_set_up(span, span.messages("input").system);
                    }
                    whole.turns.extend(span.messages("output").turns.into_iter().filter(is_taken));
                }
                Kind::Tool => whole.add_tool(span),
                Kind::Other => {}
            }
        }
        whole.turns.extend(root.messages("output").turns);
    }
    whole
}

impl Transcript {
    /// Takes the model, the system prompt and the tools from a request's span. `system` is what its messages hold,
    /// which is used unless the span states its own.
    fn take_set_up(&mut self, span: &Span, system: String) {
        self.model =
            span.text(&["gen_ai.request.model", "llm.model_name", "gen_ai.response.model"]).unwrap_or_default();
        self.system = span.json("gen_ai.system_instructions").as_ref().map_or(system, text_of);
        let schema = |tool: &Object| serde_json::from_str::<Value>(tool.get("tool.json_schema")?.as_str()?).ok();
        let definitions = span.json("gen_ai.tool.definitions");
        let definitions =
            definitions.unwrap_or_else(|| items(&span.attributes, "llm.tools").iter().filter_map(schema).collect());
        for tool in messages::tools(Some(&definitions)) {
            if self.tools.iter().all(|known| known.name != tool.name) {
                self.tools.push(tool);
            }
        }
    }

    fn add_request(&mut self, span: &Span) {
        let input = span.messages("input");
        self.take_set_up(span, input.system);
        // A request repeats the history. Only what follows its last reply is new, unless it is the first.
        let last_reply = input.turns.iter().rposition(|turn| matches!(turn, Turn::Reply(_)));
        let known = last_reply.filter(|_| !self.turns.is_empty()).map_or(0, |position| position + 1);
        input.turns.into_iter().skip(known).for_each(|turn| self.add_once(turn));
        let output = span.messages("output");
        input
            .skipped
            .into_iter()
            .filter(|(at, _)| *at >= known)
            .chain(output.skipped)
            .for_each(|(_, what)| self.skip(what));
        self.turns.extend(output.turns);
    }

    /// Adds a turn unless it is already there. A result is in its tool's span and again in the next request, and a
    /// request may be sent again after a failure.
    fn add_once(&mut self, turn: Turn) {
        let mut since_the_reply = self.turns.iter_mut().rev().take_while(|known| !matches!(known, Turn::Reply(_)));
        let known = since_the_reply.find(|known| match (&**known, &turn) {
            (Turn::Result(a), Turn::Result(b)) => {
                (!a.call_id.is_empty() && a.call_id == b.call_id) || (a.call_id.is_empty() && a.text == b.text)
            }
            (a, b) => a == b,
        });
        match (known, turn) {
            // The request has what the model was really told.
            (Some(Turn::Result(known)), Turn::Result(result)) => known.text = result.text,
            (Some(_), _) => {}
            (None, turn) => self.turns.push(turn),
        }
    }

    /// Adds the result in a tool's span. Where no reply asks for it, the span is all that is known of the call.
    fn add_tool(&mut self, span: &Span) {
        let result = span.result();
        let last_reply =
            self.turns.iter().rev().find_map(|turn| if let Turn::Reply(reply) = turn { Some(reply) } else { None });
        let answered = self.turns.iter().rev().take_while(|turn| matches!(turn, Turn::Result(_))).count();
        if last_reply.is_none_or(|reply| reply.calls.len() <= answered) {
            let arguments =
                span.json("gen_ai.tool.call.arguments").or_else(|| span.json("input.value")).filter(Value::is_object);
            let function = Invocation::new(&result.tool, arguments.unwrap_or_default());
            let call = ToolCall { id: result.call_id.clone(), function };
            self.turns.push(Turn::Reply(Reply { calls: vec![call], ..Reply::default() }));
        }
        self.turns.push(Turn::Result(result));
    }

    /// Adds the question and the answer from an agent's own span, which may have them when its requests do not.
    fn frame_with(&mut self, agent: Option<&&Span>) {
        let Some(agent) = agent else { return };
        let side = |side: &str, plain: fn(String) -> Turn| {
            agent.messages(side).turns.pop().or_else(|| agent.text(&[&format!("{side}.value")]).map(plain))
        };
        self.turns.splice(..0, side("input", Turn::User));
        self.turns.extend(side("output", |text| Turn::Reply(Reply::saying(text))));
    }
}
