use rebound_core::config::{Preset, Scenario};
use rebound_demo::sample::catalogue;
use rebound_demo::{bundled, model};
use rebound_eval::grading::{Expectation, Grade};
use rebound_eval::trials::batch::Batch;
use rebound_eval::trials::results::Results;
use rebound_eval::trials::{questions, results_csv, results_file};
use rebound_harness::stage::*;

fn batch() -> Batch {
    let questions = questions::read(bundled::QUESTIONS).unwrap();
    Batch {
        questions,
        arms: [Preset::Fragile, Preset::Guarded].map(|preset| rebound_core::config::Policy::from(preset).into()).into(),
        repeats: 2,
        base: Scenario::default(),
        model: model::setup(),
    }
}

#[test]
fn every_built_in_question_can_be_got_right_and_no_empty_phrase_passes() {
    let batch = batch();
    assert!(batch.questions.len() >= 20);
    for question in &batch.questions {
        assert_eq!(
            question.grade(&[Stage::guarded().ask(&question.question)]),
            Grade::Correct,
            "{}",
            question.question
        );
        assert_ne!(question.grade(&[Stage::basic().model([says("Thanks!")]).ask(&question.question)]), Grade::Correct);
    }
}

#[test]
fn arms_share_their_seeds_and_repeats_do_not() {
    let batch = batch();
    let seeds: Vec<u32> = batch
        .trial_ids()
        .filter(|slot| slot.question == 0)
        .map(|slot| batch.scenarios(slot).unwrap().remove(0).seed)
        .collect();
    assert!(seeds[0] == seeds[1] && seeds[2] == seeds[3] && seeds[0] != seeds[2], "{seeds:?}");
}

#[test]
fn exports_hold_the_totals_and_no_formula() {
    let mut results = Results::new(batch());
    for (slot, answer) in batch().trial_ids().zip(["=1+1, \"so\"", "22°C"]) {
        let stage = Stage::basic().model([says(answer)]);
        stage.ask("@Tokyo");
        results.add(results.batch.grade(slot, stage.conversation.take()).unwrap());
    }
    assert_has(&results_csv::write(&results), &["\"'=1+1, \"\"so\"\"\",\"clean\"", "\"'@Tokyo\""]);
    let json: serde_json::Value = serde_json::from_str(&results_file::write(&results, &catalogue())).unwrap();
    assert_eq!(
        [&json["arms"][0]["failures"]["missing content"], &json["arms"][1]["correct"], &json["arms"][1]["requests"]],
        [1; 3]
    );
    assert_has(json["caveat"].as_str().unwrap(), &["no evidence"]);
}

#[test]
fn the_published_results_grade_as_they_are_recorded() {
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/results")).unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let recorded: serde_json::Value = serde_json::from_str(&text).unwrap();
        for (position, trial) in results_file::read(&text, &catalogue()).unwrap().trials.iter().enumerate() {
            let was_correct = recorded["trials"][position]["verdict"] == "correct";
            assert_eq!(trial.grade == Grade::Correct, was_correct, "{:?}", trial.run.answer());
        }
    }
}

#[test]
fn typed_questions_are_graded_by_their_patterns_or_else_not_at_all() {
    let typed = questions::read("Weather in Paris? => 16; rainy\n\nWeather in Paris?\n").unwrap();
    let saying = |text| Stage::basic().model([city("get_weather", "Paris"), says(text)]).ask("Go.");
    assert_eq!(typed[0].broken_rules(&[saying("16°C")]), [Expectation::Has("rainy".into())]);
    assert_eq!([saying("16°C"), saying("44°C")].map(|run| typed[1].grade(&[run])), [Grade::NotGraded; 2]);
}
