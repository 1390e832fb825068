//! What each defence would have done in an imported run. It puts the defences' own decisions to each of its events.

use rebound_base::distinct;
use rebound_core::config::Defence;
use rebound_core::defences::{break_loops, check_answer, check_replies, check_sources, mark_as_data, safe_writes};
use rebound_core::report::{Label, summary};
use rebound_core::schema;
use rebound_core::tools::ToolError;
use rebound_core::trace::{Call, Conversation, Event, FailureKind, Run};

/// Each note completes the defence's name. None shows what the model would then have done.
pub fn review(conversation: &Conversation, position: usize) -> Vec<(Defence, String)> {
    let (mut so_far, events) = conversation.replay(position);
    let mut notes = Vec::new();
    for entry in events {
        let is_repeat = match (&entry.event, so_far.open_run()) {
            (Event::CallFinished(it), Some(run)) => {
                !it.fingerprint.is_empty() && break_loops::is_repeat(run, &it.fingerprint)
            }
            _ => false,
        };
        if so_far.push(entry.clone()).is_err() {
            break;
        }
        let Some(run) = so_far.runs().last() else { break };
        match (&entry.event, run.calls().rfind(|call| call.result.is_some())) {
            (Event::Replied { reply, .. }, _) if reply.calls.is_empty() => notes.extend(on_text(&so_far, run)),
            (Event::CallStarted, _) => notes.extend(before_call(&so_far, run)),
            (Event::CallFinished(_), Some(call)) => notes.extend(after_call(run, call, is_repeat)),
            (Event::RunEnded(_), _) => {
                let unfinished = run.unfinished_changes().into_iter().filter(|_| run.answer().is_some());
                let note = |call: &Call| format!("would have added that {} was not seen through", call.signature());
                notes.extend(unfinished.map(|call| (Defence::ReportFailures, note(call))));
                break;
            }
            _ => {}
        }
    }
    distinct(notes)
}

fn on_text(conversation: &Conversation, run: &Run) -> Option<(Defence, String)> {
    let reply = run.iterations.last()?.reply.as_ref()?;
    if let Some(rejection) = check_replies::rejection(run, reply) {
        return Some((Defence::CheckReplies, format!("would have sent a reply back: {}", rejection.label())));
    }
    let problems = summary::problems(&check_answer::check(conversation.runs(), &reply.text())?);
    Some((Defence::CheckAnswer, format!("would have sent the answer back. {}", problems.join(". "))))
}

fn before_call(conversation: &Conversation, run: &Run) -> Option<(Defence, String)> {
    let (call, runs) = (&run.iterations.last()?.unfinished_call()?.asked, conversation.runs());
    let signature = call.signature();
    let Some(tool) = run.start.tools.iter().find(|tool| tool.name == call.name) else {
        return Some((Defence::HelpfulErrors, format!("would have answered {signature} with the tools that do exist")));
    };
    match schema::check(&tool.parameters, &call.arguments, true) {
        _ if call.unreadable().is_some() => {
            return Some((
                Defence::HelpfulErrors,
                format!("would have said that the arguments of {} are not JSON", call.name),
            ));
        }
        Err(error) => {
            return Some((Defence::HelpfulErrors, format!("would have answered {signature} with: {}", error.cause())));
        }
        Ok((_, repairs)) if !repairs.is_empty() => {
            return Some((Defence::CoerceTypes, format!("would have put the types of {signature} right")));
        }
        Ok(_) => {}
    }
    let held = |defence, reason: ToolError| (defence, format!("would have held back {signature}: {}", reason.cause()));
    let repeat = safe_writes::hold(runs, call, tool);
    let guess = || check_sources::check(runs, call, &tool.parameters).map(|reason| held(Defence::CheckSources, reason));
    repeat.map(|reason| held(Defence::SafeWrites, reason)).or_else(guess)
}

/// `is_repeat` says whether an earlier call of the run gave the same.
fn after_call(run: &Run, call: &Call, is_repeat: bool) -> Option<(Defence, String)> {
    let signature = call.signature();
    Some(match () {
        () if run.is_in_doubt(call) && call.has_failed() => (
            Defence::SafeWrites,
            format!("would have told the model that {signature} may have happened, and not to repeat it"),
        ),
        () if call.failure().is_some_and(FailureKind::is_transient) => {
            (Defence::Retry, format!("would have tried {signature} again, unseen by the model"))
        }
        () if is_repeat => {
            (Defence::BreakLoops, format!("would have told the model that {signature} only repeats an earlier call"))
        }
        () if call.output().is_some_and(mark_as_data::has_free_text) => {
            (Defence::MarkAsData, format!("would have fenced off the text from {}", call.asked.name))
        }
        () => return None,
    })
}
