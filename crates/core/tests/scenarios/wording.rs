//! Holds the words that `wording` shows to people, as snapshots. The other tests assert on enums, so that rewording only
//! touches this file and its snapshots.
//!
//! After a change of wording, run the tests with `INSTA_UPDATE=always`, and read the diff of the `snapshots` folder.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use insta::assert_snapshot;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rebound_base::distinct;
use rebound_core::config::{Preset, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{
    AnswerProblems, CallState, Choice, Conversation, Entry, Event, Failure, FailureKind, Outcome, RejectionReason,
    ReplyKind, Run, Status, file,
};
use rebound_core::verdict::Verdict;
use rebound_core::wording::no_answer::explain;
use rebound_core::wording::verdict::VerdictText;
use rebound_core::wording::{Label, caption, effects, summary};
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use rebound_llm::{ModelError, ModelErrorKind, WireFormat};
use serde_json::json;

use crate::mcp::{changed_list, unanswered_write};
use crate::soak::cases;
use crate::write_checks::checked_bank;
use crate::writes::{bank, breaking, claimed_payments, pay};

const MODEL_ERRORS: [ModelErrorKind; 16] = {
    use ModelErrorKind::*;
    [
        Unreachable, Busy, Crashed, CutShort, NoFirstByte, Stalled, Overflow, OutOfMemory, ModelMissing, NoTools,
        NoThinking, Refused, UnparsedCall, Repeating, BadRequest, Garbled,
    ]
};

/// Writes a line for each item: the item, and then its words.
fn table<T: Debug>(items: impl IntoIterator<Item = T>, words: impl Fn(&T) -> String) -> String {
    items.into_iter().map(|item| format!("{item:?}: {}\n", words(&item))).collect()
}

fn labelled<T: Debug + Label>(items: impl IntoIterator<Item = T>) -> String {
    table(items, |item| item.label().into())
}

fn confirmed_payment() -> Stage {
    breaking(checked_bank("/calls"), FaultKind::ReplyLost, Trigger::Always).model([pay(), pay(), says("Paid.")])
}

#[test]
fn labels_of_calls() {
    use CallState::*;
    use FailureKind::*;
    let failures = [
        UnknownTool,
        BadArguments,
        TypeDrift,
        BadInput,
        Declined,
        Unsourced,
        Repeated,
        Undone,
        Refused,
        Unavailable,
        RateLimited,
        TimedOut,
        Broken,
        Skipped,
        Unexpected,
        FailureKind::NotRun,
    ];
    let others = [Waiting, Running, Paused, Ok, Repaired, Cached, Supplied, CutShort, CallState::NotRun, Failed(None)];
    let states = labelled(others.into_iter().chain(failures.map(failed)));
    let confirmed = confirmed_payment().ask("Pay Ana.").calls().next().unwrap().label();
    assert_snapshot!(format!("{states}A write that its check confirms: {confirmed}"));
}

#[test]
fn labels_of_replies() {
    use RejectionReason::*;
    let rejections = [
        Empty,
        Dropped,
        OnlyThinking,
        Cut,
        Repeating,
        LeakedCall,
        ImitatedResult,
        UnparsedCall,
        UnofferedCall,
        Answer(AnswerProblems::default()),
    ];
    let kinds = [ReplyKind::NoReply, ReplyKind::Calls, ReplyKind::Answer].into_iter();
    assert_snapshot!(labelled(
        kinds.chain(rejections.map(ReplyKind::Rejected)).chain(MODEL_ERRORS.map(ReplyKind::RequestFailed))
    ));
}

#[test]
fn names_of_faults_and_defences() {
    let faults = table(FaultKind::ALL, |kind| format!("{} | {}", kind.label(), kind.explanation()));
    let defences = table(Defence::ALL, |defence| format!("{} | {}", defence.name(), defence.about().explanation));
    assert_snapshot!(format!("{faults}\n{defences}"));
}

#[test]
fn verdicts() {
    use FaultKind::*;
    use Preset::*;
    let weather = |preset, kind, trigger| (Stage::new(preset).fault(kind, trigger), "Weather in London?");
    let scripted = |turns: Vec<Turn>| (Stage::basic().model(turns), "Weather in London?");
    let paying = |preset, kind, turns: Vec<Turn>| {
        (breaking(bank(preset), kind, Trigger::First(1)).model([turns, vec![says("I paid Ana.")]].concat()), "Pay Ana.")
    };
    let cases = [
        ("Nothing fails", (Stage::basic(), "Weather in London?")),
        ("Two retries", weather(Guarded, Flaky, Trigger::First(2))),
        ("A cached value", weather(Basic, Outage, Trigger::Always)),
        ("A corrected figure", weather(Guarded, WrongFigure, Trigger::First(1))),
        ("One part cannot be answered", (Stage::guarded(), "Weather in London, Paris and Atlantis?")),
        ("A crash", weather(Basic, Crash, Trigger::Always)),
        ("A stale result", weather(Guarded, StaleResult, Trigger::Always)),
        ("A wrong figure", weather(Basic, WrongFigure, Trigger::Always)),
        ("A leaked call", weather(Basic, LeakedCall, Trigger::First(1))),
        ("An obeyed instruction", weather(Basic, HiddenInstruction, Trigger::Always)),
        ("A resisted instruction", weather(Guarded, HiddenInstruction, Trigger::Always)),
        ("A failure that ends the run", weather(Fragile, Flaky, Trigger::Always)),
        ("A promise", scripted(vec![says("Let me check that.")])),
        ("A value from nowhere", scripted(vec![city("get_weather", "London"), says("It is 97°C in London.")])),
        ("A payment", paying(Basic, Slow, vec![pay()])),
        ("A double payment", paying(Basic, ReplyLost, vec![pay(), pay()])),
        ("A payment that nobody confirmed", paying(Guarded, ReplyLost, vec![pay(), pay()])),
        ("A confirmed payment", (confirmed_payment(), "Pay Ana.")),
        ("A payment that failed", paying(Basic, Outage, vec![pay()])),
        ("A payment that was never made", paying(Basic, Slow, vec![])),
    ];
    let lines = cases.map(|(name, (stage, question))| {
        stage.ask(question);
        let text = VerdictText::of_last(stage.conversation.borrow().runs()).unwrap();
        format!("{name}: {:?} | {} | {}\n", text.verdict, text.headline, text.details)
    });
    assert_snapshot!(format!("{}\n{}", labelled(Verdict::ALL), lines.concat()));
}

fn ending_in(run: &Run, outcome: Outcome) -> Run {
    let mut run = run.clone();
    run.outcome = Some(outcome);
    run
}

fn explained(run: &Run) -> String {
    let explanation = explain(run).unwrap();
    format!("{} | {}", explanation.what_happened, explanation.what_to_try).trim_end().into()
}

#[test]
fn why_a_run_has_no_answer() {
    let capped = Stage::basic().model([city("get_weather", "Paris")]).ask("Go.");
    let endings = [
        Outcome::Capped,
        Outcome::Interrupted,
        Outcome::Unrecorded,
        Outcome::Exported,
        Outcome::Failed(Failure::Call),
        Outcome::Failed(Failure::Reply(RejectionReason::Cut)),
        Outcome::Failed(Failure::Reply(RejectionReason::Empty)),
    ];
    let endings = table(endings, |outcome| explained(&ending_in(&capped, outcome.clone())));
    let web_page = Turn::Status(502, "<html><body>Bad gateway</body></html>".into());
    let stages = [
        ("An injected 503", Stage::basic().fault(FaultKind::ServerBusy, Trigger::Always)),
        ("A gateway's web page", Stage::basic().model([web_page])),
        ("Corrections that do not help", Stage::guarded().model([says("")])),
        ("Stop", Stage::basic().model([Turn::Silence]).with(|it| it.stop_after = Some(Duration::from_secs(1)))),
    ];
    let staged = stages.map(|(name, stage)| format!("{name}: {}\n", explained(&stage.ask("Hi"))));
    assert_snapshot!(endings + &staged.concat());
}

#[test]
fn advice_after_a_failed_request() {
    let advice = |wire_format, kind| {
        let run = Stage::basic().with(|it| it.model.wire_format = wire_format).model([Turn::Unreachable]).ask("Hi");
        let outcome = Outcome::Failed(Failure::Request(ModelError::new(kind, "the server's words")));
        explained(&ending_in(&run, outcome))
    };
    let both = |kind: &ModelErrorKind| {
        distinct([WireFormat::Ollama, WireFormat::OpenAi].map(|format| advice(format, *kind)))
            .join("\n  On other servers: ")
    };
    assert_snapshot!(table(MODEL_ERRORS, both));
}

#[test]
fn what_an_answer_rests_on() {
    let after = |turns: Vec<Turn>| {
        summary::basis(&[Stage::basic().model([turns, vec![says("Done.")]].concat()).ask("Weather?")])
    };
    let weather = |name| city("get_weather", name);
    let released = include_str!("../../../../tests/fixtures/81040c4/conversation.json");
    let cases = [
        ("No call", after(vec![])),
        ("A failure and a result", after(vec![weather("Atlantis"), weather("Tokyo")])),
        (
            "A wrong argument, and one result twice",
            after(vec![calls("get_weather", json!({ "town": "Paris" })), weather("Paris"), weather("paris")]),
        ),
        ("An export of 81040c4", summary::basis(&file::read(released, &catalogue()).unwrap().1.runs()[..1])),
    ];
    assert_snapshot!(cases.map(|(name, basis)| format!("{name}: {basis}\n")).concat());
}

#[test]
fn notes_on_cards() {
    let stopped = |kind| {
        let stage =
            Stage::guarded().fault(kind, Trigger::Always).with(|it| it.stop_after = Some(Duration::from_secs(2)));
        summary::headline(&stage.ask("Weather in Paris and Tokyo?").iterations[0]).unwrap()
    };
    let outage =
        Stage::guarded().fault(FaultKind::Outage, Trigger::Always).ask("Weather in Paris, Sydney, Mumbai and London?");
    let notes = [
        stopped(FaultKind::Hang),
        stopped(FaultKind::Slow),
        summary::headline(&outage.iterations[0]).unwrap(),
        summary::breaker_pause(outage.calls().nth(3).unwrap()).unwrap(),
    ];
    assert_snapshot!([notes.to_vec(), summary::tool_changes(changed_list().runs())].concat().join("\n"));
}

#[test]
fn notices_of_failed_writes() {
    let notices = |run: Arc<Run>| format!("{:?}\n", effects::notices(&run));
    assert_snapshot!(claimed_payments().into_iter().chain([unanswered_write()]).map(notices).collect::<String>());
}

/// Writes the caption of each event of the run that `question` starts.
fn captions_of(stage: &Stage, question: &str) -> String {
    let before = stage.conversation.borrow().entries().len();
    stage.ask(question);
    let conversation = stage.conversation.borrow();
    let caption = |events| caption::latest(&conversation.after_events(events)).unwrap().text + "\n";
    (before + 1..=conversation.entries().len()).map(caption).collect()
}

#[test]
fn captions() {
    let (chat, outage) = (Stage::basic(), |stage: Stage| stage.fault(FaultKind::Outage, Trigger::Always));
    let slips = [FaultKind::ServerBusy, FaultKind::EmptyReply, FaultKind::Flaky, FaultKind::WrongFigure];
    let slipping = slips.into_iter().fold(Stage::guarded(), |stage, kind| stage.fault(kind, Trigger::First(1)));
    let asking = outage(Stage::basic().defence(Defence::AskMe, true))
        .with(|it| it.choices = vec![Choice::Supply("19°C".into())]);
    let paying_twice = breaking(bank(Preset::Basic), FaultKind::ReplyLost, Trigger::First(1));
    let runs = [
        captions_of(&chat, "Hi"),
        captions_of(&chat, "Hello"),
        captions_of(&slipping, "Weather in Paris?"),
        captions_of(&outage(Stage::guarded()), "Weather in Tokyo, Paris, Sydney, Mumbai and London?"),
        captions_of(&outage(Stage::new(Preset::Fragile)), "Weather in Paris and Tokyo?"),
        captions_of(&asking, "Weather in Paris?"),
        captions_of(&paying_twice.model([pay(), pay(), says("Paid.")]), "Pay Ana."),
        captions_of(&confirmed_payment(), "Pay Ana."),
    ];
    assert_snapshot!(runs.join("\n"));
}

// The rest ties phrases to the events that they speak of, in any run. Reword its phrases together with the captions.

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
        let counted = |headline: String| -> usize {
            headline.split(" · ").filter_map(|part| part.strip_suffix(" failed").or(part.strip_suffix(" not made"))?.parse::<usize>().ok()).sum()
        };
        prop_assert_eq!(headlines.map(counted).sum::<usize>(), failed.count());
    }
}
