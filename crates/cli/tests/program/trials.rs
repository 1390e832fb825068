//! These tests run batches with `rebound trials`.

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

/// Returns a command that asks the first built-in question four times.
fn four_trials(model: &MockModel) -> String {
    format!("trials --address {} --first 1 --trials 4 --policies Basic", model.url())
}

/// Makes the right answer to the first built-in question.
fn right() -> Turn {
    says("It is 22°C.")
}

fn hang() -> Turn {
    says("").then_hangs()
}

/// Returns the number of each trial in a results file.
fn trial_numbers(folder: &Folder, name: &str) -> Vec<Value> {
    folder.json(name)["trials"].as_array().unwrap().iter().map(|trial| trial["trial"].clone()).collect()
}

#[tokio::test]
async fn the_policy_named_last_is_judged_and_a_mix_is_named_by_how_it_differs() {
    let folder = Folder::new();
    let run = |policies| folder.rebound(format!("trials --model demo --policies '{policies}' --min-rate 1"));
    assert_matches(
        &run("fragile,guarded-fall_back").await.assert_exit(0).stdout,
        r"Fragile +\| Guarded without Fall back",
    );
    assert_matches(&run("Guarded, Fragile").await.assert_exit(1).stdout, r"Fragile +\| Guarded");
}

#[tokio::test]
async fn the_sampling_flags_reach_the_request() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    folder.rebound(format!("{} --temperature 0.25 --context 4096 --longest-reply 64", four_trials(&model))).await;
    let request = &model.requests()[0];
    assert_eq!(request["model"], "gemma4:e2b");
    let options = ["temperature", "num_ctx", "num_predict"].map(|name| &request["options"][name]);
    assert_eq!(json!(options), json!([0.25, 4096, 64]));
}

#[tokio::test]
async fn an_arm_may_be_another_server_or_prompt_and_the_arms_are_compared_in_pairs() {
    let (folder, model, other) = (Folder::new(), MockModel::ollama(), MockModel::ollama());
    other.reply_with(|request| match last_message(request)["role"].as_str() {
        Some("tool") => says("It is 16°C."),
        _ => calls("get_weather", json!({ "city": "Paris" })),
    });
    folder.write("questions.txt", "Weather in Paris? => 16");
    folder.write("prompt.txt", "\u{feff}Be brief.\r\n");
    let batch = format!("--address {} --questions questions.txt --policies Basic --trials 6", model.url());
    let arms = format!("--arm address={} --arm system=prompt.txt", other.url());
    let ran = folder.rebound(format!("trials {batch} --parallel 3 {arms}")).await;
    let comparison = "Basic on gemma4:e2b at 127.* fixed 6 runs that Basic got wrong.* more than chance";
    assert_matches(&ran.stdout, comparison);
    assert_eq!(model.requests().iter().filter(|it| it["messages"][0]["content"] == "Be brief.").count(), 6);
}

#[tokio::test]
async fn whatever_keeps_it_from_measuring_exits_with_2_and_names_the_cause() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    folder.write("broken.json", "{");
    model.install("embedder", &["embedding"]);
    for (flags, cause) in [
        ("--trials 1.5", "whole number from 1 to 1000"),
        ("--questions broken.json", "broken.json could not be opened: it is not JSON"),
        ("--group none", r#"No question is in the group "none""#),
        ("--model other", "other is not installed"),
        ("--model embedder", "cannot use tools"),
        ("--json no/such/folder.json", "could not be written"),
        ("--address ftp://127.0.0.1:0", "not a web address"),
    ] {
        assert_contains(&folder.rebound(format!("{} {flags}", four_trials(&model))).await.assert_refused(), cause);
    }
    assert!(model.requests().is_empty());
    model.server.close();
    assert_contains(&folder.rebound(four_trials(&model)).await.assert_refused(), "The server is not running");
}

#[tokio::test]
async fn a_server_that_dies_in_the_batch_is_not_the_policy_s_failure() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.play([right(), right(), right().after(Duration::MAX)]);
    let running = folder.rebound(format!("{} --json a.json", four_trials(&model)));
    model.wait_for_requests(3).await;
    model.server.close();
    assert_matches(&running.await.assert_exit(2).stderr, "(?s)Stopped after 2 of 4.*not counted");
    let results = folder.json("a.json");
    let arms: Vec<_> =
        results["arms"].as_array().unwrap().iter().map(|arm| [&arm["trials"], &arm["correct"]]).collect();
    assert_eq!(arms, [[2, 2]]);
}

/// Stops a batch in its third trial with `signal`, after which it exits with `code`, and runs the same command again.
async fn assert_resumes_after(signal: Signal, code: Option<i32>) {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let command = format!("{} --json a.json --csv a.csv", four_trials(&model));
    model.play([right(), right(), hang(), right()]);
    let first = folder.rebound(&command);
    model.wait_for_requests(3).await;
    // A save may come a little after its trial.
    wait_until("two trials are saved", || trial_numbers(&folder, "a.json").len() == 2).await;
    assert_contains(&folder.rebound(&command).await.assert_exit(2).stderr, "Another batch is writing");
    assert_eq!(first.stop(signal).await.code, code);
    assert_eq!(trial_numbers(&folder, "a.json").len(), 2);

    assert_contains(&folder.rebound(&command).await.assert_exit(0).stdout, "4 of 4 (100%)");
    assert_eq!(model.requests().len(), 5);
    assert_eq!(trial_numbers(&folder, "a.json"), [1, 2, 3, 4]);
    assert_eq!(folder.text("a.csv").trim().split("\r\n").count(), 5);

    // A finished batch is measured afresh, or else a CI job would pass on stale results.
    folder.rebound(&command).await;
    assert_eq!(model.requests().len(), 9);
}

#[tokio::test]
async fn after_sigint_the_same_command_makes_only_the_runs_that_are_missing() {
    assert_resumes_after(Signal::SIGINT, Some(2)).await;
}

#[tokio::test]
async fn after_sigkill_the_same_command_makes_only_the_runs_that_are_missing() {
    assert_resumes_after(Signal::SIGKILL, None).await;
}

#[tokio::test]
async fn ctrl_c_loses_nothing_with_no_results_file_and_another_batch_does_not_write_over_it() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.play([right(), hang(), right()]);
    let first = folder.rebound(four_trials(&model));
    model.wait_for_requests(2).await;
    let stopped = first.stop(Signal::SIGINT).await;
    assert_contains(&stopped.stdout, "1 of 1 (100%)");
    let (_, saved) = stopped.stderr.lines().find_map(|line| line.split_once("--json ")).unwrap();
    folder.rebound(format!("{} --seed 2 --json '{saved}'", four_trials(&model))).await;
    let sizes: Vec<usize> = folder.list(".").iter().map(|name| trial_numbers(&folder, name).len()).collect();
    assert_eq!(sizes, [4, 1]);
}
