//! Rewrites an attendee's chat request so that it can ask the host's server for nothing but one reply of the shared model.

use rebound_base::json::{Object, array_at, text_at};
use rebound_base::versioned::compact;
use rebound_llm::server::ModelServer;
use rebound_llm::{ModelError, ModelErrorKind, ModelSetup, Sampling, WireFormat};
use serde_json::{Value, json};

/// The fields that go through as they are. Any other might keep data on the server, read another attendee's, or cost more.
const PASSED_ON: [&str; 18] = [
    "messages", "input", "system", "instructions", "tools", "tool_choice", "stream", "stream_options", "temperature",
    "seed", "think", "format", "response_format", "text", "truncate", "shift", "chat_template_kwargs", "include",
];

/// The types of the parts that a conversation of text and calls is made of.
const TEXT_TYPES: [&str; 15] = [
    "text", "input_text", "output_text", "summary_text", "reasoning_text", "refusal", "message", "function",
    "function_call", "function_call_output", "reasoning", "thinking", "redacted_thinking", "tool_use", "tool_result",
];
/// A field with one of these in its name holds something that a server would fetch or decode.
const MEDIA_WORDS: [&str; 5] = ["audio", "file", "image", "url", "video"];

/// Gives the request that unloads the shared model, if `body` asks for that and the server is an Ollama that needs it.
/// An old one can hang on its next request after a parser error, which would stop the whole room.
pub fn reset_request(server: &ModelServer, model: &str, body: &str) -> Option<String> {
    let setup =
        ModelSetup { server_version: server.version.clone(), ..ModelSetup::external(model, server.wire_format) };
    let reset = server.wire_format.codec().reset_after(&setup, &ModelError::new(ModelErrorKind::UnparsedCall, ""))?;
    reset.body.filter(|reset| reset == body)
}

/// Gives the body to send in place of this one, or says why it is refused.
pub fn within_limits(format: WireFormat, body: &str, model: &str) -> Result<String, &'static str> {
    let prompt = format.codec().read_request(body).filter(|prompt| !prompt.messages.is_empty());
    let asked = prompt.and_then(|_| serde_json::from_str::<Value>(body).ok()).ok_or("that is no chat request")?;
    // A server fetches an image by its address, and runs a tool of any other type by itself.
    if !["messages", "input", "system", "instructions"].iter().filter_map(|it| asked.get(it)).all(is_only_text) {
        return Err("a room takes only text");
    }
    if array_at(&asked, "tools").iter().any(|tool| !matches!(text_at(tool, "/type").as_str(), "" | "function")) {
        return Err("a room takes only tools that the page runs");
    }
    let mut sent: Object = PASSED_ON.iter().filter_map(|it| Some(((*it).into(), asked.get(it)?.clone()))).collect();
    let mut set = |field: &str, value: Value| drop(sent.insert(field.into(), value));
    let longest = u64::from(Sampling::USUAL.reply_tokens);
    let reply_limit =
        |at: &str| json!(asked.pointer(at).and_then(Value::as_u64).map_or(longest, |it| it.clamp(1, longest)));
    set("model", model.into());
    match format {
        WireFormat::Ollama => {
            // Ollama loads the model again for each new size of context, so everybody gets the same.
            let options = json!({
                "num_ctx": Sampling::USUAL.context_tokens, "num_predict": reply_limit("/options/num_predict"),
                "seed": asked.pointer("/options/seed"), "temperature": asked.pointer("/options/temperature"),
            });
            set("options", options);
            set("keep_alive", "30m".into());
        }
        WireFormat::OpenAi if asked.get("max_completion_tokens").is_some() => {
            set("max_completion_tokens", reply_limit("/max_completion_tokens"))
        }
        WireFormat::OpenAi | WireFormat::Anthropic => set("max_tokens", reply_limit("/max_tokens")),
        WireFormat::Responses => {
            set("max_output_tokens", reply_limit("/max_output_tokens"));
            set("store", false.into());
        }
    }
    Ok(compact(&sent))
}

/// Whether messages hold nothing but text and calls, at any depth. Ollama reads a field's name in any case.
fn is_only_text(value: &Value) -> bool {
    match value {
        Value::Array(parts) => parts.iter().all(is_only_text),
        Value::Object(fields) => fields.iter().all(|(name, value)| match name.to_lowercase().as_str() {
            // A call's arguments are the tool's own business, and "caller" only says who made the call.
            "arguments" | "input" | "caller" => true,
            "type" => value.as_str().is_some_and(|it| TEXT_TYPES.contains(&it) || it.starts_with("reasoning.")),
            name => (value.is_null() || !MEDIA_WORDS.iter().any(|word| name.contains(word))) && is_only_text(value),
        }),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use rebound_llm::{Message, Prompt, Role, ToolDefinition};

    use super::*;

    fn sent(format: WireFormat, asked: Value) -> Result<Value, &'static str> {
        within_limits(format, &asked.to_string(), "shared").map(|body| serde_json::from_str(&body).unwrap())
    }

    fn hello() -> Value {
        json!([{ "role": "user", "content": "Hello" }])
    }

    #[test]
    fn what_the_page_sends_by_default_goes_through_unchanged_in_every_format() {
        let Sampling { context_tokens, reply_tokens, .. } = Sampling::USUAL;
        let tool =
            ToolDefinition { name: "a".into(), description: "A.".into(), parameters: json!({ "type": "object" }) };
        for (wire_format, format) in WireFormat::ALL.into_iter().flat_map(|it| [(it, None), (it, Some(json!({})))]) {
            let model = ModelSetup { context_tokens, reply_tokens, ..ModelSetup::external("shared", wire_format) };
            let messages = vec![Message::saying(Role::System, "Be brief."), Message::saying(Role::User, "Hello")];
            let prompt = Prompt { messages, tools: vec![tool.clone()], format, ..Prompt::default() };
            let asked: Value =
                serde_json::from_str(&wire_format.codec().write_request(&model, &prompt).body.unwrap()).unwrap();
            assert_eq!(sent(wire_format, asked.clone()), Ok(asked));
        }
    }

    #[test]
    fn another_model_more_tokens_and_the_server_s_own_features_are_taken_out() {
        let options = json!({ "num_ctx": 1_000_000, "num_predict": -1, "num_gpu": 0 });
        let asked = json!({ "model": "dear", "messages": hello(), "options": options, "keep_alive": 0 });
        let options = json!({ "num_ctx": 8192, "num_predict": 2048, "seed": null, "temperature": null });
        let expected = json!({ "model": "shared", "messages": hello(), "options": options, "keep_alive": "30m" });
        assert_eq!(sent(WireFormat::Ollama, asked), Ok(expected));

        let asked = json!({ "input": hello(), "store": true, "previous_response_id": "r", "max_output_tokens": 9999 });
        let expected = json!({ "model": "shared", "input": hello(), "store": false, "max_output_tokens": 2048 });
        assert_eq!(sent(WireFormat::Responses, asked), Ok(expected));
    }

    #[test]
    fn a_call_s_own_arguments_may_have_any_names() {
        let call = json!({ "function": { "name": "open", "arguments": { "url": "a", "type": "image" } } });
        assert!(
            sent(WireFormat::Ollama, json!({ "messages": [{ "role": "assistant", "tool_calls": [call] }] })).is_ok()
        );
    }

    #[test]
    fn only_an_old_ollama_can_be_reset() {
        let reset = json!({ "model": "shared", "messages": [], "keep_alive": 0 }).to_string();
        let server =
            |version: &str| ModelServer { version: version.into(), ..ModelServer::unlisted(WireFormat::Ollama, "") };
        assert_eq!(
            ["0.24.0", "0.33.0"].map(|it| reset_request(&server(it), "shared", &reset)),
            [Some(reset.clone()), None]
        );
    }

    #[test]
    fn unloading_the_model_an_image_and_a_tool_of_the_server_s_are_refused() {
        let image = json!([{ "role": "user", "content": [{ "type": "image_url", "image_url": { "url": "a.png" } }] }]);
        assert!(sent(WireFormat::Ollama, json!({ "messages": [], "keep_alive": 0 })).is_err());
        assert!(sent(WireFormat::OpenAi, json!({ "messages": image })).is_err());
        let result =
            json!({ "type": "tool_result", "tool_use_id": "1", "content": [{ "type": "image", "source": {} }] });
        assert!(sent(WireFormat::Anthropic, json!({ "messages": [{ "role": "user", "content": [result] }] })).is_err());
        assert!(sent(WireFormat::Ollama, json!({ "messages": [{ "role": "user", "Images": ["AA"] }] })).is_err());
        assert!(sent(WireFormat::Responses, json!({ "input": [{ "type": "item_reference", "id": "1" }] })).is_err());
        assert!(sent(WireFormat::Responses, json!({ "input": hello(), "tools": [{ "type": "web_search" }] })).is_err());
    }
}
