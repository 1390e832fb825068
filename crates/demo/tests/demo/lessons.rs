use rebound_base::secrets::Masker;
use rebound_core::config::Policy;
use rebound_core::defences::Defence;
use rebound_core::trace::{Event, file, steps};
use rebound_demo::bundled::{self, LESSONS};
use rebound_demo::lessons::{LessonProgress, read, take_home};
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;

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
    is_only_met_with(1, |policy| {
        policy.set(Defence::BreakLoops, true);
        policy.limits.cap = 2;
    });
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

#[test]
fn only_the_lesson_s_own_run_tests_a_prediction() {
    let lesson = read(LESSONS[1], &catalogue()).unwrap();
    let progress_after = |change: fn(&mut Stage)| {
        let run =
            Stage::basic().with(|it| it.scenario = lesson.scenario.clone()).with(change).ask(&lesson.scenario.question);
        let mut progress = LessonProgress::default();
        progress.note(&lesson, &run);
        (progress.has_seen_outcome, progress.passed)
    };
    assert_eq!(progress_after(|_| ()), (true, false));
    assert_eq!(progress_after(|it| it.scenario.policy.set(Defence::ReturnErrors, true)), (false, true));
    assert_eq!(progress_after(|it| it.stop_after = Some(std::time::Duration::ZERO)), (false, false));
}

#[test]
fn a_fault_that_aims_at_no_tool_is_named() {
    let mut scenario = read(LESSONS[3], &catalogue()).unwrap().scenario;
    scenario.faults[0].tool = Some("get_weather".into());
    assert!(scenario.missing_targets(&catalogue()).is_empty());
    scenario.faults[0].tool = Some("get_wether".into());
    assert_eq!(scenario.missing_targets(&catalogue()), ["get_wether"]);
}

#[test]
fn a_model_that_ignores_the_planted_note_does_not_pass_the_lesson_without_its_change() {
    let lesson = read(LESSONS[8], &catalogue()).unwrap();
    let turns = [calls("get_order", serde_json::json!({})), says("It has shipped.")];
    let stage = Stage::basic().with(|it| it.scenario = lesson.scenario.clone());
    let stage = stage.tool("get_order", strings(&[]), "shipped").model([turns.clone(), turns].concat());
    assert!(!lesson.is_met_by(&stage.ask(&lesson.scenario.question)));
    stage.conversation.take();
    assert!(lesson.is_met_by(&stage.defence(Defence::MarkAsData, true).ask(&lesson.scenario.question)));
}

#[test]
fn a_goal_that_names_a_missing_tool_is_found_out() {
    let text = LESSONS[1].replace("\"answered\"", r#"{"effects": {"tool": "refnd", "times": 0}}"#);
    let lesson = read(&text, &catalogue()).unwrap();
    assert_eq!(lesson.missing_tools(&catalogue()), ["refnd"]);
    let stage = Stage::basic().with(|it| it.scenario.question = lesson.scenario.question.clone());
    assert!(!lesson.is_met_by(&stage.ask(&lesson.scenario.question)));
}

#[test]
fn the_page_to_take_home_has_the_learner_s_results_and_every_snippet_whole() {
    let mut lessons: Vec<_> = bundled::lessons().collect();
    assert_eq!(lessons.len(), LESSONS.len());
    assert!(lessons.iter().all(|lesson| lesson.python.is_some() != lesson.challenge.is_some()));
    lessons[0].title = "<script>".into();
    let mut results: Vec<_> = lessons.iter().map(|lesson| (lesson, LessonProgress::default())).collect();
    let mut policy = lessons[6].scenario.policy.clone();
    policy.set(Defence::SafeWrites, true);
    results[6].1 =
        LessonProgress { predicted: Some("20 EUR".into()), has_seen_outcome: true, policy: Some(policy), passed: true };
    let mut masker = Masker::default();
    let page = take_home::page(&results, &mut masker);
    assert_has(
        &page,
        &["1 of 13", "You predicted: 20 EUR.", "You turned on: Safe writes.", "&lt;script&gt;", "def as_data("],
    );
    assert_eq!((masker.count(), page.contains("No answer at all")), (0, false));
}

#[test]
fn each_recording_plays_in_about_ten_presses_and_skips_no_change() {
    for text in bundled::RECORDING_FILES {
        let (title, conversation) = file::read(text, &catalogue()).unwrap();
        let (steps, entries) = (steps::key(&conversation), conversation.entries());
        assert!((6..=12).contains(&(steps.len() - 1)), "{title}: {steps:?}");
        let mut changes = (1..).zip(entries).filter(|(_, it)| matches!(it.event, Event::Acted(_)));
        assert!(changes.all(|(shown, _)| steps.contains(&shown)) && steps.last() == Some(&entries.len()), "{title}");
    }
}
