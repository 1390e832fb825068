//! Reads the workspace's source, and holds it to the rules of layout that Cargo cannot enforce.

#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rebound_base::text::Words;
use rebound_core::config::ToolCatalogue;
use rebound_demo::{bundled, sample};
use syn::{Item, UseTree, Visibility};

fn workspace() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Gives each file under a folder of the workspace: its path from that folder, and its text.
fn sources(folder: impl AsRef<Path>) -> Vec<(PathBuf, String)> {
    let root = workspace().join(folder);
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
    assert!(!files.is_empty(), "{} is empty", root.display());
    files
}

/// Cuts off the unit tests at the end of a file.
fn without_tests(text: &str) -> &str {
    text.split("#[cfg(test)]\nmod tests {").next().unwrap()
}

/// A path such as `crate::trace::Run`, in its segments.
type Segments = Vec<String>;

/// One name that a `use` brings into a file.
struct Import {
    name: String,
    path: Segments,
    is_reexport: bool,
}

/// The imports of each file of one crate, by the path of its module from the crate's root.
struct Modules(BTreeMap<Segments, Vec<Import>>);

/// Lists the names that a `use` brings in, each with its whole path.
fn flatten(tree: &UseTree, prefix: &[String]) -> Vec<(String, Segments)> {
    let joined = |last: &syn::Ident| [prefix, &[last.to_string()]].concat();
    match tree {
        UseTree::Path(path) => flatten(&path.tree, &joined(&path.ident)),
        UseTree::Name(name) if name.ident == "self" => vec![(prefix.last().unwrap().clone(), prefix.to_vec())],
        UseTree::Name(name) => vec![(name.ident.to_string(), joined(&name.ident))],
        UseTree::Rename(rename) => vec![(rename.rename.to_string(), joined(&rename.ident))],
        UseTree::Glob(_) => vec![("*".into(), prefix.to_vec())],
        UseTree::Group(group) => group.items.iter().flat_map(|tree| flatten(tree, prefix)).collect(),
    }
}

impl Modules {
    fn parse(files: &[(PathBuf, String)]) -> Self {
        let module = |(path, text): &(PathBuf, String)| {
            let mut name: Segments = path.with_extension("").iter().map(|part| part.to_str().unwrap().into()).collect();
            name.pop_if(|last| ["mod", "lib", "main"].contains(&last.as_str()));
            let mut imports = Vec::new();
            for item in syn::parse_file(text).unwrap().items {
                let Item::Use(item) = item else { continue };
                let is_reexport = !matches!(item.vis, Visibility::Inherited);
                imports.extend(flatten(&item.tree, &[]).into_iter().map(|(name, path)| Import {
                    name,
                    path,
                    is_reexport,
                }));
            }
            (name, imports)
        };
        Self(files.iter().filter(|(path, _)| path.extension().is_some_and(|it| it == "rs")).map(module).collect())
    }

    /// Follows `path` from the module `start` to the module that defines it, or gives `None` if it leaves the crate.
    fn definer(&self, start: &[String], path: &[String]) -> Option<Segments> {
        let mut module = start.to_vec();
        for (position, segment) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(segment)].concat();
            // In `use name::name`, the first segment does not mean what the line itself brings in.
            let means = |import: &&Import| import.name == *segment && (position > 0 || import.path[0] != *segment);
            let import = self.0.get(&module)?.iter().find(means);
            // A function may have the name of its module. Only the last segment can mean the function.
            let is_module = self.0.contains_key(&child) && (import.is_none() || position + 1 < path.len());
            match (segment.as_str(), import) {
                ("crate", _) => module.clear(),
                ("super", _) => drop(module.pop()),
                ("self", _) => {}
                _ if is_module => module = child,
                (_, Some(import)) => return self.definer(&module, &[&import.path, &path[position + 1..]].concat()),
                _ => return (position > 0).then_some(module),
            }
        }
        Some(module)
    }

    /// Lists each pair of modules that import each other. A re-export only passes a name on, so it is no import.
    fn mutual_imports(&self) -> Vec<[String; 2]> {
        let mut edges = BTreeSet::new();
        for (module, imports) in &self.0 {
            let used = imports.iter().filter(|it| !it.is_reexport).filter_map(|it| self.definer(module, &it.path));
            edges.extend(used.map(|definer| [module.join("::"), definer.join("::")]));
        }
        edges.iter().filter(|[from, to]| from < to && edges.contains(&[to.clone(), from.clone()])).cloned().collect()
    }
}

#[test]
fn no_two_files_import_each_other() {
    let crates = fs::read_dir(workspace().join("crates")).unwrap().map(|entry| entry.unwrap().path().join("src"));
    let mut mutual = Vec::new();
    for folder in crates.chain(["src".into(), "tests/harness/src".into()]) {
        let pairs = Modules::parse(&sources(&folder)).mutual_imports();
        mutual.extend(pairs.into_iter().map(|[one, other]| format!("{one} and {other}, in {}", folder.display())));
    }
    assert!(mutual.is_empty(), "these import each other: {mutual:#?}");
}

#[test]
fn two_files_that_import_each_other_are_found_however_the_import_is_written() {
    let found = |import: &str| {
        let files = [
            ("lib.rs", "mod trace; pub use trace::Run as Renamed;"),
            ("trace/mod.rs", "mod call; mod run; pub use call::Call; pub use run::Run; pub struct Other;"),
            ("trace/run.rs", "use super::Call; pub struct Run;"),
            ("trace/call.rs", import),
        ];
        Modules::parse(&files.map(|(path, text)| (path.into(), text.into()))).mutual_imports()
    };
    let imports = [
        "use super::Run;",
        "use super::run::*;",
        "use crate::Renamed;",
        "use crate::trace::{Other, run::{self}};",
        "use crate::trace::Run as Mine;",
    ];
    for import in imports {
        assert_eq!(found(import), [["trace::call", "trace::run"]], "{import}");
    }
    assert!(found("use super::Other; use elsewhere::Run;").is_empty());
}

/// Lists the defences that the text names one by one.
fn named_defences(text: &str) -> Vec<&str> {
    let names = text
        .split("Defence::")
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && !"*{".contains(c)).next());
    names.filter(|name| *name != "ALL" && !name.starts_with(char::is_lowercase)).collect()
}

#[test]
fn the_loop_and_the_pipeline_name_no_single_defence() {
    for (path, text) in ["crates/core/src/agent", "crates/core/src/pipeline"].into_iter().flat_map(sources) {
        assert_eq!(named_defences(without_tests(&text)), [""; 0], "in {}", path.display());
    }
}

#[test]
fn a_named_defence_is_found_but_the_list_of_all_is_not() {
    assert_eq!(
        named_defences("policy.has(Defence::Retry); use Defence::*; use Defence::{AskMe};"),
        ["Retry", "*", "{AskMe"]
    );
    assert_eq!(named_defences("Defence::ALL.map(Defence::hooks)"), [""; 0]);
}

#[test]
fn no_library_but_the_demo_names_a_sample_tool_city_or_currency() {
    let catalogue = sample::catalogue();
    let mut tools: Vec<String> = catalogue.specs().iter().map(|spec| spec.name.clone()).collect();
    tools.push(bundled::example_tool().name);
    // Memory's tools are named by ordinary words, which only count in quotes.
    for tool in tools.iter_mut().filter(|tool| !tool.contains('_')) {
        *tool = format!("{tool:?}");
    }
    for library in ["base", "llm", "core", "eval", "proxy"] {
        for (path, text) in sources(format!("crates/{library}/src")) {
            let (text, place) = (without_tests(&text), format!("in {} of {library}", path.display()));
            assert_eq!(tools.iter().find(|tool| text.contains(*tool)), None, "{place}");
            let words = Words::of(text);
            assert_eq!(sample::subjects().find(|subject| words.has(subject)), None, "{place}");
        }
    }
}
