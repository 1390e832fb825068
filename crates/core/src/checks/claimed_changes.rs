//! Finds the sentences in which an answer reports a change that no call has made.

use std::sync::Arc;

use rebound_base::text::{Words, clip, fold, normalize};
use rebound_base::values::{MentionValue, values};
use rebound_base::versioned::compact;

use super::change_verbs::Verb;
use crate::config::{Effect, ToolSpec};
use crate::trace::{Call, Run};

/// These may stand between "I" and a participle, or between "is" and one.
const FILLERS: &[&str] = &[
    "ahead", "all", "already", "also", "and", "been", "fully", "gone", "has", "have", "just", "now", "successfully",
    "therefore", "ve", "went",
];
const AUXILIARIES: &[&str] = &["are", "has", "have", "is", "s", "was", "were"];
/// After one of these, the rest of a clause reports no fact.
const HEDGES: &[&str] = &[
    "after", "before", "can", "cannot", "could", "if", "may", "might", "must", "neither", "never", "no", "none", "nor",
    "not", "nothing", "once", "only", "should", "unable", "unless", "until", "when", "whether", "will", "would",
];
/// These say that something is finished without saying what was done.
const COMPLETING: &[&str] = &["complete", "completed", "confirmed", "issued", "processed", "successful", "through"];
/// A sentence that opens like this says that the whole request is finished.
const ALL_DONE: &[&str] = &["done", "all done", "all set", "it is done", "it s done", "that is done", "that s done"];
/// A longer answer is a document, and only its start is read.
const MAX_SENTENCES: usize = 200;

/// One report of a change.
struct Report {
    /// The change, or `None` if it only says "done".
    verb: Option<Verb>,
    /// Whether the model says that it acted itself. "It was cancelled" may only describe a record.
    is_own_act: bool,
}

/// Lists the sentences of `answer` that report a change which no call in `runs` has made.
pub fn unsupported(runs: &[Arc<Run>], answer: &str) -> Vec<String> {
    let Some(run) = runs.last() else { return Vec::new() };
    let sentences = answer.split(['\n', '!', ';']).flat_map(|part| part.split(". ")).take(MAX_SENTENCES);
    let is_false = |sentence: &&str| {
        let mut reports = sentence.split(", but ").flat_map(reports_in);
        reports.any(|report| is_a_claim(runs, run, &report) && !is_supported(runs, run, report.verb, sentence))
    };
    let statements = sentences.filter(|sentence| !sentence.trim_end().ends_with('?'));
    statements.filter(is_false).map(|it| clip(it.trim_matches([' ', '-', '*', '.']), 120)).collect()
}

fn reports_in(clause: &str) -> Vec<Report> {
    let words = Words::of(clause);
    let words: Vec<&str> = words.iter().take_while(|word| !HEDGES.contains(word)).collect();
    let opening =
        Words::of(clause.split([',', ':', '—']).next().unwrap_or_default()).iter().collect::<Vec<_>>().join(" ");
    let mut reports: Vec<Report> = Vec::new();
    reports.extend(ALL_DONE.contains(&opening.as_str()).then_some(Report { verb: None, is_own_act: false }));
    for (position, word) in words.iter().enumerate() {
        let (before, after) = words.split_at(position);
        let subject = before.iter().rev().find(|it| !FILLERS.contains(it));
        let mut leading = before.iter().rev().take_while(|it| FILLERS.contains(it)).chain(subject);
        // In "I cancelled the order and sent a mail", the subject carries over.
        let carries_over = before.last() == Some(&"and") && reports.last().is_some_and(|it| it.is_own_act);
        let is_own_act = matches!(subject, Some(&("i" | "we"))) || carries_over;
        let is_stated = is_own_act || leading.any(|it| AUXILIARIES.contains(it));
        let verb = if COMPLETING.contains(word) && (is_stated || before.last() == Some(&"went")) {
            let object = after.iter().take(6).filter(|_| is_own_act);
            before.iter().chain(object).find_map(|it| Verb::of_noun(it))
        } else {
            // A participle may open a sentence, as in "Cancelled your order", but before a colon it is a label.
            Verb::of_participle(word).filter(|_| is_stated || (subject.is_none() && !clause.contains(':')))
        };
        reports.extend(verb.map(|verb| Report { verb: Some(verb), is_own_act }));
    }
    reports
}

fn changing_tools(run: &Run) -> impl Iterator<Item = &ToolSpec> {
    run.tools_ever_offered().filter(|tool| run.effect_of_tool(&tool.name) != Effect::Reads)
}

fn does(tool: &str, verb: Verb) -> bool {
    Verb::in_name(tool).iter().any(|it| it.family == verb.family)
}

/// Lists the changes that a message asks for.
fn requested(message: &str) -> Vec<Verb> {
    Words::of(message).iter().filter_map(Verb::of_base).collect()
}

/// Whether a report is about work in this conversation, and not a figure of speech or a fact from a record.
fn is_a_claim(runs: &[Arc<Run>], run: &Run, report: &Report) -> bool {
    let has_tool = |verb: Verb| changing_tools(run).any(|tool| does(&tool.name, verb));
    let is_real = |verb: Verb| verb.is_strong || has_tool(verb);
    let Some(verb) = report.verb else { return requested(run.question()).into_iter().any(is_real) };
    let asks_for_it = |run: &Arc<Run>| {
        let nouns = Words::of(run.question()).iter().filter_map(Verb::of_noun).filter(|it| has_tool(*it)).collect();
        [requested(run.question()), nouns].concat().iter().any(|it| it.family == verb.family)
    };
    let is_asked = runs.iter().any(asks_for_it);
    let is_meant = is_real(verb) || (is_asked && changing_tools(run).any(|tool| !tool.metadata.remembers));
    is_meant && (report.is_own_act || (is_asked && !is_in_a_result(runs, verb)))
}

/// Whether a result says that this has been done, as in `"status": "cancelled"`. `"refunded": 0` says the opposite.
fn is_in_a_result(runs: &[Arc<Run>], verb: Verb) -> bool {
    // This allows for both spellings of "cancelled".
    let stem = verb.participle.trim_end_matches("ed").trim_end_matches('l');
    let says_so = |text: &str| {
        let text = normalize(text);
        text.match_indices(stem).any(|(start, _)| {
            let rest = text.get(start..).unwrap_or_default();
            let (word, rest) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
            let value = rest.trim_start_matches(['"', ':', ' ', '=']).split([',', '}', '\n', ' ']).next();
            Verb::of_participle(word).is_some() && !matches!(value, Some("0" | "0.0" | "false" | "null" | "no"))
        })
    };
    let results = runs.iter().flat_map(|run| run.calls()).filter_map(|call| call.result.as_ref());
    results.map(|result| result.text.as_str()).any(says_so)
}

/// Whether a call has made the change that `sentence` reports, or may have.
fn is_supported(runs: &[Arc<Run>], run: &Run, verb: Option<Verb>, sentence: &str) -> bool {
    let own = supporting_calls(run, verb);
    if !own.is_empty() {
        return !names_another_record(&own, sentence);
    }
    // The answer may recall an earlier turn's change, unless the user has just asked for one with other values.
    let earlier: Vec<&Call> = runs.iter().flat_map(|run| supporting_calls(run, verb)).collect();
    let is_asked_again = requested(run.question()).iter().any(|it| verb.is_none_or(|verb| verb.family == it.family));
    let is_covered = |text: &String| earlier.iter().any(|call| mentions(call, text));
    let asked = values(run.question()).into_iter().map(|it| it.text).filter(|_| is_asked_again).collect::<Vec<_>>();
    !earlier.is_empty() && asked.iter().all(is_covered) && !names_another_record(&earlier, sentence)
}

/// Lists the calls of a run that could be the change. One change may bring another with it, as a cancellation brings a
/// refund, so any will do unless the run has a tool for this very one.
fn supporting_calls(run: &Run, verb: Option<Verb>) -> Vec<&Call> {
    let is_its_tool = |tool: &str| verb.is_some_and(|verb| does(tool, verb));
    let has_own_tool = changing_tools(run)
        .any(|tool| Verb::of_tool(&tool.name).map(|it| it.family) == verb.map(|it| it.family))
        && verb.is_some_and(|verb| verb.is_strong);
    let supports = |call: &&Call| {
        let tool = &call.invocation().name;
        let is_change = run.effect_of_tool(tool) != Effect::Reads;
        let may_have_acted =
            call.succeeded() || !call.side_effects.is_empty() || (run.is_in_doubt(call) && run.is_remote(call));
        // A tool that is taken to read may still be named for a change, if it only pretends to make one.
        let pretends = Verb::of_tool(tool).is_some() && (verb.is_none() || is_its_tool(tool));
        may_have_acted
            && if is_change { is_its_tool(tool) || !has_own_tool || Verb::in_name(tool).is_empty() } else { pretends }
    };
    run.calls().filter(supports).collect()
}

fn mentions(call: &Call, value: &str) -> bool {
    let arguments = compact(&call.invocation().arguments);
    fold(&format!("{arguments} {}", call.output().unwrap_or_default())).contains(&fold(value))
}

/// Whether the sentence has an id like those that the calls were about, and which none of them mentions.
fn names_another_record(calls: &[&Call], sentence: &str) -> bool {
    let shape = |id: &str| fold(id).replace(|c: char| c.is_ascii_digit(), "0");
    let is_like_theirs = |id: &str| calls.iter().any(|call| call.invocation().texts().any(|it| shape(it) == shape(id)));
    let mut ids = values(sentence).into_iter().filter(|it| matches!(it.value, MentionValue::Id(_)));
    // A sentence that also says what was not done may name that record.
    !Words::of(sentence).has_any(HEDGES)
        && ids.any(|id| is_like_theirs(&id.text) && !calls.iter().any(|call| mentions(call, &id.text)))
}
