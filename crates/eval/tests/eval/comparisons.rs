use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::StepIndex;
use rebound_eval::compare::{descriptions, first_difference, nearest_card};
use rebound_harness::stage::*;
use serde_json::json;

#[test]
fn the_first_difference_is_the_first_call_that_went_otherwise() {
    let run = |stage: Stage| {
        stage
            .fault(FaultKind::Flaky, Trigger::First(1))
            .with(|it| it.scenario.faults[0].tool = Some("get_city_population".into()))
            .ask("Weather and population of Paris?")
    };
    let (original, rerun) = (run(Stage::guarded()), run(Stage::basic()));
    let difference = first_difference(&original, &rerun).unwrap();
    assert_eq!(difference.step_index, StepIndex::Call { iteration: 0, call: 1 });
    assert_has(
        &descriptions::sentence([&original, &rerun], Some(&difference)),
        &[
            "With Basic in place of Guarded, the runs parted in iteration 1, where the original had \
             get_city_population(Paris) ok after 2 attempts (Retry with backoff acted) and the rerun \
             get_city_population(Paris) unavailable",
            "the original answered after 2 requests, and the rerun answered after 3 requests.",
        ],
    );
    assert_has(&descriptions::caveats([&original, &rerun]).concat(), &["the first times"]);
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
    let paris = || city("get_weather", "Paris");
    let [original, rerun] =
        [Stage::guarded(), Stage::basic()].map(|it| it.model([paris(), paris(), says("16°C.")]).ask("Go."));
    let difference = first_difference(&original, &rerun);
    assert_has(
        &descriptions::sentence([&original, &rerun], difference.as_ref()),
        &["iteration 2", "Break loops acted", "told “Note"],
    );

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
