use std::sync::Arc;

use rebound_core::config::{Effect, Fault, Policy, Preset, Scenario, Trigger, WorldSpec};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::schema;
use rebound_core::trace::FailureKind::Declined;
use rebound_core::trace::Run;
use rebound_demo::model;
use rebound_demo::sample::{TOOL_NAMES, catalogue};
use rebound_eval::grading::{Expectation, Grade};
use rebound_eval::suite::Suite;
use rebound_eval::trials::arm::Arm;
use rebound_eval::trials::baseline::standing;
use rebound_eval::trials::batch::Batch;
use rebound_eval::trials::questions::Question;
use rebound_eval::trials::results::Results;
use rebound_eval::trials::results_file;
use rebound_eval::{suite, test_case};
use rebound_harness::stage::*;
use serde_json::{Value, json};

const SCHEMA: &str = include_str!("../../../../data/suites/suite.schema.json");

fn play(stage: &Stage, base: Scenario, questions: Vec<Question>, arms: Vec<Arm>) -> Results {
    let mut results = Results::new(Batch { questions, arms, repeats: 1, base, model: model::setup() });
    for slot in results.pending() {
        results.add(stage.finish(stage.runner().trial(&results.batch, slot)).unwrap());
    }
    results
}

fn case(written: Value) -> Question {
    test_case::read(&written.to_string(), &TOOL_NAMES).unwrap()
}

fn under(preset: Preset) -> Vec<Arm> {
    vec![Policy::from(preset).into()]
}

#[test]
fn calls_count_in_every_turn_and_the_verdict_in_the_last() {
    let grade = |mut rules: Value| {
        rules["question"] = "Weather in Tokyo?".into();
        rules["before"] =
            json!([{ "question": "Weather in Paris?", "faults": [{ "kind": "flaky", "trigger": { "first": 1 } }] }]);
        play(&Stage::basic(), Scenario::default(), vec![case(rules)], under(Preset::Guarded)).trials[0].grade
    };
    assert_eq!(
        grade(json!({ "calls": [{ "tool": "get_weather", "times": 2 }], "verdict": ["clean"] })),
        Grade::Correct
    );
    assert_eq!(
        grade(json!({ "calls": [{ "tool": "get_weather", "arguments": { "city": "paris" } }] })),
        Grade::Correct
    );
    assert_eq!(
        grade(json!({ "calls": [{ "tool": "get_weather", "arguments": { "city": "Oslo" } }] })),
        Grade::WrongCalls
    );
    assert_eq!(grade(json!({ "verdict": ["recovered"] })), Grade::WrongVerdict);
}

#[test]
fn a_run_that_is_saved_as_a_test_comes_back_and_passes() {
    let stage = Stage::guarded().fault(FaultKind::Flaky, Trigger::Rate(0.4)).with(|it| it.scenario.seed = 77);
    stage.ask("Weather in Tokyo?");
    let run = stage.ask("Convert 50 GBP to JPY.");
    let saved = Suite {
        world: WorldSpec { name: "Mine".into(), ..test_case::world(&run) },
        policy: None,
        cases: vec![test_case::case(stage.conversation.borrow().runs(), None)],
    };
    let Suite { world, cases, .. } = suite::read(&suite::write(&saved), &catalogue()).unwrap();
    assert!(cases[0].must.contains(&"9,898.73".to_owned()));
    let mut base = Scenario::default();
    world.apply_to(&mut base, &catalogue());
    let trial = play(&stage, base, cases, under(Preset::Guarded)).trials.remove(0);
    assert_eq!(
        (trial.grade, trial.run.annotations(), trial.conversation.runs().len()),
        (Grade::Correct, run.annotations(), 2)
    );
}

/// Makes a run that pays twice, since Retry repeats a payment whose reply was lost.
pub fn paid_twice() -> Arc<Run> {
    let stage = Stage::basic().tool("pay", strings(&[]), "+paid").that(Effect::Writes).defence(Defence::Retry, true);
    stage.fault(FaultKind::ReplyLost, Trigger::First(1)).model([calls("pay", json!({})), says("Paid.")]).ask("Pay.")
}

#[test]
fn a_run_that_went_badly_proposes_a_test_that_it_fails() {
    let runs = [paid_twice()];
    assert_eq!(test_case::case(&runs, None).broken_rules(&runs)[0], Expectation::Acts { tool: "pay".into(), times: 1 });
    assert_eq!(runs[0].effect_count("pay"), 2);
    assert_eq!(test_case::flag(runs[0].policy()), "Basic+retry");
}

#[test]
fn a_write_that_the_tool_refused_is_not_expected_to_happen() {
    let stage = Stage::basic().tool("pay", strings(&[]), r#"{"error": "the account is closed"}"#).that(Effect::Writes);
    let runs = [stage.model([calls("pay", json!({})), says("Paid.")]).ask("Pay.")];
    assert_eq!(states(&runs[0]), [failed(Declined)]);
    assert_eq!(test_case::case(&runs, None).effects["pay"], 0);
}

#[test]
fn a_write_that_is_asked_for_in_two_turns_is_expected_twice() {
    let turn = [calls("pay", json!({})), says("Paid.")];
    let stage =
        Stage::basic().tool("pay", strings(&[]), "+paid").that(Effect::Writes).model([turn.clone(), turn].concat());
    let runs = [stage.ask("Pay."), stage.ask("Pay again.")];
    assert_eq!(test_case::case(&runs, None).effects["pay"], 2);
}

#[test]
fn arms_differ_only_in_what_they_name_and_survive_a_file() {
    let stage = Stage::basic().tool("seats", strings(&[]), "Free.");
    let world = WorldSpec { name: "Theatre".into(), tools: stage.scenario.own_tools.clone(), ..WorldSpec::default() };
    let arms = vec![
        Arm::default(),
        Arm { system: Some("Be brief.".into()), ..Arm::default() },
        Arm::default().in_world(&world, &catalogue()),
    ];
    let results =
        play(&stage, Scenario::default(), vec![case(json!({ "question": "Weather in Paris?", "must": ["16"] }))], arms);
    let [usual, prompted, elsewhere] = [0, 1, 2].map(|arm| results.trials[arm].run.start.clone());
    assert_eq!(Scenario { system: usual.system.clone(), ..prompted.scenario.clone() }, usual.scenario);
    assert_eq!(
        (prompted.system.as_str(), elsewhere.tools.len(), elsewhere.scenario.seed),
        ("Be brief.", 1, usual.scenario.seed)
    );
    assert_eq!((results.arm_stats[2].unflagged, results.pair(0, 2).only_first), (1, 1));
    assert_eq!(results_file::read(&results_file::write(&results, &catalogue()), &catalogue()).unwrap(), results);
}

#[test]
fn a_baseline_knows_its_cases_in_any_order() {
    let flaky = case(
        json!({ "question": "Weather in Paris?", "must": ["16"], "faults": [{ "kind": "flaky", "trigger": { "first": 1 } }] }),
    );
    let plain = Question { faults: Vec::new(), ..flaky.clone() };
    let results = |cases: [&Question; 2], preset| {
        play(&Stage::basic(), Scenario::default(), cases.map(Question::clone).into(), under(preset))
    };
    let (good, bad) = (results([&flaky, &plain], Preset::Guarded), results([&plain, &flaky], Preset::Fragile));
    let has_fallen = |before, now| standing(before, now, 0).has_fallen;
    assert_eq!([has_fallen(&good, &bad), has_fallen(&bad, &good)], [true, false]);
    assert!(!has_fallen(&bad, &results([&flaky, &plain], Preset::Fragile)));
}

#[test]
fn the_published_schema_takes_the_shop_and_knows_every_fault_and_defence() {
    let schema: Value = serde_json::from_str(SCHEMA).unwrap();
    let mut shop: Value = serde_json::from_str(include_str!("../../../../data/suites/shop.json")).unwrap();
    let fits = |suite: &Value| schema::check(&schema, suite.as_object().unwrap());
    assert_eq!(fits(&shop), Ok(()));
    shop["cases"][0]["efects"] = json!({});
    assert!(fits(&shop).is_err());
    assert_eq!(schema["$defs"]["fault"]["properties"]["kind"]["enum"], json!(FaultKind::ALL));
    assert_eq!(schema["$defs"]["defence"]["enum"], json!(Defence::ALL));
}

/// Saves the stage's last run as a test, and grades that under each of these presets.
fn grades_of_saved_test(stage: &Stage, turns: &[Turn], presets: [Preset; 2]) -> [Grade; 2] {
    let saved = test_case::case(stage.conversation.borrow().runs(), None);
    presets.map(|preset| {
        let base = Scenario { faults: Vec::new(), ..stage.scenario.clone() };
        play(&Stage::basic().model(turns.to_vec()), base, vec![saved.clone()], under(preset)).trials[0].grade
    })
}

fn paying() -> Stage {
    Stage::basic().tool("pay", strings(&[]), "+paid").that(Effect::Writes)
}

#[test]
fn a_test_saved_from_a_failed_write_asks_for_the_write() {
    let turns = [calls("pay", json!({})), says("That is all.")];
    let stage = paying().fault(FaultKind::Flaky, Trigger::First(1)).model(turns.clone());
    stage.ask("Pay.");
    assert_eq!(
        grades_of_saved_test(&stage, &turns, [Preset::Basic, Preset::Guarded]),
        [Grade::WrongEffects, Grade::Correct]
    );
}

#[test]
fn a_test_saved_from_an_outage_that_never_ends_can_pass() {
    let turns = [calls("pay", json!({})), says("I could not pay.")];
    let stage = paying().fault(FaultKind::Outage, Trigger::Always).model(turns.clone());
    stage.ask("Pay.");
    assert_eq!(
        grades_of_saved_test(&stage, &turns, [Preset::Fragile, Preset::Guarded]),
        [Grade::Failed, Grade::Correct]
    );
}

#[test]
fn a_question_with_no_rule_is_not_graded_and_a_fault_that_never_struck_is_named() {
    let mut question = Question { question: "Weather in Paris?".into(), ..Question::default() };
    question
        .faults
        .push(Fault { tool: Some("convert_currency".into()), ..Fault::new(FaultKind::Outage, Trigger::Always) });
    let results = play(&Stage::basic(), Scenario::default(), vec![question], under(Preset::Basic));
    assert_eq!((results.trials[0].grade, results.arm_stats[0].graded()), (Grade::NotGraded, 0));
    assert_has(&results.gaps(None, "question").join(" "), &["Not graded", "on convert_currency", "never struck"]);
}

#[test]
fn a_test_that_names_no_real_tool_is_refused() {
    let fault = json!({ "kind": "outage", "tool": "get_wether", "trigger": "always" });
    for mistake in [
        json!({ "faults": [fault] }),
        json!({ "effects": { "get_wether": 0 } }),
        json!({ "calls": [{ "tool": "get_wether" }] }),
    ] {
        let mut test = json!({ "question": "Hi", "must": ["hello"] });
        test.as_object_mut().unwrap().extend(mistake.as_object().unwrap().clone());
        assert_has(&test_case::read(&test.to_string(), &TOOL_NAMES).unwrap_err(), &["no tool \"get_wether\""]);
    }
}

#[test]
fn a_suite_keeps_its_policy_and_limits_and_its_tests_run_under_them() {
    let mut policy = Policy::from(Preset::Basic);
    policy.limits.cap = 3;
    let test = Question { name: "Paris".into(), ..case(json!({ "question": "Weather in Paris?", "must": ["16"] })) };
    let world = WorldSpec { name: "Mine".into(), built_in: TOOL_NAMES.clone(), ..WorldSpec::default() };
    let written = Suite { world, policy: Some(policy.clone()), cases: vec![test] };
    let read = suite::read(&suite::write(&written), &catalogue()).unwrap();
    assert_eq!(read, written);
    let (batch, stage) = (read.batch_of(&read.cases[0], model::setup(), &catalogue()), Stage::basic());
    let trial = stage.finish(stage.runner().trial(&batch, batch.trial_ids().next().unwrap())).unwrap();
    assert_eq!((trial.grade, trial.run.policy()), (Grade::Correct, &policy));
}
