use rebound_core::trace::FailureKind::{BadArguments, UnknownTool};
use rebound_core::trace::{Call, CallState};
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use rebound_llm::Arguments;
use serde_json::{Value, json};

fn with_parameter(schema: Value) -> Value {
    json!({ "type": "object", "properties": { "v": schema } })
}

fn call(schema: Value, value: Value) -> Call {
    Stage::basic().tool("own", with_parameter(schema), "Done.").call("own", json!({ "v": value }))
}

#[test]
fn a_call_that_fits_its_schema_runs_and_one_that_does_not_is_told_the_rule() {
    let schema = json!({ "exclusiveMinimum": 0 });
    assert_eq!(call(schema.clone(), json!(0.1)).state(), CallState::Ok);
    assert_has(told(&call(schema, json!(0))), &["Error: ", "more than 0"]);
}

#[test]
fn a_value_in_the_wrong_form_is_repaired_and_marked() {
    let cases = [
        (json!({ "type": "array", "items": { "type": "integer" } }), json!("[1, \"2\"]"), json!({ "v": [1, 2] })),
        (
            json!({ "anyOf": [{ "type": "object" }, { "type": "null" }] }),
            json!("{\"a\": 1}"),
            json!({ "v": { "a": 1 } }),
        ),
        (json!({ "type": "boolean" }), json!("True"), json!({ "v": true })),
        (json!({ "type": "number" }), json!(""), json!({})),
        (json!({ "enum": ["small"] }), json!(""), json!({})),
        (json!({ "enum": ["small"] }), json!("Small"), json!({ "v": "small" })),
    ];
    for (schema, given, meant) in cases {
        let call = call(schema, given);
        assert_eq!((call.state(), json!(call.invocation().arguments)), (CallState::Repaired, meant));
    }
    for text in ["", "True", "[1]", "7"] {
        assert_eq!(call(json!({ "type": "string" }), json!(text)).state(), CallState::Ok);
    }
}

#[test]
fn a_reference_is_inlined_for_the_model_and_checked_even_if_it_recurses() {
    let node = json!({ "type": "object", "properties": { "size": { "type": "integer" }, "next": { "$ref": "#/$defs/node" } } });
    let schema =
        json!({ "type": "object", "properties": { "v": { "$ref": "#/$defs/node" } }, "$defs": { "node": node } });
    let mut stage = Stage::basic().tool("own", schema, "Done.");
    assert_has(
        told(&stage.call("own", json!({ "v": { "next": { "next": { "size": [] } } } }))),
        &["\"v.next.next.size\""],
    );
    let shown =
        json!({ "type": "object", "properties": { "size": { "type": "integer" }, "next": { "type": "object" } } });
    assert_eq!(stage.requests()[0]["tools"][4]["function"]["parameters"], with_parameter(shown));
}

#[test]
fn a_schema_that_loops_or_multiplies_still_gives_a_result() {
    let twice = json!({ "allOf": [{ "$ref": "#/properties/v" }, { "$ref": "#/properties/v" }] });
    assert_eq!(call(twice, json!(1)).state(), CallState::Ok);
}

#[test]
fn an_extra_argument_is_passed_on_only_where_the_schema_says_so() {
    let mut open = strings(&["a"]);
    open["additionalProperties"] = true.into();
    let call = |schema| Stage::basic().tool("own", schema, "Done.").call("own", json!({ "a": "x", "b": 1 }));
    assert_eq!(call(open).result.unwrap().checked.unwrap().arguments["b"], 1);
    assert_eq!(call(strings(&["a"])).state(), failed(BadArguments));
}

#[test]
fn a_broken_schema_turns_off_only_its_own_tool() {
    let stage = Stage::basic().tool("sound", json!({ "type": "object", "required": ["a"] }), "Done.").tool(
        "broken",
        with_parameter(json!({ "$ref": "#/nowhere" })),
        "Done.",
    );
    assert_eq!(stage.scenario.validate(&catalogue()), Ok(()));
    assert_eq!(stage.ask("Hi").start.tools.last().unwrap().name, "sound");
    assert_eq!(stage.scenario.broken_tools().map(|(name, _)| name).collect::<Vec<_>>(), ["broken"]);
}

#[test]
fn a_name_is_repaired_for_a_slip_and_never_into_another_word() {
    let state = |written, name| Stage::guarded().tool(name, strings(&[]), "Done.").call(written, json!({})).state();
    let slips = [
        ("find_room<|channel|>commentary", "find_room"),
        ("tools/FindRoom", "find_room"),
        ("find_rom", "find_room"),
        ("serch_notes", "search_notes"),
        ("get_calender", "get_calendar"),
        ("list_oredrs", "list_orders"),
    ];
    for (written, name) in slips {
        assert_eq!(state(written, name), CallState::Repaired, "{written}");
    }
    let others = [
        ("turn_off_light", "turn_on_light"),
        ("unlock_door", "lock_door"),
        ("get_contact", "get_contract"),
        ("charge_plan", "change_plan"),
        ("drop_table", "drop_tables"),
        ("read_slot2", "read_slot22x"),
        ("get_date", "get_data"),
    ];
    for (written, name) in others {
        assert_eq!(state(written, name), failed(UnknownTool), "{written}");
    }
    let priced = |key: &str| {
        Stage::guarded().tool("own", strings(&["max_price"]), "Done.").call("own", json!({ key: "low" })).state()
    };
    assert_eq!(
        ["maxPrice", "min_price", "max"].map(priced),
        [CallState::Repaired, failed(BadArguments), failed(BadArguments)]
    );
}

#[test]
fn wrapped_arguments_are_unwrapped_unless_they_name_another_tool() {
    let call = |arguments| Stage::guarded().tool("own", strings(&["a"]), "Done.").call("own", arguments);
    let inner = json!({ "a": "x" });
    for wrapped in [
        json!({ "arguments": inner }),
        json!({ "arguments": inner.to_string() }),
        json!({ "name": "own", "parameters": inner }),
    ] {
        let call = call(wrapped);
        assert_eq!((call.state(), json!(call.invocation().arguments)), (CallState::Repaired, inner.clone()));
    }
    assert_eq!(call(json!({ "name": "other", "arguments": inner })).state(), failed(BadArguments));
}

#[test]
fn no_schema_can_nest_a_request_too_deep_to_be_read() {
    let nested = |inner| (0..7).fold(inner, |inner, _| with_parameter(inner));
    let parts: Arguments =
        (0..12).map(|n| (format!("p{n}"), nested(json!({ "$ref": format!("#/$defs/p{}", (n + 1) % 12) })))).collect();
    let mut schema = with_parameter(json!({ "$ref": "#/$defs/p0" }));
    schema["$defs"] = parts.into();
    let stage = Stage::basic().tool("own", schema, "Done.").model([says("Hi.")]);
    assert_eq!(stage.scenario.validate(&catalogue()), Ok(()));
    stage.ask("Hi");
    assert_eq!(stage.requests()[0]["tools"][4]["function"]["name"], "own");
    assert!(Stage::basic().tool("own", nested(nested(json!({}))), "").scenario.validate(&catalogue()).is_err());
}

#[test]
fn a_slip_that_makes_a_real_word_is_not_repaired() {
    for (written, name) in [("get_trail", "get_trial"), ("get_diary", "get_dairy"), ("get_dessert", "get_desert")] {
        assert_eq!(
            Stage::guarded().tool(name, strings(&[]), "Fine.").call(written, json!({})).state(),
            failed(UnknownTool)
        );
    }
    let writer = Stage::guarded().tool("own", strings(&["address"]), "Fine.");
    let mut writer = writer.that(rebound_core::config::Effect::Writes);
    let seen = ["Address", "adress"].map(|key| writer.call("own", json!({ key: "Quay" })).state());
    assert_eq!(seen, [CallState::Repaired, failed(BadArguments)]);
}
