//! Finds what a question is about, by the shape of its words alone, so that it works in any language that has capitals.

use rebound_base::text::{fold, has_phrase, name_words, normalize};
use rebound_base::values::{MentionValue, values};

use crate::config::{READING_VERBS, ToolSpec};
use crate::trace::{Call, FailureKind, Run};

const MAX_WORDS: usize = 200;
/// Words that agree in so many letters count as one: "guard" and "guards".
const STEM: usize = 4;
/// The most words between two names of one list, as in "Ghent and in Lille".
const MAX_GAP: usize = 2;

/// Lists the ids in the question that no result of this run is about.
pub fn open_ids(run: &Run) -> Vec<String> {
    let ids = values(run.question()).into_iter().filter(|it| matches!(it.value, MentionValue::Id(_))).map(|it| it.text);
    // With few digits and no hyphen, it may be a term, like "B12".
    let is_an_id = |id: &String| id.contains(['@', '-', '_', '#']) || id.matches(char::is_numeric).count() > 2;
    ids.filter(|id| is_an_id(id) && !is_covered(run, id)).collect()
}

/// Whether a call was given this text. One that was held back for a guessed id does not count.
pub fn was_given(call: &Call, text: &str) -> bool {
    let is_in = |value: &serde_json::Value| fold(&value.to_string()).contains(&fold(text));
    call.failure() != Some(FailureKind::Unsourced) && call.invocation().arguments.values().any(is_in)
}

fn is_covered(run: &Run, text: &str) -> bool {
    run.calls().any(|call| call.output().is_some_and(|output| was_given(call, text) || has_phrase(output, text)))
}

/// Lists the names in the question, each with the number of words since the one before. A name is a run of capitalised
/// words without digits that does not open a sentence.
fn names_with_gaps(question: &str) -> Vec<(String, usize)> {
    let (mut names, mut gap, mut opens_sentence) = (Vec::<(String, usize)>::new(), usize::MAX, true);
    let mut continues = false;
    for written in question.split_whitespace().take(MAX_WORDS) {
        let word = written.trim_matches(|c: char| !c.is_alphanumeric());
        let word = word.split(['\'', '’']).next().unwrap_or_default();
        let is_capitalised = word.starts_with(char::is_uppercase) && word.chars().count() > 1;
        let is_name = !opens_sentence && is_capitalised && !word.contains(char::is_numeric);
        match names.last_mut() {
            Some((name, _)) if is_name && continues => *name += &format!(" {word}"),
            _ if is_name => names.push((word.into(), gap)),
            _ => {}
        }
        gap = if is_name { 0 } else { gap.saturating_add(1) };
        (continues, opens_sentence) = (is_name && written.ends_with(word), written.ends_with(['.', '?', '!', ':']));
    }
    names
}

/// Lists the names in the question that no result of this run is about.
pub fn open_names(run: &Run) -> Vec<String> {
    names_with_gaps(run.question()).into_iter().map(|(name, _)| name).filter(|name| !is_covered(run, name)).collect()
}

/// Finds the Y of "X and Y", where a tool has answered for X and no call was about Y. It gives that tool too.
pub fn open_sibling(run: &Run) -> Option<(String, String)> {
    let names = names_with_gaps(run.question());
    names.iter().zip(names.iter().skip(1)).find_map(|((first, _), (second, gap))| {
        let call = run.calls().find(|call| call.output().is_some() && was_given(call, first))?;
        let is_open = *gap <= MAX_GAP && !is_covered(run, second) && !run.calls().any(|call| was_given(call, second));
        is_open.then(|| (second.clone(), call.invocation().name.clone()))
    })
}

fn stems(text: &str) -> impl Iterator<Item = String> {
    let words = text.split_whitespace().take(10 * MAX_WORDS).flat_map(name_words).map(|word| normalize(&word));
    words.filter(|word| word.chars().count() >= STEM).map(|word| word.chars().take(STEM).collect())
}

/// Whether the tool's name or description has a word of this parameter's name, as `find_grower` has of `grower_id`.
pub fn speaks_of(tool: &ToolSpec, parameter: &str) -> bool {
    stems(parameter).any(|stem| about(tool).contains(&stem))
}

/// Gives the stems of a tool's name and description. A verb such as "list" says nothing of its subject, and is left out.
fn about(tool: &ToolSpec) -> Vec<String> {
    let text = format!("{} {}", tool.name, tool.description);
    let words = text.split_whitespace().take(10 * MAX_WORDS).flat_map(name_words);
    stems(&words.filter(|word| !READING_VERBS.contains(&word.as_str())).collect::<Vec<_>>().join(" ")).collect()
}

/// Whether the question has a word that only this tool uses of itself, and that no result accounts for.
pub fn asks_for(run: &Run, tool: &ToolSpec) -> bool {
    let answered = run.calls().filter(|call| call.output().is_some());
    let mut known: Vec<String> = answered.flat_map(|call| stems(call.output().unwrap_or_default())).collect();
    let has_answered =
        |other: &&ToolSpec| run.calls().any(|call| call.invocation().name == other.name && call.output().is_some());
    known.extend(run.current_tools().iter().filter(has_answered).flat_map(about));
    let own = about(tool);
    stems(run.question()).any(|stem| own.contains(&stem) && !known.contains(&stem))
}
