//! Reads the core's source, and holds it to the layout in docs/architecture.md.

#![cfg(test)]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use rebound_base::text::Words;
use rebound_core::config::ToolCatalogue;
use rebound_demo::{bundled, sample};

/// A module may name itself, and those of an earlier rank.
const RANKS: [&[&str]; 8] =
    [&["base"], &["scenario"], &["trace"], &["model", "tools"], &["faults"], &["agent"], &["report"], &["lab"]];

/// Each file's path from `src`, and its text.
fn sources() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut folders, mut files) = (vec![root.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.push((path.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(&path).unwrap()));
            }
        }
    }
    files
}

/// What the tokens name at the crate's root, in imports and inline paths alike. The root is `depth` supers away.
fn named_at_root(tokens: TokenStream, depth: usize, named: &mut BTreeSet<String>) {
    let is_colon = |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == ':');
    let (mut supers, mut at_root) = (0, false);
    for token in tokens.into_iter().filter(|token| !is_colon(token)) {
        match token {
            TokenTree::Group(group) if at_root => {
                let list = group.stream().into_iter().collect::<Vec<_>>();
                let paths = list.split(|token| token.to_string() == ",");
                named.extend(paths.filter_map(|path| path.first()).map(TokenTree::to_string));
            }
            name if at_root => drop(named.insert(name.to_string())),
            TokenTree::Ident(word) if word == "crate" || word == "super" => {
                supers += 1;
                at_root = word == "crate" || supers == depth;
                continue;
            }
            TokenTree::Group(group) => named_at_root(group.stream(), depth - supers, named),
            _ => {}
        }
        (supers, at_root) = (0, false);
    }
}

fn forbidden_imports(path: &Path, text: &str) -> Vec<String> {
    let module = path.iter().next().unwrap().to_str().unwrap();
    let rank = RANKS.iter().position(|rank| rank.contains(&module)).unwrap_or_else(|| panic!("{module} has no rank"));
    let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
    let mut named = BTreeSet::new();
    named_at_root(text.parse().unwrap(), depth, &mut named);
    named.into_iter().filter(|name| name != module && !RANKS[..rank].concat().contains(&name.as_str())).collect()
}

#[test]
fn each_module_names_only_those_before_it() {
    let mut checked = 0;
    for (path, text) in sources() {
        if path != Path::new("lib.rs") && path.extension().is_some_and(|extension| extension == "rs") {
            assert_eq!(forbidden_imports(&path, &text), [""; 0], "in {}", path.display());
            checked += 1;
        }
    }
    assert!(checked > 50);
}

#[test]
fn a_forbidden_import_is_found_however_it_is_written() {
    let cases = [
        ("trace/run.rs", "use crate::agent::Job;", "agent"),
        ("trace/run.rs", "use crate::{base::lines, lab::{link, trials}};", "lab"),
        ("trace/run.rs", "pub(crate) fn f() { format!(\"{}\", super::super::report::x()); }", "report"),
        ("trace/run.rs", "use super::{Call, super::faults::Dice};", "faults"),
        ("model/mod.rs", "use super::tools::Tool;", "tools"),
        ("tools/own/mod.rs", "use crate::model as other;", "model"),
        ("base/text.rs", "use crate::*;", "*"),
    ];
    for (path, text, forbidden) in cases {
        assert_eq!(forbidden_imports(Path::new(path), text), [forbidden], "{text}");
    }
}

#[test]
fn the_core_names_no_tool_city_or_currency() {
    let catalogue = sample::catalogue();
    let mut tools: Vec<String> = catalogue.specs().iter().map(|spec| spec.name.clone()).collect();
    tools.push(bundled::example_tool().name);
    // Memory's tools are named by ordinary words, which only count in quotes.
    for tool in tools.iter_mut().filter(|tool| !tool.contains('_')) {
        *tool = format!("{tool:?}");
    }
    for (path, text) in sources() {
        assert_eq!(tools.iter().find(|tool| text.contains(*tool)), None, "in {}", path.display());
        let words = Words::of(&text);
        assert_eq!(sample::subjects().find(|subject| words.has(subject)), None, "in {}", path.display());
    }
}
