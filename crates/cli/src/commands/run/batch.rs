//! This takes a batch through its cases, and tries a cure for each that fails.

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use rebound_base::text::{count, list};
use rebound_core::config::{Effect, Fault, Preset};
use rebound_core::faults::{FaultKind, Layer};

use super::cases::Case;
use super::outcome::{CaseOutcome, RunOutcome};
use super::runner::{Finished, Runner};
use super::stage::Defences;
use super::summary::Columns;
use crate::terminal;

/// The runs of one command.
pub struct Batch<'a> {
    /// This makes each run.
    pub runner: Runner<'a>,
    /// These are the defences of `--policy`.
    pub defences: Defences,
    /// These are the cases so far. They are reported even if the batch is cut short.
    pub outcomes: Vec<CaseOutcome>,
    /// This shows on a terminal which run is under way.
    pub progress: ProgressBar,
}

impl Batch<'_> {
    /// Runs these cases. A baseline is followed by each fault that fits its calls.
    pub async fn run(&mut self, mut cases: Vec<Case>) -> Result<()> {
        let mut first_run = None;
        if let [baseline] = cases.as_slice()
            && baseline.is_baseline()
        {
            let Finished { outcome, fitting_faults, .. } = self.run_once(baseline, 0).await?;
            if outcome.faults.is_empty() {
                // A delay that takes most of the run's time would fail any agent.
                let has_time =
                    |fault: &Fault| fault.kind != FaultKind::Slow || 2 * fault.wait_s < self.runner.flags.timeout;
                let planned = fitting_faults.into_iter().filter(has_time).map(|it| baseline.with_fault(it)).collect();
                cases = self.after_baseline(baseline.clone(), outcome, planned)?;
            } else {
                // A `rebound mcp` stages faults by its own flags, so those say what is to be tried.
                (cases, first_run) = (vec![baseline.clone().named_for(&outcome.faults)], Some(outcome));
            }
        }
        let columns = Columns::fitting(&cases, self.runner.flags.runs);
        self.progress.set_length(cases.len() as u64 * u64::from(self.runner.flags.runs));
        for case in cases {
            let done = u32::from(first_run.is_some());
            self.outcomes.push(CaseOutcome {
                case: case.clone(),
                runs: first_run.take().into_iter().collect(),
                cure: None,
                repeat: None,
            });
            for position in done..self.runner.flags.runs {
                let outcome = self.run_once(&case, position).await?.outcome;
                self.outcomes.last_mut().into_iter().zip([outcome]).for_each(|(case, run)| case.runs.push(run));
                self.progress.inc(1);
            }
            self.conclude(&columns).await?;
        }
        Ok(())
    }

    async fn run_once(&self, case: &Case, position: u32) -> Result<Finished> {
        self.progress.set_message(format!("{}, run {}", case.title(), position + 1).replace(char::is_control, " "));
        let seed = case.scenario.seed.wrapping_add(position);
        let finished =
            self.runner.run(case, seed, self.defences.clone(), format!("{}, seed {seed}", case.title())).await?;
        if let Some(difference) = &finished.mismatch {
            self.progress.suspend(|| difference.iter().for_each(|line| terminal::eprint(line)));
            bail!(
                "Under {}, the agent made a request that was never recorded. If that is as meant, record again.",
                case.title()
            );
        }
        Ok(finished)
    }

    /// Keeps the baseline, and gives the cases that are to follow it. There are none if it has not gone well.
    fn after_baseline(&mut self, case: Case, outcome: RunOutcome, planned: Vec<Case>) -> Result<Vec<Case>> {
        self.runner.baseline = outcome.trace.runs().to_vec();
        let calls = || outcome.trace.runs().iter().flat_map(|run| run.calls().map(move |call| (run, call)));
        let changing = calls().filter(|(run, call)| run.effect_of(&call.asked) != Effect::Reads);
        let changing = rebound_base::distinct(changing.map(|(_, call)| call.asked.name.clone()));
        let planned = if outcome.has_passed() { planned } else { Vec::new() };
        let mut lines = vec![match outcome.failures.as_slice() {
            [] => format!("With no faults, the agent makes {}.", count(calls().count(), "call")),
            failures => format!("With no faults, the agent already fails: {}.", failures.join("; ")),
        }];
        if !planned.is_empty() {
            let runs = count(self.runner.flags.runs as usize, "run");
            let real =
                if changing.is_empty() { String::new() } else { format!(" Each may really call {}.", list(changing)) };
            lines.push(format!("Trying {}, with {runs} of each.{real}", count(planned.len(), "fault")));
        }
        self.progress.suspend(|| terminal::print(lines))?;
        self.outcomes.push(CaseOutcome { case, runs: vec![outcome], cure: None, repeat: None });
        Ok(planned)
    }

    /// Looks for a cure if the last case has failed, and prints its line.
    async fn conclude(&mut self, columns: &Columns) -> Result<()> {
        let Some(last) = self.outcomes.last() else { return Ok(()) };
        let failed: Vec<&RunOutcome> = last.runs.iter().filter(|run| run.has_failed()).collect();
        let repeat = failed.first().map(|run| self.runner.flags.command_to_repeat(&last.case.choice, run.seed));
        let cure = self.find_cure(&last.case, &failed).await?;
        let Some(last) = self.outcomes.last_mut() else { return Ok(()) };
        (last.cure, last.repeat) = (cure, repeat);
        Ok(self.progress.suspend(|| terminal::print([columns.line(last)]))?)
    }

    /// Makes each failed run again under Guarded, on the side where its faults struck. All must pass.
    async fn find_cure(&self, case: &Case, failed: &[&RunOutcome]) -> Result<Option<&'static str>> {
        let Some(first) = failed.first().filter(|run| run.met_a_fault() && self.runner.flags.policy.is_none()) else {
            return Ok(None);
        };
        let is_about_tools = first.faults.iter().any(|fault| fault.kind.layer() == Layer::Tool);
        let (cure, defences) = match (first.relays_defended, Preset::Guarded.defences()) {
            (Some(false), guarded) if is_about_tools => {
                ("rebound mcp --policy Guarded", Defences { tool_side: Some(guarded), ..Defences::default() })
            }
            (_, guarded) if first.saw_model => {
                ("rebound proxy --policy Guarded", Defences { model_side: guarded, tool_side: None })
            }
            _ => return Ok(None),
        };
        for RunOutcome { seed, .. } in failed {
            self.progress.set_message(format!("{}, with {cure}", case.title()).replace(char::is_control, " "));
            let rerun = self
                .runner
                .run(case, *seed, defences.clone(), format!("{}, seed {seed}, under Guarded", case.title()))
                .await?;
            if !rerun.outcome.has_passed() || !rerun.outcome.met_a_fault() || rerun.mismatch.is_some() {
                return Ok(None);
            }
        }
        Ok(Some(cure))
    }
}
