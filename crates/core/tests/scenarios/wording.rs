//! Each sentence is tied to the events that it speaks of.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rebound_core::config::{Preset, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::report::no_answer::explain;
use rebound_core::report::{caption, summary};
use rebound_core::trace::{Choice, Conversation, Entry, Event, Failure, FailureKind, Outcome, Status, file};
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use serde_json::json;

use crate::soak::cases;

fn is_asked_again(later: &[Entry]) -> bool {
    later.iter().any(|entry| matches!(entry.event, Event::IterationStarted(_)))
}

fn check_caption(conversation: &Conversation, position: usize) {
    let text = caption::latest(&conversation.after_events(position + 1)).unwrap().text;
    let (earlier, [Entry { event, .. }, later @ ..]) = conversation.entries().split_at(position) else { return };
    let is_boundary =
        |entry: &&Entry| matches!(entry.event, Event::CallFinished(_) | Event::Replied { .. } | Event::CallForced(_));
    let own: Vec<&Event> =
        earlier.iter().rev().take_while(|entry| !is_boundary(entry)).map(|entry| &entry.event).collect();
    let Event::CallFinished(result) = event else { return };
    let was_started = own.contains(&&Event::CallStarted);
    assert_eq!(text.ends_with(" never runs."), !was_started, "{text}");
    assert_eq!(
        text.starts_with("The circuit breaker"),
        result.failure == Some(FailureKind::Skipped) && !text.starts_with("Your"),
        "{text}"
    );
    if text.starts_with("The tool is down") {
        assert!(own.iter().any(|event| matches!(event, Event::AttemptFailed(_))), "{text}");
    }
    if text.ends_with("never reaches the model.") {
        assert!(!is_asked_again(later), "{text}");
    }
    if text.ends_with("goes back to the model.") {
        let ending = conversation.runs()[0].outcome.as_ref().unwrap();
        let is_overtaken = matches!(ending, Outcome::Stopped { .. } | Outcome::Failed(Failure::Call));
        assert!(is_asked_again(later) || is_overtaken, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn captions_and_counts_say_only_what_the_events_show(case in cases()) {
        let conversation = case.played().conversation.take();
        (0..conversation.entries().len()).for_each(|position| check_caption(&conversation, position));
        let failed = conversation.entries().iter().filter(|entry| {
            matches!(&entry.event, Event::CallFinished(it) if it.status == Status::Error && it.failure != Some(FailureKind::NotRun))
        });
        let headlines = conversation.runs()[0].iterations.iter().filter_map(|iteration| summary::headline(iteration));
        let counted = |headline: String| headline.split(" · ").find_map(|part| part.strip_suffix(" failed")?.parse::<usize>().ok());
        prop_assert_eq!(headlines.filter_map(counted).sum::<usize>(), failed.count());
    }
}

#[test]
fn a_fault_is_marked_from_the_moment_it_strikes_and_stop_keeps_the_mark() {
    for kind in [FaultKind::Hang, FaultKind::Slow, FaultKind::Stall] {
        let stage =
            Stage::guarded().fault(kind, Trigger::Always).with(|it| it.stop_after = Some(Duration::from_secs(2)));
        let run = stage.ask("Weather in Paris and Tokyo?");
        assert_eq!(run.annotations().injected, [kind]);
        if kind != FaultKind::Stall {
            assert_eq!(summary::headline(&run.iterations[0]).unwrap(), "2 calls · 1 cut short · 1 not run");
        }
    }
}

#[test]
fn an_injected_503_does_not_send_the_user_to_the_server_s_log() {
    let run = Stage::basic().fault(FaultKind::ServerBusy, Trigger::Always).ask("Hi");
    assert_has(explain(&run).unwrap().what_to_try, &["Remove the fault"]);
}

#[test]
fn a_browser_s_exception_and_a_proxy_s_page_stay_out_of_the_sentence() {
    let run = Stage::basic().model([Turn::Status(502, "<html><body>Bad gateway</body></html>".into())]).ask("Hi");
    assert_eq!(explain(&run).unwrap().what_happened, "The model request failed: server busy.");
}

#[test]
fn a_call_that_the_breaker_skips_says_for_how_long() {
    let run =
        Stage::guarded().fault(FaultKind::Outage, Trigger::Always).ask("Weather in Paris, Sydney, Mumbai and London?");
    assert_eq!(summary::breaker_pause(run.calls().nth(3).unwrap()).unwrap(), "tool left alone for another 15 s");
}

#[test]
fn a_follow_up_s_caption_names_the_earlier_messages() {
    let stage = Stage::basic();
    stage.ask("Hi");
    let events = stage.conversation.borrow().entries().len();
    stage.ask("Hello");
    assert_has(
        &caption::latest(&stage.conversation.borrow().after_events(events + 2)).unwrap().text,
        &["earlier messages"],
    );
}

#[test]
fn a_file_that_was_saved_in_mid_run_says_so() {
    let stage = Stage::basic();
    stage.ask("Weather in Paris?");
    let (_, opened) =
        file::read(&file::write("T", &stage.conversation.borrow().after_events(3)), &catalogue()).unwrap();
    assert_has(&explain(&opened.runs()[0]).unwrap().what_happened, &["still going"]);
}

#[test]
fn skip_tells_the_model_one_thing_and_the_run_goes_on_under_any_policy() {
    let stage = Stage::new(Preset::Fragile).defence(Defence::AskMe, true).fault(FaultKind::Outage, Trigger::Always);
    let stage = stage.with(|it| it.choices = vec![Choice::Skip]);
    let run = stage.model([calls("get_weather", json!({ "city": "Paris" })), says("Sorry.")]).ask("Go.");
    let text = told(run.calls().next().unwrap());
    assert!(text.contains("Do not call it again") && !text.contains("Try once more") && run.answer().is_some());
}
