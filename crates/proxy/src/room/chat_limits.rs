//! Rewrites an attendee's chat request so that it can ask the host's server for nothing but one reply of the shared model.

use rebound_base::json::{Object, array_at, text_at};
use rebound_base::versioned::compact;
use rebound_llm::{Block, Sampling, WireFormat};
use serde_json::{Value, json};

/// The fields that go through as they are. Any other might keep data on the server, read another attendee's, or cost more.
const PASSED_ON: [&str; 17] = [
    "messages", "input", "system", "tools", "tool_choice", "stream", "stream_options", "temperature", "seed", "think",
    "format", "response_format", "text", "truncate", "shift", "chat_template_kwargs", "include",
];

/// Gives the body to send in place of this one, or says why it is refused.
pub fn within_limits(format: WireFormat, body: &str, model: &str) -> Result<String, &'static str> {
    let prompt = format.codec().read_request(body).filter(|prompt| !prompt.messages.is_empty());
    let (prompt, asked) = prompt.zip(serde_json::from_str::<Value>(body).ok()).ok_or("that is no chat request")?;
    // A server fetches an image by its address, and runs a tool of any other type by itself.
    if prompt.messages.iter().flat_map(|message| &message.blocks).any(|block| matches!(block, Block::Media(_))) {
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

#[cfg(test)]
mod tests {
    use rebound_llm::{Message, ModelSetup, Prompt, Role, ToolDefinition};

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
    fn unloading_the_model_an_image_and_a_tool_of_the_server_s_are_refused() {
        let image = json!([{ "role": "user", "content": [{ "type": "image_url", "image_url": { "url": "a.png" } }] }]);
        assert!(sent(WireFormat::Ollama, json!({ "messages": [], "keep_alive": 0 })).is_err());
        assert!(sent(WireFormat::OpenAi, json!({ "messages": image })).is_err());
        assert!(sent(WireFormat::Responses, json!({ "input": hello(), "tools": [{ "type": "web_search" }] })).is_err());
    }
}
