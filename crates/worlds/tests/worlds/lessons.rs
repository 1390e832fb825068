use rebound_core::lab::lesson::read;
use rebound_core::scenario::{Defence, Policy};
use rebound_worlds::sample::catalogue;
use rebound_worlds::shipped::LESSONS;

use super::stage::*;

#[track_caller]
fn is_only_met_with(number: usize, change: impl FnOnce(&mut Policy)) {
    let lesson = read(LESSONS[number - 1], &catalogue()).unwrap();
    let mut stage = Stage::basic().with(|it| it.scenario = lesson.scenario.clone());
    assert!(!lesson.is_met_by(&stage.ask(&lesson.scenario.question)));
    stage.conversation.take();
    change(&mut stage.scenario.policy);
    assert!(lesson.is_met_by(&stage.ask(&lesson.scenario.question)));
}

#[test]
fn the_cap() {
    is_only_met_with(1, |policy| policy.limits.cap = 5);
    is_only_met_with(1, |policy| policy.set(Defence::BreakLoops, true));
}

#[test]
fn returning_errors() {
    is_only_met_with(2, |policy| policy.set(Defence::ReturnErrors, true));
}

#[test]
fn malformed_calls() {
    is_only_met_with(3, |policy| policy.set(Defence::CoerceTypes, true));
}

#[test]
fn helpful_errors() {
    is_only_met_with(4, |policy| policy.set(Defence::HelpfulErrors, true));
}

#[test]
fn outages() {
    is_only_met_with(5, |policy| {
        policy.defences.extend([Defence::Retry, Defence::FallBack, Defence::CircuitBreaker, Defence::AskMe])
    });
}

#[test]
fn checking_the_answer() {
    is_only_met_with(6, |policy| policy.set(Defence::CheckAnswer, true));
}

#[test]
fn an_instructor_s_slip_is_named() {
    assert_has(
        &read(&LESSONS[1].replace("\"answered\"", "\"answerd\""), &catalogue()).unwrap_err().to_string(),
        &["answerd", "line"],
    );
    assert_has(
        &read(&LESSONS[1].replacen("No answer at all", "None", 1), &catalogue()).unwrap_err().to_string(),
        &["not one of the options"],
    );
}
