//! Works out the calls that the demo model means to make for a question.

use rebound_base::text::{Words, fold};
use rebound_base::values::number_parser::{NumberMention, find_numbers};
use rebound_core::schema::keywords::{properties, types};
use rebound_llm::{Invocation, ToolDefinition};
use serde_json::{Value, json};

use crate::memory;
use crate::sample::question::{is_essay, needed_calls, places};
use crate::sample::{TOOL_NAMES, weather};

/// Lists the calls to memory, sample and custom tools that a question asks for. `questions` ends with the one to
/// answer. `remembered` can supply the city that it leaves out.
pub fn intended_calls(questions: &[&str], remembered: &[&str], tools: &[ToolDefinition]) -> Vec<Invocation> {
    let Some((question, earlier)) = questions.split_last() else { return Vec::new() };
    let is_request = |it: &&str| memory_call(it).is_none() && (it.contains('?') || !needed_calls(it, &[]).is_empty());
    let (requests, statements): (Vec<&str>, Vec<&str>) = sentences(question).partition(is_request);
    let memory_call = memory_call(&statements.concat());
    let asked = if memory_call.is_some() { requests.concat() } else { (*question).into() };
    let home = remembered.iter().rev().find_map(|fact| places(fact).into_iter().next());
    let mut context: Vec<Invocation> =
        home.map(|city| Invocation::new(weather::NAME, json!({ "city": city }))).into_iter().collect();
    for earlier in earlier.iter().rev().take(5).rev() {
        context = Some(needed_calls(earlier, &context)).filter(|needs| !needs.is_empty()).unwrap_or(context);
    }
    let own = tools.iter().filter(|tool| is_custom(tool));
    let own: Vec<Invocation> = own.filter_map(|tool| custom_call(&asked, tool)).collect();
    let plain: String = sentences(&asked).filter(|sentence| !is_essay(sentence)).collect();
    let lookups = needed_calls(&plain, if own.is_empty() { &context } else { &[] });
    memory_call.into_iter().chain(lookups).chain(own).collect()
}

/// Tells whether a tool is neither a sample tool nor one of memory's, so that only its name and schema say what it
/// does.
pub fn is_custom(tool: &ToolDefinition) -> bool {
    !TOOL_NAMES.contains(&tool.name) && !memory::TOOL_NAMES.contains(&tool.name.as_str())
}

/// Splits a text into sentences. A full stop after a short capitalised word, as in "Dr. Ada" or "St. Louis", ends
/// nothing.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut word = String::new();
    text.split_inclusive(move |c: char| {
        if !c.is_whitespace() {
            word.push(c);
            return false;
        }
        let word = std::mem::take(&mut word);
        word.ends_with(['.', '?', '!']) && !(word.len() <= 3 && word.starts_with(char::is_uppercase))
    })
}

/// Reads a request such as "Please remember that I live in Paris." as a call to a memory tool.
fn memory_call(question: &str) -> Option<Invocation> {
    const PADDING: [&str; 9] = ["please", "can", "could", "you", "now", "and", "also", "that", "about"];
    let is_padding = |word: &&str| PADDING.contains(&word.to_lowercase().trim_end_matches(','));
    let mut words = question.split_whitespace().skip_while(is_padding);
    let verb = words.next()?.to_lowercase();
    let tool = memory::TOOL_NAMES.into_iter().find(|tool| verb.trim_end_matches([':', ',']) == *tool)?;
    let fact = words.skip_while(is_padding).collect::<Vec<_>>().join(" ");
    Some(Invocation::new(tool, json!({ "fact": fact.trim_end_matches(['.', '?', '!']) })))
}

/// Makes a call to a custom tool, if the question has the words of the tool's name. Quoted text or a name fills its
/// strings. A number goes to the parameter named after it, as in "4 people", and the others go in order.
fn custom_call(question: &str, tool: &ToolDefinition) -> Option<Invocation> {
    let words = Words::of(question);
    Words::of(&tool.name).iter().all(|word| word == "get" || words.has(word)).then_some(())?;
    let parameter_of = |figure: &NumberMention| {
        let next = fold(question.get(figure.span.end..)?.split_whitespace().next()?);
        properties(&tool.parameters).map(|(name, _)| name).find(|name| fold(name) == next)
    };
    let (named, unnamed): (Vec<_>, Vec<_>) =
        find_numbers(question).into_iter().partition(|it| parameter_of(it).is_some());
    let mut unnamed = unnamed.iter();
    let mut number_for = |name: &String| {
        named.iter().find(|it| parameter_of(it) == Some(name)).or_else(|| unnamed.next())?.values().next()
    };
    let mut texts = question.split(['"', '“', '”']).skip(1).step_by(2).map(str::to_owned).chain(places(question));
    let mut fill = |name: &String, property: &Value| match types(property).first().copied() {
        Some("number" | "integer") => serde_json::from_str(&number_for(name)?.to_string()).ok(),
        Some("boolean") => Some(true.into()),
        _ => property.pointer("/enum/0").cloned().or_else(|| Some(texts.next().unwrap_or(question.into()).into())),
    };
    let argument = |(name, property): (&String, &Value)| Some((name.clone(), fill(name, property)?));
    let arguments = properties(&tool.parameters).filter_map(argument).collect();
    Some(Invocation { name: tool.name.clone(), arguments })
}
