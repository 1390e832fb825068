//! Plans the demo model's calls to tools that it has never seen, which pass ids from one to the next.
//!
//! It goes by their names and schemas: it finds the ids that it lacks, looks at a record before it changes it, and
//! looks again when it is told that a change may have happened.

use rebound_base::json::{Object, array_at};
use rebound_base::text::{Words, name_words};
use rebound_base::values::is_name_of_id;
use rebound_llm::{Invocation, ToolDefinition};
use serde_json::Value;

use super::next_action::{Action, History, next_action, tries};
use super::question_values::QuestionValues;
use super::result_reader::{bare_result, in_sentences};

const LOOKUP_VERBS: [&str; 10] = ["get", "find", "list", "look", "lookup", "search", "check", "show", "track", "read"];
const QUESTION_WORDS: [&str; 12] =
    ["what", "which", "who", "how", "where", "when", "why", "is", "was", "has", "did", "does"];

/// Works through a question from its start for each reply, until it needs a call that has not been made yet.
pub struct ChainPlanner<'a> {
    tools: &'a [&'a ToolDefinition],
    question: &'a str,
    given: QuestionValues,
    history: &'a History<'a>,
    /// The fields of the results so far.
    found: Object,
    /// The lookups that have answered.
    asked: Vec<&'a str>,
}

/// The reason why the plan cannot go on in this reply.
pub enum Interruption {
    /// This call must be made first. The text is the start of its id, which ties it to its purpose.
    Call(String, Invocation),
    /// The goal cannot be reached. The text tells the user why.
    GiveUp(String),
}

fn is_lookup(tool: &ToolDefinition) -> bool {
    name_words(&tool.name).first().is_some_and(|verb| LOOKUP_VERBS.contains(&verb.as_str()))
}

fn required(tool: &ToolDefinition) -> impl Iterator<Item = &str> {
    array_at(&tool.parameters, "required").iter().filter_map(Value::as_str)
}

impl<'a> ChainPlanner<'a> {
    /// Makes a planner, or gives `None` if no tool needs an id, since the tools then form no chains.
    pub fn new(question: &'a str, tools: &'a [&'a ToolDefinition], history: &'a History<'a>) -> Option<Self> {
        let ids: Vec<&str> = tools.iter().flat_map(|tool| required(tool)).filter(|name| is_name_of_id(name)).collect();
        let given = QuestionValues::of(question, &ids);
        (!ids.is_empty()).then_some(Self { tools, question, given, history, found: Object::new(), asked: Vec::new() })
    }

    /// Picks the tools to work towards: the changes that the question orders, in its order, or else the lookup that
    /// fits it best.
    pub fn goals(&self) -> Vec<&'a ToolDefinition> {
        let words = Words::of(self.question.split(['"', '“', ':']).next().unwrap_or_default());
        let place = |word: &str| words.iter().position(|it| it == word || it.strip_prefix('e') == Some(word));
        let is_an_order =
            words.iter().next().is_some_and(|first| !QUESTION_WORDS.contains(&first)) && !words.has("not");
        let ordered = |tool: &&'a ToolDefinition| {
            let is_its_own =
                |word: &String| self.tools.iter().filter(|it| name_words(&it.name).contains(word)).count() == 1;
            Some((name_words(&tool.name).into_iter().filter(is_its_own).find_map(|word| place(&word))?, *tool))
        };
        let mut changes: Vec<_> =
            self.tools.iter().filter(|tool| is_an_order && !is_lookup(tool)).filter_map(ordered).collect();
        changes.sort_by_key(|(place, _)| *place);
        if !changes.is_empty() {
            return changes.into_iter().map(|(_, tool)| tool).collect();
        }
        let lookups = || self.tools.iter().copied().filter(|tool| is_lookup(tool));
        let is_named = |tool: &&ToolDefinition| name_words(&tool.name).iter().skip(1).any(|word| words.has(word));
        let can_start = |tool: &&ToolDefinition| required(tool).next().is_some() && self.fill(tool).is_ok();
        lookups().find(is_named).or_else(|| lookups().find(can_start)).into_iter().collect()
    }

    /// Takes one goal as far as the results so far allow. Once it is reached, this gives what to tell the user.
    pub fn work_towards(&mut self, tool: &'a ToolDefinition) -> Result<String, Interruption> {
        let call = self.prepare(tool)?;
        if is_lookup(tool) {
            return self.look_up(tool, &call, "").map(in_sentences);
        }
        let is_about_it = |it: &&ToolDefinition| {
            required(it).next().is_some() && required(it).all(|name| call.arguments.contains_key(name))
        };
        let lookup = self.tools.iter().copied().filter(|it| is_lookup(it)).find(is_about_it);
        let lookup = lookup.and_then(|lookup| Some((lookup, self.fill(lookup).ok()?)));
        let before = lookup.as_ref().map(|(lookup, asked)| self.look_up(lookup, asked, "")).transpose()?;
        for round in 0.. {
            let purpose = format!("{}_{round}_", tool.name);
            let made = tries(self.history, &purpose);
            if !made.iter().any(|(_, told)| told.contains("may have happened")) {
                let told = self.result_of(&purpose, &call)?;
                return Ok(format!("{} went through. {}", call.name, in_sentences(told)));
            }
            let was_held_back = made.iter().any(|(_, told)| told.contains("did not run again"));
            let Some((lookup, asked)) = lookup.as_ref().filter(|_| round < 3 && !was_held_back) else { break };
            let after = self.look_up(lookup, asked, &purpose)?;
            if Some(bare_result(after)) != before.map(bare_result) {
                let result = in_sentences(after);
                return Ok(format!("{} gave no reply, so I checked, and it went through. {result}", call.name));
            }
        }
        Err(Interruption::GiveUp(format!("{} gave no reply, and I cannot tell whether it went through.", call.name)))
    }

    /// Makes lookups until nothing that the tool needs is missing.
    fn prepare(&mut self, tool: &ToolDefinition) -> Result<Invocation, Interruption> {
        loop {
            let missing = match self.fill(tool) {
                Ok(call) => return Ok(call),
                Err(missing) => missing,
            };
            let mut untried =
                self.tools.iter().copied().filter(|it| is_lookup(it) && !self.asked.contains(&it.name.as_str()));
            let Some((lookup, call)) = untried.find_map(|lookup| Some((lookup, self.fill(lookup).ok()?))) else {
                return Err(Interruption::GiveUp(format!("For that I need the {}.", name_words(&missing).join(" "))));
            };
            self.look_up(lookup, &call, "")?;
        }
    }

    /// Makes a call with all the arguments that `tool` requires, or names the parameter that it has no value for.
    fn fill(&self, tool: &ToolDefinition) -> Result<Invocation, String> {
        let argument = |name: &str| {
            let schema = tool.parameters.pointer(&format!("/properties/{name}")).unwrap_or(&Value::Null);
            let value = self.given.value_for(name, schema).or_else(|| self.found.get(name).cloned());
            let is_free_text = !is_lookup(tool) && !is_name_of_id(name) && schema.get("type") == Some(&"string".into());
            Ok((name.to_owned(), value.or_else(|| is_free_text.then(|| self.question.into())).ok_or(name)?))
        };
        let arguments = required(tool).map(argument).collect::<Result<_, String>>()?;
        Ok(Invocation { name: tool.name.clone(), arguments })
    }

    fn look_up(
        &mut self,
        tool: &'a ToolDefinition,
        call: &Invocation,
        occasion: &str,
    ) -> Result<&'a str, Interruption> {
        let told = self.result_of(&format!("{}_for_{occasion}_", tool.name), call)?;
        self.asked.push(&tool.name);
        let result: Value = serde_json::from_str(bare_result(told)).unwrap_or_default();
        self.found.extend(result.get(0).unwrap_or(&result).as_object().cloned().unwrap_or_default());
        Ok(told)
    }

    fn result_of(&self, purpose: &str, call: &Invocation) -> Result<&'a str, Interruption> {
        match next_action(call, &tries(self.history, purpose)) {
            Action::Call(call) => Err(Interruption::Call(purpose.into(), call)),
            Action::Use(told) => Ok(told),
            Action::Admit(sentence) => Err(Interruption::GiveUp(sentence)),
        }
    }
}
