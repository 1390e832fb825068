//! Whether a draft covers the question: each result used and each failure admitted.

use super::ADMISSIONS;
use super::evidence::Evidence;
use crate::base::distinct;
use crate::base::figures::{Figure, Kind, figures};
use crate::base::text::Words;
use crate::trace::{Call, FailureKind, Invocation, Run};

/// Questions that a word can answer, with no figure.
const JUDGEMENTS: &[&str] = &[
    "which", "should i", "do i", "will i", "is it raining", "is it sunny", "is it warmer", "is it colder", "than",
    "what day", "weekday", "date", "zone", "timezone",
];
const FILLER: &[&str] = &["sample", "data", "rates", "with", "that", "this", "from", "have", "their", "there"];

pub struct Coverage<'a> {
    run: &'a Run,
    needed: Vec<&'a Invocation>,
    claims: &'a [Figure],
    words: &'a Words,
    evidence: &'a Evidence,
}

impl<'a> Coverage<'a> {
    pub fn of(
        run: &'a Run,
        needed: Vec<&'a Invocation>,
        claims: &'a [Figure],
        words: &'a Words,
        evidence: &'a Evidence,
    ) -> Self {
        Self { run, needed, claims, words, evidence }
    }

    pub fn ignored(&self) -> Vec<String> {
        let run = self.run;
        let calls = settled_calls(run);
        let is_needed = |call: &Call| self.needed.contains(&call.invocation());
        let is_own = |call: &Call| run.start.scenario.own_tools.iter().any(|tool| tool.name == call.invocation().name);
        // A model may make calls on the way, or to no purpose. Those need not be reported.
        let any_needed = calls.iter().any(|call| is_needed(call));
        let is_owed = |call: &Call| !any_needed || is_needed(call) || is_own(call);
        let any_output = calls.iter().any(|call| call.output().is_some());
        let is_ignored = |call: &Call| match call.output() {
            Some(output) => !self.uses(run, call, output),
            None => (is_needed(call) || !any_output) && !self.words.has_any(ADMISSIONS),
        };
        distinct(
            calls.iter().filter(|call| is_owed(call) && is_ignored(call)).map(|call| call.invocation().signature()),
        )
    }

    /// For a call that is about one thing.
    fn names_subject(&self, call: &Invocation) -> bool {
        call.arguments.len() == 1 && self.words.has(&self.run.subject_of(call))
    }

    fn uses(&self, run: &Run, call: &Call, output: &str) -> bool {
        let call = call.invocation();
        let given = figures(&run.subject_of(call));
        let is_given = |figure: &Figure| given.iter().any(|it| it.values().next() == figure.values().next());
        let new: Vec<Figure> =
            figures(output).into_iter().filter(|it| it.kind != Kind::Date && !is_given(it)).collect();
        if new.iter().any(|figure| self.claims.iter().any(|claim| self.evidence.rests_on(claim, figure))) {
            return true;
        }
        let question = Words::of(run.question());
        let is_judgement = question.has_any(JUDGEMENTS)
            || question.iter().next().is_some_and(|first| matches!(first, "is" | "are" | "does"));
        let is_telling = |word: &&str| word.len() > 3 && !FILLER.contains(word) && !question.has(word);
        let result = Words::of(output);
        let mut telling = result.iter().filter(is_telling).peekable();
        let has_nothing_to_quote = telling.peek().is_none();
        let quotes_result = telling.any(|word| self.words.has(word));
        let names_a_side =
            self.words.has_any(&["yes", "no"]) || run.calls().any(|it| self.names_subject(it.invocation()));
        (is_judgement && (quotes_result || names_a_side))
            || (new.is_empty() && (quotes_result || has_nothing_to_quote || !self.claims.is_empty()))
    }
}

/// The last word on each distinct call that reached its tool: a result if there ever was one, else its failure.
pub fn settled_calls(run: &Run) -> Vec<&Call> {
    let mut settled: Vec<(&str, &Call)> = Vec::new();
    let counts = |call: &&Call| call.reached_tool() && !run.remembers(call);
    for call in run.calls().filter(counts).filter(|call| call.failure() != Some(FailureKind::NotRun)) {
        let key = call.fingerprint();
        match settled.iter_mut().find(|(known, _)| *known == key) {
            Some((_, earlier)) if call.output().is_some() || earlier.output().is_none() => *earlier = call,
            Some(_) => {}
            None => settled.push((key, call)),
        }
    }
    settled.into_iter().map(|(_, call)| call).collect()
}
