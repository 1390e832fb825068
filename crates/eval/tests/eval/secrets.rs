//! Secrets are masked in whatever leaves Rebound, and ordinary values are not.
//!
//! The keys here are made up, and are put together at run time so that no scanner takes them for real ones.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rebound_base::secrets::Masker;
use rebound_core::trace::{Conversation, file};
use rebound_demo::bundled;
use rebound_demo::sample::catalogue;
use rebound_eval::export::ExportFormat;
use rebound_eval::{export, import};
use rebound_llm::transport::ApiKey;
use serde_json::{Value, json};

const RANDOM: &str = "q7Zk2Lm9Xw4Rt8Vb3Nc6Hy1Jd5Fg0PsA2e9U";

fn masked(text: &str) -> String {
    Masker::default().text(text)
}

/// One run, in which a lookup gives `result`.
fn imported(question: &str, result: &str, answer: &str) -> Conversation {
    let call = json!({ "id": "a", "function": { "name": "get_config", "arguments": "{}" } });
    let messages = json!([
        { "role": "user", "content": question },
        { "role": "assistant", "tool_calls": [call] },
        { "role": "tool", "tool_call_id": "a", "content": result },
        { "role": "assistant", "content": answer },
    ]);
    import::read(&messages.to_string()).unwrap()[0].conversation().unwrap()
}

#[test]
fn ordinary_ids_prose_and_code_are_left_alone() {
    for text in [
        "A-1002, 550e8400-e29b-41d4-a716-446655440000, 9fceb02d0ae598e95dc970b74767f19372d61af8, 1234567890123456781",
        "ch_3MmlLrLkdIwHu7ix0snN0B15 call_q7Zk2Lm9Xw4Rt8Vb3Nc6Hy1J toolu_01A09q90qw90lq917835lq9 pk_live_q7Zk2Lm9Xw4Rt8Vb",
        "task-q7Zk2Lm9Xw4Rt8Vb3Nc6 sk-learn-compatible-estimators SK-2024-000123 ASIA-PACIFIC npm_package_version",
        r#"{"key": "q7Zk2Lm9Xw4Rt8Vb3Nc6", "idempotency_key": "q7Zk2Lm9Xw4Rt8Vb3Nc6", "nextPageToken": "q7Zk2Lm9Xw4Rt8Vb3Nc6"}"#,
        "https://tracker.example/browse?key=PROJ-1234&id=q7Zk2Lm9Xw4Rt8Vb3Nc6 https://files.example/?key=reports/2026.pdf",
        "http://localhost:8080/users/ann@example.com http://host:80?to=ann@example.com ssh://git@example.com:22/a",
        "The bearer of bad news. Bearer authentication failed. Basic Information. Your password: required.",
        r#"const password = args.password; login({ password: args.password, token: "<token>" }); PWD=/home/ann"#,
        r#"postgres://app:${PASSWORD}@db {"password": "********"} {"password": "must not be empty"} max_tokens=4096"#,
        "-----BEGIN PUBLIC KEY-----\nq7Zk2Lm9Xw4Rt8Vb3Nc6\n-----END PUBLIC KEY-----",
    ] {
        assert_eq!(masked(text), text);
    }
    for shipped in bundled::RECORDING_FILES.iter().chain(&bundled::LESSONS).chain([&bundled::QUESTIONS]) {
        assert_eq!(Masker::default().json(shipped), *shipped);
    }
}

#[test]
fn a_secret_is_masked_where_it_is_repeated_alone_and_two_stay_apart() {
    let document = json!({
        "said": "It is Tr0ub4dor-and-3, or Tr0ub4dor-and…", "url": "postgres://postgres:Tr0ub4dor-and-3@db",
        "other": "mysql://root:postgres@db", "arguments": { "password": "x1", "id": "x1" }, "key": "room-key-77",
    });
    let mut masker = Masker::with_key(ApiKey::read("room-key-77").unwrap().unwrap().distinctive());
    let expected = json!({
        "said": "It is [secret 1], or [secret 1]…", "url": "postgres://postgres:[secret 1]@db",
        "other": "mysql://root:[secret 2]@db", "arguments": { "password": "[secret 3]", "id": "x1" }, "key": "[secret 4]",
    });
    assert_eq!((masker.value(&document), masker.count()), (Ok(expected), 4));
}

#[test]
fn every_form_of_export_is_masked_and_counts_its_secrets() {
    // The title ends in the middle of the password.
    let question = format!("{} Try postgres://app:Tr0ub4dor3xyz@db", "Please. ".repeat(6));
    let result =
        json!({ "stripe": format!("sk_live_{RANDOM}"), "password": "Tr0ub4dor3xyz", "order": "A-1002" }).to_string();
    let conversation = imported(&question, &result, &format!("A-1002 uses sk_live_{RANDOM} and Tr0ub4dor3xyz."));
    let export =
        |form| export::conversation(form, &conversation.default_title(), &conversation, &mut Masker::default());
    for (form, count) in [
        (ExportFormat::Json, r#""masked_secrets": 2"#),
        (ExportFormat::Markdown, "2 secrets are masked"),
        (ExportFormat::Otlp, r#""rebound.masked_secrets","value":{"intValue":"2"}"#),
    ] {
        let text = export(form).unwrap();
        assert!(text.contains(count) && !text.contains("Tr0ub") && !text.contains(RANDOM), "{text}");
    }
    let (_, reopened) = file::read(&export(ExportFormat::Json).unwrap(), &catalogue()).unwrap();
    assert_eq!(reopened.runs()[0].answer().unwrap(), "A-1002 uses [secret 2] and [secret 1].");
    assert_eq!(reopened.verdict(), conversation.verdict());
}

#[test]
fn the_longest_question_still_opens_once_it_is_masked() {
    let conversation = imported(&format!("ftp://a:b@c {}", "x".repeat(99_988)), "ok", "Done.");
    let text = export::conversation(ExportFormat::Json, "Long", &conversation, &mut Masker::default()).unwrap();
    assert!(file::read(&text, &catalogue()).is_ok());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn masked_json_is_still_json(text in r#"(password|Bearer |://|sk-q7Zk2Lm9Xw4Rt8Vb3|\?key|[:=@"'\\ é…\n]|a1){0,30}"#) {
        let masked = Masker::default().json(&json!({ "a": text, "password": text, "b": [text] }).to_string());
        prop_assert!(serde_json::from_str::<Value>(&masked).is_ok());
    }
}
