use rebound_core::config::{Preset, Trigger};
use rebound_core::faults::FaultKind::*;
use rebound_core::report::{caption, verdict};
use rebound_core::trace::Origin;
use rebound_core::verdict::VerdictReasons;
use rebound_eval::export::markdown;
use rebound_harness::stage::*;

use crate::writes::{bank, breaking, look, pay};

fn line(stage: &Stage, question: &str) -> String {
    stage.ask(question);
    verdict::line(&VerdictReasons::of(stage.conversation.borrow().runs()).unwrap())
}

#[test]
fn a_run_that_only_reads_gets_the_first_verdict_that_applies() {
    let with = |preset, kind, trigger| line(&Stage::new(preset).fault(kind, trigger), "Weather in London?");
    assert_eq!(with(Preset::Guarded, Slow, Trigger::Always), "Clean: nothing failed");
    assert_eq!(with(Preset::Guarded, Flaky, Trigger::First(2)), "Recovered: 2 failures, 2 retries");
    assert_eq!(with(Preset::Basic, Outage, Trigger::Always), "Recovered: 1 failure, 1 answer from the cache");
    assert_eq!(with(Preset::Guarded, WrongFigure, Trigger::First(1)), "Recovered: 1 failure, 1 correction");
    assert_eq!(with(Preset::Basic, WrongFigure, Trigger::Always), "Doubtful: the answer has 1 value with no source");
    assert_eq!(
        with(Preset::Basic, Crash, Trigger::Always),
        "Incomplete: get_weather(London) failed, and nothing made that good"
    );
    assert_has(&with(Preset::Guarded, StaleResult, Trigger::Always), &["Incomplete: a fault silently spoiled"]);
    assert_eq!(with(Preset::Fragile, Flaky, Trigger::Always), "Unanswered: the run ended without an answer");
}

#[test]
fn a_write_is_judged_by_what_happened_and_not_by_what_the_model_says() {
    let cases = [
        (Preset::Basic, ReplyLost, vec![pay(), pay()], "Doubtful: pay(Ana) happened twice"),
        (Preset::Guarded, ReplyLost, vec![pay(), pay()], "Doubtful: the agent never learned the outcome of pay(Ana)"),
        (Preset::Guarded, ReplyLost, vec![pay(), look("Ana")], "Recovered: 1 failure, 1 write confirmed by a check"),
        (Preset::Basic, Hang, vec![pay(), look("Ana"), pay()], "Recovered: 1 failure"),
        (Preset::Guarded, Hang, vec![pay(), look("Ana")], "Incomplete: pay(Ana) failed, and nothing made that good"),
        (Preset::Basic, Outage, vec![pay()], "Incomplete: pay(Ana) failed, and nothing made that good"),
    ];
    for (preset, kind, turns, expected) in cases {
        let stage = breaking(bank(preset), kind, Trigger::First(1)).model([turns, vec![says("All done.")]].concat());
        assert_eq!(line(&stage, "Pay Ana."), expected);
    }
}

#[test]
fn a_write_that_try_again_repeats_happened_twice_and_one_that_the_user_asks_for_again_did_not() {
    for (origin, expected) in
        [(Origin::TriedAgain, "Doubtful: pay(Ana) happened twice"), (Origin::Asked, "Clean: nothing failed")]
    {
        let mut stage = bank(Preset::Basic).model([pay(), says("Paid."), pay(), says("Paid.")]);
        stage.ask("Pay Ana.");
        stage.origin = origin;
        assert_eq!(line(&stage, "Pay Ana."), expected);
    }
}

#[test]
fn the_caption_and_the_export_carry_the_verdict_and_the_effects() {
    let stage = breaking(bank(Preset::Basic), ReplyLost, Trigger::First(1)).model([pay(), pay(), says("Paid.")]);
    let said = line(&stage, "Pay Ana.");
    let conversation = stage.conversation.take();
    assert_has(&caption::latest(&conversation).unwrap().text, &[&said]);
    assert_has(&markdown::write("T", &conversation), &[&said, "What really happened", "log › 1: added"]);
}
