//! This turns the flags and their files into a batch, without asking any server.

use anyhow::{Result, anyhow, ensure};
use rebound_base::text::{count, quote};
use rebound_core::config::{Fault, Scenario, Trigger};
use rebound_core::faults::FaultKind;
use rebound_demo::sample::catalogue;
use rebound_demo::{bundled, model};
use rebound_eval::suite::Suite;
use rebound_eval::tool_notes::ToolNotes;
use rebound_eval::trials::arm::Arm;
use rebound_eval::trials::batch::Batch;
use rebound_eval::trials::questions::{self, Question};

use super::Flags;
use crate::policy_flag::{Policies, policies};
use crate::{input_files, terminal};

/// Holds a batch that is ready to run, and says which of its arms is judged.
pub struct Plan {
    /// The batch has the demo model until a server has been asked. The arms of `--arm` come last.
    pub batch: Batch,
    /// This is the position of the arm whose policy was named last.
    pub judged: usize,
}

/// Plans the batch that the flags ask for. With a suite, its world and cases take the place of the built-in ones.
pub fn plan(flags: &Flags, suite: Option<&Suite>) -> Result<Plan> {
    // A suite that is given in place of questions brings its world too.
    if let Some(given) = flags.questions.as_ref().filter(|_| suite.is_none()).and_then(|it| input_files::suite(it).ok())
    {
        return plan(flags, Some(&given));
    }
    let base = base_scenario(flags, suite)?;
    let usual = match suite {
        Some(suite) => Policies { arms: vec![suite.policy.clone().unwrap_or_default()], judged: 0 },
        None => policies("Basic,Guarded").map_err(anyhow::Error::msg)?,
    };
    let Policies { arms: mut policies, mut judged } = flags.policies.clone().unwrap_or(usual);
    policies.iter_mut().for_each(|policy| policy.limits = base.policy.limits);
    let last = policies.get(judged).cloned().unwrap_or_default();
    let mut arms: Vec<Arm> = policies.into_iter().map(Arm::from).collect();
    if flags.each_defence {
        (arms, judged) = (Arm::each_defence_of(&last), 0);
    }
    for extra in &flags.arm {
        arms.push(extra.arm(&last)?);
    }
    let questions = chosen_questions(flags, suite.or(bundled::suite_of(&base.world).map(|suite| &**suite)))?;
    let batch = Batch { questions, arms, repeats: flags.trials as usize, base, model: model::setup() };
    batch.validate(&catalogue()).map_err(|cause| anyhow!("The trials cannot start: {cause}."))?;
    // A server's tools are only known once it has been asked.
    if flags.mcp.is_empty() && flags.mcp_stdio.is_empty() {
        check_tool_names(&batch, &batch.tool_names(&catalogue()))?;
    }
    Ok(Plan { batch, judged })
}

/// Refuses a batch whose faults or rules name a tool that is not among `tools`.
pub fn check_tool_names(batch: &Batch, tools: &[String]) -> Result<()> {
    batch.check_tool_names(tools, "question").map_err(|cause| anyhow!("The trials cannot start: {cause}."))
}

fn base_scenario(flags: &Flags, suite: Option<&Suite>) -> Result<Scenario> {
    let mut base = match &flags.scenario {
        Some(given) => Scenario { question: String::new(), ..input_files::scenario(given)? },
        None => {
            let policy = suite.and_then(|suite| suite.policy.clone()).unwrap_or_default();
            Scenario { seed: 1, policy, ..Scenario::default() }
        }
    };
    match suite {
        Some(suite) => suite.world.apply_to(&mut base, &catalogue()),
        None => bundled::apply_to(&mut base),
    }
    if let Some(path) = &flags.notes {
        let mut notes = ToolNotes::default();
        input_files::results(path)?.trials.iter().for_each(|trial| notes.learn(trial.conversation.runs()));
        base.notes = notes.best(&base.world);
        terminal::eprint(&format!("{} teaches {}.", path.display(), count(base.notes.len(), "note")));
    }
    base.seed = flags.seed.unwrap_or(base.seed);
    if flags.fault_rate > 0.0 {
        base.faults.push(Fault::new(FaultKind::Flaky, Trigger::Rate(flags.fault_rate)));
    }
    Ok(base)
}

fn chosen_questions(flags: &Flags, suite: Option<&Suite>) -> Result<Vec<Question>> {
    let mut chosen = match &flags.questions {
        Some(path) => input_files::questions(path)?,
        None => suite.map_or_else(|| questions::read(bundled::QUESTIONS), |it| Ok(it.cases.clone()))?,
    };
    chosen.truncate(flags.first.map_or(usize::MAX, |first| first as usize));
    // "All" is what the page calls no group.
    if let Some(group) = flags.group.as_deref().filter(|group| !matches!(*group, "" | "All")) {
        chosen.retain(|question| question.group == group);
        ensure!(!chosen.is_empty(), "No question is in the group {}.", quote(group));
    }
    Ok(chosen)
}
