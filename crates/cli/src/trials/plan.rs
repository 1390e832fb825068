//! The batch that the flags ask for.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use rebound_core::base::text::quote;
use rebound_core::lab::questions::Question;
use rebound_core::lab::trials::Batch;
use rebound_core::lab::{link, questions};
use rebound_core::scenario::{Catalogue, Fault, FaultKind, Policy, Scenario, Trigger};
use rebound_worlds::{demo, shipped};

use super::Flags;
use crate::files;

/// With the demo model, until a server has been asked.
pub fn batch(flags: &Flags, built_in: &dyn Catalogue) -> Result<Batch> {
    let base = base(flags, built_in)?;
    let with_limits = |arm: &Policy| Policy { limits: base.policy.limits, ..arm.clone() };
    let batch = Batch {
        questions: chosen_questions(flags, &base.world)?,
        policies: flags.policies.arms.iter().map(with_limits).collect(),
        repeats: flags.trials as usize,
        base,
        model: demo::setup(),
    };
    batch.validate(built_in).map_err(|cause| anyhow!("The trials cannot start: {cause}."))?;
    Ok(batch)
}

fn base(flags: &Flags, built_in: &dyn Catalogue) -> Result<Scenario> {
    let mut base = match &flags.scenario {
        Some(given) => Scenario { question: String::new(), ..scenario(given, built_in)? },
        None => Scenario { seed: 1, ..Scenario::default() },
    };
    shipped::furnish(&mut base);
    base.seed = flags.seed.unwrap_or(base.seed);
    if flags.fault_rate > 0.0 {
        base.faults.push(Fault::new(FaultKind::Flaky, Trigger::Rate(flags.fault_rate)));
    }
    Ok(base)
}

fn scenario(given: &str, built_in: &dyn Catalogue) -> Result<Scenario> {
    match given.rsplit('#').next().and_then(link::in_fragment) {
        Some(encoded) => link::decode(encoded.trim(), built_in).context("The link could not be opened"),
        None => files::open(Path::new(given), &link::FORMAT, |text| link::read(text, built_in)),
    }
}

fn chosen_questions(flags: &Flags, world: &str) -> Result<Vec<Question>> {
    let mut chosen = match &flags.questions {
        Some(path) => files::open(path, &questions::FORMAT, questions::read)?,
        None => {
            shipped::suite_of(world).map_or_else(|| questions::read(shipped::QUESTIONS), |it| Ok(it.cases.clone()))?
        }
    };
    if let Some(first) = flags.first {
        chosen.truncate(first as usize);
    }
    // "All" is what the page calls no group.
    if let Some(group) = flags.group.as_deref().filter(|group| !matches!(*group, "" | "All")) {
        chosen.retain(|question| question.group == group);
        ensure!(!chosen.is_empty(), "No question is in the group {}.", quote(group));
    }
    Ok(chosen)
}
