//! Joins the JavaScript that the build tools generate into one module.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use regex_lite::Regex;

/// The WebAssembly that starts the page.
pub const FIRST_PART: &str = "rebound_bg.wasm";
/// The module that wasm-bindgen writes.
pub const GLUE: &str = "rebound.js";
/// The module that loads the later parts. Only a build that is cut into parts has it.
const PART_LOADER: &str = "__wasm_split.js";

/// Gives the module that starts the page. `response` gives the code that fetches the file with a name.
pub fn module(built: &Path, response: impl Fn(&str) -> Result<String>) -> Result<String> {
    let mut glue = fs::read_to_string(built.join(GLUE))?;
    if built.join(PART_LOADER).exists() {
        let loader = replaced(&fs::read_to_string(built.join(PART_LOADER))?, "(?m)^(import) .*$", |_| Ok("".into()))?;
        let loader = replaced(&loader, r#"fetch\(new URL\("\./(\S+)", import.meta.url\)\)"#, &response)?;
        let exports = loader.lines().filter_map(|line| line.strip_prefix("export const ")?.split(' ').next());
        let exports = exports.collect::<Vec<_>>().join(",");
        let import = r#"(?m)^import \* as (\w+) from ["']\./__wasm_split.js["'];?$"#;
        glue = format!("{loader}\n{}", replaced(&glue, import, |name| Ok(format!("const {name} = {{ {exports} }};")))?);
    }
    Ok(format!("{glue}\nawait __wbg_init({{ module_or_path: {} }});\n", response(FIRST_PART)?))
}

/// Replaces each match by what `by` makes of its one group. A tool that words its output another way must fail the
/// build, and not the page.
fn replaced(text: &str, pattern: &str, by: impl Fn(&str) -> Result<String>) -> Result<String> {
    let mut changed = text.to_owned();
    for (whole, [group]) in Regex::new(pattern)?.captures_iter(text).map(|found| found.extract()) {
        changed = changed.replacen(whole, &by(group)?, 1);
    }
    ensure!(changed != text, "The generated JavaScript has no {pattern}.");
    Ok(changed)
}
