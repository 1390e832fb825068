//! Says in words how a run and its rerun differ.

use rebound_base::text::{clip, count, list};
use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{Annotations, Difference, NormalizedText, OutcomeKind, ReplyKind, Run, StepSnapshot};
use rebound_core::verdict::VerdictReasons;
use rebound_core::wording::{Label, verdict};

use crate::fork::descriptions;

/// Says in one sentence what was changed, where that first showed, and what came of it.
pub fn sentence([original, rerun]: [&Run; 2], difference: Option<&Difference>) -> String {
    let change = change(original, rerun);
    let Some(Difference { step_index, sides: [left, right] }) = difference else {
        return format!(
            "With {change}, nothing differed: the same calls, the same words to the model, and the same answer."
        );
    };
    let divergence = match left {
        StepSnapshot::Answer(_) => "only the wording of the answer differed".into(),
        _ => format!(
            "the runs parted in iteration {}, where the original had {} and the rerun {}",
            step_index.iteration() + 1,
            describe(left, right),
            describe(right, left)
        ),
    };
    let result = match (ending(original), ending(rerun)) {
        (a, b) if a == b => format!("both {a}"),
        (a, b) => format!("the original {a}, and the rerun {b}"),
    };
    format!("With {change}, {divergence}; {result}.")
}

/// Says how the verdict changed, or gives `None` if the verdicts agree.
pub fn verdicts([original, rerun]: [&VerdictReasons; 2]) -> Option<String> {
    let (before, after) = (original.verdict(), rerun.verdict());
    (before != after).then(|| {
        format!("The verdict goes from {} ({}) to {}.", before.name(), verdict::reason(original), after.name())
    })
}

/// Lists the reasons why the two runs may not have met the same faults and the same chance.
pub fn caveats([original, rerun]: [&Run; 2]) -> Vec<&'static str> {
    let (start, other) = (&original.start, &rerun.start);
    let counts_times = start.scenario.faults.iter().any(|fault| matches!(fault.trigger, Trigger::First(_)));
    let stages_outage = start.scenario.outage.on || start.scenario.faults.iter().any(|it| it.kind == FaultKind::Outage);
    let was_switched_on = !stages_outage && original.annotations().injected.contains(&FaultKind::Outage);
    let first_seed = |run: &Run| run.iterations.first().map(|iteration| iteration.options.seed);
    let all = [
        (
            counts_times,
            "A fault that strikes “the first times” counts tries, so it can meet other calls under another policy.",
        ),
        (was_switched_on, "The outage switch was turned on during the original, and is off for the rerun."),
        (start.model.name != other.model.name, "A sampling seed means something else to another model."),
        (first_seed(original) != first_seed(rerun), "The original was made with another sampling seed."),
        (start.live_data || other.live_data, "Live data can change between two runs."),
        (start.tools.len() != other.tools.len(), "The two were not offered the same tools."),
    ];
    all.into_iter().filter(|(holds, _)| *holds).map(|(_, caveat)| caveat).collect()
}

fn change(original: &Run, rerun: &Run) -> String {
    if let Some(change) = descriptions::change(&rerun.start) {
        return change;
    }
    let names = |run: &Run| [run.policy().name(), run.start.model.label()];
    let changed = names(rerun).into_iter().zip(names(original)).filter(|(new, old)| new != old);
    let mut changes: Vec<String> = changed.map(|(new, old)| format!("{new} in place of {old}")).collect();
    let switched: Vec<&Defence> = original.policy().defences.symmetric_difference(&rerun.policy().defences).collect();
    if let ([only], Some(policy)) = (switched.as_slice(), changes.first_mut()) {
        *policy = format!("{} {}", only.name(), if rerun.policy().has(**only) { "on" } else { "off" });
    }
    if changes.is_empty() { "nothing changed".into() } else { list(changes) }
}

fn ending(run: &Run) -> String {
    let how = match run.outcome_kind() {
        Some(OutcomeKind::Answered) => "answered",
        Some(OutcomeKind::Capped) => "reached the cap",
        Some(OutcomeKind::Failed) => "failed",
        Some(OutcomeKind::Stopped | OutcomeKind::Interrupted) | None => "went unfinished",
    };
    format!("{how} after {}", count(run.cost().requests, "request"))
}

/// Describes one side's step. It names the defences, the faults and the model's message only where `other` lacks them.
fn describe(snapshot: &StepSnapshot, other: &StepSnapshot) -> String {
    let what = headline(snapshot);
    let (Some((marks, told)), Some((other_marks, other_told))) =
        (annotations_and_text(snapshot), annotations_and_text(other))
    else {
        return what;
    };
    let faults = marks.injected.iter().filter(|it| !other_marks.injected.contains(it));
    let defences = marks.defences.iter().filter(|it| !other_marks.defences.contains(it));
    let mut own: Vec<String> = faults.map(|fault| format!("injected: {}", fault.label())).collect();
    own.extend(defences.map(|defence| format!("{} acted", defence.name())));
    if what == headline(other) && told != other_told {
        own.extend(first_new_line(told, other_told).map(|words| format!("told “{words}”")));
    }
    if own.is_empty() { what } else { format!("{what} ({})", own.join(", ")) }
}

fn first_new_line(told: &NormalizedText, other: &NormalizedText) -> Option<String> {
    told.shown.lines().find(|line| !other.shown.lines().any(|it| it == *line)).map(|line| clip(line, 70))
}

fn annotations_and_text(snapshot: &StepSnapshot) -> Option<(&Annotations, &NormalizedText)> {
    match snapshot {
        StepSnapshot::Reply { marks, told, .. } | StepSnapshot::Call { marks, told, .. } => Some((marks, told)),
        StepSnapshot::NoCall | StepSnapshot::Ended(_) | StepSnapshot::Answer(_) => None,
    }
}

fn headline(snapshot: &StepSnapshot) -> String {
    let after =
        |retries: usize| if retries == 0 { String::new() } else { format!(" after {}", count(retries + 1, "attempt")) };
    match snapshot {
        StepSnapshot::Reply { reply_kind, with_tools, retries, .. } => {
            let tools = if *with_tools { "" } else { " without tools" };
            let reply = match reply_kind {
                ReplyKind::Answer => "an answer".into(),
                ReplyKind::Calls => "tool calls".into(),
                ReplyKind::NoReply | ReplyKind::RequestFailed(_) | ReplyKind::Rejected(_) => {
                    format!("“{}”", reply_kind.label())
                }
            };
            format!("{reply}{tools}{}", after(*retries))
        }
        StepSnapshot::Call { asked, state, retries, .. } => {
            format!("{} {}{}", asked.shown, state.label(), after(*retries))
        }
        StepSnapshot::NoCall => "no such call".into(),
        StepSnapshot::Ended(_) | StepSnapshot::Answer(_) => "its end".into(),
    }
}
