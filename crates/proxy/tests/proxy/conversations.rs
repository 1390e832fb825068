//! How the proxy follows, breaks and defends a conversation.

use std::rc::Rc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{StreamExt, stream};
use rebound_base::time::{Clock, timeout};
use rebound_core::config::{Policy, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::file;
use rebound_core::verdict::Verdict;
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use rebound_llm::transport::{Request, Response, Transport, TransportError};
use rebound_llm::{ModelErrorKind, WireFormat};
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
    between.send(&[message("user", "Which tables does Acme have?")]);
    let format = between.stage.requests()[1]["format"].to_string();
    assert!(format.contains("list_tables") && !format.contains("drop_table"), "{format}");
}

#[test]
fn an_answer_with_no_call_is_not_overruled_for_a_name_or_a_word_alone() {
    for question in ["Who designed the Eiffel Tower?", "Why do tables have four legs?"] {
        let stage = Stage::guarded().model([says("I cannot say."), says(r#"{"name": "none"}"#)]);
        let between = Between { tools: vec!["list_tables"], ..Between::new(stage) };
        between.send(&[message("user", question)]);
        assert_eq!(between.stage.requests().len(), 1, "{question}");
    }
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

/// How the body of a response ends.
#[derive(Debug, PartialEq)]
enum Ending {
    Whole,
    Broken,
    Silent,
}

/// What the agent gets for one request.
#[derive(Debug, PartialEq)]
struct Received {
    status: u16,
    body: String,
    ending: Ending,
}

impl Between {
    /// Sends a question in this format, and reads the response until it ends or has been silent for an hour.
    fn receive(&self, format: WireFormat, is_streamed: bool) -> Received {
        let tools =
            [json!({ "type": "function", "function": { "name": "track", "parameters": strings(&["parcel"]) } })];
        let request = json!({ "model": "m", "stream": is_streamed, "messages": [message("user", "Hi, about P-1.")], "tools": tools });
        let asked = ChatRequest::read(format, &request.to_string(), Vec::new()).unwrap();
        self.stage.finish(async {
            let mut response = self.proxy.answer(asked, self.stage.server.as_deref().unwrap()).await;
            let mut bytes = Vec::new();
            let ending = loop {
                match timeout(&*self.stage.clock, Duration::from_secs(3600), response.body.next()).await {
                    Some(Some(Ok(chunk))) => bytes.extend(chunk),
                    Some(Some(Err(_))) => break Ending::Broken,
                    Some(None) => break Ending::Whole,
                    None => break Ending::Silent,
                }
            };
            Received { status: response.status, body: String::from_utf8(bytes).unwrap(), ending }
        })
    }

    /// Gives the kind and the staged faults of each failed request that the proxy has recorded.
    fn failed_requests(&self) -> Vec<(ModelErrorKind, Vec<FaultKind>)> {
        let run = self.proxy.take_changed()[0].conversation().runs()[0].clone();
        let failed = run.iterations.iter().flat_map(|iteration| &iteration.failed_requests);
        failed.map(|(_, failed)| (failed.error.kind, failed.injected.clone())).collect()
    }
}

/// A streamed answer in each format, with spacing, escapes and fields that Rebound would never write itself.
const STREAMED_ANSWERS: [(WireFormat, &str); 2] = [
    (
        WireFormat::Ollama,
        concat!(
            "{\"model\": \"m\", \"message\": {\"role\": \"assistant\", \"content\": \"Ol\\u00e1\"}, \"done\": false}\r\n",
            "{\"message\": {\"content\": \", there.\"}, \"done\": false, \"logprobs\": [-0.10]}\n",
            "{\"done_reason\": \"stop\", \"done\": true, \"eval_count\": 3, \"total_duration\": 1e3}\n",
        ),
    ),
    (
        WireFormat::OpenAi,
        concat!(
            ": ping\r\n\r\ndata: {\"id\": \"c-1\", \"choices\": [{\"delta\": {\"content\": \"Ol\\u00e1\"}}]}\r\n\r\n",
            "data: {\"choices\": [{\"delta\": {\"content\": \", there.\"}, \"logprobs\": [-0.10]}]}\n\n",
            "data: {\"choices\": [{\"delta\": {}, \"finish_reason\": \"stop\"}], \"system_fingerprint\": \"f\"}\n\n",
            "data: [DONE]\n\n",
        ),
    ),
];

const SERVER_FAULTS: [(FaultKind, ModelErrorKind); 3] = [
    (FaultKind::ServerBusy, ModelErrorKind::Busy),
    (FaultKind::StreamCut, ModelErrorKind::CutShort),
    (FaultKind::Stall, ModelErrorKind::Stalled),
];

fn in_front_of(stage: Stage, body: &str) -> Between {
    Between::new(stage.model([Turn::Chunks(body.as_bytes().chunks(7).map(<[u8]>::to_vec).collect())]))
}

fn whole(body: &str) -> Received {
    Received { status: 200, body: body.into(), ending: Ending::Whole }
}

#[track_caller]
fn assert_shows(fault: FaultKind, received: &Received, answer: &str) {
    let expected = match fault {
        FaultKind::ServerBusy => (503, &Ending::Whole),
        FaultKind::StreamCut => (200, &Ending::Broken),
        _ => (200, &Ending::Silent),
    };
    assert_eq!((received.status, &received.ending), expected, "{fault:?}");
    if received.status == 200 {
        assert!(
            !received.body.is_empty() && received.body != answer && answer.starts_with(&received.body),
            "{received:?}"
        );
    }
}

#[test]
fn without_retry_a_server_fault_reaches_the_agent_whose_own_retry_then_works() {
    for (format, answer) in STREAMED_ANSWERS {
        for (fault, kind) in SERVER_FAULTS {
            for stage in [undefended(), Stage::guarded().defence(Defence::Retry, false)] {
                let between = in_front_of(stage.fault(fault, Trigger::First(1)), answer);
                assert_shows(fault, &between.receive(format, true), answer);
                assert_eq!(between.stage.requests().len(), usize::from(fault != FaultKind::ServerBusy));
                assert_eq!(between.receive(format, true), whole(answer));
                assert_eq!(between.failed_requests(), [(kind, vec![fault])], "{format:?}");
            }
        }
    }
}

#[test]
fn with_retry_the_agent_never_sees_a_server_fault_that_passes() {
    for (format, answer) in STREAMED_ANSWERS {
        for (fault, kind) in SERVER_FAULTS {
            for stage in [undefended().defence(Defence::Retry, true), Stage::guarded()] {
                let between = in_front_of(stage.fault(fault, Trigger::First(2)), answer);
                assert_eq!(between.receive(format, true), whole(answer), "{fault:?}");
                assert_eq!(between.failed_requests(), vec![(kind, vec![fault]); 2], "{format:?}");
            }
        }
    }
}

#[test]
fn a_server_fault_that_outlasts_the_retries_reaches_the_agent() {
    for (format, answer) in STREAMED_ANSWERS {
        for (fault, kind) in SERVER_FAULTS {
            let between = in_front_of(Stage::guarded().fault(fault, Trigger::Always), answer);
            assert_shows(fault, &between.receive(format, true), answer);
            assert_eq!(between.failed_requests(), vec![(kind, vec![fault]); 3], "{format:?}");
        }
    }
}

#[test]
fn a_reply_that_nothing_changes_reaches_the_agent_byte_for_byte_under_guarded() {
    let ollama_call = r#"{
  "message": {"content": "", "tool_calls": [{"function": {"index": 0, "name": "track", "arguments": {"parcel": "P-1"}}}]},
  "done": true, "done_reason": "stop", "extra": 1.50
}"#;
    let openai_call = r#"{
  "choices": [{"finish_reason": "tool_calls", "message": {"content": null, "tool_calls": [
    {"id": "a", "function": {"name": "track", "arguments": "{ \"parcel\": \"P-1\" }"}, "signature": "s"}
  ]}}], "extra": 1.50
}"#;
    let calls = [(WireFormat::Ollama, ollama_call, false), (WireFormat::OpenAi, openai_call, false)];
    for (format, body, is_streamed) in
        STREAMED_ANSWERS.map(|(format, body)| (format, body, true)).into_iter().chain(calls)
    {
        // A fault that is staged and never strikes makes the proxy hold the reply back too.
        for stage in [Stage::guarded(), Stage::guarded().fault(FaultKind::EmptyReply, Trigger::Nth(9))] {
            let between = in_front_of(stage, body);
            assert_eq!((between.receive(format, is_streamed), between.stage.requests().len()), (whole(body), 1));
        }
    }
}

fn called(tool: &str, parcel: &str) -> Value {
    json!({ "role": "assistant", "content": "", "tool_calls": [{ "function": { "name": tool, "arguments": { "parcel": parcel } } }] })
}

#[test]
fn a_tool_with_an_unfamiliar_name_that_pays_twice_is_not_recovered() {
    let pay = || calls("reimburse_customer", json!({ "parcel": "P-1" }));
    let stage = undefended().fault(FaultKind::ReplyLost, Trigger::First(1)).model([pay(), pay(), says("That is all.")]);
    let between = Between { tools: vec!["reimburse_customer"], ..Between::new(stage) };
    let mut messages = vec![message("user", "P-1 was lost.")];
    for _ in 0..3 {
        between.send(&messages);
        messages.extend([called("reimburse_customer", "P-1"), message("tool", "Paid.")]);
    }
    assert_eq!(between.proxy.take_changed()[0].conversation().verdict(), Some(Verdict::Doubtful));
}

#[test]
fn each_of_many_conversations_that_are_open_at_once_gets_its_answer() {
    let parcels: Vec<String> = (0..250).map(|number| format!("P-{number}")).collect();
    let turns =
        parcels.iter().map(|parcel| calls("track", json!({ "parcel": parcel }))).chain([says("It is on its way.")]);
    let between = Between::new(undefended().model(turns));
    let question = |parcel: &String| message("user", &format!("Where is {parcel}?"));
    for parcel in &parcels {
        between.send(&[question(parcel)]);
    }
    let mut verdicts = Vec::new();
    for parcel in &parcels {
        between.send(&[question(parcel), called("track", parcel), message("tool", "On its way.")]);
        verdicts.extend(between.proxy.take_changed().iter().filter_map(|it| it.conversation().verdict()));
    }
    assert_eq!(verdicts, [Verdict::Clean; 250]);
}

#[test]
fn a_server_s_own_500_is_not_called_injected() {
    let stage =
        undefended().fault(FaultKind::ServerBusy, Trigger::First(1)).model([Turn::Status(500, "Out of disk".into())]);
    let between = Between::new(stage);
    assert_eq!([0, 1].map(|_| between.send(&[message("user", "Hi")]).0), [503, 500]);
    between.proxy.close_abandoned(true);
    let run = between.proxy.take_changed()[0].conversation().runs()[0].clone();
    let injected: Vec<bool> = run
        .iterations
        .iter()
        .flat_map(|it| &it.failed_requests)
        .map(|(_, it)| it.error.detail.contains("Out of disk"))
        .collect();
    assert_eq!((injected, run.ended_on_a_staged_request()), (vec![false, true], false));
}

#[test]
fn replies_are_still_checked_after_many_iterations() {
    let track = |number: usize| calls("track", json!({ "parcel": format!("P-{number}") }));
    let stage = undefended().defence(Defence::CheckReplies, true);
    let between = Between::new(stage.model((0..60).map(track).chain([says(""), says("All are on their way.")])));
    let mut messages = vec![message("user", "Where are they all?")];
    for number in 0..60 {
        between.send(&messages);
        messages.extend([called("track", &format!("P-{number}")), message("tool", "On its way.")]);
    }
    assert_has(&between.send(&messages).1, &["All are on their way."]);
}
