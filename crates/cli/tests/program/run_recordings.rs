//! `rebound run --record` keeps a model's replies, and `--replay` serves them.

use crate::support::*;

const FLAGS: &str = "--fault flaky:refund_order --runs 2 --before 'rm -f ledger.jsonl'";

#[tokio::test]
async fn a_replay_needs_no_model_and_follows_ids_and_times_that_change() {
    let (mut folder, model) = (Folder::new(), model_that(refunding));
    folder.set_env("REBOUND_QUESTION", "It is 2026-03-01 09:15. Refund 20 EUR of order A-1002.");
    run_agent(&folder, &model, &format!("{FLAGS} --record tape")).await.assert_exit(0);
    model.server.close();
    folder.set_env("REBOUND_QUESTION", "It is 2027-11-30 23:59. Refund 20 EUR of order A-1002.");
    run_agent(&folder, &model, &format!("{FLAGS} --replay tape")).await.assert_exit(0);
    let replayed = run_traces(&folder).pop().unwrap();
    let receipt =
        events(&replayed, "call_finished").last().unwrap()["text"].as_str().unwrap().split('"').nth(3).unwrap();
    assert_lacks(&folder.text("tape/recording.json"), receipt);
    assert_contains(events(&replayed, "replied").last().unwrap()["reply"]["content"].as_str().unwrap(), receipt);

    folder.set_env("REBOUND_QUESTION", "It is 2027-11-30 23:59. Refund 25 EUR of order A-1002.");
    let printed = run_agent(&folder, &model, &format!("{FLAGS} --replay tape")).await.assert_exit(2).printed();
    assert_matches(
        &printed,
        "first differs in the user's message in turn 1:\n  recorded: .*Refund 20 EUR.*\n  now: .*Refund 25 EUR",
    );
}

#[tokio::test]
async fn a_recording_in_version_1_of_its_format_plays() {
    let folder = Folder::new();
    folder.write("recording.json", include_str!("../../../../tests/fixtures/recording-1.json"));
    let ask = r#"import os, urllib.request as r; print(r.urlopen(os.environ["OLLAMA_HOST"] + "/api/chat", b"""{"model": "m", "messages": [{"role": "user", "content": "Hi"}]}""").read(), file=open("heard", "w"))"#;
    folder.rebound(format!("run --replay . -- python3 -c '{ask}'")).await.assert_exit(2);
    assert_contains(&folder.text("heard"), "Hello.");
    assert_contains(
        &folder.rebound("run --replay missing -- true").await.assert_refused(),
        "recording.json could not be opened",
    );
}
