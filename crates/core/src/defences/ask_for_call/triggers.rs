//! Finds the signs that a reply stopped short, and the tools that could take the run further.
//!
//! The model decides, so a wrong hint costs one request and no more. That is why English phrases may serve here.

use std::sync::Arc;

use rebound_base::text::{Words, name_words};
use rebound_base::values::in_json::contents;
use rebound_base::values::{MentionValue, values};

use super::candidates::{Candidates, narrowed, needs_an_id};
use super::question::{LeftOut, has_answered};
use super::reply_schema::is_same_field;
use super::{alternative_tool, question};
use crate::checks::{ignored_results, promises};
use crate::config::ToolSpec;
use crate::grounding::{self, Claim};
use crate::schema::keywords::required;
use crate::trace::{Call, FailureKind, Run};

const ASKING: &[&str] = &["provide", "tell me", "give me", "specify"];

/// A draft, and what is known of its run.
struct Triggers<'a> {
    runs: &'a [Arc<Run>],
    run: &'a Run,
    draft: &'a str,
    /// Whether this is the conversation's first run. Later in a conversation, asking back and promising to act are
    /// ordinary turns.
    is_first_question: bool,
    gives_up: bool,
    asks_back: bool,
}

/// Chooses among `read_only_tools` for a forced call. It chooses none if nothing suggests that the reply stopped short.
pub fn candidates<'a>(runs: &[Arc<Run>], read_only_tools: Vec<&'a ToolSpec>, draft: &str) -> Candidates<'a> {
    let Some(run) = runs.last() else { return Candidates::default() };
    let words = Words::of(draft);
    let signs = Triggers {
        runs,
        run,
        draft,
        is_first_question: runs.len() == 1,
        gives_up: words.has_any(ignored_results::REFUSING) || stalls(run, draft),
        asks_back: words.has_any(ASKING),
    };
    match run.calls().next_back() {
        None if signs.lacks_a_call(&read_only_tools) => signs.likeliest(read_only_tools).into(),
        None => Candidates::default(),
        Some(last) if last.output().is_none() => signs.after_failure(last, read_only_tools),
        Some(last) => match question::left_out(run, draft).filter(|_| signs.is_first_question) {
            Some(left_out) => signs.for_left_out(left_out, read_only_tools),
            None => signs.after_result(last, read_only_tools).into(),
        },
    }
}

impl Triggers<'_> {
    fn lacks_a_call(&self, read_only_tools: &[&ToolSpec]) -> bool {
        if !self.is_first_question {
            return self.gives_up && !self.draft.contains('?');
        }
        let question = Words::of(self.run.question());
        let mut topics = read_only_tools.iter().flat_map(|tool| name_words(&tool.name).into_iter().skip(1));
        let is_on_topic =
            topics.any(|word| word.len() > 3 && (question.has(&word) || question.has(&format!("{word}s"))));
        // With few digits and nothing to say what it is, it may be a term, like "B12".
        let is_labelled = read_only_tools.iter().any(|tool| question::labels_id_for(self.run, tool));
        let has_an_id = question::untouched_id(self.run)
            .is_some_and(|id| is_labelled || id.contains('@') || id.matches(char::is_numeric).count() > 2);
        let has_figures = values(self.draft).iter().any(|it| it.figure().is_some());
        self.gives_up || has_an_id || (is_on_topic && (self.asks_back || has_figures))
    }

    /// Keeps the tools that suit the question's ids, since a small model chooses better among few.
    fn likeliest<'a>(&self, tools: Vec<&'a ToolSpec>) -> Vec<&'a ToolSpec> {
        let could_have_id = !self.is_first_question || question::has_id(self.run);
        let callable = narrowed(tools, |tool| could_have_id || !needs_an_id(tool));
        narrowed(callable, |tool| question::labels_id_for(self.run, tool))
    }

    fn after_failure<'a>(&self, last: &Call, read_only_tools: Vec<&'a ToolSpec>) -> Candidates<'a> {
        let run = self.run;
        // A tool that is down will be no better for being asked for.
        if last.failure().is_none_or(FailureKind::is_transient) {
            return Candidates::default();
        }
        let next: Vec<&ToolSpec> = read_only_tools.iter().copied().filter(|tool| self.is_next(tool)).collect();
        if !next.is_empty() {
            return next.into();
        }
        if !run.calls().any(Call::reached_tool) {
            return self.likeliest(read_only_tools.into_iter().filter(|tool| !was_called(run, tool)).collect()).into();
        }
        let may_be_elsewhere = last.was_refused() && self.is_first_question;
        if may_be_elsewhere { alternative_tool::candidates(run, last, read_only_tools) } else { Candidates::default() }
    }

    fn for_left_out<'a>(&self, left_out: LeftOut, read_only_tools: Vec<&'a ToolSpec>) -> Candidates<'a> {
        let LeftOut { subject, tool } = left_out;
        let tools = match tool {
            Some(name) => read_only_tools.into_iter().filter(|tool| tool.name == name).collect(),
            None => {
                let proven = narrowed(read_only_tools, |tool| has_answered_its_like(self.run, tool, &subject));
                let untried = narrowed(self.likeliest(proven), |tool| !has_refused(self.run, tool));
                narrowed(untried, |tool| self.is_asked_for(tool))
            }
        };
        Candidates { tools, subject: Some(subject) }
    }

    /// Chooses the tools for which there are two signs, since one alone is common in a good answer.
    fn after_result<'a>(&self, last: &Call, read_only_tools: Vec<&'a ToolSpec>) -> Vec<&'a ToolSpec> {
        let claims = grounding::claims(self.runs, self.draft);
        // An id is only a way to the answer.
        let is_substance = |value: &MentionValue| !matches!(value, MentionValue::Id(_));
        let stops_short = ignored_results::uses(self.runs, last, self.draft, &claims, &is_substance) == Some(false)
            || claims.iter().any(Claim::is_unverified)
            || (self.is_first_question && (self.gives_up || self.asks_back));
        let is_worth_it = |tool: &&ToolSpec| {
            let signs = [stops_short, self.is_next(tool), self.is_asked_for(tool)];
            signs.into_iter().filter(|holds| *holds).count() >= 2
        };
        let worth_it: Vec<&ToolSpec> = read_only_tools.iter().copied().filter(is_worth_it).collect();
        if worth_it.is_empty() && stops_short && self.is_first_question && question::has_open_part(self.run) {
            return read_only_tools.into_iter().filter(|tool| !has_answered(self.run, &tool.name)).collect();
        }
        worth_it
    }

    fn is_next(&self, tool: &ToolSpec) -> bool {
        !has_answered(self.run, &tool.name) && follows_from(self.run, tool)
    }

    fn is_asked_for(&self, tool: &ToolSpec) -> bool {
        self.is_first_question && !has_answered(self.run, &tool.name) && question::asks_for(self.run, tool)
    }
}

fn stalls(run: &Run, draft: &str) -> bool {
    promises::stalls(draft) || (names_a_tool(run, draft) && Words::of(draft).has("can use"))
}

/// Whether the draft has the name of one of the run's tools.
pub fn names_a_tool(run: &Run, draft: &str) -> bool {
    run.start.tools.iter().any(|tool| draft.contains(&tool.name))
}

/// Whether the tool has answered for an id with the same letters.
fn has_answered_its_like(run: &Run, tool: &ToolSpec, id: &str) -> bool {
    let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
    let mut good = run.calls().filter(|call| call.invocation().name == tool.name && call.output().is_some());
    good.any(|call| call.invocation().texts().any(|text| shape(text) == shape(id)))
}

fn has_refused(run: &Run, tool: &ToolSpec) -> bool {
    run.calls().any(|call| call.invocation().name == tool.name && call.was_refused())
}

fn was_called(run: &Run, tool: &ToolSpec) -> bool {
    let counts = |call: &Call| call.reached_tool() || call.failure() == Some(FailureKind::Unsourced);
    run.calls().any(|call| call.invocation().name == tool.name && counts(call))
}

/// Whether a result has a field for something that the tool needs, as when one call finds the id for the next.
fn follows_from(run: &Run, tool: &ToolSpec) -> bool {
    let keys = |call: &Call| call.output().and_then(contents).map(|json| json.keys).unwrap_or_default();
    let is_new = |call: &Call, key: &String| !call.invocation().arguments.contains_key(key);
    let found: Vec<String> =
        run.calls().flat_map(|call| keys(call).into_iter().filter(move |key| is_new(call, key))).collect();
    required(&tool.parameters).any(|need| found.iter().any(|key| is_same_field(need, key)))
}
