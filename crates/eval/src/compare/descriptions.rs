//! Says in words how a run and its rerun differ.

use rebound_base::text::{clip, count, list};
use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{Annotations, Difference, NormalizedText, ReplyKind, Run, StepSnapshot};
use rebound_core::wording::{Label, summary};

use crate::fork::descriptions;

/// Says what was changed between the runs, and where they first differ.
pub fn sentence([original, rerun]: [&Run; 2], difference: Option<&Difference>) -> String {
    let finding = match difference {
        None => "Both runs made the same calls, got the same results and gave the same answer.".into(),
        Some(Difference { sides: [StepSnapshot::Answer(_), _], .. }) => {
            "Both runs made the same calls and got the same results, but their answers differ.".into()
        }
        Some(Difference { step_index, sides: [left, right] }) => format!(
            "They first differ in iteration {}: the original had {}, and the rerun {}.",
            step_index.iteration() + 1,
            describe(left, right),
            describe(right, left)
        ),
    };
    format!("{} {finding}", change(original, rerun))
}

/// Lists the reasons why the two runs may not have met the same faults and the same chance.
pub fn caveats([original, rerun]: [&Run; 2]) -> Vec<&'static str> {
    let (start, other) = (&original.start, &rerun.start);
    let counts_times = start.scenario.faults.iter().any(|fault| matches!(fault.trigger, Trigger::First(_)));
    let stages_outage = start.scenario.outage.on || start.scenario.faults.iter().any(|it| it.kind == FaultKind::Outage);
    let was_switched_on = !stages_outage && original.annotations().injected.contains(&FaultKind::Outage);
    let first_seed = |run: &Run| run.iterations.first().map(|iteration| iteration.options.seed);
    let notes = |run: &Run| summary::notes_in_use(&run.start);
    let all = [
        (
            counts_times,
            "The fault strikes the first tries, whichever calls they belong to. A retry uses one up, so the two runs may meet it at different calls.",
        ),
        (was_switched_on, "The outage switch was turned on during the original, and is off for the rerun."),
        (start.model.name != other.model.name, "A sampling seed means something else to another model."),
        (first_seed(original) != first_seed(rerun), "The original was made with another sampling seed."),
        (start.live_data || other.live_data, "Live data can change between two runs."),
        (start.tools.len() != other.tools.len(), "The two were not offered the same tools."),
        (notes(original) != notes(rerun), "Only one of them was given notes from earlier failures."),
        (
            !start.model.demo || !other.model.demo,
            "A real model can differ by chance too, so one pair of runs proves little.",
        ),
    ];
    all.into_iter().filter(|(holds, _)| *holds).map(|(_, caveat)| caveat).collect()
}

fn change(original: &Run, rerun: &Run) -> String {
    if let Some(change) = descriptions::change(&rerun.start) {
        return format!("The fork has {change}.");
    }
    let switched: Vec<&Defence> = original.policy().defences.symmetric_difference(&rerun.policy().defences).collect();
    let policy = match switched.as_slice() {
        [] => None,
        [only] => Some(format!("{} {}", only.name(), if rerun.policy().has(**only) { "on" } else { "off" })),
        several => {
            Some(format!("the policy {}, which differs in {}", rerun.policy().name(), count(several.len(), "defence")))
        }
    };
    let (old, new) = (original.start.model.label(), rerun.start.model.label());
    let changes: Vec<String> = policy.into_iter().chain((old != new).then(|| format!("the model {new}"))).collect();
    if changes.is_empty() {
        "Nothing was changed for the rerun.".into()
    } else {
        format!("The rerun has {}.", list(changes))
    }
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
    own.extend(defences.map(|defence| format!("with “{}”", defence.name())));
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
