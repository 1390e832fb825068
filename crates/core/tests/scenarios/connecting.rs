use rebound_harness::stage::*;
use rebound_llm::server::{self, ollama};
use serde_json::json;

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
