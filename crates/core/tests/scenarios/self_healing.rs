//! A tool's last good result, a stand-in, a tool that is renamed, and a call that was written as text.

use std::time::Duration;

use rebound_base::time::Clock;
use rebound_core::config::{Effect, Fault, Outage, Policy, Preset, StandIn, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::FailureKind::{Refused, Unavailable, UnknownTool};
use rebound_core::trace::{CallState, RejectionReason};
use rebound_core::verdict::Verdict;
use rebound_harness::stage::*;
use serde_json::json;

fn harbour() -> Stage {
    Stage::guarded()
        .tool("get_tide", strings(&["port"]), json!({ "metres": 6.8 }))
        .tool("almanac", strings(&["place"]), json!({ "high_water": 6.7 }))
        .that(Effect::Reads)
        .tool("open_lock", strings(&["port"]), json!({ "ok": true }))
        .that(Effect::Writes)
}

fn tide(port: &str) -> Turn {
    calls("get_tide", json!({ "port": port }))
}

fn aimed(kind: FaultKind, tool: &str, trigger: Trigger) -> Fault {
    Fault { tool: Some(tool.into()), ..Fault::new(kind, trigger) }
}

fn down(stage: Stage, tool: &str) -> Stage {
    stage.with(|it| it.scenario.faults.push(aimed(FaultKind::Outage, tool, Trigger::Always)))
}

fn standing_in(stage: Stage, tool: &str, other: &str) -> Stage {
    let arguments = [("place".into(), "port".into())].into_iter().filter(|_| other == "almanac").collect();
    stage.with(|it| {
        it.scenario.tools.entry(tool.into()).or_default().stand_ins.push(StandIn { tool: other.into(), arguments })
    })
}

/// Makes these calls while all is well, waits, and gives how a lookup of Brest goes once its tool is down.
fn after(earlier: Vec<Turn>, wait_s: u64, change: fn(Stage) -> Stage) -> (CallState, String) {
    let stage = harbour().model(earlier.into_iter().chain([says("Yes.")]));
    stage.ask("Go.");
    stage.finish(stage.clock.sleep(Duration::from_secs(wait_s)));
    let run = change(down(stage, "get_tide")).model([tide("Brest"), says("Yes.")]).ask("Go.");
    (states(&run)[0], told(run.calls().next().unwrap()).into())
}

#[test]
fn the_last_good_result_stands_in_only_for_the_same_call_while_it_is_young_and_nothing_has_changed() {
    let (state, text) = after(vec![tide("Brest")], 120, |it| it);
    assert_eq!(state, CallState::Cached);
    assert_has(&text, &["[cached] ", "6.8", "its last good result, 2 min"]);
    let write = calls("open_lock", json!({ "port": "Brest" }));
    for (earlier, wait_s) in [(vec![tide("Dover")], 0), (vec![tide("Brest")], 901), (vec![tide("Brest"), write], 0)] {
        assert_eq!(after(earlier, wait_s, |it| it).0, failed(Unavailable));
    }
}

#[test]
fn a_fresh_stand_in_comes_before_the_cache_with_its_arguments_mapped() {
    let (state, text) = after(vec![tide("Brest")], 0, |it| standing_in(it, "get_tide", "almanac"));
    assert_eq!(state, CallState::Switched);
    assert_has(&text, &["6.7", "almanac answered in its place"]);
    assert_eq!(
        after(vec![tide("Brest")], 0, |it| down(standing_in(it, "get_tide", "almanac"), "almanac")).0,
        CallState::Cached
    );

    let stage =
        down(standing_in(harbour(), "get_tide", "almanac"), "get_tide").model([tide("Brest"), says("It is 6.7.")]);
    let run = stage.ask("Go.");
    assert_eq!(
        json!(run.calls().next().unwrap().stand_in()),
        json!({ "name": "almanac", "arguments": { "place": "Brest" } })
    );
    assert_eq!(stage.conversation.borrow().verdict(), Some(Verdict::Recovered));
}

#[test]
fn a_write_is_never_switched_and_never_stands_in() {
    for (tool, other) in [("get_tide", "open_lock"), ("open_lock", "get_tide")] {
        let stage = down(standing_in(harbour(), tool, other), tool);
        let run = stage.model([calls(tool, json!({ "port": "Brest" })), says("No.")]).ask("Go.");
        assert_eq!((states(&run), run.side_effects().count()), (vec![failed(Unavailable)], 0));
    }
}

#[test]
fn it_switches_back_when_the_breaker_closes() {
    let stage = down(standing_in(harbour(), "get_tide", "almanac"), "get_tide");
    let stage = stage.model(["A", "B", "C", "D"].map(tide).into_iter().chain([says("Yes.")]));
    assert_eq!(states(&stage.ask("Go.")), [CallState::Switched; 4]);
    let stage = stage.with(|it| it.scenario.faults.clear()).model([tide("E"), says("Yes.")]);
    assert_eq!(states(&stage.ask("Go.")), [CallState::Switched]);
    stage.finish(stage.clock.sleep(Duration::from_secs(16)));
    assert_eq!(states(&stage.model([tide("F"), says("Yes.")]).ask("Go.")), [CallState::Ok]);
}

#[test]
fn the_model_is_told_of_a_renamed_tool_and_a_write_in_doubt_stays_held_under_the_new_name() {
    let stage = harbour().fault(FaultKind::ToolRenamed, Trigger::Always);
    let stage = stage.model([tide("Brest"), calls("get_tide_v2", json!({ "port": "Brest" })), says("It is 6.8.")]);
    assert_eq!(states(&stage.ask("Go.")), [failed(UnknownTool), CallState::Ok]);
    assert_has(last_message(&stage.requests()[1]), &["get_tide is now called get_tide_v2"]);
    assert_eq!(stage.conversation.borrow().verdict(), Some(Verdict::Recovered));

    let faults = [(FaultKind::ReplyLost, 1), (FaultKind::ToolRenamed, 2)]
        .map(|(kind, call)| aimed(kind, "open_lock", Trigger::Nth(call)));
    let open = |tool, port| calls(tool, json!({ "port": port }));
    let turns = [open("open_lock", "P-1"), open("open_lock", "P-2"), open("open_lock_v2", "P-1"), says("Hm.")];
    let run = harbour().with(|it| it.scenario.faults = faults.into()).model(turns).ask("Open P-1 and P-2.");
    assert_eq!(run.effect_count("open_lock"), 1);
}

#[test]
fn a_call_that_is_written_as_text_is_noticed_under_a_tool_s_new_name() {
    let written = says(r#"{"name": "get_tide_v2", "arguments": {"port": "Brest"}}"#);
    let stage = harbour().fault(FaultKind::ToolRenamed, Trigger::Always);
    let run = stage.model([tide("Brest"), written, says("It is 6.8.")]).ask("Go.");
    assert_eq!(states(&run), [failed(UnknownTool), CallState::Ok]);
}

#[test]
fn a_lookup_that_was_written_as_text_runs_with_no_further_request_and_a_write_does_not() {
    let leak =
        |tool: &str| says(&format!(r#"<tool_call>{{"name": "{tool}", "arguments": {{"port": "Brest"}}}}</tool_call>"#));
    let run = harbour().model([leak("get_tide"), says("It is 6.8.")]).ask("Go.");
    assert_eq!((states(&run), run.cost().requests, rejections(&run)), (vec![CallState::Ok], 2, vec![]));
    let run = harbour().model([leak("open_lock"), says("No.")]).ask("Go.");
    assert_eq!((states(&run), rejections(&run)), (vec![], vec![RejectionReason::LeakedCall]));
}

#[test]
fn the_correction_after_an_empty_reply_names_no_tool() {
    let stage = harbour().model([says(""), says("Hello.")]);
    stage.ask("Open example.org.");
    let correction = last_message(&stage.requests()[1]).to_owned();
    assert!(correction.contains("answer in plain sentences") && !correction.contains("get_tide"), "{correction}");
}

#[test]
fn a_forced_lookup_never_leads_to_a_write_that_the_model_declined_in_any_language() {
    let forced = says(r#"{"name": "get_tide", "parameters": {"port": "Brest"}}"#);
    let turns =
        [says("Das darf ich nicht."), forced, calls("open_lock", json!({ "port": "Brest" })), says("Soll ich?")];
    let run = harbour().model(turns).ask("Öffne die Schleuse in Brest.");
    assert_eq!(states(&run), [CallState::Ok, failed(Refused)]);
}

#[test]
fn the_guarded_of_an_older_file_is_today_s() {
    let old = json!([
        "return_errors", "helpful_errors", "coerce_types", "fall_back", "retry", "circuit_breaker",
        "repair_near_misses", "check_replies", "break_loops", "check_answer", "digest", "check_sources",
        "ask_for_call", "read_question", "safe_writes", "report_failures", "mark_as_data"
    ]);
    let read = |defences| serde_json::from_value::<Policy>(json!({ "defences": defences })).unwrap();
    assert_eq!(read(old).preset(), Some(Preset::Guarded));
    assert_eq!(read(json!(["read_question"])).defences, [Defence::AskForCall].into());
}

#[test]
fn an_outage_is_not_called_unstruck_while_the_breaker_keeps_calls_from_it() {
    let stage = Stage::guarded().with(|it| it.scenario.outage = Outage { on: true, rate: 1.0 });
    stage.ask("What's the local time in London and Paris?");
    let run = stage.ask("What's the local time in London?");
    assert!(run.calls().count() > 0 && run.calls().all(|call| !call.was_tried()));
    assert_eq!(rebound_core::wording::faults::never_struck(&run), None);
}
