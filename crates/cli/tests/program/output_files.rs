//! These tests cover what the program writes over, what a failed save leaves behind, and who may read its files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

/// With these flags, some of the shop's cases fail, so that there are failure traces.
const FAILING: &str = "--model demo --trials 1 --policies Fragile";

/// Asserts that the program refused an output for this cause, and said what `--force` does about it.
#[track_caller]
fn assert_output_refused(ran: Output, cause: &str) {
    assert_matches(&ran.assert_refused(), &format!("{cause}.*--force"));
}

/// Starts the program with a limit on a file's size, in blocks of 512 bytes. A write then fails as on a full disk.
fn with_little_room(folder: &Folder, blocks: u32, arguments: &str) -> Running {
    folder.shell(format!(r#"trap "" XFSZ; ulimit -f {blocks}; exec "$REBOUND" {arguments}"#))
}

#[tokio::test]
async fn a_file_that_is_not_its_own_output_of_that_kind_is_only_replaced_with_force() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let address = model.url();
    folder.rebound(format!("test {SHOP} {FAILING} --json own.json --csv own.csv --junit own.xml")).await;
    let foreign_xml =
        r#"<?xml version="1.0"?><testsuites><testsuite><testcase name="test_a"/></testsuite></testsuites>"#;
    for (flag, other_kind) in
        [("--json", "rebound-failures/case-7-trial-1.json"), ("--csv", "own.json"), ("--junit", "own.csv")]
    {
        for text in ["My notes", foreign_xml, &folder.text(other_kind)] {
            folder.write("theirs", text);
            let ran = folder.rebound(format!("test {SHOP} --address {address} {flag} theirs")).await;
            assert_output_refused(ran, "theirs exists");
            assert_eq!(folder.text("theirs"), text);
        }
        folder.rebound(format!("test {SHOP} {FAILING} {flag} theirs --force")).await.assert_exit(1);
        assert_contains(&folder.text("theirs"), "Refund 25 EUR");
    }
    assert_output_refused(folder.rebound(format!("trials --address {address} --json theirs")).await, "theirs exists");
    folder.write("rebound-failures/case-2-trial-1.json", "My notes");
    let ran = folder.rebound(format!("test {SHOP} --address {address}")).await;
    assert_output_refused(ran, "case-2-trial-1.json exists");
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn its_own_outputs_and_an_empty_file_are_replaced_without_a_word_also_through_a_link() {
    let folder = Folder::new();
    folder.write("a.csv", "");
    symlink("real.json", folder.path("a.json")).unwrap();
    for seed in [1, 2] {
        let command = format!("test {SHOP} {FAILING} --seed {seed} --json a.json --csv a.csv --junit a.xml");
        folder.rebound(command).await.assert_exit(1);
        assert_eq!(folder.json("real.json")["seed"], seed);
        assert!(folder.path("a.json").is_symlink());
    }
    fs::set_permissions(folder.path("a.csv"), Permissions::from_mode(0o400)).unwrap();
    assert_output_refused(folder.rebound(format!("test {SHOP} {FAILING} --csv a.csv")).await, "is read-only");
}

#[tokio::test]
async fn no_input_is_replaced_under_any_name_even_with_force() {
    let folder = Folder::new();
    folder.write("prompt.txt", "Be brief.");
    folder.write("world.json", SHOP_TEXT);
    symlink("prompt.txt", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("prompt.txt"), folder.path("hard")).unwrap();
    for output in ["prompt.txt", "world.json", "soft", "hard"] {
        let command = format!("trials {FAILING} --arm system=prompt.txt,world=world.json --csv {output} --force");
        assert_output_refused(folder.rebound(command).await, "is read by this command");
    }
    fs::create_dir(folder.path("traces")).unwrap();
    fs::hard_link(folder.path("world.json"), folder.path("traces/case-7-trial-1.json")).unwrap();
    let ran = folder.rebound(format!("test world.json {FAILING} --traces traces --force")).await;
    assert_output_refused(ran, "is read by this command");
    assert_eq!([folder.text("prompt.txt"), folder.text("world.json")], ["Be brief.", SHOP_TEXT]);
}

#[tokio::test]
async fn two_outputs_cannot_share_a_place_and_a_bad_place_is_refused_before_any_work() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    symlink("out", folder.path("alias")).unwrap();
    let run = |flags: &str| folder.rebound(format!("test {SHOP} --address {} {flags}", model.url()));
    for flags in ["--csv ./out", "--junit alias", "--traces out"] {
        assert_output_refused(run(&format!("--json out {flags}")).await, "both write");
    }
    for flags in ["--junit no/such/folder.xml", "--junit .", &format!("--traces {SHOP}")] {
        run(flags).await.assert_refused();
    }
    assert!(model.requests().is_empty());
    assert_eq!(folder.list("."), ["alias"]);
}

#[tokio::test]
async fn standard_output_is_added_to_also_when_the_shell_has_sent_it_to_a_file() {
    let folder = Folder::new();
    folder.write("log", "Earlier steps\n");
    let script = r#""$REBOUND" trials --model demo --first 1 --csv /dev/stdout --json /dev/null >> log"#;
    folder.shell(script).await.assert_exit(0);
    assert_matches(&folder.text("log"), r"(?s)^Earlier steps\n.*\| Correct.*model,scripted");
    let ran = folder.rebound(format!("trials {FAILING} --json /dev/stdout")).await;
    assert_contains(&ran.stdout, r#""format":"rebound.trials""#);
}

#[tokio::test]
async fn whatever_it_saves_is_for_the_user_alone() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    folder.write("a.csv", "");
    folder.rebound(format!("test {SHOP} {FAILING} --json a.json --csv a.csv --junit a.xml --traces new/traces")).await;
    let proxy = Proxy::start(&folder, model.url(), "").await;
    chat(&proxy.url, &["Hi"]).await;
    proxy.stop().await;
    let mode = |name| format!("{:o}", folder.path(name).metadata().unwrap().permissions().mode() & 0o777);
    let proxy_trace = format!("traces/{}", folder.list("traces")[0]);
    assert_eq!(["a.json", "a.csv", "a.xml", "new/traces/case-7-trial-1.json", &proxy_trace].map(mode), ["600"; 5]);
    assert_eq!(["new", "new/traces", "traces"].map(mode), ["700"; 3]);
}

#[tokio::test]
async fn a_results_file_stays_whole_when_the_disk_fills() {
    let folder = Folder::new();
    let ran = with_little_room(&folder, 60, "trials --model demo --json a.json").await.assert_exit(2);
    assert_contains(&ran.stderr, "a.json could not be written");
    assert_eq!(folder.json("a.json")["planned"], 144);
    assert_eq!(folder.list("."), ["a.json"]);
}

#[tokio::test]
async fn a_trace_stays_whole_when_the_disk_fills_and_the_proxy_says_what_it_could_not_save() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    let proxy = Proxy::attach(&folder, with_little_room(&folder, 20, &Proxy::arguments(model.url()))).await;
    chat(&proxy.url, &["Hi"]).await;
    proxy.wait_for_saved_run().await;
    let trace = format!("traces/{}", folder.list("traces")[0]);
    let before = folder.text(&trace);
    assert_contains(&chat(&proxy.url, &["Hi", "Hello.", &"And more. ".repeat(2000)]).await, "Hello.");
    let output = proxy.stop().await.output;
    assert_contains(&output.stdout, "Not saved to the end: 1 conversation.");
    assert_contains(&output.stderr, "could not be saved");
    assert_eq!((folder.text(&trace), folder.list("traces").len()), (before, 1));
}

#[tokio::test]
async fn a_traces_folder_that_was_deleted_is_made_again_with_the_whole_conversation() {
    let (folder, model) = (Folder::new(), MockModel::ollama());
    model.play([says("One."), says("Two.")]);
    let proxy = Proxy::start(&folder, model.url(), "").await;
    chat(&proxy.url, &["First"]).await;
    proxy.wait_for_saved_run().await;
    fs::remove_dir_all(folder.path("traces")).unwrap();
    chat(&proxy.url, &["First", "One.", "Second"]).await;
    assert_matches(&proxy.stop().await.saved(), r"First.*One\..*Second.*Two\.");
}
