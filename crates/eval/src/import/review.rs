//! Says what each defence would have done in an imported run, by putting the run's events to the defences' own hooks.

use std::sync::Arc;

use rebound_base::distinct;
use rebound_core::config::{Policy, Preset};
use rebound_core::defences::{Defence, Moment};
use rebound_core::pipeline::CallContext;
use rebound_core::tools::ToolRegistry;
use rebound_core::trace::{Conversation, Event, RejectionReason, Repair, Run};
use rebound_core::wording::{Label, summary};
use rebound_llm::Reply;

/// Gives notes on run number `position`. Each completes "The defence …", and none says what the model would then have done.
pub fn review(conversation: &Conversation, position: usize) -> Vec<(Defence, String)> {
    let Some(start) = conversation.runs().get(position).map(|run| &run.start) else { return Vec::new() };
    let (policy, tools) = (&Policy::from(Preset::Guarded), &ToolRegistry::declared(start.tools.clone()));
    let ((mut so_far, events), mut notes) = (conversation.replay(position), Vec::new());
    for entry in events {
        let (Ok(()), Some(run)) = (so_far.push(entry.clone()), so_far.runs().last()) else { break };
        let note_on = |moment: Moment<'_>| policy.first(|hooks| hooks.review(run, &moment));
        match &entry.event {
            Event::Replied { reply, .. } if reply.calls.is_empty() => {
                notes.extend(on_text(policy, so_far.runs(), reply))
            }
            Event::CallStarted => notes.extend(before_call(policy, &CallContext { runs: so_far.runs(), tools })),
            Event::CallFinished(_) => {
                notes.extend(run.calls().rfind(|it| it.result.is_some()).and_then(|it| note_on(Moment::Finished(it))))
            }
            Event::RunEnded(_) => {
                let undone = run.unfinished_changes().into_iter().filter(|_| run.answer().is_some());
                notes.extend(undone.filter_map(|call| note_on(Moment::LeftUndone(call))));
                break;
            }
            _ => {}
        }
    }
    distinct(notes)
}

fn on_text(policy: &Policy, runs: &[Arc<Run>], reply: &Reply) -> Option<(Defence, String)> {
    let unusable = policy.first(|hooks| hooks.check_reply(runs.last()?, Ok(reply)));
    let (defence, rejection) = unusable.or_else(|| policy.first(|hooks| hooks.check_answer(runs, &reply.text())))?;
    let note = match rejection {
        RejectionReason::Answer(found) => {
            format!("would have sent the answer back to the model. {}", summary::problems(&found).join(". "))
        }
        other => format!("would have sent a reply back: {}", other.label()),
    };
    Some((defence, note))
}

fn before_call(policy: &Policy, context: &CallContext<'_>) -> Option<(Defence, String)> {
    let (run, mut repairs) = (context.runs.last()?, Vec::new());
    let asked = &run.open_call()?.asked;
    match (context.check(policy, &mut asked.clone(), &mut repairs), repairs.first()) {
        (Err(error), _) => policy.first(|hooks| hooks.review(run, &Moment::Invalid(asked, &error))),
        (Ok(_), Some(Repair { defence, .. })) => {
            Some((*defence, defence.hooks().review(run, &Moment::Repaired(asked))?))
        }
        (Ok(tool), None) => {
            let (defence, reason) = policy.first(|hooks| hooks.hold(context, asked, tool))?;
            Some((defence, format!("would have held back {}: {}", asked.signature(), reason.cause())))
        }
    }
}
