//! Holds back a write that has a blank text among its arguments.

use rebound_llm::Invocation;

use crate::config::ToolSpec;
use crate::defences::{About, Concern, Hooks};
use crate::pipeline::CallContext;
use crate::tools::ToolError;

/// The hooks of No blanks.
pub struct NoBlanks;

impl Hooks for NoBlanks {
    fn about(&self) -> About {
        let about = About::new(Concern::BadCall, "No blanks", "A write with a blank text is sent back to the model.");
        About { is_opt_in: true, ..about }
    }

    fn hold(&self, context: &CallContext<'_>, call: &Invocation, _tool: &ToolSpec) -> Option<ToolError> {
        let is_blank = call.texts().any(|text| text.trim().is_empty());
        let error = || ToolError::BadInput("an argument is blank. Fill it in, or ask the user.".into());
        (is_blank && context.effect_of(call).may_write()).then(error)
    }
}
