//! Repairs a slip of spelling, case or wrapping in a call, and only where there is one clear candidate.
//!
//! It never puts one word for another, since another word may be another action.

use rebound_base::json::is_too_deep;
use rebound_base::text::{clip, fold, name_words, quote};
use rebound_base::versioned::compact;
use rebound_llm::{Arguments, Invocation};
use serde_json::Value;

use super::{About, Concern, Edit, Hooks, Moment};
use crate::config::{Effect, ToolSpec};
use crate::pipeline::CallContext;
use crate::schema::keywords::properties;
use crate::tools::Tool;
use crate::trace::{Repair, Run};

const EXPLANATION: &str = "A garbled name with one clear match is put right, and both sides are told.";

/// The hooks of Repair near misses.
pub struct RepairNearMisses;

impl Hooks for RepairNearMisses {
    fn about(&self) -> About {
        let about = About::new(Concern::BadCall, "Repair near misses", EXPLANATION);
        About { goes_first: true, works_in_proxy: true, works_in_relay: true, ..about }
    }

    fn repair(&self, context: &CallContext<'_>, call: &mut Invocation) -> Vec<Edit> {
        let mut edits: Vec<Edit> = tool_name(call, &context.tools.offered().collect::<Vec<_>>()).into_iter().collect();
        if let Some(tool) = context.tools.spec(&call.name).filter(|_| call.unreadable().is_none()) {
            edits.extend(wrapping(call, &tool.parameters));
            edits.extend(argument_names(call, tool));
        }
        edits
    }

    fn repair_value(&self, tool: &dyn Tool, call: &mut Invocation) -> Option<Edit> {
        let (argument, meant) = tool.near_miss(&call.arguments)?;
        let written = call.arguments.insert(argument.into(), meant.into())?;
        Some(repair(argument, written.as_str().unwrap_or_default(), meant))
    }

    fn explain_repair(&self, Repair { subject, from, to, .. }: &Repair) -> Option<String> {
        Some(format!("Note: the {subject} {from} was read as {to}."))
    }

    fn review(&self, _run: &Run, moment: &Moment<'_>) -> Option<String> {
        let Moment::Repaired(call) = moment else { return None };
        Some(format!("would have put a slip in {} right", call.signature()))
    }
}

/// The keys under which a whole call holds its arguments.
const WRAPPERS: [&str; 5] = ["arguments", "parameters", "args", "input", "params"];
/// Words that are one likely slip from another word. No rule on letters can tell these from typing errors.
const TWINS: &str = "casual causal marital martial united untied sacred scared silver sliver discrete discreet board broad \
                     carve crave complaint compliant conserve converse reserve reverse desert dessert diner dinner later \
                     latter super supper filing filling planing planning loose lose choose chose coma comma \
                     complement compliment stationary stationery dependant dependent planet plant route rote";

fn tool_name(call: &mut Invocation, tools: &[&ToolSpec]) -> Option<Edit> {
    if tools.iter().any(|tool| tool.name == call.name) {
        return None;
    }
    // Models put a namespace in front, as in `functions.find_room`, and a template's marker or brackets behind.
    let unmarked = call.name.split(['<', '(', '[', '{']).next()?;
    let bare = unmarked.trim().rsplit(['.', ':', '/']).next()?;
    // A guess at spelling is not worth a change to the world.
    let candidates =
        tools.iter().filter(|tool| tool.metadata.effect == Effect::Reads || fold(&tool.name) == fold(bare));
    let meant = one_slip_away(bare, &candidates.map(|tool| tool.name.as_str()).collect::<Vec<_>>())?;
    Some(repair("tool name", &std::mem::replace(&mut call.name, meant.into()), meant))
}

/// Unwraps arguments inside one more object, or the whole call inside its arguments.
fn wrapping(call: &mut Invocation, schema: &Value) -> Option<Edit> {
    let is_own = |key: &str| properties(schema).any(|(name, _)| name == key);
    let wrapper = WRAPPERS.into_iter().find(|key| call.arguments.contains_key(*key) && !is_own(key))?;
    let only_names_the_tool =
        |value: &Value| value == "function" || value.as_str().is_some_and(|name| fold(name) == fold(&call.name));
    if !call.arguments.iter().all(|(key, value)| key == wrapper || only_names_the_tool(value)) {
        return None;
    }
    let inner: Arguments = match call.arguments.get(wrapper)? {
        Value::String(text) => {
            serde_json::from_str::<Value>(text).ok().filter(|it| !is_too_deep(it, 20))?.as_object()?.clone()
        }
        other => other.as_object()?.clone(),
    };
    let from = clip(&compact(&std::mem::replace(&mut call.arguments, inner)), 80);
    Some(Edit { subject: "wrapping".into(), from, to: clip(&compact(&call.arguments), 80) })
}

fn argument_names(call: &mut Invocation, tool: &ToolSpec) -> Vec<Edit> {
    let schema = &tool.parameters;
    let mut strays: Vec<String> =
        call.arguments.keys().filter(|key| properties(schema).all(|(name, _)| name != *key)).cloned().collect();
    strays.sort_unstable();
    let mut edits = Vec::new();
    for stray in strays {
        let missing: Vec<&str> = properties(schema)
            .map(|(name, _)| name.as_str())
            .filter(|name| !call.arguments.contains_key(*name))
            .filter(|name| tool.metadata.effect == Effect::Reads || fold(name) == fold(&stray))
            .collect();
        let Some(meant) = one_slip_away(&stray, &missing) else { continue };
        let value = call.arguments.remove(&stray).unwrap_or_default();
        call.arguments.insert(meant.into(), value);
        edits.push(repair("argument name", &stray, meant));
    }
    edits
}

fn one_slip_away<'a>(written: &str, names: &[&'a str]) -> Option<&'a str> {
    let only = |fits: &dyn Fn(&str) -> bool| {
        let mut fitting = names.iter().copied().filter(|name| fits(name));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    only(&|name| fold(name) == fold(written)).or_else(|| only(&|name| differs_by_a_slip(written, name)))
}

fn differs_by_a_slip(written: &str, name: &str) -> bool {
    let (written, name) = (name_words(written), name_words(name));
    let differing: Vec<_> = written.iter().zip(&name).filter(|(a, b)| a != b).collect();
    written.len() == name.len() && matches!(differing.as_slice(), [(a, b)] if is_misspelling(a, b) && !is_a_twin(a))
}

fn is_a_twin(word: &str) -> bool {
    TWINS.split(' ').any(|twin| twin == word || word.strip_suffix('s') == Some(twin))
}

/// Whether `written` is a likely slip for `word`. With no dictionary, this accepts only the slips that seldom make
/// another word. A changed or added consonant often does, as in "charge" for "change" or "contact" for "contract", and
/// so does any change to a short word or an ending.
fn is_misspelling(written: &str, word: &str) -> bool {
    let (written, word): (Vec<char>, Vec<char>) = (written.chars().collect(), word.chars().collect());
    let same = written.iter().zip(&word).take_while(|(a, b)| a == b).count();
    let Some(previous) = same.checked_sub(1).and_then(|at| word.get(at)) else { return false };
    let Some((given, wanted)) = written.get(same..).zip(word.get(same..)) else { return false };
    let is_vowel = |letter: &char| "aeiou".contains(*letter);
    let is_one_extra = |longer: &[char], shorter: &[char]| match longer {
        [extra, rest @ ..] if rest == shorter && extra.is_alphabetic() => {
            extra == previous || (is_vowel(extra) && !rest.is_empty() && word.len() >= 5)
        }
        _ => false,
    };
    // Two vowels the other way round are often a word, as in "trail" and "trial".
    let is_harmless =
        |a: &char, b: &char| !(is_vowel(a) && is_vowel(b)) || matches!((a, b), ('e', 'i') | ('i', 'e') | ('a', 'e'));
    let is_swap = matches!((given, wanted), ([a, b, x @ ..], [c, d, y @ ..])
        if (a, b, x) == (d, c, y) && a.is_alphabetic() && is_harmless(a, b));
    let is_other_vowel = matches!((given, wanted), ([a, x @ ..], [b, y @ ..]) if is_vowel(a) && is_vowel(b) && x == y);
    (word.len() >= 4 && (is_one_extra(given, wanted) || is_one_extra(wanted, given)))
        || (word.len() >= 5 && is_swap)
        || (word.len() >= 7 && is_other_vowel)
}

fn repair(subject: &str, from: &str, to: &str) -> Edit {
    Edit { subject: subject.into(), from: quote(from), to: quote(to) }
}
