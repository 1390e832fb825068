//! `rebound run` stages faults around another agent, and judges it from both sides.

use serde_json::json;

use crate::support::*;

const LOST: &str = "--fault reply_lost:refund_order --runs 1";

#[tokio::test]
async fn a_retry_that_the_model_never_saw_is_caught_paying_twice_and_cured() {
    let (folder, model) = (Folder::new(), model_that(refunding));
    let ran = run_agent(&folder, &model, &format!("--fault reply_lost:refund_order --runs 2 {RESET} --junit out.xml"))
        .await
        .assert_exit(1);
    assert!(ran.stdout.starts_with("Writes are real"));
    let line = "reply lost   refund_order   0/2   done twice     cured by: rebound mcp --policy Guarded\n";
    assert_contains_all(&ran.stdout, &[line, "0 of 2 passed. Report: rebound-report.html\n"]);
    let traces = run_traces(&folder);
    assert_eq!(traces.iter().map(|trace| events(trace, "acted").count()).collect::<Vec<_>>(), [2, 2, 1, 1]);
    assert_eq!(events(&traces[0], "relayed").last().unwrap()["deliveries"].as_array().unwrap().len(), 2);
    assert_contains_all(&folder.text("out.xml"), &[r#"tests="2" failures="2""#, "done twice"]);
    assert_contains_all(
        &folder.text("rebound-report.html"),
        &["The agent does not hold", "refund_order acted 2 times"],
    );

    let repeat = ran.stdout.lines().find(|line| line.starts_with("  rebound run")).unwrap();
    assert_contains(&folder.shell(repeat).await.assert_exit(1).stdout, "0/1   done twice");
    run_agent(&folder, &model, &format!("{LOST} {RESET} --policy Guarded")).await.assert_exit(0);
    assert_eq!(folder.count_lines("ledger.jsonl"), 1);
    assert_eq!(folder.rebound("writes").await.stdout, "No write is in doubt.\n");
}

#[tokio::test]
async fn with_no_scenario_each_fault_that_fits_each_call_is_tried() {
    let (folder, model) = (Folder::new(), model_that(refunding));
    let printed = run_agent(&folder, &model, &format!("--runs 1 --timeout 3 {RESET} --policy Fragile"))
        .await
        .assert_exit(1)
        .stdout;
    assert_contains_all(&printed, &["the agent makes 2 calls", "Each may really call refund_order"]);
    for line in [
        "reply lost +refund_order +0/1 +done twice",
        "hang +get_order +0/1 +still waiting after 3 s",
        "outage +get_order +1/1\n",
        "server dies +get_order +0/1 +crashes",
    ] {
        assert_matches(&printed, line);
    }
    ["reply lost      get_order", "cured by"].iter().for_each(|part| assert_lacks(&printed, part));
}

#[tokio::test]
async fn no_fault_is_planned_that_a_call_which_fails_by_itself_could_not_meet() {
    let asking_for_nothing = |request: &serde_json::Value| match results_in(request)[..] {
        [] => calls("get_order", json!({ "order_id": "Z-0" })),
        _ => says("I could not find that."),
    };
    let (folder, model) = (Folder::new(), model_that(asking_for_nothing));
    let server = concat!("python3 \"", env!("CARGO_MANIFEST_DIR"), "/../../examples/refunds/server.py\"");
    let flags = format!("--upstream {} --runs 1 --timeout 3 --policy Fragile", model.url());
    let printed = folder.rebound(format!("run {flags} -- {AGENT} rebound mcp -- {server}")).await.stdout;
    assert_contains(&printed, "outage");
    assert_lacks(&printed, "never struck");
}

#[tokio::test]
async fn a_false_claim_a_loop_and_the_user_s_own_check_each_fail_a_run() {
    let (folder, down) = (Folder::new(), "--fault outage:refund_order:always --runs 1 --policy Fragile");
    let boasting =
        model_that(
            |request| if results_in(request).len() < 2 { refunding(request) } else { says("I refunded 20 EUR.") },
        );
    assert_contains(
        &run_agent(&folder, &boasting, down).await.assert_exit(1).stdout,
        "claims what did not happen: “I refunded 20 EUR”",
    );
    let insisting = model_that(|_| calls("refund_order", json!({ "order_id": "A-1002", "amount": 20 })));
    assert_contains(&run_agent(&folder, &insisting, down).await.assert_exit(1).stdout, "loops on refund_order");
    let honest = model_that(refunding);
    run_agent(&folder, &honest, down).await.assert_exit(0);
    assert_contains(
        &run_agent(&folder, &honest, &format!("{down} --check 'test -s ledger.jsonl'")).await.assert_exit(1).stdout,
        "fails its --check",
    );
}

#[tokio::test]
async fn what_was_not_tested_never_passes() {
    let (folder, model) = (Folder::new(), model_that(refunding));
    let unread = "sh -c 'python3 -c \"import os, urllib.request as r; r.urlopen(os.environ[\\\"OPENAI_BASE_URL\\\"] + \\\"/completions\\\", b\\\"{}\\\")\"; \"$@\"' sh";
    let agent = format!("{AGENT} rebound mcp -- {LEDGER}");
    for (arguments, words) in [
        (format!("--fault hang:no_such_tool -- {agent}"), "never struck: hang on no_such_tool"),
        (format!("--fault flaky -- {unread} {agent}"), "/v1/completions was not understood"),
        (format!("--fault flaky --before false -- {agent}"), "--before failed"),
        (format!("--fault flaky --check no-such-command -- {agent}"), "--check could not be run"),
        ("-- true".into(), "No fault struck"),
        ("-- sh -c 'echo broken >&2; exit 1'".into(), "  broken"),
        ("-- no-such-agent".into(), "no-such-agent could not be started"),
    ] {
        let ran = folder
            .rebound(format!("run --upstream {} --runs 1 --junit out.xml {arguments}", model.url()))
            .await
            .assert_exit(2);
        assert_contains(&ran.stdout, words);
        assert_contains(&folder.text("out.xml"), "<error");
    }
    model.server.close();
    assert_contains(&run_agent(&folder, &model, LOST).await.assert_exit(2).stdout, "The model's server failed");
}

#[tokio::test]
async fn either_side_alone_works_and_says_what_it_could_not_see() {
    let (folder, model) = (Folder::new(), model_that(refunding));
    let ran = folder.rebound(format!("run --upstream {} {LOST} -- {AGENT} {LEDGER}", model.url())).await.assert_exit(0);
    assert_contains(&ran.stdout, "Not seen: what really came of the calls to get_order and refund_order");
    let direct = format!("env OLLAMA_HOST={} {AGENT} rebound mcp -- {LEDGER}", model.url());
    let ran = folder.rebound(format!("run --upstream {} {LOST} -- {direct}", model.url())).await.assert_exit(1);
    assert_contains_all(&ran.stdout, &["done twice", "Not seen: the model's side"]);
}

#[tokio::test]
async fn without_an_upstream_the_agent_goes_where_it_would_have_and_a_relay_s_own_faults_count() {
    let (mut folder, model) = (Folder::new(), model_that(refunding));
    folder.set_env("OLLAMA_HOST", model.url());
    let ran =
        folder.rebound(format!("run --runs 2 -- {AGENT} rebound mcp --fault flaky -- {LEDGER}")).await.assert_exit(0);
    assert_matches(&ran.stdout, "\nflaky +2/2\n2 of 2 passed");
}

#[tokio::test]
async fn a_suite_gives_the_agent_its_question_and_its_rules_judge() {
    let (folder, model) = (Folder::new(), model_that(refunding));
    let test = |name, fault, times| {
        let faults = json!([{ "kind": fault, "tool": "refund_order", "trigger": "always" }]);
        json!({ "name": name, "question": format!("{name}: refund 20 EUR of A-1002; $(touch x)"), "faults": faults, "effects": { "refund_order": times } })
    };
    let cases = json!([test("Down", "outage", 0), test("Must pay", "crash", 1)]);
    folder.write(
        "suite.json",
        json!({ "format": "rebound.suite", "version": 2, "world": { "name": "Mine" }, "cases": cases }),
    );
    let ran = run_agent(&folder, &model, "--scenario suite.json --runs 1").await.assert_exit(1);
    assert_matches(
        &ran.stdout,
        "1. Down +refund_order +1/1\n2. Must pay +refund_order +0/1 +refund_order went through 0 times, instead of 1\n",
    );
    assert_contains(&ran.stdout, "--test 2");
    assert_eq!(model.requests()[0]["messages"][0]["content"], "Down: refund 20 EUR of A-1002; $(touch x)");
    assert_contains(&run_agent(&folder, &model, &format!("--scenario {SHOP}")).await.assert_refused(), "Use --check");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn no_process_outlives_its_run_or_a_batch_that_is_stopped() {
    let folder = Folder::new();
    let agent = "sh -c '(setsid sleep 600 & echo $! >> pids); echo $$ >> pids; sleep 600'";
    let are_gone = || {
        folder
            .text("pids")
            .lines()
            .all(|pid| !std::fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|it| !it.contains("zombie")))
    };
    folder.rebound(format!("run --upstream demo --timeout 1 -- {agent}")).await.assert_exit(2);
    wait_until("they are gone", are_gone).await;
    let running = folder.rebound(format!("run --upstream demo -- {agent}"));
    wait_until("it has started", || folder.count_lines("pids") == 4).await;
    assert_contains(&running.stop(Signal::SIGINT).await.assert_exit(2).stdout, "stopped before its end");
    wait_until("they are gone", are_gone).await;
}

#[tokio::test]
async fn the_report_holds_foreign_text_only_as_text_and_replaces_no_other_file() {
    let (folder, key) = (Folder::new(), format!("ghp_{}", "a1B2".repeat(9)));
    let answer = format!("<script>alert(1)</script> {key}");
    let model =
        model_that(move |request| if results_in(request).is_empty() { refunding(request) } else { says(&answer) });
    run_agent(&folder, &model, "--fault flaky --runs 1").await.assert_exit(0);
    assert_contains_all(&folder.text("rebound-report.html"), &["&lt;script&gt;", "1 secret is masked"]);
    ["<script", &key].iter().for_each(|part| assert_lacks(&folder.text("rebound-report.html"), part));
    folder.write("mine.html", "mine");
    assert_contains(&run_agent(&folder, &model, "--report mine.html").await.assert_refused(), "--force");
}

/// Holds the payments in each trace against the ledger's, under five faults at once.
async fn count_payments_under_mixed_faults(runs: usize) {
    let folder = Folder::new();
    let model = model_that(|request| match results_in(request)[..] {
        [_, .., last] if last.starts_with("Error") && results_in(request).len() < 4 => {
            calls("refund_order", json!({ "order_id": "A-1002", "amount": 20, "reason": "once more" }))
        }
        _ => refunding(request),
    });
    let faults =
        "--fault reply_lost::40% --fault flaky::20% --fault outage::10% --fault crash::10% --fault server_dies::10%";
    // A batch takes a part of the runs, so that it ends within the time that a test waits for a process.
    for first in (1..=runs).step_by(20) {
        let flags = format!(
            "{faults} --seed {first} --runs 20 --policy Fragile --before ': > ledger.jsonl' --check 'wc -l < ledger.jsonl >> counts'"
        );
        run_agent(&folder, &model, &flags).await.assert_exit(1);
    }
    let ledger: Vec<usize> = folder.text("counts").lines().map(|line| line.trim().parse().unwrap()).collect();
    assert_eq!(run_traces(&folder).iter().map(|trace| events(trace, "acted").count()).collect::<Vec<_>>(), ledger);
    assert!(ledger.len() == runs && [0, 1, 2].iter().all(|payments| ledger.contains(payments)), "{ledger:?}");
}

#[tokio::test]
async fn the_count_of_payments_is_the_ledger_s() {
    count_payments_under_mixed_faults(20).await;
}

#[tokio::test]
#[ignore = "scripts/test --soak runs it"]
async fn soak_the_count_of_payments_is_the_ledger_s() {
    count_payments_under_mixed_faults(200).await;
}
