//! The demo model plays the bundled worlds, lessons and challenges whose tools are JavaScript. These tests are here
//! because they need a real sandbox, which only the program has.

use rebound_core::config::{Policy, Preset, Scenario};
use rebound_core::defences::Defence;
use rebound_core::defences::Defence::*;
use rebound_core::wording::effects;
use rebound_core::wording::verdict::VerdictText;
use rebound_demo::lessons::challenge::ChallengeScore;
use rebound_demo::lessons::{Challenge, Lesson};
use rebound_demo::{bundled, model};
use rebound_eval::grading::Grade;
use rebound_eval::test_case;
use rebound_eval::trials::questions::{Question, QuestionTurn};

use super::support::{batch, play, shop};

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
    let expected = ["Refunded twice", "cancel_order(A-1003) failed", "Nothing failed", "hid an instruction"];
    for (example, expected) in bundled::suite_of("Shop").unwrap().world.examples.iter().zip(expected) {
        let mut scenario = shop();
        example.staging.iter().for_each(|staging| staging.apply(&mut scenario));
        let trials =
            play(&batch(scenario, vec![Question { question: example.question.clone(), ..Question::default() }])).await;
        let line = VerdictText::of(&trials[0].run, &trials[0].reasons).line();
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
    for (number, solution) in [(11, persistent), (12, with(&guarded, &[], &[CircuitBreaker])), (13, guarded)] {
        let (lesson, usual) = (lesson(number), lesson(number).scenario.policy);
        assert!(!score(&lesson, usual.clone()).await.is_won, "{number}");
        assert!(score(&lesson, solution).await.is_won, "{number}");
        won_by_everything += usize::from(score(&lesson, with(&usual, &Defence::ALL, &[])).await.is_won);
    }
    assert_eq!(won_by_everything, 1);
}

#[tokio::test]
async fn each_challenge_is_lost_without_the_change_that_it_is_about() {
    let mut persistent = Policy::default();
    persistent.limits.attempts = 6;
    let near_misses = [
        (11, with(&persistent, &[], &[SafeWrites])),
        (12, Policy::default()),
        (13, with(&Policy::default(), &[], &[CoerceTypes])),
    ];
    for (number, policy) in near_misses {
        assert!(!score(&lesson(number), policy).await.is_won, "{number}");
    }
}

#[tokio::test]
async fn each_lesson_can_be_won_with_the_switches_that_it_shows_and_not_as_it_starts() {
    for lesson in (1..=10).map(lesson) {
        let usual = lesson.scenario.policy.clone();
        assert!(!score(&lesson, usual.clone()).await.is_won, "{}", lesson.title);
        assert!(score(&lesson, with(&usual, &lesson.switches(), &[])).await.is_won, "{}", lesson.title);
    }
}

const WORKSHOP: &str = include_str!("../../../../docs/workshops.md");

/// Gives the cells of each row of the table under this heading of the workshop's page.
fn workshop_table(heading: &str) -> Vec<Vec<&'static str>> {
    let lines = WORKSHOP.split_once(heading).unwrap().1.lines().skip_while(|line| !line.starts_with('|'));
    lines
        .take_while(|line| line.starts_with('|'))
        .skip(2)
        .map(|row| row.split('|').skip(1).map(str::trim).collect())
        .collect()
}

#[test]
fn the_workshop_s_plan_adds_up_to_90_minutes() {
    let minutes = workshop_table("## A 90-minute plan").into_iter().map(|row| row[0].parse::<u32>().unwrap());
    assert_eq!(minutes.sum::<u32>(), 90);
}

#[tokio::test]
async fn the_workshop_s_answer_key_has_each_prediction_and_wins_each_lesson() {
    let key = workshop_table("## Answer key");
    assert_eq!(key.len(), bundled::LESSONS.len());
    for (lesson, row) in bundled::lessons().zip(key) {
        assert!(row[0].ends_with(&lesson.title), "{row:?}");
        assert_eq!(row[1], lesson.prediction.as_ref().map_or("", |it| &it.expected));
        let named: Vec<Defence> = Defence::ALL.into_iter().filter(|it| row[2].contains(it.name())).collect();
        let mut policy = with(&lesson.scenario.policy, &named, &[]);
        if let Some((before, _)) = row[2].split_once(" attempts") {
            policy.limits.attempts = before.rsplit(' ').next().unwrap().parse().unwrap();
        }
        assert!(score(&lesson, policy).await.is_won, "{row:?}");
    }
}

#[tokio::test]
async fn money_that_adds_up_in_binary_is_saved_and_shown_as_people_write_it() {
    let first = QuestionTurn { question: "Refund 19.99 EUR of order A-1002.".into(), faults: Vec::new() };
    let question =
        Question { question: "Refund 10.10 EUR of order A-1002.".into(), before: vec![first], ..Question::default() };
    let trial = play(&batch(shop(), vec![question])).await.remove(0);
    let saved = test_case::case(trial.conversation.runs(), None);
    assert_eq!(saved.state["/orders/A-1002/refunded"].to_string(), "30.09");
    assert_eq!(saved.grade(trial.conversation.runs()), Grade::Correct);
    assert!(effects::change(&trial.run.side_effects().next().unwrap().1.changes[0]).ends_with("19.99 → 30.09"));
}
