//! Where a run takes place.

use std::rc::Rc;
use std::sync::Arc;

use crate::tools::Toolbox;
use crate::trace::{Invocation, Run};

#[derive(Clone)]
pub struct World {
    pub tools: Toolbox,
    pub reader: Rc<dyn Reader>,
    /// Follows the scenario's system prompt. It is fixed for a run, so that the prompt cache holds.
    pub briefing: Option<String>,
    /// The remembered texts that `briefing` holds. `None` when memory is off.
    pub remembered: Option<Vec<String>>,
    pub live_data: bool,
}

/// What a world can tell from the words of a question. Each method is about the last of `runs`.
pub trait Reader {
    /// The calls that the question asks for and the model has not made, in words.
    fn untried(&self, runs: &[Arc<Run>]) -> Vec<String>;

    /// The calls that the model has made and the question asks for.
    fn needed<'a>(&self, runs: &'a [Arc<Run>]) -> Vec<&'a Invocation>;

    /// Whether the question names a tool's subject outright, so that it cannot be ordinary chat.
    fn is_plain_lookup(&self, question: &str) -> bool;

    /// The code by which results name the unit that this word stands for.
    fn unit(&self, word: &str) -> Option<&'static str>;
}

impl World {
    pub(super) fn system_message(&self, prompt: &str) -> String {
        match &self.briefing {
            Some(briefing) => format!("{prompt}\n\n{briefing}").trim_start().into(),
            None => prompt.into(),
        }
    }
}
