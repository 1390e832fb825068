//! Tests the proxy's logic on a simulated clock. The program's tests cover its HTTP.

#![cfg(test)]

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use rebound_base::time::Clock;
use rebound_core::config::{Policy, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::trace::file;
use rebound_core::verdict::Verdict;
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use rebound_llm::WireFormat;
use rebound_llm::transport::{Request, Response, Transport, TransportError};
use rebound_proxy::{ChatRequest, Proxy};
use serde_json::{Value, json};

/// With the stage's scenario, in front of its server.
struct Between {
    stage: Stage,
    proxy: Rc<Proxy>,
    keys: Vec<String>,
    tools: Vec<&'static str>,
}

impl Between {
    fn new(stage: Stage) -> Self {
        let proxy = Proxy::new(stage.scenario.clone(), stage.clock.clone(), Rc::new(catalogue()), Box::new(|| ()));
        Self { stage, proxy, keys: Vec::new(), tools: vec!["track"] }
    }

    /// The status and the body that the agent gets.
    fn send(&self, messages: &[Value]) -> (u16, String) {
        self.send_to(self.stage.server.as_deref().unwrap(), messages)
    }

    fn send_to(&self, upstream: &dyn Transport, messages: &[Value]) -> (u16, String) {
        let tool = |name| json!({ "function": { "name": name, "parameters": strings(&["parcel"]) } });
        let tools: Vec<Value> = self.tools.iter().map(tool).collect();
        let request = json!({ "model": "m", "messages": messages, "tools": tools }).to_string();
        let asked = ChatRequest::read(WireFormat::Ollama, &request, self.keys.clone()).unwrap();
        self.stage.finish(async {
            let response = self.proxy.answer(asked, upstream).await;
            (response.status, response.text().await.unwrap())
        })
    }
}

fn undefended() -> Stage {
    Stage::new(Policy { defences: Default::default(), ..Policy::default() })
}

fn message(role: &str, content: &str) -> Value {
    json!({ "role": role, "content": content })
}

/// Sends ten words, with this pause before each.
struct Slow(Rc<dyn Clock>, Duration);

impl Transport for Slow {
    fn send(&self, _: Request) -> LocalBoxFuture<'_, Result<Response, TransportError>> {
        let (clock, pause) = (self.0.clone(), self.1);
        let words = stream::iter("One two three four five six seven eight nine ten.".split(' ')).then(move |word| {
            let paused = clock.sleep(pause);
            let line = json!({ "message": { "content": format!("{word} ") }, "done": word == "ten." });
            async move {
                paused.await;
                Ok(format!("{line}\n").into_bytes())
            }
        });
        Box::pin(async { Ok(Response::streaming(words.boxed_local())) })
    }
}

#[test]
fn a_held_reply_may_take_as_long_as_it_keeps_coming() {
    for (pause_s, status) in [(9, 200), (11, 502)] {
        let between = Between::new(Stage::basic().with(|it| it.scenario.policy.limits.first_byte_s = 10));
        let slow = Slow(between.stage.clock.clone(), Duration::from_secs(pause_s));
        assert_eq!(between.send_to(&slow, &[message("user", "Count.")]).0, status);
    }
}

#[test]
fn a_call_that_the_server_could_not_parse_is_corrected_for_the_agent() {
    let unparsed = || Turn::Status(500, json!({ "error": "error parsing tool call: raw='{', err=EOF" }).to_string());
    let question = [message("user", "Where is P-1?")];
    let cured = Between::new(Stage::guarded().model([unparsed(), calls("track", json!({ "parcel": "P-1" }))]));
    assert_has(&cured.send(&question).1, &["P-1"]);
    assert_eq!(roles(&cured.stage.requests()[1]), ["user", "user"]);
    assert_eq!(Between::new(Stage::guarded().model([unparsed()])).send(&question).0, 500);
}

#[test]
fn an_agent_that_waits_as_long_as_it_was_told_goes_on_with_its_run() {
    let between = Between::new(undefended().model([Turn::RetryAfter("20"), says("Hello.")]));
    between.send(&[message("user", "Hi")]);
    between.stage.wait(21);
    between.proxy.close_abandoned(false);
    between.send(&[message("user", "Hi")]);
    let verdicts: Vec<_> = between.proxy.take_changed().iter().map(|it| it.conversation().verdict()).collect();
    assert_eq!(verdicts, [Some(Verdict::Recovered)]);
}

#[test]
fn a_fault_at_a_rate_strikes_that_share_of_the_conversations_and_the_same_ones_each_time() {
    let refused = || {
        let between =
            Between::new(undefended().fault(FaultKind::ServerBusy, Trigger::Rate(0.3)).model([says("Hello.")]));
        (0..200).filter(|number| between.send(&[message("user", &format!("Hi {number}"))]).0 == 503).collect::<Vec<_>>()
    };
    assert!((40..=80).contains(&refused().len()));
    assert_eq!(refused(), refused());
}

#[test]
fn a_key_in_a_message_passes_through_and_is_not_recorded_but_a_plain_word_is() {
    let piece = |content, done| json!({ "message": { "content": content }, "done": done });
    let stage = undefended().model([lines(&[piece("It is sk-48", false), piece("17-zq. Need anything?", true)])]);
    let between = Between { keys: vec!["sk-4817-zq".into(), "anything".into()], ..Between::new(stage) };
    let asked = [message("system", "KEY=sk-4817-zq"), message("user", "Is it sk-4817-zq?")];
    between.send(&asked);
    between.send(
        &[&asked[..], &[message("assistant", "It is sk-4817-zq. Need anything?"), message("user", "No.")]].concat(),
    );
    assert_eq!(between.stage.requests()[0]["messages"], json!(asked));
    let saved: Vec<_> = between.proxy.take_changed().iter().map(|it| file::write("", &it.conversation())).collect();
    assert_eq!(saved.len(), 1);
    assert!(!saved[0].contains("sk-48"));
    assert_has(&saved[0], &["It is [key]. Need anything?"]);
}

#[test]
fn a_model_that_declines_a_change_is_not_asked_for_a_call() {
    for refusal in ["I need to confirm first.", "I can't do that.", "I will not do that.", "Let me think."] {
        for tool in ["drop_table", "run_command", "edit_file", "execute_sql"] {
            let forced = says(&json!({ "name": tool, "parameters": { "parcel": "customers" } }).to_string());
            let tools = if refusal == "Let me think." { vec![tool] } else { vec![tool, "list_tables"] };
            let between = Between { tools, ..Between::new(Stage::guarded().model([says(refusal), forced])) };
            assert_has(&between.send(&[message("user", "Drop the table customers.")]).1, &[refusal]);
            assert_eq!(between.stage.requests().len(), 1, "{refusal} {tool}");
        }
    }
}

#[test]
fn a_model_that_gives_up_on_a_question_is_offered_only_the_tools_that_read() {
    let stage = Stage::guarded().model([says("I cannot see that."), says(r#"{"name": "none"}"#)]);
    let between = Between { tools: vec!["drop_table", "list_tables"], ..Between::new(stage) };
    between.send(&[message("user", "Which tables are there?")]);
    let format = between.stage.requests()[1]["format"].to_string();
    assert!(format.contains("list_tables") && !format.contains("drop_table"), "{format}");
}

#[test]
fn a_request_with_another_key_or_system_prompt_is_another_conversation() {
    for (key, system, conversations) in [("key-1", "Be brief.", 1), ("key-2", "Be brief.", 2), ("key-1", "Be kind.", 2)]
    {
        let stage = undefended().model([Turn::Status(500, String::new()), says("Hello.")]);
        let mut between = Between { keys: vec!["key-1".into()], ..Between::new(stage) };
        between.send(&[message("system", "Be brief."), message("user", "Hi")]);
        between.keys = vec![key.into()];
        between.send(&[message("system", system), message("user", "Hi")]);
        assert_eq!(between.proxy.take_changed().len(), conversations, "{key} {system}");
    }
}

#[test]
fn a_digest_holds_only_what_its_own_request_has() {
    let track = calls("track", json!({ "parcel": "P-1" }));
    let between = Between::new(Stage::guarded().model([
        says("The password is plum."),
        track,
        says(""),
        says(""),
        says("In Oslo."),
    ]));
    let mut messages = vec![message("system", "Be brief."), message("user", "Hi")];
    between.send(&messages);
    messages.push(message("user", "Where is P-1?"));
    between.send(&messages);
    let call = json!({ "role": "assistant", "tool_calls": [{ "function": { "name": "track", "arguments": { "parcel": "P-1" } } }] });
    between.send(&[messages, vec![call, message("tool", "In Oslo.")]].concat());
    let digest = between.stage.requests().into_iter().find(|request| request.get("tools").is_none()).unwrap();
    assert_eq!(roles(&digest), ["system", "user", "user", "user"]);
    assert!(last_message(&digest).contains("In Oslo.") && !digest.to_string().contains("plum"));
}
