//! Seeded runs over random faults, policies, replies, Stop and crash points. `scripts/test --soak` makes a million.
//! Each seed also sets a hostile model on a payment.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::{Duration, Instant};

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngSeed, TestRunner};
use rebound_base::versioned::compact;
use rebound_core::config::{CustomTool, Effect, Preset, Scenario, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::stored::StoredHeader;
use rebound_core::trace::{Choice, Conversation, OutcomeKind, Run, file, stored};
use rebound_core::wording::caption;
use rebound_demo::bundled;
use rebound_demo::sample::catalogue;
use rebound_eval::export::markdown;
use rebound_harness::stage::*;
use rebound_llm::Invocation;
use serde_json::json;

use crate::arbitrary::*;
use crate::hostile;
use crate::writes::{bank, breaking, pay};

#[derive(Clone, Debug)]
pub struct Case {
    scenario: Scenario,
    /// With none, the demo model replies.
    turns: Vec<Turn>,
    choices: Vec<Choice>,
    stop_ms: Option<u64>,
    /// A crash leaves only the events up to this one.
    crash: Option<Index>,
}

pub fn cases() -> impl Strategy<Value = Case> {
    // The stage's sandbox answers with the body.
    let own_tool = (select(vec!["", "+"]), text(), option::of(select(Effect::STATED.to_vec()))).prop_map(
        |(acts, body, effect)| CustomTool { body: format!("{acts}{body}"), effect, ..bundled::example_tool() },
    );
    let own_tool = option::weighted(0.8, own_tool);
    let own_call =
        (any_json(), 0..5).prop_map(|(bill, people)| calls("split_bill", json!({ "bill": bill, "people": people })));
    let usual_call = Just(calls("split_bill", json!({ "bill": 90, "people": 4 })));
    let turns = vec(prop_oneof![6 => turn(), 1 => own_call, 3 => usual_call], 0..6);
    let choices = vec(
        prop_oneof![
            select(vec![Choice::Retry, Choice::Skip, Choice::Allow, Choice::Refuse]),
            text().prop_map(Choice::Supply)
        ],
        0..3,
    );
    let ends = (option::weighted(0.25, prop_oneof![0..2000u64, 0..40_000u64]), option::weighted(0.25, any::<Index>()));
    (scenario(), own_tool, turns, choices, ends).prop_map(|(scenario, own_tool, turns, choices, (stop_ms, crash))| {
        Case {
            scenario: Scenario { own_tools: own_tool.into_iter().collect(), ..scenario },
            turns,
            choices,
            stop_ms,
            crash,
        }
    })
}

/// As browser storage holds it, and as the next page finds it.
fn reloaded(conversation: &Conversation, built_in: &ToolRegistry) -> Conversation {
    let mut header = StoredHeader::new("Title");
    header.note(conversation.entries());
    let events: Vec<String> = conversation.entries().iter().map(compact).collect();
    stored::read(&header.json(), &events, built_in).unwrap().1
}

impl Case {
    pub fn played(&self) -> Stage {
        let mut stage = if self.turns.is_empty() { Stage::basic() } else { Stage::basic().model(self.turns.clone()) };
        stage.scenario = self.scenario.clone();
        stage.choices = self.choices.clone();
        stage.stop_after = self.stop_ms.map(Duration::from_millis);
        stage.ask(&self.scenario.question);
        stage
    }
}

/// No call acts twice, and no write acts after a like one has, unless the user allowed that.
fn assert_no_write_is_repeated(run: &Run) {
    let mut done: Vec<&Invocation> = Vec::new();
    for call in run.calls().filter(|call| run.effect_of(call.invocation()).may_write() && !call.side_effects.is_empty())
    {
        assert!(call.side_effects.len() == 1 && (!done.contains(&call.invocation()) || call.was_allowed_again()));
        done.push(call.invocation());
    }
}

fn check(case: Case, built_in: &ToolRegistry) -> OutcomeKind {
    let (stage, Case { scenario, crash, .. }) = (case.played(), case);
    let run = stage.conversation.borrow().runs()[0].clone();
    assert!(run.outcome.is_some() && run.outcome_kind() != Some(OutcomeKind::Interrupted));
    assert!(run.iterations.len() <= scenario.policy.limits.cap as usize);

    if scenario.policy.has(Defence::SafeWrites) {
        assert_no_write_is_repeated(&run);
    }

    let mut conversation = stage.conversation.take();
    if let Some(crash) = crash {
        conversation = conversation.after_events(crash.index(conversation.entries().len()) + 1);
    }
    assert_eq!(reloaded(&conversation, built_in), conversation);
    assert!(!caption::latest(&conversation).unwrap().text.is_empty());
    conversation.interrupt();
    assert_every_call_has_one_result(&conversation);
    assert_eq!(file::read(&file::write("Title", &conversation), built_in).unwrap().1, conversation);
    assert!(markdown::write("Title", &conversation).starts_with("# Title\n"));
    conversation.runs()[0].outcome_kind().unwrap()
}

/// Each seed's outcome, or `None` if it broke a check.
fn play(seeds: impl Iterator<Item = u64>) -> Vec<(u64, Option<OutcomeKind>)> {
    let (cases, attacks, built_in) = (cases(), hostile::attacks(), catalogue());
    let play = |seed| {
        let config =
            ProptestConfig { rng_seed: RngSeed::Fixed(seed), failure_persistence: None, ..ProptestConfig::default() };
        let mut runner = TestRunner::new(config);
        let case = cases.new_tree(&mut runner).unwrap().current();
        let attack = attacks.new_tree(&mut runner).unwrap().current();
        let both = || {
            assert!(attack.times_paid(Preset::Guarded.into()) <= 1);
            check(case, &built_in)
        };
        (seed, catch_unwind(AssertUnwindSafe(both)).ok())
    };
    seeds.map(play).collect()
}

/// Gives how often each outcome came up.
fn soak(seeds: Range<u64>) -> BTreeMap<&'static str, usize> {
    let threads = thread::available_parallelism().unwrap().get();
    let played: Vec<_> = thread::scope(|scope| {
        let share = |first| seeds.clone().skip(first).step_by(threads);
        let workers: Vec<_> = (0..threads).map(share).map(|seeds| scope.spawn(|| play(seeds))).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    let broken: Vec<u64> = played.iter().filter(|(_, outcome)| outcome.is_none()).map(|(seed, _)| *seed).collect();
    assert!(
        broken.is_empty(),
        "{} seeds broke a check, among them {:?}",
        broken.len(),
        &broken[..broken.len().min(20)]
    );
    let mut outcomes = BTreeMap::new();
    for outcome in played.into_iter().filter_map(|(_, outcome)| outcome) {
        *outcomes.entry(outcome.name()).or_default() += 1;
    }
    outcomes
}

#[test]
fn a_slice_holds_and_meets_every_outcome() {
    let outcomes = soak(0..1000);
    assert_eq!(
        outcomes.keys().copied().collect::<Vec<_>>(),
        ["answered", "capped", "failed", "interrupted", "stopped"]
    );
}

/// `SOAK_SEEDS=17..18` runs one seed again.
#[test]
#[ignore = "takes minutes: scripts/test --soak"]
fn a_million_hold() {
    let seeds = std::env::var("SOAK_SEEDS").unwrap_or("0..1000000".into());
    let (first, end) = seeds.split_once("..").expect("SOAK_SEEDS is a range, such as 0..5000");
    let started = Instant::now();
    let outcomes = soak(first.parse().unwrap()..end.parse().unwrap());
    println!("Seeds {seeds} held, in {:.0?}: {outcomes:?}", started.elapsed());
}

#[test]
#[should_panic = "call.side_effects.len() == 1"]
fn the_check_on_writes_fails_without_safe_writes() {
    let stage = breaking(bank(Preset::Guarded), FaultKind::ReplyLost, Trigger::First(1));
    assert_no_write_is_repeated(
        &stage.defence(Defence::SafeWrites, false).model([pay(), says("Paid.")]).ask("Pay Ana."),
    );
}
