use rebound_core::config::{Preset, Scenario};
use rebound_demo::sample::catalogue;
use rebound_demo::{bundled, model};
use rebound_eval::grading::{Grade, Period, descriptions, matches};
use rebound_eval::trials::batch::Batch;
use rebound_eval::trials::results::Results;
use rebound_eval::trials::statistics::{Score, pass_k, wilson};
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

/// The first four are the worked examples in Newcombe (1998), "Two-sided confidence intervals for the single proportion".
#[test]
fn wilson_intervals_match_published_values() {
    for (successes, trials, low, high) in [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0.0, 0.1611),
        (1, 29, 0.0061, 0.1718),
        (20, 20, 0.8389, 1.0),
    ] {
        let found = wilson(successes, trials);
        assert!((found.0 - low).abs() < 5e-5 && (found.1 - high).abs() < 5e-5, "{successes} of {trials}: {found:?}");
    }
}

#[test]
fn pass_k_matches_a_count_of_subsets() {
    let successes = [5, 3, 0, 4];
    let found = pass_k(&successes.map(|correct| Score { correct, trials: 5 }));
    assert_eq!(found.len(), 5);
    for (k, chance) in (1..).zip(found) {
        let subsets: Vec<u32> = (0..32u32).filter(|subset| subset.count_ones() == k).collect();
        let all_right: usize =
            successes.iter().map(|correct| subsets.iter().filter(|subset| **subset < 1 << correct).count()).sum();
        assert!((chance - all_right as f64 / subsets.len() as f64 / 4.0).abs() < 1e-12, "k = {k}");
    }
}

#[test]
fn patterns_match_whole_words_and_numbers() {
    let cases = [
        ("14", "It is 14°C.", true),
        ("14", "It is 140 or 14.5.", false),
        ("9,898.73", "**9898.73** JPY", true),
        ("92", "92.00 EUR", true),
        ("sao paulo", "São Paulo", true),
        ("# °c", "about 25°C", true),
        ("{cannot}", "I don't know it.", true),
        ("{cannot}", "Nothing is nicer.", false),
        ("{time:Asia/Tokyo}", "9:00 PM", true),
        ("{time:Asia/Tokyo}", "9:00 AM", false),
        ("{weekday:Asia/Tokyo}", "Wednesday", true),
        ("92 EUR", "92.00 EUR", true),
        ("108.7", "108.70 USD", true),
        ("108.70", "108.7 USD", true),
        ("14", "-14°C", false),
        ("22 °C", "−22 °C", false),
        ("-5", "−5°C", true),
        ("-42.5", "You have -$42.50.", true),
        ("16", "From 14-16 degrees.", true),
        ("22", "I could not get it on 2026-12-22", false),
        ("2026-12-22", "On 2026-12-22.", true),
        ("{time:Europe/London}", "1:00 AM", false),
        ("{time:Europe/London}", "13:00:19", true),
        ("{cannot}", "Warm, with no rain", false),
        ("{cannot}", "The lookup failed", true),
        ("{cannot} find", "I cannot find it", true),
        ("晴れ", "東京の天気は晴れです。", true),
        ("N640", "Shelf N640.", true),
    ];
    for (pattern, answer, expected) in cases {
        assert_eq!(matches(pattern, answer, Period { from: NOON, to: NOON }), expected, "{pattern} in {answer}");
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
        .slots()
        .filter(|slot| slot.question == 0)
        .map(|slot| batch.scenarios(slot).unwrap().remove(0).seed)
        .collect();
    assert!(seeds[0] == seeds[1] && seeds[2] == seeds[3] && seeds[0] != seeds[2], "{seeds:?}");
}

#[test]
fn exports_hold_the_totals_and_no_formula() {
    let mut results = Results::new(batch());
    for (slot, answer) in batch().slots().zip(["=1+1, \"so\"", "22°C"]) {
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
fn a_question_that_anything_would_pass_is_refused() {
    let file = r#"{"format": "rebound.questions", "version": 1, "questions": [{"question": "Hi"}]}"#;
    assert_has(&questions::read(file).unwrap_err().to_string(), &["question 1", "any answer would pass"]);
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
fn a_spreadsheet_s_csv_reads_the_same_however_it_was_saved() {
    let clean = questions::read("question,must,must_not\n\"Warm, or not?\",-5; rain,sun\nWhen?,9:30,\n").unwrap();
    assert_eq!((clean[0].question.as_str(), clean[0].must.len(), clean.len()), ("Warm, or not?", 2, 2));
    let variants = [
        "\u{feff}Question,Must,Must not\r\n\"Warm, or not?\",'-5; rain,sun\r\nWhen?,9:30,\r\n,,\r\n",
        "sep=;\nquestion;must;must_not\nWarm, or not?;\"-5\nrain\";sun\nWhen?;9:30;",
        "Questions\t\t\n\t\t\nmust_not\tQuestion\tExpected\nsun\tWarm, or not?\t-5;rain\n\tWhen?\t9:30\n",
    ];
    for text in variants {
        assert_eq!(questions::read(text).unwrap(), clean, "{text}");
    }
    assert_has(&questions::read("When?,9:30").unwrap_err().to_string(), &["line 1", "question,must"]);
    assert_has(&questions::read("question,must\nA, or b?,1").unwrap_err().to_string(), &["question 1", "quotes"]);
}

#[test]
fn typed_questions_are_graded_by_their_patterns_or_else_by_their_sources() {
    let typed = questions::read("Weather in Paris? => 16; rainy\n\nWeather in Paris?\n").unwrap();
    let saying = |text| Stage::basic().model([city("get_weather", "Paris"), says(text)]).ask("Go.");
    assert_eq!(
        typed[0]
            .broken_rules(&[saying("16°C")])
            .iter()
            .map(|rule| descriptions::broken(rule, &[saying("16°C")]))
            .collect::<Vec<_>>(),
        ["The answer lacks “rainy”."]
    );
    assert_eq!(
        [saying("16°C"), saying("44°C")].map(|run| typed[1].grade(&[run])),
        [Grade::Correct, Grade::WrongContent]
    );
}

#[test]
fn a_table_in_a_markdown_fence_reads_as_it_does_without() {
    let table = "question,must\nHow warm?,22\n";
    assert_eq!(
        rebound_eval::trials::questions::read(&format!("```csv\n{table}```\n")),
        rebound_eval::trials::questions::read(table)
    );
}
