//! The calls that the demo model means to make for a question.

use serde_json::{Value, json};

use crate::language::figures::figures;
use crate::language::{Words, among};
use crate::question::{needs, places};
use crate::tools::arguments::{properties, types};
use crate::tools::{BUILT_IN_NAMES, ToolSpec, memory, weather};
use crate::trace::Invocation;

/// `questions` ends with the one to answer. `remembered` can supply the city that it leaves out.
pub fn intended_calls(questions: &[&str], remembered: &[&str], tools: &[&ToolSpec]) -> Vec<Invocation> {
    let Some((question, earlier)) = questions.split_last() else { return Vec::new() };
    if let Some(call) = memory_call(question) {
        return vec![call];
    }
    let home = remembered.iter().rev().find_map(|fact| places(fact).into_iter().next());
    let mut context: Vec<Invocation> =
        home.map(|city| Invocation::new(weather::NAME, json!({ "city": city }))).into_iter().collect();
    for earlier in earlier.iter().rev().take(5).rev() {
        context = Some(needs(earlier, &context)).filter(|needs| !needs.is_empty()).unwrap_or(context);
    }
    let own =
        tools.iter().filter(|tool| !BUILT_IN_NAMES.iter().chain(&memory::TOOL_NAMES).any(|name| *name == tool.name));
    let own: Vec<Invocation> = own.filter_map(|tool| own_call(question, tool)).collect();
    needs(question, if own.is_empty() { &context } else { &[] }).into_iter().chain(own).collect()
}

/// "Please remember that I live in Paris."
fn memory_call(question: &str) -> Option<Invocation> {
    let is_padding =
        |word: &&str| among(word.to_lowercase().trim_end_matches(','), "please|can|could|you|now|and|also|that|about");
    let mut words = question.split_whitespace().skip_while(is_padding);
    let verb = words.next()?.to_lowercase();
    let tool = memory::TOOL_NAMES.into_iter().find(|tool| verb.trim_end_matches([':', ',']) == *tool)?;
    let fact = words.skip_while(is_padding).collect::<Vec<_>>().join(" ");
    Some(Invocation::new(tool, json!({ "fact": fact.trim_end_matches(['.', '?', '!']) })))
}

/// For a question that has the words of the tool's name. Numbers fill its numbers in order, and quoted text or a name its strings.
fn own_call(question: &str, tool: &ToolSpec) -> Option<Invocation> {
    let words = Words::of(question);
    Words::of(&tool.name).iter().all(|word| word == "get" || words.has(word)).then_some(())?;
    let mut numbers = figures(question).into_iter().filter_map(|figure| figure.values().next());
    let mut texts = question.split(['"', '“', '”']).skip(1).step_by(2).map(str::to_owned).chain(places(question));
    let mut fill = |property: &Value| match types(property).first().copied() {
        Some("number" | "integer") => numbers.next().and_then(|number| serde_json::from_str(&number.to_string()).ok()),
        Some("boolean") => Some(true.into()),
        _ => property
            .pointer("/enum/0")
            .cloned()
            .or_else(|| Some(texts.next().unwrap_or_else(|| question.into()).into())),
    };
    let arguments =
        properties(&tool.parameters).filter_map(|(name, property)| Some((name.clone(), fill(property)?))).collect();
    Some(Invocation { name: tool.name.clone(), arguments })
}
