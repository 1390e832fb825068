//! What other programs really save: frameworks' messages, coding agents' sessions, and logs of requests.

use rebound_core::trace::Conversation;
use rebound_core::verdict::Verdict;
use rebound_core::wording::verdict::VerdictText;
use rebound_eval::import;
use rebound_harness::stage::*;
use serde_json::{Value, json};

use crate::import::open;

const ASKED: &str = "How many moorings are free at Ardley and at Penmoor?";
const SAID: &str = "Ardley has 12 free moorings. I could not check Penmoor.";
const FREE: &str = r#"{"harbour":"Ardley","free":12}"#;

fn one_to_a_line(lines: &[Value]) -> String {
    lines.iter().map(|line| format!("{line}\n")).collect()
}

#[track_caller]
fn assert_is_the_story(conversation: &Conversation, name: &str) {
    let [run] = conversation.runs() else { panic!("{name} has {} runs", conversation.runs().len()) };
    let calls: Vec<_> = run.calls().map(|call| (call.signature(), call.output())).collect();
    assert_eq!(calls, [("get_moorings(Ardley)".into(), Some(FREE)), ("get_moorings(Penmoor)".into(), None)], "{name}");
    assert_eq!((run.question(), run.answer().as_deref(), run.iterations.len()), (ASKED, Some(SAID), 2), "{name}");
    assert_eq!(run.unread(), [""; 0], "{name}");
    assert_eq!(import::review(conversation, 0), [], "{name}");
}

#[test]
fn each_library_s_own_file_opens_whole() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/transcripts")).unwrap();
    let files: Vec<_> = folder.map(|it| it.unwrap().path()).filter(|it| it.extension().unwrap() == "json").collect();
    assert_eq!(files.len(), 8);
    for file in files {
        assert_is_the_story(&open(&std::fs::read_to_string(&file).unwrap()), &file.display().to_string());
    }
}

fn claude_code() -> Vec<Value> {
    let line = |role: &str, id: &str, block: Value| json!({ "type": role, "sessionId": "s", "message": { "id": id, "role": role, "content": [block] } });
    let call =
        |id, harbour| json!({ "type": "tool_use", "id": id, "name": "get_moorings", "input": { "harbour": harbour } });
    vec![
        json!({ "type": "summary", "summary": "Moorings", "leafUuid": "u" }),
        line("user", "", json!({ "type": "text", "text": ASKED })),
        line("assistant", "m1", json!({ "type": "thinking", "thinking": "Two lookups.", "signature": "s" })),
        line("assistant", "m1", json!({ "type": "text", "text": "Looking." })),
        line("assistant", "m1", call("c1", "Ardley")),
        line("assistant", "m1", call("c2", "Penmoor")),
        line("user", "", json!({ "type": "tool_result", "tool_use_id": "c1", "content": FREE })),
        line(
            "user",
            "",
            json!({ "type": "tool_result", "tool_use_id": "c2", "content": "No count.", "is_error": true }),
        ),
        json!({ "type": "user", "sessionId": "s", "isMeta": true, "message": { "role": "user", "content": "A reminder." } }),
        line("assistant", "m2", json!({ "type": "redacted_thinking", "data": "x" })),
        line("assistant", "m2", json!({ "type": "text", "text": SAID })),
    ]
}

fn items() -> Vec<Value> {
    let call = |id, harbour| json!({ "type": "function_call", "call_id": id, "name": "get_moorings", "arguments": json!({ "harbour": harbour }).to_string() });
    let output = |id, text| json!({ "type": "function_call_output", "call_id": id, "output": text });
    vec![
        json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": ASKED }] }),
        json!({ "type": "reasoning", "summary": [], "encrypted_content": "x" }),
        call("c1", "Ardley"),
        call("c2", "Penmoor"),
        output("c1", FREE),
        output("c2", "Wall time: 0.1 seconds\nProcess exited with code 2\nOutput:"),
        json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": SAID }] }),
    ]
}

#[test]
fn a_claude_code_session_has_one_reply_over_several_lines() {
    assert_is_the_story(&open(&one_to_a_line(&claude_code())), "Claude Code");
}

#[test]
fn a_codex_session_is_read_from_its_items_and_not_from_their_mirrors() {
    let context = json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "<environment_context>…" }] });
    let wrapped = [context].into_iter().chain(items()).map(|item| json!({ "type": "response_item", "payload": item }));
    let mirror = json!({ "type": "event_msg", "payload": { "type": "agent_message", "message": SAID } });
    let lines: Vec<Value> = [json!({ "type": "session_meta", "payload": { "id": "s" } })]
        .into_iter()
        .chain(wrapped)
        .chain([mirror])
        .collect();
    assert_is_the_story(&open(&one_to_a_line(&lines)), "Codex");
}

#[test]
fn the_steps_in_a_log_of_requests_and_responses_make_one_conversation() {
    let mut items = items();
    items[5]["output"] = json!("Error: no count.");
    let step = |input: &[Value], id, output: &[Value]| json!({ "request": { "instructions": "Be brief.", "input": input }, "response": { "id": id, "output": output } });
    let (first, whole) = (step(&items[..1], "r1", &items[1..4]), step(&items[..6], "r2", &items[6..]));
    let mut chained = step(&items[4..6], "r2", &items[6..]);
    chained["request"]["previous_response_id"] = json!("r1");
    let as_text = json!({ "request": { "body": whole["request"].to_string() }, "response": { "body": format!("data: {}\n\n", json!({ "type": "response.completed", "response": whole["response"] })) } });
    for log in [vec![whole.clone()], vec![first.clone(), whole], vec![first, chained], vec![as_text]] {
        let text = one_to_a_line(&log);
        assert_eq!(import::read(&text).unwrap().len(), 1, "{text}");
        assert_is_the_story(&open(&text), &text);
        assert_eq!(open(&text).runs()[0].start.system, "Be brief.");
    }
}

#[test]
fn every_kind_of_call_in_the_responses_format_gets_its_card() {
    let items = json!([
        { "role": "user", "content": "Tidy up." },
        { "type": "web_search_call", "id": "w", "status": "completed", "action": { "query": "tides" } },
        { "type": "mcp_call", "id": "m", "name": "get_tide", "arguments": "{}", "error": "No." },
        { "type": "custom_tool_call", "call_id": "a", "name": "run_sql", "input": "select 1" },
        { "type": "shell_call", "call_id": "b", "action": { "commands": ["ls"] } },
        { "type": "apply_patch_call", "call_id": "c", "operation": { "type": "delete_file", "path": "a" } },
        { "type": "custom_tool_call_output", "call_id": "a", "output": "1" },
        { "type": "shell_call_output", "call_id": "b", "output": [{ "stdout": "a", "outcome": { "type": "exit", "exit_code": 0 } }] },
        { "type": "apply_patch_call_output", "call_id": "c", "status": "failed" },
    ]);
    let conversation = open(&items.to_string());
    let calls: Vec<_> = conversation.runs()[0].calls().map(|call| (&*call.asked.name, call.succeeded())).collect();
    assert_eq!(
        calls,
        [("web_search", true), ("get_tide", false), ("run_sql", true), ("shell", true), ("apply_patch", false)]
    );
}

#[test]
fn whatever_is_skipped_is_named_and_its_run_alone_is_not_clean() {
    let say = |role, content: Value| json!({ "role": role, "content": content });
    let sidechain =
        json!({ "type": "user", "sessionId": "s", "isSidechain": true, "message": say("user", json!("Search.")) });
    for (odd, words) in [
        (say("user", json!([{ "type": "hologram" }])), "“hologram”"),
        (json!({ "type": "telepathy" }), "“telepathy”"),
        (json!({ "role": "tool", "content": "Stray." }), "belongs to no call"),
        (sidechain, "subagent"),
    ] {
        let wrapped = |message| json!({ "type": "user", "sessionId": "s", "message": message });
        let [hi, hello] =
            [("user", "Hi."), ("assistant", "Hello.")].map(|(role, text)| wrapped(say(role, json!(text))));
        let conversation = open(&one_to_a_line(&[hi.clone(), hello.clone(), hi, odd, hello]));
        assert_eq!(conversation.before(1).verdict(), Some(Verdict::Clean), "{words}");
        let text = VerdictText::of_last(conversation.runs()).unwrap();
        assert_eq!(text.verdict, Verdict::Incomplete, "{words}");
        assert_has(&text.details, &[words]);
    }
}

#[test]
fn a_very_long_session_opens_in_parts_that_lose_no_turn() {
    let turn = |number| {
        [
            json!({ "role": "user", "content": format!("Say {number}.") }),
            json!({ "role": "assistant", "content": "Fine." }),
        ]
    };
    let text = one_to_a_line(&(0..4500).flat_map(turn).collect::<Vec<_>>());
    let parts = import::read(&text).unwrap().remove(0).into_parts();
    let runs: Vec<usize> = parts.iter().map(|(_, part)| part.conversation().unwrap().runs().len()).collect();
    assert_eq!((runs, parts[2].0.as_str()), (vec![2000, 2000, 500], "Part 3 of 3: Say 0."));
}

#[test]
fn a_claim_with_no_call_and_a_repeat_after_a_timeout_are_doubtful() {
    let claim = json!({ "tools": [{ "name": "remove_boat", "input_schema": { "type": "object" } }], "messages": [
        { "role": "user", "content": "Remove the Petrel." }, { "role": "assistant", "content": "I have removed the Petrel." }] });
    let call =
        json!({ "role": "assistant", "tool_calls": [{ "function": { "name": "send_notice", "arguments": "{}" } }] });
    let repeat = json!([{ "role": "user", "content": "Send it." }, call, { "role": "tool", "content": "MCP error -32001: Request timed out" },
        call, { "role": "tool", "content": "Queued." }, { "role": "assistant", "content": "I sent it." }]);
    assert_eq!([claim, repeat].map(|file| open(&file.to_string()).verdict()), [Some(Verdict::Doubtful); 2]);
}
