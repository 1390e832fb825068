use rebound_core::tools::custom::form::ToolForm;
use rebound_core::tools::custom::parameters;
use rebound_core::trace::FailureKind::UnknownTool;
use rebound_demo::bundled;
use rebound_demo::sample::catalogue;
use rebound_harness::stage::*;
use serde_json::json;

#[test]
fn a_schema_or_a_whole_definition_can_be_pasted() {
    let parameters = json!({ "type": "object", "properties": { "word": { "type": "string", "enum": ["a"] } }, "required": ["word"], "title": "Kept" });
    let function = json!({ "name": "spell", "description": "Spells.", "parameters": parameters });
    for (pasted, name) in [
        (parameters.clone(), "split_bill"),
        (function.clone(), "spell"),
        (json!([function]), "spell"),
        (json!({ "tools": [{ "name": "spell", "inputSchema": parameters }] }), "spell"),
        (json!({ "name": "spell", "input_schema": parameters }), "spell"),
        (json!({ "type": "function", "function": function }), "spell"),
    ] {
        let mut form = ToolForm::of(bundled::example_tool());
        form.take(parameters::read_pasted(&pasted.to_string()).unwrap().remove(0));
        let tool = form.tool(&catalogue()).unwrap();
        assert_eq!((tool.name.as_str(), &tool.parameters), (name, &parameters));
    }
}

#[test]
fn what_would_break_a_request_is_refused() {
    let refusal = |change: fn(&mut ToolForm)| {
        let mut form = ToolForm::of(bundled::example_tool());
        change(&mut form);
        form.tool(&catalogue()).unwrap_err()
    };
    assert_has(&refusal(|form| form.name = "get_weather".into()), &["built-in"]);
    assert_has(&refusal(|form| form.name = "my tool".into()), &["letters, digits"]);
    assert_has(&refusal(|form| form.rows[0].name = "people".into()), &["two parameters"]);
    assert_has(&refusal(|form| form.rows[0].schema = json!({ "required": true })), &["\"required\""]);
}

#[test]
fn what_ollama_or_gemma_drops_gets_a_warning() {
    let schema = json!({ "type": "object", "properties": { "description": { "type": "string" }, "file name": {}, "size": { "type": "number", "maximum": 5 } } });
    assert_has(
        &parameters::warnings(&schema).join("\n"),
        &["does not see a parameter named \"description\"", "name like \"file name\"", "drops \"maximum\""],
    );
    let call = Stage::basic().tool("own", schema, "Done.").call("own", json!({ "size": 6 }));
    assert_has(told(&call), &["Error: ", "at most 5"]);
}

#[test]
fn a_built_in_tool_can_be_switched_off() {
    let mut stage = Stage::basic().with(|it| it.scenario.tools_off = vec!["get_weather".into()]);
    assert_eq!(stage.call("get_weather", json!({ "city": "Paris" })).state(), failed(UnknownTool));
    assert_eq!(stage.requests()[0]["tools"].as_array().unwrap().len(), 3);
}

#[test]
fn a_table_answers_by_its_most_exact_row_in_turn_and_says_what_it_lacks() {
    let rows = json!([
        { "arguments": { "room": "Attic" }, "result": "busy", "fails": true },
        { "arguments": { "room": "Attic" }, "result": "free" },
        { "arguments": { "room": "Attic", "day": 3 }, "result": "closed" },
    ]);
    let stage = Stage::basic().tool("ask", json!({ "type": "object" }), "");
    let stage = stage.with(|it| it.scenario.own_tools[0].results = serde_json::from_value(rows).unwrap());
    let attic = || calls("ask", json!({ "room": "attic ", "day": 1 }));
    let turns = [
        attic(),
        attic(),
        attic(),
        calls("ask", json!({ "room": "Attic", "day": 3 })),
        calls("ask", json!({ "room": "Hall" })),
        says("So."),
    ];
    let run = stage.model(turns).ask("Go.");
    let said: Vec<&str> = run.calls().map(told).collect();
    assert_eq!(said[1..4], ["free", "free", "closed"]);
    assert!(said[0].ends_with("busy") && said[4].contains("no recorded result"), "{said:?}");
}

#[test]
fn a_number_that_javascript_would_round_is_refused_with_the_cause() {
    let mut stage = Stage::basic().tool("find", json!({ "type": "object" }), "Found in the state.");
    let long = json!({ "ids": [1234567890123456781_u64] });
    assert_has(told(&stage.call("find", long.clone())), &["would round 1234567890123456781", "as text"]);
    assert_eq!(
        told(&stage.call("find", json!({ "id": 9007199254740992_u64, "mass": 5.97e24 }))),
        "Found in the state."
    );
    stage.scenario.state = long.as_object().unwrap().clone();
    assert_has(told(&stage.call("find", json!({}))), &["would round 1234567890123456781 in the state"]);
}
