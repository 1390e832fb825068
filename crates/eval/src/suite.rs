//! Reads and writes suite files.

use rebound_base::text::{list, quote};
use rebound_base::versioned::{FileFormat, ReadError, damaged, pretty};
use rebound_core::config::{ToolCatalogue, WorldSpec};
use serde::{Deserialize, Serialize};

use crate::trials::questions::{self, Question};

/// The format of a suite file.
pub const FORMAT: FileFormat = FileFormat { name: "suite", version: 2, limit_mb: 1 };

/// A world, and the cases that must hold in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    /// The tools, starting state and system prompt that every case runs with.
    pub world: WorldSpec,
    /// The tests. A file that only holds a world has none.
    #[serde(default)]
    pub cases: Vec<Question>,
}

/// Refuses cases that name a tool which is not `known`. A fault on a tool that does not exist would never strike, and a
/// rule that it never acts would always hold.
pub fn check_tool_names(cases: &[Question], known: &[String]) -> Result<(), String> {
    for (number, case) in (1..).zip(cases) {
        if let Some(unknown) = case.tools().find(|tool| !known.contains(tool)) {
            let (unknown, known) = (quote(unknown), list(known));
            return Err(format!("in case {number}, there is no tool {unknown}. The tools are {known}"));
        }
    }
    Ok(())
}

/// Writes a suite as an indented file.
pub fn write(suite: &Suite) -> String {
    pretty(&FORMAT.wrap(suite))
}

/// Reads a suite file, and checks its world and its cases.
pub fn read(text: &str, built_in: &dyn ToolCatalogue) -> Result<Suite, ReadError> {
    let suite: Suite = FORMAT.read(text)?;
    suite.world.validate(built_in).map_err(damaged)?;
    if !suite.cases.is_empty() {
        questions::validate(&suite.cases, true, "case")?;
    }
    Ok(suite)
}
