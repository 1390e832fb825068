//! Finds the parts of a question that no call has touched.

use rebound_base::text::{Words, fold, name_words, normalize};
use rebound_base::values::{MentionValue, values};

use crate::config::ToolSpec;
use crate::schema::keywords::properties;
use crate::trace::{Call, FailureKind, Run};

const JOINING: &[&str] = &["and", "or", "versus", "vs", "than"];
const FILLING: &[&str] = &["a", "an", "the", "of", "in", "for", "to", "at", "on"];
const ASKING: &[&str] = &["what", "which", "when", "where", "who", "how", "is", "are", "does", "do", "has"];
/// Words that are too common to tie a question to a tool.
const COMMON: &[&str] = &[
    "what", "which", "when", "where", "whether", "that", "this", "with", "from", "about", "have", "does", "much",
    "many", "your", "their", "give", "given", "find", "look", "show", "tell", "list", "return", "using", "current",
    "information", "please", "there",
];
/// Words that agree in so many letters count as one: "driver" and "driving".
const STEM: usize = 4;
const MAX_WORDS: usize = 200;
/// The most words in a subject.
const MAX_SUBJECT_LENGTH: usize = 4;

/// Something that the question names, and no call was about.
pub struct LeftOut {
    /// The question's words for it.
    pub subject: String,
    /// The tool that was called for its like, or `None` for an id.
    pub tool: Option<String>,
}

/// Finds something that the question names and no call was about, once the run has a result.
pub fn left_out(run: &Run, draft: &str) -> Option<LeftOut> {
    run.calls().find(|call| call.output().is_some())?;
    let id = untouched_id(run).map(|subject| LeftOut { subject, tool: None });
    id.or_else(|| untouched_sibling(run, draft))
}

/// Finds an id in the question that no call has used, or that only went to the wrong tool.
pub fn untouched_id(run: &Run) -> Option<String> {
    let mut ids = values(run.question()).into_iter().filter(|mention| matches!(mention.value, MentionValue::Id(_)));
    ids.find(|mention| !is_touched(run, &mention.text) || went_astray(run, &mention.text)).map(|it| it.text)
}

/// Whether its only use was refused, by a tool that has answered nothing else either.
fn went_astray(run: &Run, id: &str) -> bool {
    let id = fold(id);
    let uses: Vec<&Call> = run.calls().filter(|call| was_given(call, &id)).collect();
    matches!(uses.as_slice(), [only] if only.was_refused() && !has_answered(run, &only.invocation().name))
}

/// Whether any call to this tool has an output.
pub fn has_answered(run: &Run, tool: &str) -> bool {
    run.calls().any(|call| call.invocation().name == tool && call.output().is_some())
}

/// Gives what the question names and this call was about, without the joins that a model puts in: `sea_salt` is "sea
/// salt".
pub fn subject_of(run: &Run, call: &Call) -> Option<String> {
    let forms = call.invocation().texts().flat_map(|text| [text.to_owned(), text.replace(['_', '-'], " ")]);
    let question = normalize(run.question());
    forms.filter(|form| !form.trim().is_empty()).find(|form| question.contains(&normalize(form)))
}

/// Gives the question's first id, or else its first capitalised words in mid-sentence.
pub fn first_named(run: &Run) -> Option<String> {
    let id = values(run.question()).into_iter().find(|mention| matches!(mention.value, MentionValue::Id(_)));
    let words = run.question().split_whitespace().skip(1).take(MAX_WORDS).skip_while(|word| !is_name(word));
    let name = words.take_while(|word| is_name(word)).take(MAX_SUBJECT_LENGTH).collect::<Vec<_>>().join(" ");
    let name = name.trim_end_matches(|c: char| !c.is_alphanumeric()).trim_end_matches("'s");
    id.map(|mention| mention.text).or_else(|| (!name.is_empty()).then(|| name.to_owned()))
}

/// Finds the Y of "X and Y", where a call was given X.
fn untouched_sibling(run: &Run, draft: &str) -> Option<LeftOut> {
    let words: Vec<&str> = run.question().split_whitespace().take(MAX_WORDS).collect();
    let parts: Vec<&[&str]> = words.split(|word| JOINING.contains(word)).collect();
    parts.iter().zip(parts.iter().skip(1)).find_map(|(before, after)| {
        let last = before.last()?;
        let tool = call_given(run, last)?.invocation().name.clone();
        let after = after.iter().copied().skip_while(|word| FILLING.contains(word)).take(MAX_SUBJECT_LENGTH);
        // After a name, a name is its like. Other words may well be an order, unless the draft takes them up.
        let is_part = |word: &&str| if is_name(last) { is_name(word) } else { is_taken_up(word, draft) };
        let subject = after.take_while(is_part).collect::<Vec<_>>().join(" ");
        let subject = subject.trim_end_matches(|c: char| !c.is_alphanumeric()).to_owned();
        let is_new = !is_touched(run, subject.split_whitespace().next()?);
        is_new.then_some(LeftOut { subject, tool: Some(tool) })
    })
}

fn is_taken_up(word: &str, draft: &str) -> bool {
    !stems(word).is_empty() && Words::of(draft).has(word)
}

/// Whether the question asks more things, as in "What is …, and who …?", than there are results.
pub fn has_open_part(run: &Run) -> bool {
    let words = Words::of(run.question());
    let pairs = words.iter().zip(words.iter().skip(1));
    let joined = pairs.filter(|(first, next)| *first == "and" && ASKING.contains(next)).count();
    let parts = joined + run.question().matches('?').count().max(1);
    parts > run.calls().filter(|call| call.output().is_some()).count()
}

/// Whether anything in the question could be an id.
pub fn has_id(run: &Run) -> bool {
    values(run.question()).iter().any(|mention| !matches!(mention.value, MentionValue::Name(_) | MentionValue::Date(_)))
}

/// Whether the question calls an id that is still unused by the name of one of the tool's parameters: "order A-12".
pub fn labels_id_for(run: &Run, tool: &ToolSpec) -> bool {
    let label = |id: String| Words::of(run.question().split_once(&id)?.0).iter().last().map(str::to_owned);
    let Some(label) = untouched_id(run).and_then(label) else { return false };
    properties(&tool.parameters).any(|(name, _)| name_words(name).contains(&label))
}

fn is_name(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && fold(word).chars().count() > 1 && !word.starts_with("I'")
}

/// Whether an argument of the call has this folded text. A call that was held back for a guessed id does not count.
pub fn was_given(call: &Call, folded: &str) -> bool {
    call.failure() != Some(FailureKind::Unsourced)
        && call.invocation().arguments.values().any(|value| fold(&value.to_string()).contains(folded))
}

fn call_given<'a>(run: &'a Run, word: &str) -> Option<&'a Call> {
    let word = fold(word.trim_end_matches('s'));
    run.calls().find(|call| word.len() > 2 && call.reached_tool() && was_given(call, &word))
}

fn is_touched(run: &Run, text: &str) -> bool {
    let text = fold(text.trim_end_matches('s'));
    run.calls().any(|call| was_given(call, &text) || call.output().is_some_and(|output| fold(output).contains(&text)))
}

/// Whether the question has a word that the tool uses of itself, and that nothing done so far accounts for.
pub fn asks_for(run: &Run, tool: &ToolSpec) -> bool {
    let mut known = Vec::new();
    for call in run.calls().filter(|call| call.output().is_some()) {
        known.extend(stems(&format!("{} {}", call.invocation().signature(), call.output().unwrap_or_default())));
        known.extend(run.start.tools.iter().filter(|it| it.name == call.invocation().name).flat_map(own_words));
    }
    let asked = stems(run.question());
    own_words(tool).iter().any(|word| asked.contains(word) && !known.contains(word))
}

fn own_words(tool: &ToolSpec) -> Vec<String> {
    stems(&format!("{} {}", name_words(&tool.name).join(" "), tool.description))
}

fn stems(text: &str) -> Vec<String> {
    let words = Words::of(text);
    let distinctive =
        words.iter().take(10 * MAX_WORDS).filter(|word| word.chars().count() >= STEM && !COMMON.contains(word));
    distinctive.map(|word| word.chars().take(STEM).collect()).collect()
}
