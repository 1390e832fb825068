//! Random texts, replies and scenarios, and the invariant that holds after any of them.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use rebound_core::agent::history;
use rebound_core::config::{Fault, Outage, Policy, Scenario, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::Conversation;
use rebound_demo::sample::TOOL_NAMES;
use rebound_harness::stage::*;
use serde_json::{Value, json};

pub fn text() -> impl Strategy<Value = String> {
    let words = [
        "", " ", "Paris", "Sú Paulo", "USD", "yen", "1,200.50", "-0", "1e308", "12:30 pm", "9.", "°C", "million", ", ",
        "\n1. ", "weather in ", " to ", "<tool_call>", "İß", "\u{301}", "🌧",
    ];
    vec(prop_oneof![select(words.to_vec()).prop_map(str::to_owned), ".{0,4}"], 0..7).prop_map(|parts| parts.concat())
}

pub fn any_json() -> impl Strategy<Value = Value> {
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

pub fn turn() -> impl Strategy<Value = Turn> {
    let cities = select(vec!["London", "Paris", "Sydney", "Atlantis", "Sú Paulo"]);
    prop_oneof![
        6 => (select(TOOL_NAMES.to_vec()), cities).prop_map(|(tool, name)| city(&tool, name)),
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

pub fn scenario() -> impl Strategy<Value = Scenario> {
    let trigger =
        prop_oneof![Just(Trigger::Always), (1..4u32).prop_map(Trigger::First), (0.0..1.0).prop_map(Trigger::Rate)];
    let target = proptest::option::of(select(TOOL_NAMES.to_vec()));
    let fault = (select(FaultKind::ALL.to_vec()), target, trigger, 0..40u32)
        .prop_map(|(kind, tool, trigger, wait_s)| Fault { tool, wait_s, ..Fault::new(kind, trigger) });
    let policy = (subsequence(Defence::ALL.to_vec(), 0..=Defence::ALL.len()), 1..8u32, 1..4u32, 0..3u32).prop_map(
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

/// As the next question's request would hold them.
pub fn assert_every_call_has_one_result(conversation: &Conversation) {
    let stage = Stage::basic().model([says("Hi.")]).with(|it| drop(it.conversation.replace(conversation.clone())));
    stage.ask("Next.");
    let messages = history::prompt(stage.conversation.borrow().runs(), 0).unwrap().messages;
    let mut owed = std::collections::VecDeque::new();
    for message in &messages {
        match message.results().next() {
            Some(result) => assert_eq!(owed.pop_front(), Some(&result.call_id)),
            None => assert!(owed.is_empty()),
        }
        owed.extend(message.calls().map(|call| &call.id));
    }
    assert!(
        owed.is_empty() && conversation.runs().iter().flat_map(|run| run.calls()).all(|call| call.result.is_some())
    );
}
