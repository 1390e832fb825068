//! A released fixture is never edited: it stands for what users have saved.

use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{CallState, Outcome, OutcomeKind, file, stored};
use rebound_demo::bundled::RECORDING_FILES;
use rebound_demo::sample::catalogue;
use rebound_demo::{bundled, lessons};
use rebound_eval::export::markdown;
use rebound_eval::share_link;
use rebound_eval::trials::questions;
use rebound_harness::migration::assert_keeps;
use rebound_harness::stage::*;
use serde_json::Value;

const CONVERSATION: &str = include_str!("../../../../tests/fixtures/conversation-v1.json");

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn edited(change: impl FnOnce(&mut Value)) -> String {
    let mut file: Value = serde_json::from_str(CONVERSATION).unwrap();
    change(&mut file);
    file.to_string()
}

/// As editors and formatters save it. Going through a `Value` also sorts the keys.
fn resaved(text: &str) -> [String; 4] {
    let value: Value = serde_json::from_str(text).unwrap();
    [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        value.to_string().replace('°', "\\u00b0"),
        format!("\n{value:#}\n\n").replace("\n  ", "\n\t"),
    ]
}

#[test]
fn a_version_1_conversation_opens_whole() {
    let (title, conversation) = file::read(CONVERSATION, &catalogue()).unwrap();
    let outcomes: Vec<_> = conversation.runs().iter().map(|run| run.outcome_kind().unwrap()).collect();
    assert_eq!(outcomes, [OutcomeKind::Answered, OutcomeKind::Answered, OutcomeKind::Failed, OutcomeKind::Stopped]);
    assert_eq!(states(&conversation.runs()[0]), [CallState::Cached, CallState::Supplied, CallState::Repaired]);
    assert_keeps(&json(CONVERSATION), &json(&file::write(&title, &conversation)));
}

#[test]
fn every_file_reads_the_same_however_it_was_saved_again() {
    assert_eq!(
        resaved(CONVERSATION).map(|text| file::read(&text, &catalogue()).unwrap()),
        [(); 4].map(|()| file::read(CONVERSATION, &catalogue()).unwrap())
    );
    let lesson = include_str!("../../../../tests/fixtures/lesson-v1.json");
    assert_eq!(resaved(lesson).map(|text| lessons::read(&text, &catalogue()).unwrap().goal.len()), [3; 4]);
    let questions = include_str!("../../../../tests/fixtures/questions-v1.json");
    assert_eq!(resaved(questions).map(|text| questions::read(&text).unwrap().len()), [2; 4]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let cases = [
        (String::new(), "it is empty"),
        (CONVERSATION.chars().take(500).collect(), "cut short"),
        ("[1, 2]".into(), "not a Rebound conversation"),
        (r#"{"messages": []}"#.into(), "not a Rebound conversation"),
        (bundled::QUESTIONS.into(), "its format is \"rebound.questions\""),
        (edited(|file| file["version"] = 4.into()), "newer Rebound"),
        (edited(|file| file["events"][1]["event"] = "exploded".into()), "there is no option \"exploded\""),
        (edited(|file| drop(file["events"].as_array_mut().unwrap().remove(0))), "event 1 cannot follow"),
        (
            edited(|file| {
                file["events"][0]["event"]["run_started"]["scenario"]["policy"]["limits"]["cap"] = 999.into()
            }),
            "from 1 to 50",
        ),
        (CONVERSATION.replace('ã', "\u{fffd}"), "as UTF-8"),
        (" ".repeat(201 << 20), "limit of 200 MB"),
    ];
    for (text, cause) in cases {
        assert_has(&file::read(&text, &catalogue()).unwrap_err().to_string(), &[cause]);
    }
}

#[test]
fn a_version_1_record_opens_whole_and_a_damaged_one_is_never_empty() {
    let mut lines: Vec<String> =
        include_str!("../../../../tests/fixtures/record-v1.jsonl").lines().map(str::to_owned).collect();
    let header = lines.remove(0);
    let (read, conversation) = stored::read(&header, &lines, &catalogue()).unwrap();
    assert_eq!(conversation, file::read(CONVERSATION, &catalogue()).unwrap().1);
    assert!(read.matches("SAO paulo") && !read.matches("Oslo"));
    assert_has(&stored::read(&header, &lines[1..], &catalogue()).unwrap_err().to_string(), &["of its"]);
    lines[3] = "{".into();
    assert_has(&stored::read(&header, &lines, &catalogue()).unwrap_err().to_string(), &["event 4"]);
}

#[test]
fn a_record_whose_header_counts_too_few_events_opens_whole() {
    let whole = file::read(CONVERSATION, &catalogue()).unwrap().1;
    let header_of = |conversation: &rebound_core::trace::Conversation| {
        let mut header = stored::StoredHeader { verdict: conversation.verdict(), ..stored::StoredHeader::new("Title") };
        header.note(conversation.entries());
        header
    };
    let events: Vec<String> = whole.entries().iter().map(|entry| serde_json::to_string(entry).unwrap()).collect();
    for counted in 1..events.len() {
        let stale = header_of(&whole.after_events(counted)).json();
        assert_eq!(stored::read(&stale, &events, &catalogue()).unwrap(), (header_of(&whole), whole.clone()));
    }
}

#[test]
fn a_version_1_link_stages_the_same_faults() {
    let scenario = share_link::decode(
        include_str!("../../../../tests/fixtures/link-v1.txt").trim().strip_prefix(share_link::PREFIX).unwrap(),
        &catalogue(),
    )
    .unwrap();
    assert_eq!(
        share_link::decode(
            share_link::encode(&scenario, &catalogue()).unwrap().strip_prefix(share_link::PREFIX).unwrap(),
            &catalogue()
        ),
        Ok(scenario.clone())
    );
    let run = Stage::basic().with(|it| it.scenario = scenario.clone()).ask(&scenario.question);
    assert_eq!(run.calls().map(|call| call.failed_attempts.len()).collect::<Vec<_>>(), [0, 3, 2, 2, 0, 0]);
}

#[test]
fn markdown_keeps_foreign_text_as_text() {
    let stage = Stage::basic()
        .fault(FaultKind::Outage, Trigger::Always)
        .model([city("get_weather", "London"), says("```\n<img src=x>")]);
    stage.ask("<b>Hi</b>\n# there");
    let text = markdown::write("Title", &stage.conversation.borrow());
    assert_has(&text, &["## \\<b\\>Hi\\</b\\> \\# there", "````text\n```\n<img src=x>\n````"]);
}

#[test]
fn recordings_are_real_runs_in_which_a_defence_acts() {
    for recording in &RECORDING_FILES {
        let run = file::read(recording, &catalogue()).unwrap().1.runs()[0].clone();
        assert!(!run.start.model.demo && run.answer().is_some());
        assert!(run.annotations().defences.iter().any(|defence| *defence != Defence::HelpfulErrors));
    }
}

#[test]
fn a_replacement_character_that_a_model_wrote_survives_being_saved_again() {
    let stage = Stage::basic().model([says("S\u{fffd}o Paulo")]);
    stage.ask("Hi");
    for text in resaved(&file::write("Title", &stage.conversation.borrow())) {
        assert_eq!(file::read(&text, &catalogue()).unwrap().1, *stage.conversation.borrow());
    }
}

#[test]
fn search_finds_a_word_at_the_end_of_a_long_reply() {
    let stage = Stage::basic().model([says(&format!("{} zeppelin", "word ".repeat(9000)))]);
    stage.ask("Hi");
    let mut header = rebound_core::trace::stored::StoredHeader::new("Title");
    header.note(stage.conversation.borrow().entries());
    assert!(header.matches("Zeppelin") && !header.matches("balloon"));
}

#[test]
fn a_file_that_was_saved_in_mid_run_opens_as_exported() {
    let stage = Stage::basic();
    stage.ask("Weather in Paris?");
    let text = file::write("T", &stage.conversation.borrow().after_events(3));
    assert_eq!(file::read(&text, &catalogue()).unwrap().1.runs()[0].outcome, Some(Outcome::Exported));
}
