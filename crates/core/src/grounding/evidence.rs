//! Gathers every value that the model was given, and where.

use std::ops::Range;
use std::sync::Arc;

use rebound_base::text::{Words, fold};
use rebound_base::values::number_parser::NumberMention;
use rebound_base::values::number_words::numbers_in_words;
use rebound_base::values::{Mention, MentionValue, in_json, values};
use rebound_llm::Invocation;

use super::long_results::LongResultSearch;
use super::states;
use crate::trace::{Call, Run, StepIndex, remembered};

/// How many bytes of results are read value by value, newest first. The rest are only searched for an answer's values,
/// which is many times faster, and keeps the number of facts bounded.
const MAX_BYTES_READ: usize = 48_000;
/// How far back the results of earlier runs are searched. This is about 250,000 tokens, more than most models can see.
const MAX_EARLIER_BYTES: usize = 1_000_000;

/// Where the model got a value from.
#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// It is in the result of a call.
    Result {
        /// The position of the call's run, counted from 0.
        run: usize,
        /// The call's card in that run.
        step_index: StepIndex,
        /// The value's bytes in the text that the model was told.
        span: Range<usize>,
    },
    /// The user wrote it.
    User,
    /// It is in the system message.
    SystemPrompt,
    /// It is in the definition of a tool.
    ToolDescription,
}

/// One value that the model was given.
pub struct Fact<'a> {
    /// The value itself.
    pub mention: Mention,
    /// Where it stands.
    pub source: Source,
    /// The call that gave it, unless that failed.
    pub call: Option<&'a Call>,
    /// Its key in a JSON result, and its record there.
    pub field: Option<(String, usize)>,
    /// Whether it is from the run that is being judged.
    pub is_fresh: bool,
}

/// All that the values of an answer can be traced to.
#[derive(Default)]
pub struct Evidence<'a> {
    /// The values that the model was given, newest first.
    pub facts: Vec<Fact<'a>>,
    /// The lengths of the lists in the results, and the number of calls.
    pub counts: Vec<(usize, Source)>,
    /// Each text, folded, for finding a name in.
    texts: Vec<(String, Source)>,
    /// Whether the judged run has results that were not read in full, so that it may have more values than `facts` shows.
    pub is_partial: bool,
    bytes_read: usize,
    /// The results that were not read, and have not been searched yet.
    unread: Vec<PlacedResult<'a>>,
}

/// A result, and where it is in the conversation.
#[derive(Clone, Copy)]
struct PlacedResult<'a> {
    call: &'a Call,
    run: usize,
    step_index: StepIndex,
    is_fresh: bool,
}

impl<'a> PlacedResult<'a> {
    fn text(self) -> &'a str {
        self.call.result.as_ref().map_or("", |result| &result.text)
    }

    /// Gives the tool's output and the notes that follow it, each with its offset in the text. A failed call has only
    /// notes.
    fn parts(self) -> [(usize, &'a str); 2] {
        let (text, output) = (self.text(), self.call.output().unwrap_or_default());
        let at_start = text.strip_prefix(output).map(|notes| ("", notes));
        let (before, notes) = at_start.or_else(|| text.split_once(output)).unwrap_or(("", text));
        [(before.len(), output), (text.len() - notes.len(), notes)]
    }

    fn source(self, span: Range<usize>) -> Source {
        Source::Result { run: self.run, step_index: self.step_index, span }
    }

    /// Makes a fact of a value in the part that starts at `offset`. Only a value of the output is credited to the call.
    fn fact(self, mention: Mention, offset: usize, is_output: bool, field: Option<(String, usize)>) -> Fact<'a> {
        let source = self.source(mention.span.start + offset..mention.span.end + offset);
        Fact { mention, source, call: is_output.then_some(self.call), field, is_fresh: self.is_fresh }
    }
}

impl Fact<'_> {
    /// Whether a result only repeats what its call was given.
    pub fn is_echo(&self) -> bool {
        self.call.is_some_and(|call| was_given(call, &self.mention))
    }
}

/// Whether the value is one of the arguments that the call ran with.
pub fn was_given(call: &Call, mention: &Mention) -> bool {
    was_given_to(call.invocation(), mention)
}

/// Whether the value is one of these arguments, allowing for case and punctuation.
pub fn was_given_to(call: &Invocation, mention: &Mention) -> bool {
    call.arguments.values().any(|argument| match (argument.as_f64(), mention.figure()) {
        (Some(number), Some(figure)) => number == figure.value(),
        _ => argument.as_str().is_some_and(|text| fold(text) == fold(&mention.text)),
    })
}

impl<'a> Evidence<'a> {
    /// Gathers what the last of `runs` was given itself.
    pub fn fresh(runs: &'a [Arc<Run>]) -> Self {
        let mut evidence = Self::default();
        if let Some((run, earlier)) = runs.split_last() {
            evidence.add_run(run, earlier.len(), true);
        }
        evidence
    }

    /// Adds the rest of what that run's model could see.
    pub fn widen(&mut self, runs: &'a [Arc<Run>]) {
        let Some(last) = runs.last() else { return };
        let mut positions = runs.iter().enumerate().rev();
        for run in remembered(runs).rev() {
            let position = positions.find(|(_, it)| std::ptr::eq(it.as_ref(), run)).map_or(0, |(position, _)| position);
            self.add_run(run, position, false);
        }
        self.add_text(&last.start.system, Source::SystemPrompt, false);
        for tool in last.tools_ever_offered() {
            let definition = format!("{} {} {}", tool.name, tool.description, tool.parameters);
            self.add_text(&definition, Source::ToolDescription, false);
        }
    }

    /// Searches the results that were too long to read for those of `mentions` that have no exact source yet.
    pub fn search(&mut self, mentions: &[Mention]) {
        if self.unread.is_empty() {
            return;
        }
        let size = |mention: &Mention| mention.figure().map(NumberMention::value);
        let is_known =
            |it: &Mention| self.facts.iter().any(|fact| size(it) == size(&fact.mention) && states(it, &fact.mention));
        let mut search = LongResultSearch::new(mentions.iter().filter(|mention| !is_known(mention)).collect());
        let mut earlier_bytes = 0;
        for result in std::mem::take(&mut self.unread) {
            if search.is_over() || earlier_bytes > MAX_EARLIER_BYTES {
                break;
            }
            earlier_bytes += if result.is_fresh { 0 } else { result.text().len() };
            for ((offset, text), is_output) in result.parts().into_iter().zip([true, false]) {
                let found = search.in_result(text);
                self.facts
                    .extend(found.values.into_iter().map(|(it, field)| result.fact(it, offset, is_output, field)));
                self.counts.extend(found.lengths.into_iter().map(|length| (length, result.source(0..0))));
                self.texts.extend(found.names.into_iter().map(|name| (name, result.source(0..0))));
            }
        }
    }

    /// Gives the newest source whose text has this folded name.
    pub fn find_name(&self, folded: &str) -> Option<Source> {
        self.texts.iter().find(|(text, _)| text.contains(folded)).map(|(_, source)| source.clone())
    }

    fn add_run(&mut self, run: &'a Run, position: usize, is_fresh: bool) {
        for (iteration, calls) in run.iterations.iter().map(|it| &it.calls).enumerate().rev() {
            for (number, call) in calls.iter().enumerate().rev() {
                let step_index = StepIndex::Call { iteration, call: number };
                self.add_result(PlacedResult { call, run: position, step_index, is_fresh });
            }
        }
        self.counts.push((run.calls().count(), Source::User));
        self.add_text(run.question(), Source::User, is_fresh);
        let words = Words::of(run.question());
        let words: Vec<&str> = words.iter().take(500).collect();
        for number in numbers_in_words(&words) {
            let value = MentionValue::Figure { figure: NumberMention::exact("", 0..0, number), unit: None };
            let mention = Mention { text: number.to_string(), span: 0..0, value };
            self.facts.push(Fact { mention, source: Source::User, call: None, field: None, is_fresh });
        }
    }

    fn add_text(&mut self, text: &str, source: Source, is_fresh: bool) {
        let fact = |mention| Fact { mention, source: source.clone(), call: None, field: None, is_fresh };
        self.facts.extend(values(text).into_iter().map(fact));
        self.texts.push((fold(text), source));
    }

    fn add_result(&mut self, result: PlacedResult<'a>) {
        if self.bytes_read + result.text().len() > MAX_BYTES_READ {
            self.is_partial |= result.is_fresh;
            return self.unread.push(result);
        }
        self.bytes_read += result.text().len();
        let [(offset, output), (notes_offset, notes)] = result.parts();
        let mut searched = result.text().to_owned();
        match in_json::contents(output) {
            Some(json) => {
                let fact = |it: in_json::JsonField| result.fact(it.mention, offset, true, Some((it.name, it.record)));
                self.facts.extend(json.fields.into_iter().map(fact));
                self.counts.extend(json.lengths.into_iter().map(|length| (length, result.source(0..0))));
                searched.extend(json.texts);
            }
            None => self.facts.extend(values(output).into_iter().map(|it| result.fact(it, offset, true, None))),
        }
        self.facts.extend(values(notes).into_iter().map(|it| result.fact(it, notes_offset, false, None)));
        self.texts.push((fold(&searched), result.source(0..0)));
    }
}
