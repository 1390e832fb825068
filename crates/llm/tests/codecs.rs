//! Each codec writes back what it has read, and keeps whatever it does not understand.

#![cfg(test)]

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rebound_base::time::Timestamp;
use rebound_llm::wire::{ReplyHeader, read_whole};
use rebound_llm::{Block, Invocation, Message, ModelSetup, Prompt, Reply, Role, ToolCall, WireFormat};
use serde_json::{Value, json};

const FORMATS: [WireFormat; 2] = [WireFormat::Ollama, WireFormat::OpenAi];
/// Where the tool's result stands among the messages of [`request`].
const RESULT: usize = 3;

fn text() -> impl Strategy<Value = String> {
    vec(select(vec!["a", " ", "\n", "\r\n", "\"", "\\", "é", "東", "🌧", "data: ", "[DONE]", "{}", "\u{2028}"]), 0..5)
        .prop_map(|parts| parts.concat())
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<u64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(text(), inner, 0..3).prop_map(|it| json!(it))
        ]
    })
}

/// Makes a request with images, and with `unknown` under an unknown name at every level.
fn request(format: WireFormat, unknown: &Value) -> Value {
    let (question, call) = match format {
        WireFormat::Ollama => (
            json!({ "images": ["aGk="], "role": "user", "content": "What is this?", "x_message": unknown }),
            json!({ "function": { "index": 0, "name": "look", "arguments": { "at": "it" }, "x_function": unknown }, "x_call": unknown }),
        ),
        _ => (
            json!({ "x_message": unknown, "role": "user", "content": [
                { "type": "text", "text": "What is this?", "x_part": unknown },
                { "type": "image_url", "image_url": { "url": "data:image/png;base64,aGk=", "detail": "low" }, "x_part": unknown },
                { "type": "x_kind", "x_part": unknown },
            ] }),
            json!({ "id": "call_1_2", "function": { "name": "look", "arguments": "{ \"at\": \"it\" }", "x_function": unknown }, "x_call": unknown }),
        ),
    };
    json!({
        "x_top": unknown,
        "messages": [
            { "role": "developer", "content": "Be brief.", "x_message": unknown },
            question,
            { "role": "assistant", "content": null, "tool_calls": [call], "x_message": unknown },
            { "role": "tool", "content": "A lamp.", "tool_call_id": "call_1_2", "images": ["aGk="], "x_message": unknown },
        ],
        "tools": [{ "type": "function", "function": { "name": "look", "strict": true }, "x_tool": unknown }],
        "tool_choice": "auto",
        "options": { "seed": 7, "x_option": unknown },
        "model": "theirs",
    })
}

/// Reads a body, lets `change` edit the prompt, and writes it again.
fn rewritten(format: WireFormat, body: &str, change: impl FnOnce(&mut Prompt)) -> String {
    let mut prompt = format.codec().read_request(body).unwrap();
    change(&mut prompt);
    format.codec().write_request(&ModelSetup::external("ours", format), &prompt).body.unwrap()
}

fn set_result(prompt: &mut Prompt, text: &str) {
    let Block::Result(result) = &mut prompt.messages[RESULT].blocks[0] else { panic!("no result") };
    result.text = text.into();
}

fn reply() -> impl Strategy<Value = Reply> {
    let call = ("[a-z0-9]{9}", "[a-z_]{1,8}", btree_map(text(), any_json(), 0..3))
        .prop_map(|(id, name, arguments)| ToolCall { id, function: Invocation::new(&name, json!(arguments)) });
    (text(), text(), vec(call, 0..3), any::<bool>(), any::<[u32; 2]>()).prop_map(
        |(content, thinking, calls, is_cut, [prompt_tokens, reply_tokens])| {
            let reason = match (is_cut, calls.is_empty()) {
                (true, _) => "length",
                (false, true) => "stop",
                (false, false) => "tool_calls",
            };
            Reply {
                content,
                thinking,
                calls,
                done_reason: reason.into(),
                prompt_tokens,
                reply_tokens,
                ..Reply::default()
            }
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_unchanged_request_is_written_back_byte_for_byte(unknown in any_json()) {
        for format in FORMATS {
            let request = request(format, &unknown);
            for body in [request.to_string(), format!(" {request:#}\r\n").replace('é', "\\u00e9")] {
                prop_assert_eq!(&rewritten(format, &body, |_| ()), &body);
            }
        }
    }

    // These two compare text, so that the order of the fields counts too.
    #[test]
    fn a_changed_result_changes_nothing_else(unknown in any_json(), text in text()) {
        for format in FORMATS {
            let mut request = request(format, &unknown);
            let written = rewritten(format, &request.to_string(), |prompt| set_result(prompt, &text));
            request["messages"][RESULT]["content"] = json!(text);
            prop_assert_eq!(written, request.to_string());
        }
    }

    #[test]
    fn an_appended_message_changes_nothing_else(unknown in any_json(), text in text()) {
        for format in FORMATS {
            let mut request = request(format, &unknown);
            let append = |prompt: &mut Prompt| prompt.messages.push(Message::saying(Role::User, &text));
            let written = rewritten(format, &request.to_string(), append);
            request["messages"].as_array_mut().unwrap().push(json!({ "role": "user", "content": text }));
            prop_assert_eq!(written, request.to_string());
        }
    }

    #[test]
    fn a_written_reply_reads_back_the_same_streamed_or_not(reply in reply()) {
        let header = |is_streamed| Some(ReplyHeader { model: "m", created: Timestamp(1_784_116_800_000), is_streamed });
        for format in WireFormat::ALL {
            // In the other formats, only a server can write reasoning, since it is signed.
            let reply = if FORMATS.contains(&format) { reply.clone() } else { Reply { thinking: String::new(), ..reply.clone() } };
            for header in [None, header(false), header(true)] {
                let read = read_whole(format, &format.codec().write_reply(&reply, header));
                let read = read.map(|read| Reply { original: Value::Null, ..read });
                prop_assert_eq!(read.as_ref(), Ok(&reply), "{:?}", format);
            }
        }
    }
}

#[test]
fn a_changed_result_that_came_in_parts_keeps_its_image_and_the_unknown_fields_of_its_parts() {
    let mut request = request(WireFormat::OpenAi, &Value::Null);
    request["messages"][RESULT]["content"] = json!([
        { "type": "text", "text": "A lamp.", "cache_control": { "type": "ephemeral" } },
        { "type": "image_url", "image_url": { "url": "data:image/png;base64,aGk=" } },
    ]);
    let written = rewritten(WireFormat::OpenAi, &request.to_string(), |prompt| set_result(prompt, "A desk."));
    request["messages"][RESULT]["content"][0]["text"] = "A desk.".into();
    assert_eq!(written, request.to_string());
}
