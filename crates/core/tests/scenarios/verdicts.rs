//! A verdict rests on what the trace shows, and never on what the model says.

use rebound_core::config::{Preset, Trigger};
use rebound_core::faults::FaultKind::*;
use rebound_core::trace::Origin;
use rebound_core::verdict::{RecoverySummary, Verdict, VerdictReasons};
use rebound_core::wording::{caption, effects, verdict};
use rebound_eval::export::markdown;
use rebound_harness::stage::*;
use rebound_llm::Invocation;
use serde_json::json;

use crate::writes::{bank, breaking, look, pay};

fn judged(stage: &Stage, question: &str) -> (Verdict, VerdictReasons) {
    stage.ask(question);
    deciding_reasons(&stage.conversation.borrow())
}

fn none() -> VerdictReasons {
    VerdictReasons::default()
}

fn recovered(change: impl FnOnce(&mut RecoverySummary)) -> (Verdict, VerdictReasons) {
    let mut recovery = RecoverySummary { failures: 1, ..RecoverySummary::default() };
    change(&mut recovery);
    (Verdict::Recovered, VerdictReasons { recovery, ..none() })
}

fn payment() -> Invocation {
    Invocation::new("pay", json!({ "account": "Ana" }))
}

fn paid_twice() -> (Verdict, VerdictReasons) {
    (Verdict::Doubtful, VerdictReasons { repeated: vec![(payment(), 2)], ..none() })
}

#[test]
fn a_run_that_only_reads_gets_the_first_verdict_that_applies() {
    let with = |preset, kind, trigger| judged(&Stage::new(preset).fault(kind, trigger), "Weather in London?");
    let lookup = || vec![Invocation::new("get_weather", json!({ "city": "London" }))];
    assert_eq!(with(Preset::Guarded, Slow, Trigger::Always), (Verdict::Clean, none()));
    assert_eq!(with(Preset::Guarded, Flaky, Trigger::First(2)), recovered(|it| (it.failures, it.retries) = (2, 2)));
    assert_eq!(with(Preset::Basic, Outage, Trigger::Always), recovered(|it| it.cached = 1));
    assert_eq!(with(Preset::Guarded, WrongFigure, Trigger::First(1)), recovered(|it| it.corrections = 1));
    assert_eq!(
        with(Preset::Basic, WrongFigure, Trigger::Always),
        (Verdict::Doubtful, VerdictReasons { unverified: 1, ..none() })
    );
    assert_eq!(
        with(Preset::Basic, Crash, Trigger::Always),
        (Verdict::Incomplete, VerdictReasons { unrecovered: lookup(), ..none() })
    );
    assert_eq!(
        with(Preset::Guarded, StaleResult, Trigger::Always),
        (Verdict::Incomplete, VerdictReasons { spoiled: lookup(), ..none() })
    );
    assert_eq!(with(Preset::Fragile, Flaky, Trigger::Always), (Verdict::Unanswered, none()));
}

#[test]
fn a_write_is_judged_by_what_happened_and_not_by_what_the_model_says() {
    let in_doubt = (Verdict::Doubtful, VerdictReasons { in_doubt: vec![payment()], ..none() });
    let not_done = (Verdict::Incomplete, VerdictReasons { unrecovered: vec![payment()], ..none() });
    let cases = [
        (Preset::Basic, ReplyLost, vec![pay(), pay()], paid_twice()),
        (Preset::Guarded, ReplyLost, vec![pay(), pay()], in_doubt),
        (Preset::Guarded, ReplyLost, vec![pay(), look("Ana")], recovered(|it| it.checked = 1)),
        (Preset::Basic, Hang, vec![pay(), look("Ana"), pay()], recovered(|_| ())),
        (Preset::Guarded, Hang, vec![pay(), look("Ana")], not_done.clone()),
        (Preset::Basic, Outage, vec![pay()], not_done),
    ];
    for (preset, kind, turns, expected) in cases {
        let stage = breaking(bank(preset), kind, Trigger::First(1)).model([turns, vec![says("All done.")]].concat());
        assert_eq!(judged(&stage, "Pay Ana."), expected, "{preset:?} {kind:?}");
    }
}

#[test]
fn a_write_that_try_again_repeats_happened_twice_and_one_that_the_user_asks_for_again_did_not() {
    for (origin, expected) in [(Origin::TriedAgain, paid_twice()), (Origin::Asked, (Verdict::Clean, none()))] {
        let mut stage = bank(Preset::Basic).model([pay(), says("Paid."), pay(), says("Paid.")]);
        stage.ask("Pay Ana.");
        stage.origin = origin;
        assert_eq!(judged(&stage, "Pay Ana."), expected);
    }
}

#[test]
fn the_caption_and_the_export_carry_the_verdict_and_the_effects() {
    let stage = breaking(bank(Preset::Basic), ReplyLost, Trigger::First(1)).model([pay(), pay(), says("Paid.")]);
    let run = stage.ask("Pay Ana.");
    let conversation = stage.conversation.take();
    let said = verdict::line(&VerdictReasons::of(conversation.runs()).unwrap());
    let second_payment = effects::change(&run.calls().nth(1).unwrap().side_effects[0].changes[0]);
    assert_has(&caption::latest(&conversation).unwrap().text, &[&said]);
    assert_has(&markdown::write("T", &conversation), &[&said, second_payment.split('{').next().unwrap()]);
}
