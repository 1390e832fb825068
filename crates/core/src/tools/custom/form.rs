//! Holds a custom tool while it is being written, when it may not be valid yet.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use rebound_base::json::Object;
use rebound_base::json_error::describe_json_error;
use rebound_base::text::quote;
use rebound_base::time::{Clock, timeout};
use rebound_base::versioned::compact;
use rebound_llm::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::parameters::{Parameter, PastedDefinition};
use super::{Sandbox, parameters, runnable};
use crate::config::{CustomTool, Effect, ExampleResult, StandIn, ToolCatalogue, WriteCheck};
use crate::defences::coerce_types::coerced;
use crate::schema::keywords::validate;
use crate::tools::output::Shortened;
use crate::tools::{ToolError, classifier, messages, output};
use crate::trace::side_effect;
use crate::wording::{Label, effects};

/// What the user has typed into the editor of a custom tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolForm {
    /// The tool's name.
    pub name: String,
    /// What it does, in words for the model.
    pub description: String,
    /// Its parameters.
    pub rows: Vec<Parameter>,
    /// Its code.
    pub body: String,
    /// What calling it does, or `None` while the user has not stated that.
    pub effect: Option<Effect>,
    /// The parameters of its key, as typed, with commas between them.
    #[serde(default)]
    pub key: String,
    /// Its check. With no tool named, it has none.
    #[serde(default)]
    pub check: WriteCheck,
    /// Its stand-ins, which the form keeps and does not edit.
    #[serde(default)]
    pub stand_ins: Vec<StandIn>,
    /// Whether `results` answer, and not `body`.
    #[serde(default)]
    pub uses_table: bool,
    /// The rows of its table.
    #[serde(default)]
    pub results: Vec<ResultRow>,
    /// The schema that the rows came from, for its keywords that are not about one parameter.
    original: Value,
}

/// One row of a tool's table, as it is typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ResultRow {
    /// The arguments that it answers, as JSON. A blank text stands for any call.
    pub arguments: String,
    /// Whether it only answers a call that has no other arguments.
    #[serde(default)]
    pub exact: bool,
    /// The text that the tool gives.
    pub result: String,
    /// Whether that is the text of an error.
    pub fails: bool,
}

/// What is needed to try a tool out.
pub struct ToolTester<'a> {
    /// The tools whose names it must not take.
    pub built_in: &'a dyn ToolCatalogue,
    /// Where its code runs.
    pub sandbox: Rc<dyn Sandbox>,
    /// The clock that `limit` runs on.
    pub clock: &'a dyn Clock,
    /// How long the call may take.
    pub limit: Duration,
    /// The state that the call starts from. It works on a copy.
    pub state: Object,
}

impl ToolForm {
    /// Fills the form in from a tool.
    pub fn of(tool: CustomTool) -> Self {
        let uses_table = !tool.has_code();
        let CustomTool { name, description, parameters, body, effect, key, check, stand_ins, results } = tool;
        let row = |ExampleResult { arguments, exact, result, fails }| ResultRow {
            exact,
            arguments: if arguments.is_empty() { String::new() } else { compact(&arguments) },
            result,
            fails,
        };
        let (rows, results) = (parameters::rows(&parameters), results.into_iter().map(row).collect());
        let (key, check) = (key.join(", "), check.unwrap_or_default());
        Self { name, description, rows, body, effect, key, check, stand_ins, uses_table, results, original: parameters }
    }

    /// Takes over what a pasted definition says, and keeps the rest.
    pub fn take(&mut self, PastedDefinition { name, description, parameters, effect }: PastedDefinition) {
        // What was stated about one tool says nothing about another that is pasted over it.
        let is_same_tool = name.as_ref().is_none_or(|name| *name == self.name);
        self.name = name.unwrap_or_else(|| self.name.clone());
        self.description = description.unwrap_or_else(|| self.description.clone());
        self.effect = effect.or(self.effect.filter(|_| is_same_tool));
        (self.rows, self.original) = (parameters::rows(&parameters), parameters);
        // Code that reads none of the new parameters was written for another tool. It is kept, but a table answers.
        let is_read = |row: &Parameter| self.body.contains(&format!("args.{}", row.name));
        if !self.uses_table && self.body.contains("args.") && !self.rows.iter().any(is_read) {
            self.uses_table = true;
            let placeholder = ResultRow { result: parameters::PLACEHOLDER_RESULT.into(), ..ResultRow::default() };
            self.results.extend(self.results.is_empty().then_some(placeholder));
        }
    }

    fn table(&self) -> Result<Vec<ExampleResult>, String> {
        let read = |(number, ResultRow { arguments, exact, result, fails }): (usize, &ResultRow)| {
            let written = if arguments.trim().is_empty() { "{}" } else { arguments };
            let refusal = |cause| format!("the arguments of result {number} are not a JSON object ({cause})");
            let arguments = serde_json::from_str(written).map_err(|error| refusal(describe_json_error(&error)))?;
            Ok(ExampleResult { arguments, exact: *exact, result: result.clone(), fails: *fails })
        };
        (1..).zip(&self.results).map(read).collect()
    }

    /// Gives the JSON Schema that its rows come to.
    pub fn parameters(&self) -> Value {
        let fields = |schema: &Value| schema.as_object().cloned().unwrap_or_default();
        Value::Object(fields(&self.original).into_iter().chain(fields(&parameters::from_rows(&self.rows))).collect())
    }

    /// Makes the tool, or says what is wrong with the form.
    pub fn tool(&self, built_in: &dyn ToolCatalogue) -> Result<CustomTool, String> {
        let is_twice = |row: &&Parameter| self.rows.iter().filter(|it| it.name == row.name).count() > 1;
        if let Some(twice) = self.rows.iter().find(is_twice) {
            return Err(format!("two parameters are named {}", quote(&twice.name)));
        }
        let (name, description) = (self.name.trim().into(), self.description.trim().into());
        let (body, results) =
            if self.uses_table { (String::new(), self.table()?) } else { (self.body.clone(), Vec::new()) };
        let (lookup, changes) = (self.check.tool.trim().to_owned(), self.check.changes.trim().to_owned());
        let check = (!lookup.is_empty()).then(|| WriteCheck { tool: lookup, changes, ..self.check.clone() });
        let key = self.key.split(',').map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect();
        let parameters = self.parameters();
        let tool = CustomTool {
            name,
            description,
            parameters,
            body,
            effect: self.effect,
            key,
            check,
            stand_ins: self.stand_ins.clone(),
            results,
        };
        tool.validate(built_in)?;
        validate(&tool.parameters)?;
        Ok(tool)
    }

    /// Makes one call, and tells the tool's author what came of it and how the state changed.
    pub async fn try_out(&self, written: &str, tester: ToolTester<'_>) -> String {
        let ToolTester { built_in, sandbox, clock, limit, state } = tester;
        let given = serde_json::from_str::<Arguments>(written)
            .map_err(|error| format!("the arguments are not a JSON object ({})", describe_json_error(&error)));
        let (tool, given) = match (self.tool(built_in), given) {
            (Ok(tool), Ok(given)) => (tool, given),
            (Err(cause), _) | (_, Err(cause)) => return format!("It cannot run: {cause}."),
        };
        let shared = Rc::new(RefCell::new(state.clone()));
        let call = async {
            let (arguments, _) = coerced(&tool.parameters, &given)?;
            runnable(&tool, &sandbox, &shared).call(&arguments, clock.now()).await
        };
        let outcome = timeout(clock, limit, call).await.unwrap_or(Err(ToolError::TimedOut(limit)));
        let report = match classifier::classified(outcome, tool.spec().metadata.effect) {
            Ok(output) => {
                let Shortened { text, left_out } = output::shorten(&output.text, output::MAX_LENGTH);
                let note = left_out.map(|left_out| format!("\n{}", messages::shortened(&left_out))).unwrap_or_default();
                messages::sanitize(&format!("ok\n{text}{note}"))
            }
            Err(error @ ToolError::BadArguments { .. }) => {
                format!("Your sample arguments do not fit the parameters: {}.", error.cause())
            }
            Err(ToolError::Unexpected(cause)) => format!("Your code crashed: {cause}"),
            Err(error) => {
                let told = messages::error(&tool.name, &error, None);
                format!("It failed ({}). A model would be told:\n{told}", error.kind().label())
            }
        };
        let changes = side_effect::changes(&state, &shared.borrow());
        report
            + &changes.iter().map(|change| format!("\nIn the state, {}", effects::change(change))).collect::<String>()
    }
}
