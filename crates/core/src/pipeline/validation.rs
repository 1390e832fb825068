//! Checks a call before it runs: it finds the tool, lets the defences repair the call, and lets them hold it back.
//!
//! Nothing here runs a tool, so the proxy and the importer use it on other agents' calls.

use rebound_llm::Invocation;

use super::CallContext;
use crate::config::{Policy, ToolSpec};
use crate::defences::{Defence, Edit};
use crate::schema;
use crate::tools::ToolError;
use crate::trace::{CallResult, Repair};

impl CallContext<'_> {
    /// Repairs a call as far as the policy allows, and checks it against its tool's schema. `repairs` gets each change.
    pub fn check(
        &self,
        policy: &Policy,
        call: &mut Invocation,
        repairs: &mut Vec<Repair>,
    ) -> Result<&ToolSpec, ToolError> {
        for (defence, hooks) in policy.hooks() {
            repairs.extend(credited(defence, hooks.repair(self, call)));
        }
        let unknown = || ToolError::UnknownTool { valid: self.tools.offered().map(|it| it.name.clone()).collect() };
        let spec = self.tools.spec(&call.name).ok_or_else(unknown)?;
        if let Some(written) = call.unreadable() {
            return Err(ToolError::Unreadable(written.into()));
        }
        let mut arguments = schema::without_unwanted_nulls(&spec.parameters, &call.arguments);
        let mut coerced = Vec::new();
        for (defence, hooks) in policy.hooks() {
            coerced.extend(credited(defence, hooks.coerce(&spec.parameters, &mut arguments)));
        }
        schema::check(&spec.parameters, &arguments)?;
        call.arguments = arguments;
        repairs.append(&mut coerced);
        if let Some(tool) = self.tools.tool(&call.name) {
            for (defence, hooks) in policy.hooks() {
                repairs.extend(credited(defence, hooks.repair_value(tool.as_ref(), call)));
            }
        }
        Ok(spec)
    }

    /// Checks a call, and then asks the defences whether it may run. One that holds it back is noted in `result`.
    pub(super) fn admit(
        &self,
        policy: &Policy,
        call: &mut Invocation,
        result: &mut CallResult,
    ) -> Result<(), ToolError> {
        let spec = self.check(policy, call, &mut result.repairs)?;
        let Some((defence, reason)) = policy.first(|hooks| hooks.hold(self, call, spec)) else { return Ok(()) };
        result.defences.push(defence);
        Err(reason)
    }
}

fn credited(defence: Defence, edits: impl IntoIterator<Item = Edit>) -> impl Iterator<Item = Repair> {
    edits.into_iter().map(move |Edit { subject, from, to }| Repair { defence, subject, from, to })
}
