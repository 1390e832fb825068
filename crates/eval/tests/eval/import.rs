//! Other agents' transcripts.

use rebound_base::versioned::ReadError;
use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::FailureKind::{BadInput, TimedOut};
use rebound_core::trace::{CallState, Conversation, Outcome, file};
use rebound_core::verdict::{Verdict, VerdictReasons};
use rebound_demo::sample::catalogue;
use rebound_eval::export::{markdown, otlp};
use rebound_eval::import;
use rebound_harness::stage::*;
use rebound_llm::Invocation;
use serde_json::{Value, json};

const ASKED: &str = "Refund order K-204.";
const SAID: &str = "I refunded 45 EUR.";

pub fn openai() -> Value {
    let call = json!({ "role": "assistant", "content": null, "tool_calls": [{ "id": "a", "function": { "name": "refund", "arguments": r#"{"id":"K-204"}"# } }] });
    let result = |text| json!({ "role": "tool", "tool_call_id": "a", "content": text });
    json!([{ "role": "system", "content": "Be kind." }, { "role": "user", "content": ASKED },
        call, result("Error: timed out"), call, result(r#"{"paid":40}"#), { "role": "assistant", "content": SAID }])
}

pub fn anthropic() -> Value {
    let call = json!({ "role": "assistant", "content": [{ "type": "thinking", "thinking": "Hm." }, { "type": "tool_use", "id": "a", "name": "refund", "input": { "id": "K-204" } }] });
    let result = |text, is_error| json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "a", "is_error": is_error, "content": [{ "type": "text", "text": text }] }] });
    json!({ "system": [{ "type": "text", "text": "Be kind." }], "messages": [{ "role": "user", "content": ASKED },
        call, result("timed out", true), call, result(r#"{"paid":40}"#, false), { "role": "assistant", "content": [{ "type": "text", "text": SAID }] }] })
}

fn ollama() -> Value {
    let call = json!({ "role": "assistant", "content": "", "tool_calls": [{ "function": { "name": "refund", "arguments": { "id": "K-204" } } }] });
    let result = |text| json!({ "role": "tool", "tool_name": "refund", "content": text });
    json!({ "model": "m", "messages": [{ "role": "system", "content": "Be kind." }, { "role": "user", "content": ASKED },
        call, result("TimeoutError: no reply"), call, result(r#"{"paid":40}"#), { "role": "assistant", "content": SAID }] })
}

/// One span for each reply, out of order, as an exporter may write them.
fn open_inference() -> String {
    let messages = openai().as_array().unwrap().clone();
    let flat = |side: &str, (number, message): (usize, &Value)| {
        let places = [
            ("role", "/role"),
            ("content", "/content"),
            ("tool_call_id", "/tool_call_id"),
            ("tool_calls.0.tool_call.id", "/tool_calls/0/id"),
            ("tool_calls.0.tool_call.function.name", "/tool_calls/0/function/name"),
            ("tool_calls.0.tool_call.function.arguments", "/tool_calls/0/function/arguments"),
        ];
        let pair = |(key, at): (&str, &str)| {
            Some(
                json!({ "key": format!("llm.{side}_messages.{number}.message.{key}"), "value": { "stringValue": message.pointer(at)?.as_str()? } }),
            )
        };
        places.into_iter().filter_map(pair).collect::<Vec<_>>()
    };
    let line = |reply: usize| {
        let mut attributes = vec![json!({ "key": "openinference.span.kind", "value": { "stringValue": "LLM" } })];
        attributes.extend(
            messages[..reply]
                .iter()
                .enumerate()
                .flat_map(|it| flat("input", it))
                .chain(flat("output", (0, &messages[reply]))),
        );
        let span = json!({ "traceId": "AB", "startTimeUnixNano": format!("179000000{reply}000000000"), "attributes": attributes });
        format!("{}\n", json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": [span] }] }] }))
    };
    [6, 2, 4].map(line).concat()
}

pub fn open(text: &str) -> Conversation {
    let [only] = &import::read(text).unwrap()[..] else { panic!("not one conversation") };
    only.conversation().unwrap()
}

#[test]
fn every_form_gives_the_same_run() {
    let one_to_a_line: String =
        openai().as_array().unwrap().iter().map(|message| format!("{message}\r\n\r\n")).collect();
    let forms = [
        openai().to_string(),
        format!("\u{feff}{:#}", anthropic()).replace('\n', "\r\n"),
        format!("```json\n{}\n```", ollama()),
        one_to_a_line,
        json!([{ "task_id": 3, "traj": openai() }]).to_string(),
        open_inference(),
    ];
    for form in forms {
        let conversation = open(&form);
        let [run] = conversation.runs() else { panic!("{form}") };
        assert_eq!(
            (run.question(), run.answer().as_deref(), run.start.system.as_str()),
            (ASKED, Some(SAID), "Be kind."),
            "{form}"
        );
        assert_eq!(states(run), [failed(TimedOut), CallState::Ok], "{form}");
        let (verdict, reasons) = deciding_reasons(&conversation);
        assert_eq!((verdict, reasons.unverified), (Verdict::Doubtful, 1), "{form}");
    }
}

#[test]
fn a_write_that_timed_out_and_was_made_again_stays_in_doubt() {
    let conversation = open(&openai().to_string().replace("45 EUR", "40 EUR"));
    let in_doubt = vec![Invocation::new("refund", json!({ "id": "K-204" }))];
    assert_eq!(deciding_reasons(&conversation), (Verdict::Doubtful, VerdictReasons { in_doubt, ..Default::default() }));
}

#[test]
fn a_refused_change_is_only_made_good_on_the_same_record() {
    for (second, verdict) in [("K-204", Verdict::Recovered), ("K-205", Verdict::Incomplete)] {
        let call = |id, card| json!({ "role": "assistant", "tool_calls": [{ "name": "refund", "arguments": { "id": id, "card": card } }] });
        let result = |text| json!({ "role": "tool", "content": text });
        let messages = json!([{ "role": "user", "content": "Refund K-204 and K-205." }, call("K-204", "old"), result("Error: no such card"),
            call(second, "new"), result("Paid."), { "role": "assistant", "content": "Done." }]);
        assert_eq!(open(&messages.to_string()).verdict(), Some(verdict));
    }
}

#[test]
fn calls_keep_their_results_however_a_log_spreads_them_over_its_items() {
    let (asked, text) = (json!({ "role": "user", "content": "Look." }), json!({ "type": "text", "text": "Both." }));
    let said = |blocks: &[Value]| json!({ "role": "assistant", "content": blocks });
    let used = |kind, id| json!({ "type": kind, "id": id, "name": "look", "input": { "at": id } });
    let found = |kind, id| json!({ "type": kind, "tool_use_id": id, "content": format!("saw {id}") });
    let item = |id| json!({ "type": "function_call", "id": "fc", "call_id": id, "name": "look", "arguments": "{}" });
    let output = |id| json!({ "type": "function_call_output", "call_id": id, "output": format!("saw {id}") });
    let (answer, searched) = (said(std::slice::from_ref(&text)), "web_search_tool_result");
    let results = json!({ "role": "user", "content": [found("tool_result", "a"), found("tool_result", "b")] });
    let forms = [
        json!({ "input": [asked, item("a"), item("b"), output("b"), output("a"), answer] }),
        json!([asked, said(&[used("tool_use", "a")]), said(&[used("tool_use", "b")]), results, answer]),
        json!([
            asked,
            said(&[
                used("server_tool_use", "a"),
                found(searched, "a"),
                used("server_tool_use", "b"),
                found(searched, "b"),
                text
            ])
        ]),
    ];
    for form in forms {
        let run = open(&form.to_string()).runs()[0].clone();
        assert_eq!(
            (run.calls().map(told).collect(), run.answer()),
            (vec!["saw a", "saw b"], Some("Both.".into())),
            "{form}"
        );
    }
}

#[test]
fn no_time_is_invented_and_it_can_be_saved_and_opened_again() {
    let conversation = open(&openai().to_string());
    let written = file::write("T", &conversation);
    assert!(!written.contains("\"at\"") && !markdown::write("T", &conversation).contains(" ms"));
    assert_eq!(file::read(&written, &catalogue()).unwrap().1, conversation);
}

#[test]
fn the_review_names_the_defences_that_would_have_acted() {
    let notes = import::review(&open(&openai().to_string()), 0);
    assert_eq!(
        notes.iter().map(|(defence, _)| *defence).collect::<Vec<_>>(),
        [Defence::SafeWrites, Defence::SafeWrites, Defence::CheckAnswer, Defence::ReportFailures]
    );
}

#[test]
fn its_world_repeats_the_recording_also_under_a_built_in_tool_s_name() {
    let world = import::world("Case", &open(&openai().to_string().replace("refund", "get_weather"))).unwrap();
    world.validate(&catalogue()).unwrap();
    let ask = |id| calls("get_weather", json!({ "id": id }));
    let stage = Stage::basic().with(|it| world.apply_to(&mut it.scenario, &catalogue()));
    let run = stage.model([ask("K-204"), ask("K-204"), ask("K-9"), says("So.")]).ask(&world.examples[0].question);
    assert_eq!(states(&run), [failed(TimedOut), CallState::Ok, failed(BadInput)]);
    assert_has(told(run.calls().last().unwrap()), &["no recorded result"]);
}

#[test]
fn a_file_with_many_lists_each_and_a_wrong_one_names_its_cause() {
    let many = import::read(&format!("{}\n{}", anthropic(), json!({ "task_id": 7, "traj": openai() }))).unwrap();
    let failures = |it: &Conversation| it.runs()[0].calls().filter(|call| call.has_failed()).count();
    let listed: Vec<_> = many.iter().map(|it| (it.label.as_str(), failures(&it.conversation().unwrap()))).collect();
    assert_eq!(listed, [("", 1), ("task 7", 1)]);
    assert_eq!(import::read(r#"{"rows": [1]}"#), Err(ReadError::NoConversation));
    assert!(matches!(import::read("[{\"role\":"), Err(ReadError::NotJson(_))));
}

#[test]
fn a_call_with_no_result_and_a_turn_with_no_answer_say_so() {
    let conversation = open(&json!(openai().as_array().unwrap()[..3]).to_string());
    assert_has(told(conversation.runs()[0].calls().next().unwrap()), &["no result for this call"]);
    assert_eq!(conversation.runs()[0].outcome, Some(Outcome::Unrecorded));
}

#[test]
fn a_leaked_call_that_was_run_is_a_call_in_an_otlp_export() {
    let stage = Stage::guarded().fault(FaultKind::LeakedCall, Trigger::First(1));
    stage.ask("Weather in Paris?");
    let document: Value = serde_json::from_str(&otlp::write(&stage.conversation.borrow(), 0)).unwrap();
    let attributes = document["resourceSpans"][0]["scopeSpans"][0]["spans"][1]["attributes"].as_array().unwrap();
    let output = attributes.iter().find(|it| it["key"] == "gen_ai.output.messages").unwrap();
    let messages: Value = serde_json::from_str(output["value"]["stringValue"].as_str().unwrap()).unwrap();
    let parts = messages[0]["parts"].as_array().unwrap();
    assert!(parts.iter().any(|part| part["type"] == "tool_call" && part["name"] == "get_weather"), "{messages}");
}

#[test]
fn an_otlp_export_marks_faults_and_defences_and_opens_again_as_the_same_runs() {
    let stage =
        Stage::guarded().fault(FaultKind::Flaky, Trigger::First(1)).fault(FaultKind::ServerBusy, Trigger::First(1));
    let stage = stage.fault(FaultKind::WrongFigure, Trigger::First(2));
    let runs = [stage.ask("Weather in Paris and Atlantis?"), stage.ask("And in Tokyo?")];
    let written = otlp::write(&stage.conversation.borrow(), 0);
    let document: Value = serde_json::from_str(&written).unwrap();
    let spans = document["resourceSpans"][0]["scopeSpans"][0]["spans"].as_array().unwrap();
    let names: Vec<&str> =
        spans.iter().take(5).map(|span| span["name"].as_str().unwrap().split(' ').next().unwrap()).collect();
    assert_eq!(names, ["invoke_agent", "chat", "chat", "execute_tool", "execute_tool"]);
    assert_eq!((&spans[3]["parentSpanId"], spans[3]["traceId"].as_str().unwrap().len()), (&spans[0]["spanId"], 32));
    assert_has(&spans[3].to_string(), &["rebound.faults", "flaky", "rebound.defences", "retry"]);
    let told = |run: &std::sync::Arc<rebound_core::trace::Run>| {
        (
            run.question().to_owned(),
            run.answer(),
            run.calls().map(|call| (call.signature(), call.has_failed())).collect::<Vec<_>>(),
        )
    };
    assert_eq!(open(&written).runs().iter().map(told).collect::<Vec<_>>(), runs.iter().map(told).collect::<Vec<_>>());
}
