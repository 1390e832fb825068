use std::time::Duration;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use rebound_core::agent::history;
use rebound_core::model::Message;
use rebound_core::report::{caption, markdown};
use rebound_core::scenario::{Defence, Fault, FaultKind, Outage, Policy, Scenario, Trigger};
use rebound_core::trace::{Choice, Conversation, Outcome, file};
use rebound_worlds::sample::{TOOL_NAMES, catalogue};
use serde_json::{Value, json};

use super::stage::*;

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn text() -> impl Strategy<Value = String> {
    let words = [
        "", " ", "Paris", "Sú Paulo", "USD", "yen", "1,200.50", "-0", "1e308", "12:30 pm", "9.", "°C", "million", ", ",
        "\n1. ", "weather in ", " to ", "<tool_call>", "İß", "\u{301}", "🌧",
    ];
    vec(prop_oneof![select(words.to_vec()).prop_map(str::to_owned), ".{0,4}"], 0..7).prop_map(|parts| parts.concat())
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(text(), inner, 0..3).prop_map(|it| json!(it))
        ]
    })
}

fn turn() -> impl Strategy<Value = Turn> {
    let cities = select(vec!["London", "Paris", "Sydney", "Atlantis", "Sú Paulo"]);
    prop_oneof![
        6 => (select(TOOL_NAMES.to_vec()), cities).prop_map(|(tool, name)| city(tool, name)),
        3 => text().prop_map(|text| says(&text)),
        1 => (text(), any_json()).prop_map(|(name, arguments)| calls(&name, arguments)),
        1 => any_json().prop_map(|line| lines(&[line])),
        1 => select(vec![
            Turn::Unreachable,
            Turn::Silence,
            Turn::Status(503, "busy".into()),
            Turn::Status(500, "error parsing tool call".into()),
            lines(&[json!({ "message": { "content": "It is" }, "done": true, "done_reason": "length" })]),
        ]),
    ]
}

fn scenario() -> impl Strategy<Value = Scenario> {
    let trigger =
        prop_oneof![Just(Trigger::Always), (1..4u32).prop_map(Trigger::First), (0.0..1.0).prop_map(Trigger::Rate)];
    let target = proptest::option::of(select(TOOL_NAMES.to_vec()).prop_map(str::to_owned));
    let fault = (select(FaultKind::ALL.to_vec()), target, trigger, 0..40u32)
        .prop_map(|(kind, tool, trigger, wait_s)| Fault { kind, tool, trigger, wait_s });
    let policy = (subsequence(Defence::ALL.to_vec(), 0..=11), 1..8u32, 1..4u32, 0..3u32).prop_map(
        |(on, cap, attempts, redrafts)| {
            let mut policy = Policy { defences: on.into_iter().collect(), ..Policy::default() };
            (policy.limits.cap, policy.limits.attempts, policy.limits.redrafts) = (cap, attempts, redrafts);
            policy
        },
    );
    let question = prop_oneof![Just("Local time in London and Paris? And convert 5 GBP to JPY.".to_owned()), text()];
    (question, vec(fault, 0..4), any::<bool>(), any::<u32>(), policy).prop_map(
        |(question, faults, on, seed, policy)| Scenario {
            question,
            faults,
            outage: Outage { on, rate: 0.6 },
            seed,
            policy,
            ..Scenario::default()
        },
    )
}

/// With no turns, the demo model replies.
fn play(scenario: &Scenario, turns: &[Turn], stop_ms: Option<u64>) -> Conversation {
    let mut stage = if turns.is_empty() { Stage::basic() } else { Stage::basic().model(turns.to_vec()) };
    (stage.scenario, stage.stop_after) = (scenario.clone(), stop_ms.map(Duration::from_millis));
    stage.choices = vec![Choice::Retry, Choice::Supply("12:00".into())];
    stage.ask(&scenario.question);
    stage.conversation.take()
}

/// As the next question's request would hold them.
fn assert_every_call_has_one_result(conversation: &Conversation) {
    let stage = Stage::basic().model([says("Hi.")]).with(|it| drop(it.conversation.replace(conversation.clone())));
    stage.ask("Next.");
    let messages = history::prompt(stage.conversation.borrow().runs(), 0).unwrap().messages;
    let mut owed = std::collections::VecDeque::new();
    for message in &messages {
        match message {
            Message::Result { call_id, .. } => assert_eq!(owed.pop_front(), Some(call_id)),
            _ => assert!(owed.is_empty()),
        }
        if let Message::Calls { calls, .. } = message {
            owed.extend(calls.iter().map(|call| &call.id));
        }
    }
    assert!(owed.is_empty() && conversation.runs()[0].calls().all(|call| call.result.is_some()));
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn any_run_ends_within_its_budgets_and_repeats_exactly(scenario in scenario(), turns in vec(turn(), 0..5), stop_ms in proptest::option::weighted(0.2, 0..5000u64)) {
        let conversation = play(&scenario, &turns, stop_ms);
        let (run, limits) = (&conversation.runs()[0], scenario.policy.limits);
        prop_assert!(run.ending.is_some() && run.outcome() != Some(Outcome::Interrupted));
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
        tool in select(TOOL_NAMES.to_vec()),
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
            prop_assert!(!caption::caption(&cut.runs()[0], &cut.entries()[events - 1].event).text.is_empty());
            cut.interrupt();
            assert_every_call_has_one_result(&cut);
        }
        prop_assert!(markdown::write("Title", &whole).starts_with("# Title\n"));
        prop_assert_eq!(file::read(&file::write("Title", &whole), &catalogue()), Ok(("Title".into(), whole)));
    }
}
