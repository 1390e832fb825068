//! The dialect of OpenAI-compatible servers, with the broken patterns that real ones send.

use rebound_core::config::Trigger;
use rebound_core::faults::{FaultKind, Layer};
use rebound_core::trace::CallState;
use rebound_core::trace::FailureKind::BadArguments;
use rebound_core::verdict::Verdict;
use rebound_core::wording::no_answer::explain;
use rebound_harness::stage::*;
use rebound_llm::transport::{ApiKey, AuthTransport, Request, Transport};
use rebound_llm::{ModelErrorKind, WireFormat, server};
use serde_json::{Value, json};

fn sse(events: &[String]) -> Turn {
    // One byte at a time, with a comment and CRLF, as a proxy may send it.
    let text: String = events.iter().map(|data| format!(": ping\r\ndata: {data}\r\n\r\n")).collect();
    Turn::Chunks(text.bytes().map(|byte| vec![byte]).collect())
}

fn delta(delta: Value) -> String {
    json!({ "choices": [{ "delta": delta, "finish_reason": null }] }).to_string()
}

fn whole(deltas: Vec<Value>, reason: &str) -> Turn {
    let finish = json!({ "choices": [{ "delta": {}, "finish_reason": reason }] }).to_string();
    let usage = json!({ "choices": [], "usage": { "prompt_tokens": 30, "completion_tokens": 7 } }).to_string();
    sse(&deltas.into_iter().map(delta).chain([finish, usage, "[DONE]".into()]).collect::<Vec<_>>())
}

fn text(content: &str) -> Turn {
    whole(vec![json!({ "content": content })], "stop")
}

fn fragments(fragments: Vec<Value>) -> Turn {
    whole(fragments.into_iter().map(|fragment| json!({ "tool_calls": [fragment] })).collect(), "tool_calls")
}

fn fragment(index: Option<u64>, id: &str, name: &str, arguments: &str) -> Value {
    json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } })
}

fn speaking(stage: Stage, turns: Vec<Turn>) -> Stage {
    stage.with(|it| it.model.wire_format = WireFormat::OpenAi).model(turns)
}

#[test]
fn text_thinking_and_the_counts_after_the_finish_are_read() {
    let turn = whole(
        vec![json!({ "reasoning": "Hm, " }), json!({ "reasoning_content": "so." }), json!({ "content": "Olá." })],
        "stop",
    );
    let reply = speaking(Stage::basic(), vec![turn]).ask("Hi").iterations[0].reply.clone().unwrap();
    assert_eq!((reply.content.as_str(), reply.thinking.as_str(), reply.tokens()), ("Olá.", "Hm, so.", 37));
}

#[test]
fn two_calls_are_put_together_however_they_are_split() {
    let (weather, paris, tokyo) = ("get_weather", r#"{"city":"Paris"}"#, r#"{"city":"Tokyo"}"#);
    let (first, second) = (Some(0), Some(1));
    let patterns = [
        vec![
            fragment(first, "a", weather, ""),
            fragment(second, "b", weather, tokyo.split_at(5).0),
            fragment(first, "", "", paris),
            fragment(second, "", "", tokyo.split_at(5).1),
        ],
        vec![
            fragment(None, "a", weather, paris.split_at(3).0),
            fragment(None, "", "", paris.split_at(3).1),
            fragment(None, "b", weather, tokyo),
        ],
        vec![fragment(first, "a", weather, paris), fragment(first, "b", weather, tokyo)],
        vec![
            fragment(first, "a", weather, ""),
            fragment(first, "a2", "", paris.split_at(4).0),
            fragment(first, "a3", "", paris.split_at(4).1),
            fragment(second, "b", weather, tokyo),
        ],
        vec![fragment(first, "", weather, paris), fragment(first, "", weather, tokyo)],
        vec![
            fragment(first, "a", "get_", ""),
            fragment(first, "", "weather", paris),
            fragment(second, "b", weather, tokyo.split_at(5).0),
            fragment(second, "b", weather, tokyo.split_at(5).1),
        ],
        vec![
            json!({ "function": { "name": weather, "arguments": { "city": "Paris" } } }),
            fragment(None, "", weather, tokyo),
        ],
    ];
    for pattern in patterns {
        let stage = speaking(Stage::basic(), vec![fragments(pattern.clone()), text("Fine.")]);
        let asked: Vec<String> = stage.ask("Go.").calls().map(|call| call.signature()).collect();
        assert_eq!(asked, ["get_weather(Paris)", "get_weather(Tokyo)"], "{pattern:?}");
        let messages = stage.requests()[1]["messages"].clone();
        let id = messages[2]["tool_calls"][1]["id"].as_str().unwrap();
        assert!(messages[4]["tool_call_id"] == id && (id == "b" || id.len() == 9), "{id}");
    }
}

#[test]
fn broken_arguments_are_quoted_in_the_error_and_never_replayed() {
    for broken in [r#"{"city": "Par"#, "[1]", "Paris"] {
        let stage = Stage::guarded().tool("ping", json!({ "type": "object" }), "pong");
        let stage = speaking(stage, vec![fragments(vec![fragment(Some(0), "a", "ping", broken)]), text("Sorry.")]);
        assert_eq!(states(&stage.ask("Go.")), [failed(BadArguments)]);
        let request = &stage.requests()[1];
        assert_eq!(request["messages"][2]["tool_calls"][0]["function"]["arguments"], "{}");
        assert_has(last_message(request), &["not a valid JSON object", broken]);
    }
}

#[test]
fn an_error_is_an_error_wherever_it_stands() {
    let opening = delta(json!({ "content": "It is" }));
    let error = |message: &str, kind: &str| json!({ "error": { "message": message, "type": kind } }).to_string();
    let cases = [
        (sse(&[opening.clone(), error("boom", "server_error"), "[DONE]".into()]), ModelErrorKind::Crashed),
        (sse(&[opening.clone(), "[DONE]".into()]), ModelErrorKind::CutShort),
        (sse(&[opening]), ModelErrorKind::CutShort),
        (Turn::Status(400, error("too long", "exceed_context_size_error")), ModelErrorKind::Overflow),
        (
            Turn::Status(
                400,
                json!({ "object": "error", "message": "This model's maximum context length is 8" }).to_string(),
            ),
            ModelErrorKind::Overflow,
        ),
        (Turn::Status(200, error("context length of only 4096 tokens", "")), ModelErrorKind::Overflow),
        (Turn::Status(500, error("tools param requires --jinja flag", "server_error")), ModelErrorKind::NoTools),
        (Turn::Chunks(vec![": ping\n".repeat(20_000).into()]), ModelErrorKind::CutShort),
    ];
    for (turn, kind) in cases {
        let run = speaking(Stage::basic(), vec![turn]).ask("Hi");
        assert_eq!(run.iterations[0].failed_requests[0].1.error.kind, kind);
        assert!(!explain(&run).unwrap().what_to_try.contains("Ollama"));
    }
}

#[test]
fn a_forced_call_has_a_schema_and_no_tools() {
    let forced = text(r#"{"name": "get_weather", "parameters": {"city": "Paris"}}"#);
    let stage = speaking(Stage::guarded(), vec![text("I cannot look that up."), forced, text("It is 16°C.")]);
    assert_eq!(states(&stage.ask("Weather in Paris?")), [CallState::Ok]);
    let request = &stage.requests()[1];
    assert!(request["response_format"]["json_schema"]["schema"].is_object() && request.get("tools").is_none());
}

#[test]
fn every_model_and_server_fault_strikes_here_too() {
    let call = || {
        fragments(vec![fragment(
            Some(0),
            "a",
            "convert_currency",
            r#"{"amount":50,"from_currency":"GBP","to_currency":"JPY"}"#,
        )])
    };
    for kind in FaultKind::ALL.into_iter().filter(|kind| kind.layer() != Layer::Tool) {
        let stage =
            speaking(Stage::guarded().fault(kind, Trigger::First(1)), vec![call(), text("It is 9,898.73 JPY.")]);
        let run = stage.ask("Go.");
        assert_eq!((run.annotations().injected, run.answer().is_some()), (vec![kind], true));
        assert_eq!(run.iterations[0].failed_requests.len(), usize::from(kind.layer() == Layer::Server), "{kind:?}");
    }
}

#[test]
fn a_server_that_is_not_ollama_is_found_by_its_list_of_models() {
    for refusal in [Turn::Status(404, String::new()), Turn::Unreachable] {
        let other =
            Server::playing([refusal, lines(&[json!({ "data": [{ "id": "text-embedding" }, { "id": "qwen" }] })])]);
        let found = Stage::basic().finish(server::discover(&*other)).unwrap();
        assert_eq!((found.wire_format, found.choose("").unwrap().name.as_str()), (WireFormat::OpenAi, "qwen"));
    }
}

#[test]
fn a_key_goes_out_as_a_header_and_never_comes_back() {
    let inner = Server {
        turns: [Turn::Status(401, "sk-secret is wrong".into())]
            .into_iter()
            .collect::<std::collections::VecDeque<_>>()
            .into(),
        ..Server::default()
    };
    let keyed = AuthTransport { inner, key: ApiKey::read(" sk-secret\n").unwrap() };
    let said = Stage::basic().finish(async { keyed.send(Request::get("/")).await.unwrap().text().await.unwrap() });
    assert_eq!(said, "[key] is wrong");
    assert_eq!(keyed.inner.requests.borrow()[0].headers.get("authorization"), Some("Bearer sk-secret"));
    assert!(ApiKey::read("a\r\nX-Other: b").is_err());
}

#[test]
fn reasoning_that_was_streamed_goes_back_under_the_name_that_it_came_by() {
    let call = json!({ "tool_calls": [fragment(Some(0), "a", "get_weather", r#"{"city":"Paris"}"#)] });
    let turn = whole(
        vec![json!({ "reasoning_content": "Look " }), json!({ "reasoning_content": "it up." }), call],
        "tool_calls",
    );
    let stage = speaking(Stage::basic(), vec![turn, text("Fine.")]);
    stage.ask("Go.");
    assert_eq!(stage.requests()[1]["messages"][2]["reasoning_content"], "Look it up.");
}

#[test]
fn a_field_that_the_server_refuses_is_left_out_or_spelled_its_way() {
    let refusal = |message: &str| Turn::Status(400, json!({ "error": { "message": message } }).to_string());
    let turns = vec![
        refusal("Unrecognized request argument supplied: chat_template_kwargs"),
        refusal("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."),
        refusal("'temperature' does not support 0.7 with this model."),
        text("Hello."),
    ];
    let stage = speaking(Stage::basic(), turns);
    assert_eq!(stage.ask("Hi").answer().as_deref(), Some("Hello."));
    let last = &stage.requests()[3];
    assert!(
        ["chat_template_kwargs", "max_tokens", "temperature"].iter().all(|field| last.get(field).is_none()),
        "{last}"
    );
    assert_eq!(
        (&last["max_completion_tokens"], stage.conversation.borrow().verdict()),
        (&json!(2048), Some(Verdict::Clean))
    );
}

#[test]
fn a_server_with_only_one_of_the_other_routes_is_spoken_to_there() {
    let missing = || Turn::Status(404, "Not Found".into());
    let response = lines(&[
        json!({ "output": [{ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": "Hello." }] }] }),
    ]);
    let message = lines(&[json!({ "type": "message", "content": [{ "type": "text", "text": "Hello." }] })]);
    for (turns, format) in [
        (vec![missing(), response], WireFormat::Responses),
        (vec![missing(), missing(), message], WireFormat::Anthropic),
    ] {
        let stage = speaking(Stage::basic(), turns);
        let run = stage.ask("Hi");
        assert_eq!((run.answer().as_deref(), run.start.model.wire_format), (Some("Hello."), format));
        assert_eq!(stage.server.unwrap().requests.borrow().last().unwrap().path, format.path());
    }
    assert_eq!(speaking(Stage::basic(), vec![missing()]).ask("Hi").iterations[0].failed_requests.len(), 1);
}

#[test]
fn the_other_formats_fail_in_mid_stream_in_their_own_ways() {
    use ModelErrorKind::{Busy, Crashed, CutShort};
    let cases = [
        (
            WireFormat::Anthropic,
            json!({ "type": "error", "error": { "type": "overloaded_error", "message": "Overloaded" } }),
            Busy,
        ),
        (WireFormat::Anthropic, json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } }), CutShort),
        (WireFormat::Responses, json!({ "type": "error", "code": "server_error", "message": "No." }), Crashed),
        (
            WireFormat::Responses,
            json!({ "type": "response.failed", "response": { "error": { "code": "rate_limit_exceeded", "message": "No." } } }),
            Busy,
        ),
        (WireFormat::Responses, json!({ "type": "response.output_text.delta", "delta": "It is" }), CutShort),
    ];
    for (format, event, kind) in cases {
        let run = Stage::basic().with(|it| it.model.wire_format = format).model([sse(&[event.to_string()])]).ask("Hi");
        assert_eq!(run.iterations[0].failed_requests[0].1.error.kind, kind, "{event}");
    }
}

#[test]
fn a_model_that_thinks_in_levels_gets_one_and_a_cloud_model_no_schema() {
    let stage = Stage::guarded().model([says("I cannot look that up."), says(r#"{"name": "none"}"#)]);
    let stage = stage.with(|it| (it.model.has_think_levels, it.model.refused_fields) = (true, vec!["format".into()]));
    stage.ask("Weather in Paris?");
    assert_eq!((&stage.requests()[1]["think"], stage.requests()[1].get("format")), (&json!("low"), None));
}
