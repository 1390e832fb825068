//! Stand-ins are proposed from what tools say of themselves, and from what a model has done.

use rebound_core::config::{Effect, Fault, ToolCatalogue, ToolSpec, Trigger};
use rebound_core::faults::FaultKind;
use rebound_demo::sample::catalogue;
use rebound_eval::stand_ins::{Proposal, propose};
use rebound_harness::stage::*;
use rebound_llm::ToolDefinition;
use serde_json::json;

fn tool(name: &str, description: &str, parameters: &[&str], effect: Effect) -> ToolSpec {
    ToolSpec::external(
        ToolDefinition { name: name.into(), description: description.into(), parameters: strings(parameters) },
        Some(effect),
    )
}

fn pairs(proposals: Vec<Proposal>) -> Vec<String> {
    proposals.into_iter().map(|it| format!("{} {}", it.tool, json!(it.stand_in))).collect()
}

#[test]
fn tools_for_the_same_job_are_paired_with_their_arguments_mapped() {
    let rate = tool("get_rate", "Get the exchange rate between two currencies.", &["from", "to"], Effect::Reads);
    let backup = tool("backup_rates", "Ask another bank.", &["base", "to"], Effect::Reads);
    assert_eq!(
        pairs(propose(&[rate.clone(), backup], &[], &[])),
        [
            r#"get_rate {"tool":"backup_rates","arguments":{"base":"from"}}"#,
            r#"backup_rates {"tool":"get_rate","arguments":{"from":"base"}}"#
        ]
    );
    let others = [
        tool("mcp_get_rate", "Get the exchange rate.", &["from", "to"], Effect::Unknown),
        tool("get_rates", "Get the exchange rate.", &["from", "to", "day"], Effect::Reads),
        tool("get_fee", "Get the fee for a transfer between two currencies.", &["from", "to"], Effect::Reads),
    ];
    assert_eq!(propose(&[&[rate], &others[..]].concat(), &[], &[]), []);
}

#[test]
fn among_the_sample_tools_only_the_clock_has_a_stand_in() {
    let backups: Vec<ToolSpec> = catalogue().backup_specs().collect();
    assert_eq!(pairs(propose(catalogue().specs(), &backups, &[])), [r#"get_local_time {"tool":"world_clock"}"#]);
}

#[test]
fn a_model_s_own_way_round_is_proposed_unless_the_question_asked_for_both() {
    for (question, expected) in [
        ("How high at Brest?", vec![r#"get_tide {"tool":"read_almanac","arguments":{"place":"port"}}"#]),
        ("Tide and almanac for Brest?", vec![]),
    ] {
        let stage =
            Stage::basic().tool("get_tide", strings(&["port"]), "6.8").tool("read_almanac", strings(&["place"]), "6.7");
        let stage = stage.with(|it| {
            it.scenario
                .faults
                .push(Fault { tool: Some("get_tide".into()), ..Fault::new(FaultKind::Outage, Trigger::Always) })
        });
        let run = stage
            .model([
                calls("get_tide", json!({ "port": "Brest" })),
                calls("read_almanac", json!({ "place": "Brest" })),
                says("6.7."),
            ])
            .ask(question);
        let mut proposals = propose(&run.start.tools, &[], std::slice::from_ref(&run));
        proposals.retain(|it| it.was_seen);
        assert_eq!(pairs(proposals), expected);
    }
}
