//! Compiles and runs the examples of docs/extending.md, whose `crate::` paths mean here what they would in the core.

#![cfg(test)]

mod no_blanks;
mod shouted_result;

use rebound_core::config::{Fault, ToolMetadata, ToolSpec, Trigger};
use rebound_core::defences::Hooks;
use rebound_core::faults::{FaultKind, TrueResult};
use rebound_core::{config, defences, faults, pipeline, tools};
use rebound_llm::Invocation;
use serde_json::json;

#[test]
fn the_docs_show_these_very_files() {
    let docs = include_str!("../../../../docs/extending.md");
    for example in [include_str!("no_blanks.rs"), include_str!("shouted_result.rs")] {
        assert!(docs.contains(example), "docs/extending.md lacks:\n{example}");
    }
}

#[test]
fn the_defence_holds_only_a_blank_text() {
    let (name, parameters) = ("send_mail".to_owned(), json!({ "type": "object" }));
    let tool = ToolSpec { name, description: String::new(), parameters, metadata: ToolMetadata::default() };
    let context = pipeline::CallContext { runs: &[], tools: &tools::ToolRegistry::declared(vec![tool.clone()]) };
    let is_held = |to| no_blanks::NoBlanks.hold(&context, &Invocation::new("send_mail", json!({ "to": to })), &tool);
    assert_eq!([" ", "ana"].map(|to| is_held(to).is_some()), [true, false]);
}

#[test]
fn the_fault_corrupts_a_result() {
    let (call, fault) = (&Invocation::new("get_order", json!({})), &Fault::new(FaultKind::CutResult, Trigger::Always));
    let corrupt = shouted_result::FAULT.hook.corrupts_result().unwrap();
    assert_eq!(corrupt(&TrueResult { call, output: "shipped", runs: &[], fault, neighbour: None }), "SHIPPED");
}
