//! An own tool while it is being written, when it may not be valid yet.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::complaint::plainly;
use crate::base::json::Object;
use crate::base::text::quote;
use crate::base::time::{Clock, within};
use crate::report::{Label, effects};
use crate::scenario::schema::validate;
use crate::scenario::{Catalogue, Effect, OwnTool};
use crate::tools::output::Shortened;
use crate::tools::own::schema::{Parameter, Pasted};
use crate::tools::own::{Sandbox, Script, schema};
use crate::tools::{ToolError, arguments, output, wording};
use crate::trace::{Arguments, state};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolForm {
    pub name: String,
    pub description: String,
    pub rows: Vec<Parameter>,
    pub body: String,
    pub effect: Effect,
    /// The schema that the rows came from, for its keywords that are not about one parameter.
    original: Value,
}

/// Where a tool is tried out.
pub struct Bench<'a> {
    pub built_in: &'a dyn Catalogue,
    pub sandbox: &'a dyn Sandbox,
    pub clock: &'a dyn Clock,
    pub limit: Duration,
    pub state: Object,
}

impl ToolForm {
    pub fn of(OwnTool { name, description, parameters, body, effect }: OwnTool) -> Self {
        Self { name, description, rows: schema::rows(&parameters), body, effect, original: parameters }
    }

    pub fn take(&mut self, Pasted { name, description, parameters }: Pasted) {
        let (name, description) =
            (name.unwrap_or_else(|| self.name.clone()), description.unwrap_or_else(|| self.description.clone()));
        *self = Self::of(OwnTool { name, description, parameters, body: self.body.clone(), effect: self.effect });
    }

    pub fn parameters(&self) -> Value {
        let fields = |schema: &Value| schema.as_object().cloned().unwrap_or_default();
        Value::Object(fields(&self.original).into_iter().chain(fields(&schema::from_rows(&self.rows))).collect())
    }

    pub fn tool(&self, built_in: &dyn Catalogue) -> Result<OwnTool, String> {
        if let Some(twice) = self.rows.iter().find(|row| self.rows.iter().filter(|it| it.name == row.name).count() > 1)
        {
            return Err(format!("two parameters are named {}", quote(&twice.name)));
        }
        let (name, description) = (self.name.trim().into(), self.description.trim().into());
        let tool =
            OwnTool { name, description, parameters: self.parameters(), body: self.body.clone(), effect: self.effect };
        tool.validate(built_in)?;
        validate(&tool.parameters)?;
        Ok(tool)
    }

    /// The status of one call, what a model would be told, and how the state changed.
    pub async fn try_out(&self, written: &str, Bench { built_in, sandbox, clock, limit, state }: Bench<'_>) -> String {
        let given = serde_json::from_str::<Arguments>(written)
            .map_err(|error| format!("the arguments are not a JSON object ({})", plainly(&error)));
        let (tool, given) = match (self.tool(built_in), given) {
            (Ok(tool), Ok(given)) => (tool, given),
            (Err(cause), _) | (_, Err(cause)) => return format!("It cannot run: {cause}."),
        };
        let shared = Rc::new(RefCell::new(state.clone()));
        let call = async {
            let (arguments, _) = arguments::check(&tool.parameters, &given, true)?;
            sandbox.run(Script { body: &tool.body, arguments: &arguments, state: &shared }).await
        };
        let told = match within(clock, limit, call)
            .await
            .unwrap_or(Err(ToolError::TimedOut(limit)))
            .and_then(output::unless_failure)
        {
            Ok(output) => {
                let Shortened { text, left_out } = output::shorten(&output, output::LONGEST);
                let note = left_out.map(|left_out| format!("\n{}", wording::shortened(&left_out))).unwrap_or_default();
                wording::harmless(&format!("ok\n{text}{note}"))
            }
            Err(error) => format!("{}\n{}", error.kind().label(), wording::error(&tool.name, &error, None)),
        };
        let changes = state::changes(&state, &shared.borrow());
        told + &changes.iter().map(|change| format!("\nIn the state, {}", effects::change(change))).collect::<String>()
    }
}
