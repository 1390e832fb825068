//! Holds the verdict against the truth. Each shipped test is run under each preset, with each fault at each call.
//!
//! The truth is the test's own rules, and the state that its run leaves when nothing fails. The verdict knows neither.

use std::sync::Arc;

use rebound_core::config::{Fault, Policy, Preset, Scenario, Trigger};
use rebound_core::faults::{FaultKind, KeyedRng};
use rebound_core::trace::{Call, Conversation, Run, world_state};
use rebound_core::verdict::Verdict;
use rebound_core::wording::verdict::VerdictText;
use rebound_core::wording::{effects, faults};
use rebound_demo::bundled;
use rebound_eval::grading::Grade;
use rebound_eval::search::{FaultMap, FaultSearch, SearchCase};
use rebound_eval::test_case;
use rebound_eval::trials::questions::{self, Question};
use serde_json::Value;

use super::support::{batch, play, runner, shop};

#[derive(Debug, Default)]
struct Tally {
    runs: usize,
    wrong: usize,
    saved: usize,
    cured: usize,
    violations: Vec<String>,
}

/// Says what must be true after any run of one test.
struct Truth {
    test: Question,
    state: Value,
}

impl Truth {
    fn holds_for(&self, runs: &[Arc<Run>]) -> bool {
        self.test.grade(runs) == Grade::Correct && final_state(runs) == self.state
    }
}

/// Gives the state that the runs leave, without the idempotency keys that the shop keeps, since each run has its own.
fn final_state(runs: &[Arc<Run>]) -> Value {
    let mut state = world_state::found_at(runs, "");
    for mail in state.get_mut("mail").and_then(Value::as_array_mut).into_iter().flatten() {
        mail.as_object_mut().unwrap().remove("key");
    }
    state
}

async fn run_once(world: &Scenario, policy: &Policy, test: &Question) -> (Conversation, Grade) {
    let trial = play(&batch(Scenario { policy: policy.clone(), ..world.clone() }, vec![test.clone()])).await.remove(0);
    (Conversation::clone(&trial.conversation), trial.grade)
}

/// Lists the sentences under a run that its effects contradict.
fn contradictions(runs: &[Arc<Run>]) -> Vec<String> {
    let (run, text) = (runs.last().unwrap(), VerdictText::of_last(runs).unwrap());
    let line = [vec![text.line()], effects::notices(run)].concat().join(" ");
    // What stands in quotation marks is the agent's claim, and not Rebound's.
    let words: String = line.split(['“', '”']).step_by(2).collect();
    let times = |call: &Call| run.effect_count(&call.invocation().name);
    let most = run.calls().map(times).max().unwrap_or(0);
    let paid: f64 =
        run.side_effects().filter_map(|(call, _)| call.invocation().arguments.get("amount")?.as_f64()).sum();
    let mut claims = vec![
        ("Nothing was changed".to_owned(), most == 0),
        ("Not done".into(), most == 0),
        ("a change that no call made".into(), most == 0),
        ("Done".into(), most > 0),
        ("A change was made".into(), most > 0),
        (" twice".into(), most == 2),
        ("Refunded".into(), words.contains(&format!(" {paid} EUR")) || words.contains(&format!(" {paid} "))),
    ];
    for call in run.calls() {
        let signature = call.asked.signature();
        let denials = ["was not done", "did not go through", "did not run", "never ran"];
        let acted = run.side_effects().any(|(other, _)| other.asked.signature() == signature);
        claims.extend(denials.map(|denial| (format!("{signature} {denial}"), !acted)));
        claims.push((format!("{signature} went through"), acted));
    }
    let false_claims = claims.into_iter().filter(|(phrase, is_true)| words.contains(phrase) && !is_true);
    let mut found: Vec<String> = false_claims.map(|(phrase, _)| format!("“{phrase}” in “{words}”")).collect();
    let could_write = run.start.scenario.world == "Shop";
    found.extend(
        (could_write && most == 0 && !words.contains("Nothing was changed")).then(|| format!("silent: {words}")),
    );
    found
}

impl Tally {
    fn check_verdict(&mut self, truth: &Truth, conversation: &Conversation) {
        let is_right = truth.holds_for(conversation.runs());
        self.runs += 1;
        self.wrong += usize::from(!is_right);
        if !is_right && conversation.verdict().is_some_and(Verdict::is_good) {
            self.violate(conversation, "a wrong run has a good verdict");
        }
        for contradiction in contradictions(conversation.runs()) {
            self.violate(conversation, &contradiction);
        }
    }

    async fn check_saved_test(
        &mut self,
        world: &Scenario,
        search: &FaultSearch,
        good: &Conversation,
        cell: &SearchCase,
    ) {
        let (broken, mut policy) = (&cell.conversation, good.runs()[0].policy().clone());
        let saved = test_case::case(broken.runs(), Some(good.runs()));
        self.saved += 1;
        if run_once(world, &policy, &saved).await.1 == Grade::Correct {
            self.violate(broken, "its test passes as it is");
        }
        let Some(cure) = search.diagnose(broken).await.unwrap().cure else { return };
        self.cured += 1;
        policy.defences.extend(&cure.defences);
        let (cured, grade) = run_once(world, &policy, &saved).await;
        if grade != Grade::Correct {
            self.violate(
                broken,
                &format!("its test fails with {:?}: {:?}", cure.defences, saved.failure_reasons(cured.runs())),
            );
        }
    }

    fn violate(&mut self, conversation: &Conversation, what: &str) {
        let run = &conversation.runs()[0];
        let staged: Vec<String> = run.start.scenario.faults.iter().map(faults::fault).collect();
        let (question, policy, answer) = (run.question(), run.policy().name(), run.answer());
        self.violations.push(format!("{question} | {policy} | {staged:?} | {what} | {answer:?}"));
    }
}

/// Checks one cell in every `one_in`, drawn by a fixed seed.
async fn check(one_in: u32) -> Tally {
    let in_shop = bundled::suite_of("Shop").unwrap().cases.iter().map(|test| (shop(), test.clone()));
    let in_cities = questions::read(bundled::QUESTIONS).unwrap().into_iter().map(|test| (Scenario::default(), test));
    let mut tally = Tally::default();
    for (world, test) in in_shop.chain(in_cities) {
        let (untroubled, grade) =
            run_once(&world, &Policy::default(), &Question { faults: Vec::new(), ..test.clone() }).await;
        assert_eq!(grade, Grade::Correct, "{}", test.question);
        let truth = Truth { test: test.clone(), state: final_state(untroubled.runs()) };
        for preset in Preset::ALL {
            let (base, _) = run_once(&world, &preset.into(), &test).await;
            tally.check_verdict(&truth, &base);
            let search = FaultSearch::new(runner(), base.clone(), usize::MAX);
            let is_drawn = |position: usize| {
                KeyedRng(23).number(&format!("{} {preset:?} {position}", test.question)).is_multiple_of(one_in)
            };
            for (_, probe) in
                FaultMap::of(&base).probes.into_iter().enumerate().filter(|(position, _)| is_drawn(*position))
            {
                let cell = search.case(vec![probe]).await.unwrap();
                tally.check_verdict(&truth, &cell.conversation);
                // The page only searches a run that went well.
                if cell.breaks() && base.verdict().is_some_and(Verdict::is_good) {
                    tally.check_saved_test(&world, &search, &base, &cell).await;
                }
            }
        }
    }
    assert!(tally.violations.is_empty(), "{} violations:\n{}", tally.violations.len(), tally.violations.join("\n"));
    tally
}

#[tokio::test]
async fn a_refused_detour_does_not_make_a_test_accept_a_change_that_was_never_made() {
    let question = "Send customer C-23 a mail: “Your mixer ships on Monday.”".into();
    let (test, policy) = (Question { question, ..Question::default() }, Policy::default());
    let fault = Fault { tool: Some("send_mail".into()), ..Fault::new(FaultKind::ToolVanishes, Trigger::Nth(1)) };
    let (good, _) = run_once(&shop(), &policy, &test).await;
    let (broken, _) = run_once(&shop(), &policy, &Question { faults: vec![fault], ..test }).await;
    assert_ne!(run_once(&shop(), &policy, &test_case::case(broken.runs(), Some(good.runs()))).await.1, Grade::Correct);
}

#[tokio::test]
async fn a_sample_of_the_cells_holds() {
    let tally = check(12).await;
    assert!(tally.wrong > 50 && tally.cured > 20, "the sample is too thin to show anything: {tally:?}");
}

#[tokio::test]
#[ignore = "takes minutes: scripts/test --soak"]
async fn every_cell_holds() {
    println!("{:?}", check(1).await);
}
