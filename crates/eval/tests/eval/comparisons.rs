use std::sync::Arc;

use rebound_core::config::{Effect, ToolNote, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{CallState, FailureKind, Run, StepIndex, StepSnapshot};
use rebound_eval::compare::{first_difference, nearest_card, outcome};
use rebound_harness::stage::*;
use serde_json::json;

/// Makes a run under Guarded and one under Basic, in which the second call fails once.
pub fn flaky_pair() -> [Arc<Run>; 2] {
    [Stage::guarded(), Stage::basic()].map(|stage| {
        stage
            .fault(FaultKind::Flaky, Trigger::First(1))
            .with(|it| it.scenario.faults[0].tool = Some("get_city_population".into()))
            .ask("Weather and population of Paris?")
    })
}

/// Makes a run under Guarded and one under Basic, in which the model repeats a call.
pub fn repeating_pair() -> [Arc<Run>; 2] {
    let paris = || city("get_weather", "Paris");
    [Stage::guarded(), Stage::basic()].map(|it| it.model([paris(), paris(), says("16°C.")]).ask("Go."))
}

/// Gives one side's state, its retries, the defences that acted, and what the model was told.
fn call_of(side: &StepSnapshot) -> (CallState, usize, &[Defence], &str) {
    let StepSnapshot::Call { state, retries, marks, told, .. } = side else { panic!("{side:?} is no call") };
    (*state, *retries, &marks.defences, &told.shown)
}

#[test]
fn the_first_difference_is_the_first_call_that_went_otherwise() {
    let [original, rerun] = flaky_pair();
    let difference = first_difference(&original, &rerun).unwrap();
    assert_eq!(difference.step_index, StepIndex::Call { iteration: 0, call: 1 });
    let [left, right] = difference.sides.each_ref().map(call_of);
    assert_eq!((left.0, left.1, left.2), (CallState::Ok, 1, &[Defence::Retry][..]));
    assert_eq!((right.0, right.1), (failed(FailureKind::Unavailable), 0));
    let endings = [original, rerun].map(|run| (run.answer().is_some(), run.cost().requests));
    assert_eq!(endings, [(true, 2), (true, 3)]);
}

#[test]
fn runs_that_do_the_same_have_no_difference() {
    assert_eq!(
        first_difference(&Stage::guarded().ask("Weather in Paris?"), &Stage::basic().ask("Weather in Paris?")),
        None
    );
}

#[test]
fn a_side_that_has_ended_is_marked_at_its_last_card() {
    let run = Stage::basic().ask("Hi");
    assert_eq!(nearest_card(&run, StepIndex::Call { iteration: 3, call: 1 }), StepIndex::Iteration(0));
}

#[test]
fn what_the_model_was_told_and_which_defence_acted_are_differences() {
    let [original, rerun] = repeating_pair();
    let difference = first_difference(&original, &rerun).unwrap();
    let (_, _, defences, told) = call_of(&difference.sides[0]);
    assert_eq!(
        (difference.step_index, defences),
        (StepIndex::Call { iteration: 1, call: 0 }, &[Defence::BreakLoops][..])
    );
    assert_has(told, &["Note"]);

    let outage = |stage: Stage| stage.fault(FaultKind::Outage, Trigger::Always).ask("Weather in Paris?");
    let asked = outage(Stage::basic().defence(Defence::AskMe, true));
    assert_eq!(
        first_difference(&outage(Stage::basic()), &asked).unwrap().step_index,
        StepIndex::Call { iteration: 0, call: 0 }
    );
}

#[test]
fn a_clock_that_moved_on_and_a_new_id_are_no_difference_but_another_figure_is() {
    let later = Stage::basic();
    later.wait(600);
    assert_eq!(first_difference(&Stage::basic().ask("Time in Paris?"), &later.ask("Time in Paris?")), None);
    let giving = |result| {
        Stage::basic().tool("own", strings(&[]), result).model([calls("own", json!({})), says("Done.")]).ask("Go.")
    };
    let first = giving(json!({ "id": "T-4417", "fee": 12 }));
    assert_eq!(first_difference(&first, &giving(json!({ "id": "T-9002", "fee": 12 }))), None);
    assert!(first_difference(&first, &giving(json!({ "id": "T-4417", "fee": 13 }))).is_some());
}

#[test]
fn the_sampling_seed_does_not_depend_on_a_run_s_place() {
    let stage = Stage::basic();
    assert_eq!(stage.ask("Hi").iterations[0].options.seed, stage.ask("Hi").iterations[0].options.seed);
}

fn headline([original, rerun]: [Arc<Run>; 2]) -> String {
    outcome::headline([&[original], &[rerun]]).unwrap()
}

#[test]
fn a_comparison_leads_with_the_money() {
    let refund = || calls("refund", json!({ "amount": 20, "currency": "GBP" }));
    let runs = [Stage::basic(), Stage::guarded()].map(|stage| {
        let stage = stage.tool("refund", json!({ "type": "object" }), "+Paid.").that(Effect::Writes);
        stage
            .fault(FaultKind::ReplyLost, Trigger::First(1))
            .model([refund(), refund(), says("Hm.")])
            .ask("Refund 20 GBP.")
    });
    assert_eq!(headline(runs), "Refunded: 40 GBP → 20 GBP");
}

#[test]
fn answers_that_say_different_things_are_not_called_the_same() {
    let runs = ["It has shipped.", "It was cancelled."]
        .map(|answer| Stage::basic().model([says(answer)]).ask("And my parcel?"));
    assert_eq!(headline(runs), "The answer changed");
}

#[test]
fn a_rerun_that_was_stopped_or_lost_its_server_says_nothing_about_its_policy() {
    let stopped =
        Stage::basic().model([Turn::Silence]).with(|it| it.stop_after = Some(std::time::Duration::from_secs(1)));
    for rerun in [stopped, Stage::basic().model([Turn::Status(500, "Broken".into())])] {
        assert_has(&headline([Stage::guarded().ask("Hi"), rerun.ask("Hi")]), &["cannot be compared"]);
    }
}

#[test]
fn a_note_that_only_one_run_had_is_named() {
    let note = ToolNote { tool: "get_weather".into(), text: "Use English names.".into() };
    let noted = Stage::basic().defence(Defence::LearnFromFailures, true).with(|it| it.scenario.notes.push(note));
    let runs = [noted, Stage::basic()].map(|stage| stage.ask("Weather in Paris?"));
    assert_has(&rebound_eval::compare::descriptions::caveats([&runs[0], &runs[1]]).join(" "), &["notes"]);
}
