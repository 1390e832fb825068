use rebound_harness::stage::*;
use rebound_llm::server;
use rebound_llm::server::diagnostics::{ConnectError, OperatingSystem, base_url};
use rebound_llm::server::{InstalledModel, ollama};
use serde_json::json;

#[test]
fn an_address_is_accepted_as_typed() {
    let cases = [
        ("localhost:11434/", "http://localhost:11434"),
        (" 127.0.0.1 ", "http://127.0.0.1:11434"),
        ("[::1]", "http://[::1]:11434"),
        ("HTTPS://box.test/ollama/api/", "https://box.test/ollama"),
        ("", "http://127.0.0.1:11434"),
    ];
    for (typed, url) in cases {
        assert_eq!(base_url(typed), url);
    }
}

#[test]
fn the_fix_names_this_origin_on_every_system_and_never_a_wildcard() {
    for (system, command) in [
        (OperatingSystem::Mac, "launchctl setenv"),
        (OperatingSystem::Windows, "setx"),
        (OperatingSystem::Linux, "systemctl restart"),
    ] {
        let steps = format!("{:?}", ConnectError::OriginRefused.fix("", "https://site.test", system));
        assert_has(&steps, &["OLLAMA_ORIGINS", "https://site.test", command]);
        assert!(!steps.contains('*'));
    }
}

#[test]
fn gemma_4_is_picked_then_any_local_model_with_tools() {
    let model = |name: &str, tools, remote| InstalledModel {
        name: name.into(),
        tools,
        thinking: false,
        remote,
        longest_context: None,
    };
    let models = vec![
        model("embed", false, false),
        model("gemma4:cloud", true, true),
        model("qwen", true, false),
        model("gemma4:e4b", true, false),
    ];
    let mut server = server::ModelServer { wire_format: Default::default(), version: String::new(), models };
    assert_eq!(server.choose("gone").unwrap().name, "gemma4:e4b");
    server.models.pop();
    assert_eq!(server.choose("").unwrap().name, "qwen");
}

#[test]
fn show_decides_what_a_model_can_do_whatever_the_list_says() {
    let replies = [
        json!({ "version": "0.30.11" }),
        json!({ "models": [{ "name": "r1", "capabilities": [] }] }),
        json!({ "capabilities": ["tools"] }),
    ];
    let ollama = Server::playing(replies.map(|reply| lines(&[reply])));
    assert!(Stage::basic().finish(server::discover(&*ollama)).unwrap().models[0].tools);
}

#[test]
fn a_pull_that_fails_after_its_200_is_a_failure() {
    let pull = |last| {
        Stage::basic().finish(ollama::pull(
            &*Server::playing([lines(&[json!({ "status": "pulling" }), last])]),
            "x",
            &drop,
        ))
    };
    assert_eq!(pull(json!({ "error": "no space left" })), Err("no space left".into()));
    assert!(pull(json!({ "status": "verifying" })).is_err() && pull(json!({ "status": "success" })).is_ok());
}
