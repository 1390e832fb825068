//! Answers for a custom tool that has no code, from its table of example results.

use std::cell::RefCell;
use std::collections::HashMap;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::time::Timestamp;
use rebound_llm::{Arguments, Invocation};

use crate::config::{CustomTool, ExampleResult, ToolSpec};
use crate::tools::{Tool, ToolError, ToolResult};

/// A tool that answers from a table, and remembers which rows it has used.
pub struct ResultTable {
    tool: CustomTool,
    /// How often each set of like rows has answered, by the position of its first.
    used: RefCell<HashMap<usize, usize>>,
}

impl ResultTable {
    /// Makes a table of which no row has been used.
    pub fn new(tool: CustomTool) -> Self {
        Self { tool, used: RefCell::default() }
    }

    /// Answers from the row that names the most of these arguments, where one that is spelled the same comes first.
    /// Rows that tie answer in turn, and the last then stays.
    pub fn answer(&self, arguments: &Arguments) -> ToolResult {
        let fits = |row: &ExampleResult, are_alike: fn(&Invocation, &Invocation) -> bool| {
            let mut given = arguments.clone();
            given.retain(|name, _| row.exact || row.arguments.contains_key(name));
            are_alike(&Invocation::new("", given.into()), &Invocation::new("", row.arguments.clone().into()))
        };
        let mut rows: Vec<(usize, &ExampleResult)> =
            self.tool.results.iter().enumerate().filter(|(_, row)| fits(row, Invocation::is_spelled_like)).collect();
        let most = rows.iter().map(|(_, row)| row.arguments.len()).max();
        rows.retain(|(_, row)| Some(row.arguments.len()) == most);
        if rows.iter().any(|(_, row)| fits(row, Invocation::is_same_as)) {
            rows.retain(|(_, row)| fits(row, Invocation::is_same_as));
        }
        let Some((&(first, _), &(_, last))) = rows.first().zip(rows.last()) else {
            return Err(ToolError::BadInput(format!("{} has no recorded result for these arguments.", self.tool.name)));
        };
        let turn = *self.used.borrow_mut().entry(first).and_modify(|turn| *turn += 1).or_default();
        let row = rows.get(turn).map_or(last, |(_, row)| row);
        if row.fails { Err(ToolError::Flagged(row.result.clone().into())) } else { Ok(row.result.clone().into()) }
    }
}

impl Tool for ResultTable {
    fn spec(&self) -> ToolSpec {
        self.tool.spec()
    }

    fn call<'a>(&'a self, arguments: &'a Arguments, _now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        ready(self.answer(arguments)).boxed_local()
    }

    fn recall(&self, arguments: &Arguments) {
        self.answer(arguments).ok();
    }

    fn neighbour(&self, arguments: &Arguments) -> Option<Arguments> {
        self.tool.results.iter().map(|row| &row.arguments).find(|other| *other != arguments).cloned()
    }
}
