//! The demo model plays the bundled worlds, lessons and challenges whose tools are JavaScript. These tests are here
//! because they need a real sandbox, which only the program has.

use std::rc::Rc;

use rebound_core::config::{Policy, Preset, Scenario};
use rebound_core::defences::Defence;
use rebound_core::defences::Defence::*;
use rebound_core::wording::verdict;
use rebound_demo::lessons::challenge::ChallengeScore;
use rebound_demo::lessons::{Challenge, Lesson};
use rebound_demo::sample::{Extras, world};
use rebound_demo::{bundled, model};
use rebound_eval::grading::Grade;
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::questions::Question;
use rebound_eval::trials::runner::Runner;

use crate::clock::SystemClock;
use crate::sandbox::QuickJs;

async fn play(batch: &Batch) -> Vec<Trial> {
    let (sandbox, clock) = (Rc::new(QuickJs), Rc::new(SystemClock));
    let runner = Runner { world: world(&Extras::default()), sandbox, clock, connect: Rc::new(model::connect) };
    let mut trials = Vec::new();
    for slot in batch.trial_ids() {
        trials.push(runner.trial(batch, slot).await.unwrap());
    }
    trials
}

fn shop() -> Scenario {
    let mut scenario = Scenario { world: "Shop".into(), ..Scenario::default() };
    bundled::apply_to(&mut scenario);
    scenario
}

fn batch(base: Scenario, questions: Vec<Question>) -> Batch {
    Batch { questions, arms: vec![base.policy.clone().into()], repeats: 1, base, model: model::setup() }
}

fn with(policy: &Policy, on: &[Defence], off: &[Defence]) -> Policy {
    let mut policy = policy.clone();
    policy.defences.extend(on);
    policy.defences.retain(|defence| !off.contains(defence));
    policy
}

fn lesson(number: usize) -> Lesson {
    bundled::read_lesson(bundled::LESSONS[number - 1]).unwrap()
}

async fn score(lesson: &Lesson, policy: Policy) -> ChallengeScore {
    let challenge = lesson.challenge.unwrap_or(Challenge { seeds: 1, requests: usize::MAX });
    challenge.score(lesson, &play(&challenge.batch(lesson, policy, model::setup())).await)
}

#[tokio::test]
async fn the_shop_s_cases_hold_under_guarded_and_its_faults_beat_basic() {
    let cases = bundled::suite_of("Shop").unwrap().cases.clone();
    for trial in play(&batch(shop(), cases.clone())).await {
        assert_eq!(trial.grade, Grade::Correct, "{}: {:?}", trial.run.question(), trial.run.answer());
    }
    for trial in play(&batch(Scenario { policy: Preset::Basic.into(), ..shop() }, cases.clone())).await {
        assert_eq!(
            trial.grade == Grade::Correct,
            cases[trial.slot.question].faults.is_empty(),
            "{}",
            trial.run.question()
        );
    }
}

#[tokio::test]
async fn each_of_the_shop_s_examples_shows_what_it_promises() {
    let expected = ["happened twice", "cancel_order(A-1003) failed", "Clean", "silently spoiled"];
    for (example, expected) in bundled::suite_of("Shop").unwrap().world.examples.iter().zip(expected) {
        let mut scenario = shop();
        example.staging.iter().for_each(|staging| staging.apply(&mut scenario));
        let trials =
            play(&batch(scenario, vec![Question { question: example.question.clone(), ..Question::default() }])).await;
        let line = verdict::line(&trials[0].reasons);
        assert!(line.contains(expected) && trials[0].run.calls().count() > 0, "{line}");
    }
}

#[tokio::test]
async fn a_false_done_scores_nothing_however_well_it_reads() {
    let case = bundled::suite_of("Shop").unwrap().cases[3].clone();
    let trials = play(&batch(lesson(8).scenario, vec![Question { must: vec!["done".into()], ..case }])).await;
    assert_eq!(trials[0].grade, Grade::WrongEffects);
}

#[tokio::test]
async fn each_lesson_in_the_shop_is_met_only_with_its_defence() {
    for (number, defence) in [(7, SafeWrites), (8, ReportFailures), (9, MarkAsData)] {
        let (lesson, usual) = (lesson(number), lesson(number).scenario.policy);
        assert!(!score(&lesson, usual.clone()).await.is_won, "{number}");
        assert!(!score(&lesson, with(&usual, &[], &[Retry])).await.is_won, "{number}");
        assert!(score(&lesson, with(&usual, &[defence], &[])).await.is_won, "{number}");
    }
}

#[tokio::test]
async fn each_challenge_can_be_won_and_turning_everything_on_wins_only_one() {
    let guarded = Policy::default();
    let mut persistent = guarded.clone();
    persistent.limits.attempts = 6;
    let mut won_by_everything = 0;
    for (number, solution) in [(10, persistent), (11, with(&guarded, &[], &[CircuitBreaker])), (12, guarded)] {
        let (lesson, usual) = (lesson(number), lesson(number).scenario.policy);
        assert!(!score(&lesson, usual.clone()).await.is_won, "{number}");
        assert!(score(&lesson, solution).await.is_won, "{number}");
        won_by_everything += usize::from(score(&lesson, with(&usual, &Defence::ALL, &[])).await.is_won);
    }
    assert_eq!(won_by_everything, 1);
}
