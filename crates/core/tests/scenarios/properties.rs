use std::time::Duration;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use rebound_core::config::Scenario;
use rebound_core::trace::{Choice, Conversation, OutcomeKind, file};
use rebound_core::wording::caption;
use rebound_demo::sample::{TOOL_NAMES, catalogue};
use rebound_eval::export::markdown;
use rebound_harness::stage::*;
use serde_json::json;

use crate::arbitrary::*;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// With no turns, the demo model replies.
fn play(scenario: &Scenario, turns: &[Turn], stop_ms: Option<u64>) -> Conversation {
    let mut stage = if turns.is_empty() { Stage::basic() } else { Stage::basic().model(turns.to_vec()) };
    (stage.scenario, stage.stop_after) = (scenario.clone(), stop_ms.map(Duration::from_millis));
    stage.choices = vec![Choice::Retry, Choice::Supply("12:00".into())];
    stage.ask(&scenario.question);
    stage.conversation.take()
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_run_ends_within_its_budgets_and_repeats_exactly(scenario in scenario(), turns in vec(turn(), 0..5), stop_ms in proptest::option::weighted(0.2, 0..5000u64)) {
        let conversation = play(&scenario, &turns, stop_ms);
        let (run, limits) = (&conversation.runs()[0], scenario.policy.limits);
        prop_assert!(run.outcome.is_some() && run.outcome_kind() != Some(OutcomeKind::Interrupted));
        prop_assert!(run.iterations.len() <= limits.cap as usize);
        prop_assert!(run.iterations.iter().all(|it| it.failed_requests.len() <= limits.attempts as usize));
        prop_assert!(run.iterations.iter().filter(|it| it.findings().is_some()).count() <= limits.redrafts as usize + 1);
        prop_assert!(run.calls().all(|call| call.failed_attempts.len() <= limits.attempts as usize * (call.choices.len() + 1)));
        let waits = run.cost().requests * 400 + run.calls().map(|call| (call.failed_attempts.len() + 1) * 38).sum::<usize>();
        prop_assert!(run.duration().as_secs() <= waits as u64 + 5);
        prop_assert!(run.answer().is_none_or(|answer| !answer.trim().is_empty()));
        assert_every_call_has_one_result(&conversation);
        prop_assert_eq!(&play(&scenario, &turns, stop_ms), &conversation);
    }

    #[test]
    fn any_arguments_get_one_result(
        tool in select(TOOL_NAMES.iter().map(String::as_str).collect::<Vec<_>>()),
        arguments in btree_map(select(vec!["city", "amount", "from_currency", "to_currency", "x"]), any_json(), 0..4),
    ) {
        prop_assert!(!told(&Stage::guarded().call(tool, json!(arguments))).is_empty());
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_trace_cut_anywhere_closes_exports_and_has_a_caption(scenario in scenario(), turns in vec(turn(), 0..5)) {
        let whole = play(&scenario, &turns, None);
        for events in 1..=whole.entries().len() {
            let mut cut = whole.after_events(events);
            prop_assert_eq!(cut.entries(), &whole.entries()[..events]);
            prop_assert!(!caption::latest(&cut).unwrap().text.is_empty());
            cut.interrupt();
            assert_every_call_has_one_result(&cut);
        }
        prop_assert!(markdown::write("Title", &whole).starts_with("# Title\n"));
        prop_assert_eq!(file::read(&file::write("Title", &whole), &catalogue()), Ok(("Title".into(), whole)));
    }
}
