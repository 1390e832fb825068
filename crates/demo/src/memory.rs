//! Holds what the agent keeps between conversations, and gives it the `remember` and `forget` tools.

use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::text::{list, normalize, quote};
use rebound_base::time::Timestamp;
use rebound_core::config::{Effect, ToolMetadata, ToolSpec};
use rebound_core::tools::messages::sanitize;
use rebound_core::tools::{TextResult, Tool, ToolError, ToolResult};
use rebound_llm::Arguments;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::typed_tool::{spec, typed};

/// The name of the tool that saves a fact.
pub(crate) const REMEMBER: &str = "remember";
const FORGET: &str = "forget";
/// The names of the two memory tools.
pub const TOOL_NAMES: [&str; 2] = [REMEMBER, FORGET];
/// Memory holds at most this many facts.
pub const MAX_ENTRIES: usize = 40;
/// A fact has at most this many characters.
pub const MAX_ENTRY_LENGTH: usize = 200;
const HEADING: &str = "You remember these facts from earlier conversations:";

/// The facts that the agent remembers about its user.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The facts, each on one line, with the oldest first.
    pub entries: Vec<String>,
}

/// The place where memory is kept, such as the browser's storage.
pub trait MemoryStore {
    /// Reads the memory as it is stored now.
    fn read(&self) -> Memory;

    /// Applies `change` to what is stored now, which another tab may have changed since the run began.
    fn change(&self, change: &dyn Fn(&mut Memory) -> TextResult) -> TextResult;
}

impl MemoryStore for RefCell<Memory> {
    fn read(&self) -> Memory {
        self.borrow().clone()
    }

    fn change(&self, change: &dyn Fn(&mut Memory) -> TextResult) -> TextResult {
        change(&mut self.borrow_mut())
    }
}

impl Memory {
    /// Adds a fact unless it is known already, and gives the tool's result. It refuses a new fact when memory is full.
    pub fn remember(&mut self, fact: &str) -> TextResult {
        let fact = entry(fact).map_err(ToolError::BadInput)?;
        if !self.entries.iter().any(|known| words(known) == words(&fact)) {
            if self.entries.len() >= MAX_ENTRIES {
                let problem = format!("memory is full, at {MAX_ENTRIES} facts. Ask the user which to forget.");
                return Err(ToolError::BadInput(problem));
            }
            self.entries.push(fact.clone());
        }
        Ok(format!("Remembered: {fact}"))
    }

    /// Removes the entry that is `fact`, or else the only one that has all its words.
    pub fn forget(&mut self, fact: &str) -> TextResult {
        let wanted = words(fact);
        let exact = self.entries.iter().find(|known| words(known) == wanted);
        let has_words = |known: &&String| !wanted.is_empty() && wanted.iter().all(|word| words(known).contains(word));
        let matches: Vec<String> =
            exact.map_or_else(|| self.entries.iter().filter(has_words).cloned().collect(), |it| vec![it.clone()]);
        let problem = match matches.as_slice() {
            [only] => {
                self.entries.retain(|known| known != only);
                return Ok(format!("Forgotten: {only}"));
            }
            [] => format!("no remembered fact matches {}. Give its exact words.", quote(fact)),
            several => format!("several facts match. Give one of {}.", list(several.iter().map(|it| quote(it)))),
        };
        Err(ToolError::BadInput(problem))
    }

    /// Writes what these entries add to the system message, if there are any.
    pub(crate) fn briefing(&self) -> Option<String> {
        (!self.entries.is_empty()).then(|| format!("{HEADING}\n- {}", self.entries.join("\n- ")))
    }

    /// Reads the entries back out of a system message that has a [briefing](Self::briefing).
    pub(crate) fn entries_in(system: &str) -> Vec<&str> {
        let listed = system.rsplit_once(HEADING).map_or("", |(_, listed)| listed);
        listed.lines().filter_map(|line| line.strip_prefix("- ")).collect()
    }
}

/// Splits a fact into words for comparing. Only a sentence's punctuation is dropped: "C++" is not "C#".
fn words(fact: &str) -> Vec<String> {
    normalize(fact).split_whitespace().map(|word| word.trim_matches(['.', ',', '!', '"']).to_owned()).collect()
}

/// Turns a text into one line of memory, or says why it cannot be one.
pub fn entry(text: &str) -> Result<String, String> {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.chars().count() {
        0 => Err("the fact is empty.".into()),
        1..=MAX_ENTRY_LENGTH => Ok(sanitize(&line)),
        length => Err(format!("the fact has {length} characters. Shorten it to {MAX_ENTRY_LENGTH}.")),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Fact {
    /// One short sentence, of at most 200 characters
    fact: String,
}

struct MemoryTool {
    spec: ToolSpec,
    action: fn(&mut Memory, &str) -> TextResult,
    store: Rc<dyn MemoryStore>,
}

/// Makes the `remember` and `forget` tools, which work on `store`.
pub(crate) fn tools(store: &Rc<dyn MemoryStore>) -> [Rc<dyn Tool>; 2] {
    let tool = |name, description, effect, action| -> Rc<dyn Tool> {
        let metadata = ToolMetadata { effect, remembers: true, ..ToolMetadata::default() };
        Rc::new(MemoryTool { spec: spec::<Fact>(name, description, metadata), action, store: store.clone() })
    };
    let saves = "Save a fact about the user for later conversations.";
    let deletes = "Delete a remembered fact, when the user asks or it is no longer true.";
    // Forgetting is not repeatable: once the fact is gone, the same words may match another.
    [tool(REMEMBER, saves, Effect::Repeatable, Memory::remember), tool(FORGET, deletes, Effect::Writes, Memory::forget)]
}

impl Tool for MemoryTool {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn call<'a>(&'a self, arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        ready(
            typed(arguments)
                .and_then(|Fact { fact }| self.store.change(&|memory| (self.action)(memory, &fact)))
                .map(Into::into),
        )
        .boxed_local()
    }
}
