use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::FailureKind::{Unexpected, UnknownTool};
use rebound_core::trace::{CallState, StepIndex};
use rebound_core::verdict::Verdict;
use rebound_eval::search::{FaultMap, FaultSearch, SearchCase};
use rebound_eval::trials::runner::TrialError;
use rebound_harness::stage::*;
use serde_json::json;

const QUESTION: &str = "Weather in Paris and Tokyo? And convert 50 GBP to JPY.";

fn searched(stage: &Stage, budget: usize) -> (FaultSearch, FaultMap, Option<TrialError>) {
    stage.ask(QUESTION);
    let base = stage.conversation.borrow().clone();
    let (mut map, search) = (FaultMap::of(&base), FaultSearch::new(stage.runner(), base, budget));
    while let Some(probes) = map.next() {
        match stage.finish(search.case(probes)) {
            Ok(case) => map.cases.push(case),
            Err(halt) => return (search, map, Some(halt)),
        }
    }
    (search, map, None)
}

fn cell(map: &FaultMap, call: usize, kind: FaultKind) -> &SearchCase {
    let at = StepIndex::Call { iteration: 0, call };
    map.cases.iter().find(|case| (case.probes[0].at, case.probes[0].fault.kind) == (at, kind)).unwrap()
}

#[test]
fn each_fault_strikes_the_call_that_it_is_aimed_at_and_no_other() {
    let (_, map, halt) = searched(&Stage::basic(), usize::MAX);
    assert_eq!(halt, None);
    assert_eq!(
        states(&cell(&map, 1, FaultKind::Crash).conversation.runs()[0])[..3],
        [CallState::Ok, failed(Unexpected), CallState::Ok]
    );
    assert_eq!(
        states(&cell(&map, 1, FaultKind::InventedTool).conversation.runs()[0])[..3],
        [CallState::Ok, failed(UnknownTool), CallState::Ok]
    );
    for (probe, case) in map.probes.iter().zip(&map.cases) {
        let has_no_number =
            probe.fault.kind == FaultKind::NumberAsString && probe.fault.tool.as_deref() == Some("get_weather");
        assert_eq!(case.verdict.is_none(), has_no_number, "{probe:?}");
    }
    assert!(map.pairs().len() > 10 && map.pairs().iter().all(|case| case.probes.len() == 2));
}

#[test]
fn a_case_is_the_run_that_its_scenario_gives_from_the_top() {
    let (_, map, _) = searched(&Stage::guarded(), usize::MAX);
    for case in &map.cases {
        let found = &case.conversation.runs()[0];
        let again = Stage::guarded().with(|it| it.scenario = found.start.scenario.clone()).ask(QUESTION);
        assert_eq!(
            (states(&again), again.annotations(), again.answer()),
            (states(found), found.annotations(), found.answer()),
            "{:?}",
            case.probes
        );
    }
}

#[test]
fn a_search_sends_at_most_half_the_requests_of_running_each_case_from_the_top() {
    for stage in [Stage::basic(), Stage::guarded()] {
        let (search, map, _) = searched(&stage, usize::MAX);
        assert!(search.replies.sent.get() * 2 <= map.requests_from_the_top());
    }
}

#[test]
fn the_budget_is_never_overrun_and_a_case_that_it_cut_short_is_not_kept() {
    let (search, map, halt) = searched(&Stage::guarded(), 3);
    assert_eq!((halt, search.replies.sent.get()), (Some(TrialError::Budget), 3));
    assert!(map.cases.iter().all(|case| case.verdict != Some(Verdict::Unanswered)));
}

#[test]
fn a_failure_is_shrunk_to_its_cause_and_its_cure_is_checked() {
    let stage = Stage::basic().fault(FaultKind::Slow, Trigger::Always);
    let (search, map, _) = searched(&stage, usize::MAX);
    let diagnose = |kind| stage.finish(search.diagnose(&cell(&map, 0, kind).conversation)).unwrap();
    let busy = diagnose(FaultKind::ServerBusy);
    assert_eq!(busy.faults.iter().map(|fault| fault.kind).collect::<Vec<_>>(), [FaultKind::ServerBusy]);
    let cure = busy.cure.unwrap();
    assert_eq!((cure.defences, cure.proof.verdict()), (vec![Defence::Retry], Some(Verdict::Recovered)));
    assert_eq!(diagnose(FaultKind::WrongRecord).cure, None);
}

#[test]
fn a_search_goes_on_once_a_server_that_broke_its_stream_is_well_again() {
    let broken = lines(&[json!({ "message": { "content": "It is" }, "done": false })]);
    let stage = Stage::basic().model([city("get_weather", "Paris"), says("It is 16°C."), broken]);
    stage.ask("Weather in Paris?");
    let base = stage.conversation.borrow().clone();
    let (map, search) = (FaultMap::of(&base), FaultSearch::new(stage.runner(), base, usize::MAX));
    let case = || stage.finish(search.case(map.next().unwrap()));
    assert!(matches!(case(), Err(TrialError::Server(_))));
    stage.server.as_ref().unwrap().turns.replace([says("I could not get it.")].into());
    assert!(case().is_ok());
}
