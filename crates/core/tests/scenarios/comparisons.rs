use rebound_core::lab::compare::first_difference;
use rebound_core::report::comparison;
use rebound_core::scenario::{FaultKind, Trigger};
use rebound_core::trace::Spot;

use super::stage::*;

#[test]
fn the_first_difference_is_the_first_call_that_went_otherwise() {
    let run = |stage: Stage| {
        stage
            .fault(FaultKind::Flaky, Trigger::First(1))
            .with(|it| it.scenario.faults[0].tool = Some("get_city_population".into()))
            .ask("Weather and population of Paris?")
    };
    let difference = first_difference(&run(Stage::guarded()), &run(Stage::basic())).unwrap();
    assert_eq!(difference.spot, Spot::Call { iteration: 0, call: 1 });
    assert_eq!(
        comparison::difference(difference.spot, &difference.sides),
        "They first differ in iteration 1. Original: get_city_population(Paris): ok after 2 attempts. \
         Rerun: get_city_population(Paris): unavailable."
    );
}

#[test]
fn runs_that_do_the_same_have_no_difference() {
    assert_eq!(
        first_difference(&Stage::guarded().ask("Weather in Paris?"), &Stage::basic().ask("Weather in Paris?")),
        None
    );
}

#[test]
fn a_call_that_neither_side_could_read_is_no_difference_but_what_follows_is() {
    let run =
        |stage: Stage| stage.model([Turn::Status(500, "error parsing tool call".into()), says("Hello.")]).ask("Hi");
    assert_eq!(first_difference(&run(Stage::guarded()), &run(Stage::basic())).unwrap().spot, Spot::Iteration(1));
}
