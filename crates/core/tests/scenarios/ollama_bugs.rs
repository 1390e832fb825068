//! What Ollama and its models are known to send. Shapes that come from Gemma 4's parser are in tests/contract too.

use rebound_core::defences::Defence;
use rebound_core::trace::{CallState, Failure, Outcome, OutcomeKind, RejectionReason, Run};
use rebound_harness::stage::*;
use rebound_llm::ModelErrorKind;
use serde_json::json;

fn error_kind(run: &Run) -> Option<ModelErrorKind> {
    if let Some(Outcome::Failed(Failure::Request(error))) = &run.outcome { Some(error.kind) } else { None }
}

fn ending_with(message: serde_json::Value, reason: &str, tokens: u32) -> Turn {
    lines(&[json!({ "message": message, "done": true, "done_reason": reason, "eval_count": tokens })])
}

fn paris_call() -> serde_json::Value {
    json!({ "tool_calls": [{ "function": { "name": "get_weather", "arguments": { "city": "Paris" } } }] })
}

#[test]
fn the_stream_reads_the_same_split_at_every_offset() {
    let stream = concat!(
        "{\"message\":{\"thinking\":\"Hmm… \"},\"done\":false}\r\n\n",
        "{\"message\":{\"content\":\"São 🌧\",\"tool_calls\":null},\"done\":false,\"new_field\":1}\n",
        "{\"message\":{\"tool_calls\":[{\"function\":{\"name\":\"get_weather\",\"arguments\":{\"city\":\"東京\"}}}]}}\n",
        "{\"done\":true,\"done_reason\":\"stop\",\"eval_count\":9}"
    );
    let bytes = stream.as_bytes();
    let splits = (0..=bytes.len()).map(|offset| vec![bytes[..offset].to_vec(), bytes[offset..].to_vec()]);
    for chunks in splits.chain([bytes.iter().map(|byte| vec![*byte]).collect()]) {
        let run = Stage::basic().model([Turn::Chunks(chunks), says("Sunny.")]).ask("Go.");
        let reply = run.iterations[0].reply.as_ref().unwrap();
        assert_eq!((reply.thinking.as_str(), reply.content.as_str(), reply.reply_tokens), ("Hmm… ", "São 🌧", 9));
        assert_eq!(states(&run), [CallState::Ok]);
    }
}

#[test]
fn every_request_sets_the_window_the_reply_limit_and_thinking() {
    let stage = Stage::basic().model([says("Hi.")]).with(|it| it.model.context_tokens = 8192);
    stage.ask("Hi");
    let request = &stage.requests()[0];
    assert_eq!((&request["options"]["num_ctx"], &request["options"]["num_predict"]), (&json!(8192), &json!(2048)));
    assert_eq!([&request["truncate"], &request["shift"], &request["think"]], [false; 3]);
}

#[test]
fn kinds_of_empty_reply_are_told_apart_and_never_shown() {
    let cases = [
        (ending_with(json!({}), "stop", 1), RejectionReason::Empty),
        (ending_with(json!({ "content": " \n" }), "stop", 30), RejectionReason::Dropped),
        (ending_with(json!({ "thinking": "I will look it up." }), "stop", 30), RejectionReason::OnlyThinking),
        (ending_with(json!({ "thinking": "thought thought" }), "length", 50), RejectionReason::Cut),
    ];
    for (turn, state) in cases {
        let run = Stage::basic().model([turn.clone()]).ask("Hi");
        assert_eq!((run.outcome_kind(), run.answer()), (Some(OutcomeKind::Failed), None));
        let stage = Stage::guarded().model([turn, says("Hello.")]);
        assert_eq!(rejections(&stage.ask("Hi")), [state]);
        let second = &stage.requests()[1];
        assert_eq!(roles(second), ["system", "user", "user"]);
        assert_has(last_message(second), &["If no tool does what was asked, answer in plain sentences."]);
        assert!(!last_message(second).contains("get_weather"));
    }
}

#[test]
fn corrections_have_a_budget() {
    let stage = Stage::guarded().model([says("")]);
    assert_eq!((stage.ask("Hi").outcome_kind(), stage.requests().len()), (Some(OutcomeKind::Failed), 4));
    let mut seeds: Vec<_> = stage.requests().iter().map(|request| request["options"]["seed"].as_u64()).collect();
    seeds.dedup();
    assert_eq!(seeds.len(), 4);
}

#[test]
fn calls_of_a_reply_cut_by_length_never_run() {
    let run = Stage::basic().model([ending_with(paris_call(), "length", 50)]).ask("Go.");
    assert_eq!((run.outcome_kind(), run.calls().count()), (Some(OutcomeKind::Failed), 0));
}

#[test]
fn leaked_thought_markers_are_kept_but_not_shown() {
    let run = Stage::basic().model([says("thought\n<channel|>Hello.")]).ask("Hi");
    assert_eq!(run.answer().unwrap(), "Hello.");
    assert_has(&run.iterations[0].reply.as_ref().unwrap().content, &["<channel|>"]);
}

#[test]
fn calls_are_replayed_with_empty_content_and_their_thinking_apart() {
    let mut message = paris_call();
    (message["content"], message["thinking"]) = (json!("Let me look."), json!("Paris."));
    let stage = Stage::basic().model([replies(message), says("Rainy.")]);
    stage.ask("Go.");
    let replayed = &stage.requests()[1]["messages"][2];
    assert_eq!((&replayed["content"], &replayed["thinking"]), (&json!(""), &json!("Paris.")));
}

#[test]
fn a_stream_without_done_runs_nothing_and_stays_out_of_the_history() {
    let unfinished = lines(&[json!({ "message": { "content": "<unused50>" } }), json!({ "message": paris_call() })]);
    let run = Stage::basic().model([unfinished.clone()]).ask("Hi");
    assert_eq!((error_kind(&run), run.calls().count()), (Some(ModelErrorKind::CutShort), 0));
    assert_eq!(run.iterations[0].failed_requests[0].1.partial, "<unused50>");
    let stage = Stage::guarded().model([unfinished, says("Hello.")]);
    assert_eq!(stage.ask("Hi").answer().unwrap(), "Hello.");
    assert_eq!(stage.requests()[0], stage.requests()[1]);
}

#[test]
fn a_parser_error_unloads_an_old_server_and_changes_the_prompt() {
    let as_500 = Turn::Status(500, json!({ "error": "error parsing tool call: raw='{}]'" }).to_string());
    let after_200 = lines(&[json!({ "message": { "content": "" } }), json!({ "error": "XML syntax error on line 3" })]);
    for (version, unloads) in [("0.24.0", 1), ("0.32.15", 0)] {
        for turn in [as_500.clone(), after_200.clone()] {
            let stage =
                Stage::guarded().model([turn, says("Hello.")]).with(|it| it.model.server_version = version.into());
            assert_eq!(rejections(&stage.ask("Hi")), [RejectionReason::UnparsedCall]);
            let requests = stage.requests();
            assert_eq!(requests.iter().filter(|request| request["keep_alive"] == 0).count(), unloads);
            assert_has(last_message(requests.last().unwrap()), &["could not be read"]);
        }
    }
}

#[test]
fn errors_are_classified_by_their_text_and_only_transient_ones_retried() {
    let cases = [
        (400, "the input length exceeds the context length", ModelErrorKind::Overflow, 1),
        (500, "no user query found in messages", ModelErrorKind::Overflow, 1),
        (400, "registry.ollama.ai/library/x does not support tools", ModelErrorKind::NoTools, 1),
        (404, "model 'x' not found", ModelErrorKind::ModelMissing, 1),
        (500, "model requires more system memory", ModelErrorKind::OutOfMemory, 1),
        (
            500,
            "input length (9 tokens) exceeds the model's maximum context length (8 tokens)",
            ModelErrorKind::Overflow,
            1,
        ),
        (500, "cudaMalloc failed", ModelErrorKind::OutOfMemory, 1),
        (500, "memory layout cannot be allocated with num_gpu = 9", ModelErrorKind::OutOfMemory, 1),
        (500, "vk::Device::allocateMemory: ErrorOutOfMemory", ModelErrorKind::OutOfMemory, 1),
        (400, "invalid character 'x' looking for beginning of value", ModelErrorKind::BadRequest, 1),
        (503, "server busy, please try again", ModelErrorKind::Busy, 3),
        (500, "model runner has unexpectedly stopped", ModelErrorKind::Crashed, 3),
    ];
    for (status, text, kind, requests) in cases {
        let stage = Stage::guarded().model([Turn::Status(status, json!({ "error": text }).to_string())]);
        assert_eq!((error_kind(&stage.ask("Hi")), stage.requests().len()), (Some(kind), requests), "{text}");
    }
    assert_eq!(
        error_kind(&Stage::basic().model([Turn::Status(200, "<html>\n".into())]).ask("Hi")),
        Some(ModelErrorKind::Garbled)
    );
}

#[test]
fn an_overflow_is_recognised_and_does_not_spoil_the_next_question() {
    let stage = Stage::guarded()
        .model([Turn::Status(400, json!({ "error": "exceeds the context length" }).to_string()), says("Hello.")]);
    assert_eq!(error_kind(&stage.ask("A very long question")), Some(ModelErrorKind::Overflow));
    stage.ask("Hi");
    assert_eq!(roles(&stage.requests()[1]), ["system", "user"]);
}

#[test]
fn a_wait_in_the_retry_after_header_is_honoured() {
    let run = Stage::guarded().model([Turn::RetryAfter(" 7"), says("Hello.")]).ask("Hi");
    assert_eq!((run.outcome_kind(), run.duration().as_secs()), (Some(OutcomeKind::Answered), 7));
}

#[test]
fn think_tags_in_the_content_go_to_the_thinking() {
    for content in ["<think>Hmm.</think>\n\nHello.", "Hmm.\n</think>Hello."] {
        let run = Stage::basic().model([says(content)]).ask("Hi");
        assert_eq!(
            (run.iterations[0].reply.as_ref().unwrap().thinking.as_str(), run.answer().unwrap().as_str()),
            ("Hmm.", "Hello.")
        );
    }
    let about_the_tag = "Some models write <think> and </think> around it.";
    assert_eq!(Stage::basic().model([says(about_the_tag)]).ask("Hi").answer().unwrap(), about_the_tag);
}

#[test]
fn a_reply_that_repeats_itself_is_cut_off_unless_that_was_asked_for() {
    let sentence = "I will not shout in class. ";
    let endless =
        lines(&[vec![json!({ "message": { "content": sentence } }); 80], vec![json!({ "done": true })]].concat());
    let run = Stage::guarded().model([endless.clone(), says("Hello.")]).ask("Hi");
    assert_eq!((rejections(&run), run.answer().unwrap().as_str()), (vec![RejectionReason::Repeating], "Hello."));
    assert!(run.iterations[0].reply.as_ref().unwrap().content.len() < sentence.len() * 30);
    assert_eq!(
        rejections(
            &Stage::basic()
                .defence(Defence::CheckReplies, true)
                .model([endless])
                .ask(&format!("Write 80 times: {sentence}"))
        ),
        []
    );
}

#[test]
fn a_model_s_own_mistake_gets_a_correction_and_a_new_seed() {
    let errors = [
        "tool 'get_wether' not found",
        "failed to parse JSON: unexpected end of JSON input",
        "invalid character 'c' looking for beginning of object key string",
        "mismatched arg_key and arg_value counts: 1 keys, 2 values",
        "prediction aborted, token repeat limit reached",
    ];
    let ends_silently = lines(&vec![json!({ "message": { "content": "ha" }, "done": false }); 31]);
    for turn in errors.map(|error| lines(&[json!({ "error": error })])).into_iter().chain([ends_silently]) {
        let stage = Stage::guarded().model([turn.clone(), says("Hello.")]);
        assert_eq!(rejections(&stage.ask("Hi")).len(), 1, "{turn:?}");
        assert_ne!(stage.requests()[0]["options"]["seed"], stage.requests()[1]["options"]["seed"]);
    }
}

#[test]
fn a_stream_of_lines_that_hold_nothing_is_ended() {
    for line in ["\n", "{}\n"] {
        let run = Stage::basic().model([Turn::Chunks(vec![line.repeat(5000).into_bytes()])]).ask("Hi");
        assert_eq!(error_kind(&run), Some(ModelErrorKind::Garbled));
    }
}
