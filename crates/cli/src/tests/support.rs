//! Runs the demo model in the bundled worlds, with the real sandbox.

use std::rc::Rc;

use rebound_core::config::Scenario;
use rebound_core::pipeline::Unattended;
use rebound_demo::sample::{Extras, world};
use rebound_demo::{bundled, model};
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::questions::Question;
use rebound_eval::trials::runner::Runner;

use crate::clock::SystemClock;
use crate::sandbox::QuickJs;

pub fn runner() -> Runner {
    let (sandbox, clock, connect) = (Rc::new(QuickJs), Rc::new(SystemClock), Rc::new(model::connect));
    Runner { world: world(&Extras::default()), sandbox, clock, connect, user: Rc::new(Unattended) }
}

pub async fn play(batch: &Batch) -> Vec<Trial> {
    let (runner, mut trials) = (runner(), Vec::new());
    for slot in batch.trial_ids() {
        trials.push(runner.trial(batch, slot).await.unwrap());
    }
    trials
}

pub fn shop() -> Scenario {
    let mut scenario = Scenario { world: "Shop".into(), ..Scenario::default() };
    bundled::apply_to(&mut scenario);
    scenario
}

pub fn batch(base: Scenario, questions: Vec<Question>) -> Batch {
    Batch { questions, arms: vec![base.policy.clone().into()], repeats: 1, base, model: model::setup() }
}
