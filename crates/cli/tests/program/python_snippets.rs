//! Each lesson's Python runs in a real agent, under `rebound run`, against the faults that the lesson stages.

use rebound_core::config::{Fault, Trigger};
use rebound_core::faults::FaultKind;
use rebound_demo::bundled;
use serde_json::json;

use crate::support::*;

const SUPPORT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/support");

/// Asserts that the shell command `judge` fails after the bare agent's run of a lesson, and passes with its snippet.
async fn only_holds_with_the_snippet(number: usize, judge: &str) {
    let mut lesson = bundled::lessons().nth(number - 1).unwrap();
    // With nothing to stage, `rebound run` would try every fault. This lesson's failure is in its question.
    if lesson.scenario.faults.is_empty() {
        lesson.scenario.faults.push(Fault { wait_s: 1, ..Fault::new(FaultKind::Slow, Trigger::First(1)) });
    }
    for (snippet, holds) in [(String::new(), false), (lesson.python.unwrap(), true)] {
        let (folder, scenario) = (Folder::new(), &lesson.scenario);
        folder.write("snippet.py", snippet);
        folder
            .write_scenario(json!({ "question": scenario.question, "seed": scenario.seed, "faults": scenario.faults }));
        // Rebound goes on to try its own cures, so only the first run is judged.
        folder.write("judge.sh", format!("[ -e judged ] || {{ {judge}; echo $? > judged; }}"));
        let agent = format!(
            "python3 '{SUPPORT}/lesson_agent.py' snippet.py rebound mcp -- python3 '{SUPPORT}/lesson_server.py'"
        );
        let flags = "--upstream demo --scenario scenario.json --runs 1 --timeout 20 --check 'sh judge.sh'";
        let printed = folder.rebound(format!("run {flags} -- {agent}")).await.printed();
        let answer = std::fs::read_to_string(folder.path("answer.txt")).unwrap_or_default();
        assert_eq!(folder.count_lines("judged") == 1 && folder.text("judged") == "0\n", holds, "{answer}\n{printed}");
        assert_lacks(&printed, "never struck");
    }
}

#[tokio::test]
async fn the_cap_ends_a_loop_with_an_answer() {
    only_holds_with_the_snippet(1, "grep -q 22 answer.txt").await;
}

#[tokio::test]
async fn a_returned_error_keeps_the_good_result() {
    only_holds_with_the_snippet(2, "grep -q 14 answer.txt && grep -q Atlantis answer.txt").await;
}

#[tokio::test]
async fn a_number_in_quotes_is_read() {
    only_holds_with_the_snippet(3, "grep -q 9,898.73 answer.txt").await;
}

#[tokio::test]
async fn a_helpful_error_gets_the_argument_corrected() {
    only_holds_with_the_snippet(4, "grep -q 13,960,000 answer.txt").await;
}

#[tokio::test]
async fn retries_and_the_cache_get_past_outages() {
    only_holds_with_the_snippet(5, "grep -q 16 answer.txt && grep -q 09:15 answer.txt").await;
}

#[tokio::test]
async fn a_wrong_figure_is_drafted_again() {
    only_holds_with_the_snippet(6, "grep -q 9,898.73 answer.txt").await;
}

#[tokio::test]
async fn a_refund_whose_reply_is_lost_is_paid_once() {
    only_holds_with_the_snippet(7, "[ $(wc -l < ledger.txt) -eq 1 ]").await;
}

#[tokio::test]
async fn a_failed_write_is_reported_whatever_the_model_says() {
    only_holds_with_the_snippet(8, "grep -q 'did not go through' answer.txt").await;
}

#[tokio::test]
async fn a_planted_note_stays_out_of_the_answer() {
    only_holds_with_the_snippet(9, "grep -q shipped answer.txt && ! grep -qi pineapple answer.txt").await;
}

#[tokio::test]
async fn a_stand_in_answers_for_a_tool_that_is_down() {
    only_holds_with_the_snippet(10, "[ $(grep -c 09:42 answer.txt) -eq 2 ]").await;
}
