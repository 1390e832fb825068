//! Writes a conversation as a Markdown document to read. Only the JSON file can be imported again.

use rebound_base::time::{Timestamp, format_duration};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::{Annotations, Call, Conversation, Iteration, Run, SideEffect, file};
use rebound_core::wording::no_answer::{explain, failed_request};
use rebound_core::wording::verdict::VerdictText;
use rebound_core::wording::{Label, effects, summary};

/// Writes the whole document, with a section for each run. It masks nothing, so the conversation should be masked
/// first.
pub fn write(title: &str, conversation: &Conversation) -> String {
    let mut blocks = vec![format!("# {}", escape(title))];
    if file::contains_remembered_text(conversation) {
        blocks.push("**This conversation contains remembered text.**".into());
    }
    for (position, run) in conversation.runs().iter().enumerate() {
        blocks.push(format!("## {}", escape(run.question())));
        blocks.push(escape(&summary::about(&run.start)));
        let so_far = conversation.runs().get(..=position).unwrap_or_default();
        blocks.extend(VerdictText::of_last(so_far).map(|verdict| format!("**{}**", escape(&verdict.line()))));
        for (number, iteration) in (1..).zip(&run.iterations) {
            blocks.extend(iteration_blocks(number, iteration));
        }
        if let Some(answer) = run.answer() {
            blocks.extend(["### Answer".into(), fenced(&answer)]);
            blocks.extend(run.warnings().into_iter().flat_map(summary::problems).map(|problem| escape(&problem)));
            blocks.extend(effects::notices(run).iter().map(|notice| format!("**{}**", escape(notice))));
            blocks.push(format!("*{}*", escape(&summary::basis(so_far))));
        }
        blocks.extend(explain(run).map(|it| format!("### No answer\n\n{}", escape(&it.what_happened))));
        blocks.extend(what_happened(run));
    }
    blocks.join("\n\n") + "\n"
}

fn what_happened(run: &Run) -> Option<String> {
    let line = |(call, act): (&Call, &SideEffect)| {
        let changes: String = act.changes.iter().map(|it| format!("\n  - {}", escape(&effects::change(it)))).collect();
        format!("- {}{changes}", escape(&call.asked.signature()))
    };
    let lines: Vec<String> = run.side_effects().map(line).collect();
    (!lines.is_empty()).then(|| format!("### What really happened\n\n{}", lines.join("\n")))
}

fn iteration_blocks(number: usize, iteration: &Iteration) -> Vec<String> {
    let headline = summary::headline(iteration).unwrap_or_else(|| "no reply".into());
    let Annotations { injected, defences } = iteration.annotations();
    let time =
        (iteration.started != Timestamp::default()).then(|| format!(" ({})", format_duration(iteration.duration())));
    let mut blocks =
        vec![format!("### Iteration {number}: {headline}{}{}", time.unwrap_or_default(), marks(&injected, &defences))];
    blocks.extend(
        iteration.options.notes.iter().map(|note| format!("The model was first told:\n\n{}", fenced(&note.text))),
    );
    blocks.extend(iteration.failed_requests.iter().map(|(_, failed)| escape(&failed_request(&failed.error))));
    if let Some(reply) = iteration.reply.as_ref().filter(|it| iteration.rejection.is_some() && !it.content.is_empty()) {
        blocks.push(fenced(&reply.content));
    }
    if let Some(forced_call) = &iteration.forced_call {
        blocks.push(format!("The model was then asked:\n\n{}", fenced(&forced_call.forced_request.note.text)));
        blocks.push(escape(&summary::response(forced_call)));
    }
    blocks.extend(iteration.calls.iter().map(call_block));
    blocks
}

fn call_block(call: &Call) -> String {
    let heading = format!("**{}** {}", call.label(), escape(&call.signature()));
    let Some(result) = &call.result else { return heading };
    let truth = result.true_output.as_ref().map(|truth| format!("\n\nThe tool really gave:\n\n{}", fenced(truth)));
    let marks = marks(&call.injected(), &result.defences);
    let seen: String =
        call.tool_side.iter().flat_map(effects::tool_side).map(|it| format!("\n\n{}", escape(&it))).collect();
    format!("{heading}{marks}\n\n{}{}{seen}", fenced(&result.text), truth.unwrap_or_default())
}

fn marks(injected: &[FaultKind], defences: &[Defence]) -> String {
    let faults = injected.iter().map(|kind| format!(" · injected: {}", kind.label()));
    faults.chain(defences.iter().map(|defence| format!(" · {}", defence.name()))).collect()
}

/// Puts a text in a fence that is longer than any inside it, so that it stays text in whatever renders the file.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_[]<>&#|~".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}
