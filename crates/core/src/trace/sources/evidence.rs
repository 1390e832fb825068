//! Every value that the model was given, and where.

use std::ops::Range;
use std::sync::Arc;

use crate::base::figures::Figure;
use crate::base::numbers::all_spelled;
use crate::base::text::{Words, fold};
use crate::base::values::{Mention, Value, json, values};
use crate::trace::{Call, Invocation, Run, Spot, remembered};

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    /// `span` is in the text that the model was told, and `run` counts from 0.
    Result {
        run: usize,
        spot: Spot,
        span: Range<usize>,
    },
    User,
    SystemPrompt,
    ToolDescription,
}

pub struct Fact<'a> {
    pub mention: Mention,
    pub source: Source,
    /// The call that gave it, unless that failed.
    pub call: Option<&'a Call>,
    /// Its key in a JSON result, and its record there.
    pub field: Option<(String, usize)>,
    /// It is from the run that is being judged.
    pub is_fresh: bool,
}

/// Newest first.
#[derive(Default)]
pub struct Evidence<'a> {
    pub facts: Vec<Fact<'a>>,
    /// The lengths of the lists in the results, and the number of calls.
    pub counts: Vec<(usize, Source)>,
    /// Each text, folded, for finding a name in.
    texts: Vec<(String, Source)>,
}

impl Fact<'_> {
    /// Whether a result only repeats what its call was given.
    pub fn is_echo(&self) -> bool {
        self.call.is_some_and(|call| was_given(call, &self.mention))
    }
}

pub fn was_given(call: &Call, mention: &Mention) -> bool {
    was_given_to(call.invocation(), mention)
}

pub fn was_given_to(call: &Invocation, mention: &Mention) -> bool {
    call.arguments.values().any(|argument| match (argument.as_f64(), mention.figure()) {
        (Some(number), Some(figure)) => number == figure.value(),
        _ => argument.as_str().is_some_and(|text| fold(text) == fold(&mention.text)),
    })
}

impl<'a> Evidence<'a> {
    /// What the last of `runs` was given itself.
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
        for tool in &last.start.tools {
            self.add_text(
                &format!("{} {} {}", tool.name, tool.description, tool.parameters),
                Source::ToolDescription,
                false,
            );
        }
    }

    pub fn find_name(&self, folded: &str) -> Option<Source> {
        self.texts.iter().find(|(text, _)| text.contains(folded)).map(|(_, source)| source.clone())
    }

    fn add_run(&mut self, run: &'a Run, position: usize, is_fresh: bool) {
        for (iteration, calls) in run.iterations.iter().map(|it| &it.calls).enumerate().rev() {
            for (number, call) in calls.iter().enumerate().rev() {
                let spot = Spot::Call { iteration, call: number };
                self.add_result(call, &|span| Source::Result { run: position, spot, span }, is_fresh);
            }
        }
        self.counts.push((run.calls().count(), Source::User));
        self.add_text(run.question(), Source::User, is_fresh);
        let words = Words::of(run.question());
        let words: Vec<&str> = words.iter().take(500).collect();
        for number in all_spelled(&words) {
            let value = Value::Figure { figure: Figure::exact("", 0..0, number), unit: None };
            let mention = Mention { text: number.to_string(), span: 0..0, value };
            self.facts.push(Fact { mention, source: Source::User, call: None, field: None, is_fresh });
        }
    }

    fn add_text(&mut self, text: &str, source: Source, is_fresh: bool) {
        let fact = |mention| Fact { mention, source: source.clone(), call: None, field: None, is_fresh };
        self.facts.extend(values(text).into_iter().map(fact));
        self.texts.push((fold(text), source));
    }

    fn add_result(&mut self, call: &'a Call, source: &dyn Fn(Range<usize>) -> Source, is_fresh: bool) {
        let Some(result) = &call.result else { return };
        let output = call.output().unwrap_or_default();
        let (before, notes) = result.text.split_once(output).unwrap_or(("", &result.text));
        let mut add = |mention: Mention, offset: usize, call, field| {
            let source = source(mention.span.start + offset..mention.span.end + offset);
            self.facts.push(Fact { mention, source, call, field, is_fresh });
        };
        let json = json::contents(output);
        let mut searched = result.text.clone();
        match json {
            Some(json) => {
                json.fields
                    .into_iter()
                    .for_each(|field| add(field.mention, before.len(), Some(call), Some((field.name, field.record))));
                self.counts.extend(json.lengths.into_iter().map(|length| (length, source(0..0))));
                searched.extend(json.texts);
            }
            None => values(output).into_iter().for_each(|mention| add(mention, before.len(), Some(call), None)),
        }
        values(notes).into_iter().for_each(|mention| add(mention, result.text.len() - notes.len(), None, None));
        self.texts.push((fold(&searched), source(0..0)));
    }
}
