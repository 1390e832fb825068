//! Shrinks a failure to the fewest faults that cause it, and finds the defences that cure it. Both are found by running
//! it again.

use rebound_base::text::list;
use rebound_core::config::{Fault, Policy, Preset, Scenario};
use rebound_core::defences::Defence;
use rebound_core::trace::Conversation;
use rebound_core::verdict::Verdict;
use rebound_core::wording::faults;
use rebound_core::wording::verdict::VerdictText;

use super::FaultSearch;
use crate::trials::runner::TrialError;

/// What causes a run to fail, and what cures it.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// The faults that break the run. With any one of them left out, it goes well.
    pub faults: Vec<Fault>,
    /// The defences that get the run past those faults, if there are any.
    pub cure: Option<Cure>,
}

/// A change of policy under which a failed run goes well.
#[derive(Clone, Debug, PartialEq)]
pub struct Cure {
    /// The defences that had to be switched on.
    pub defences: Vec<Defence>,
    /// The rerun that shows that they work.
    pub proof: Conversation,
}

fn goes_well(conversation: &Conversation) -> bool {
    conversation.verdict().is_some_and(Verdict::is_good)
}

impl FaultSearch {
    /// Finds the cause and the cure for the last run of `failed`.
    pub async fn diagnose(&self, failed: &Conversation) -> Result<Diagnosis, TrialError> {
        let mut scenario = failed.runs().last().ok_or(TrialError::NoSuchTrial)?.start.scenario.clone();
        for position in (0..scenario.faults.len()).rev() {
            let mut fewer = scenario.clone();
            fewer.faults.remove(position);
            if !goes_well(&self.rerun(failed, &fewer).await?) {
                scenario = fewer;
            }
        }
        Ok(Diagnosis { cure: self.cure(failed, &scenario).await?, faults: scenario.faults })
    }

    /// Finds one defence that cures the run if one will do, and otherwise as few of Guarded's as will.
    async fn cure(&self, failed: &Conversation, scenario: &Scenario) -> Result<Option<Cure>, TrialError> {
        let off: Vec<Defence> = Preset::Guarded.defences().difference(&scenario.policy.defences).copied().collect();
        let with = async |defences: Vec<Defence>| {
            let mut policy: Policy = scenario.policy.clone();
            policy.defences.extend(&defences);
            let proof = self.rerun(failed, &Scenario { policy, ..scenario.clone() }).await?;
            Ok(goes_well(&proof).then_some(Cure { defences, proof }))
        };
        for defence in &off {
            if let Some(cure) = with(vec![*defence]).await? {
                return Ok(Some(cure));
            }
        }
        let Some(mut cure) = with(off.clone()).await?.filter(|_| !off.is_empty()) else { return Ok(None) };
        for needless in off {
            let fewer = cure.defences.iter().copied().filter(|defence| *defence != needless).collect();
            cure = with(fewer).await?.unwrap_or(cure);
        }
        Ok(Some(cure))
    }

    /// Reruns the last run from its first event, since another policy may change any of it. Replies that are known cost
    /// nothing.
    async fn rerun(&self, failed: &Conversation, scenario: &Scenario) -> Result<Conversation, TrialError> {
        let earlier = failed.before(failed.runs().len().saturating_sub(1)).entries().len();
        let begun = failed.after_events(earlier + 1).restarted(|start| start.scenario = scenario.clone());
        self.runner.finish(begun, Some(&self.replies)).await
    }
}

impl Diagnosis {
    /// Words the cause and the cure, in that order.
    pub fn sentences(&self) -> [String; 2] {
        let faults: Vec<String> = self.faults.iter().map(faults::fault).collect();
        let cause = match faults.as_slice() {
            [] => "Run again from the top, it fails with no fault at all.".into(),
            faults => format!("The fewest faults that break it: {}.", faults.join("; ")),
        };
        let cure = match &self.cure {
            Some(Cure { defences, proof }) => format!(
                "The cure is to turn on {}. A rerun with that on: {}",
                list(defences.iter().map(|defence| format!("“{}”", defence.name()))),
                VerdictText::of_last(proof.runs()).map(|it| it.headline).unwrap_or_default()
            ),
            None => "No defence that is off cures it. The change must be in the tool, the prompt or the model.".into(),
        };
        [cause, cure]
    }
}
