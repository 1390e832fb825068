//! Guessed ids, refusals and chains that stop halfway.

use rebound_core::config::{Effect, Policy, Preset};
use rebound_core::defences::Defence;
use rebound_core::trace::FailureKind::{Repeated, Unsourced};
use rebound_core::trace::{CallState, OutcomeKind, RejectionReason};
use rebound_demo::sample::{Extras, world};
use rebound_harness::stage::*;
use serde_json::{Value, json};

fn post_office() -> Stage {
    Stage::guarded()
        .tool("find_sender", strings(&["name"]), json!({ "sender_id": "S-771" }))
        .tool("list_parcels", strings(&["sender_id"]), json!([{ "to": "Ghent", "kg": 14 }]))
        .tool("cancel_parcels", strings(&["sender_id"]), json!({ "ok": true }))
        .that(Effect::Writes)
}

fn find() -> Turn {
    calls("find_sender", json!({ "name": "Ada" }))
}

fn list(id: &str) -> Turn {
    calls("list_parcels", json!({ "sender_id": id }))
}

fn several(made: &[(&str, Value)]) -> Turn {
    let made: Vec<Value> =
        made.iter().map(|(name, arguments)| json!({ "function": { "name": name, "arguments": arguments } })).collect();
    replies(json!({ "tool_calls": made }))
}

const ANSWER: &str = "One of 14 kg goes to Ghent.";

#[test]
fn a_guessed_id_is_held_once_and_one_with_a_source_never() {
    let run = post_office().model([list("S-123"), find(), list("S-771"), says(ANSWER)]).ask("Ada's parcels?");
    assert_eq!((states(&run), run.cost().requests), (vec![failed(Unsourced), CallState::Ok, CallState::Ok], 4));
    assert_has(told(run.calls().next().unwrap()), &["\"S-123\" is in no message", "Look it up with"]);
    assert_eq!(
        states(&post_office().model([list("S-123"), list("S-123"), says(ANSWER)]).ask("Go.")),
        [failed(Unsourced), CallState::Ok]
    );
    assert_eq!(states(&post_office().model([list("S-123"), says(ANSWER)]).ask("I am sender 123.")), [CallState::Ok]);
    let off = post_office().defence(Defence::CheckSources, false);
    assert_eq!(states(&off.model([list("S-123"), says(ANSWER)]).ask("Go.")), [CallState::Ok]);
}

#[test]
fn a_guessed_id_never_reaches_a_write_however_often_the_model_insists() {
    let cancel = |id: &str| calls("cancel_parcels", json!({ "sender_id": id }));
    let replies = [cancel("S-123"), cancel("S-123"), find(), cancel("S-771"), says("Done.")];
    let run = post_office().model(replies).ask("Cancel Ada's parcels.");
    assert_eq!(states(&run), [failed(Unsourced), failed(Unsourced), CallState::Ok, CallState::Ok]);
}

#[test]
fn no_digest_takes_the_tools_away_while_a_change_is_still_to_make() {
    let cancel = calls("cancel_parcels", json!({ "sender_id": "S-771" }));
    let replies = || [find(), says(""), says(""), cancel.clone(), says("Done.")];
    let has_digest = |run: &rebound_core::trace::Run| run.iterations.iter().any(|it| it.options.from_digest);
    let stage = || post_office().defence(Defence::AskForCall, false).model(replies());
    let run = stage().ask("Cancel Ada's parcels.");
    assert_eq!((states(&run), has_digest(&run)), (vec![CallState::Ok; 2], false));
    assert!(has_digest(&stage().ask("What is Ada's id?")));
}

#[test]
fn a_parallel_guess_at_another_call_s_result_does_not_run() {
    let both =
        several(&[("find_sender", json!({ "name": "Ada" })), ("list_parcels", json!({ "sender_id": "the id above" }))]);
    assert_eq!(
        states(&post_office().model([both, list("S-771"), says(ANSWER)]).ask("Go.")),
        [CallState::Ok, failed(Unsourced), CallState::Ok]
    );
}

#[test]
fn the_same_write_many_times_in_one_reply_runs_once() {
    let thrice = several(&[(); 3].map(|()| ("cancel_parcels", json!({ "sender_id": "S-771" }))));
    assert_eq!(
        states(&post_office().model([thrice, says("Done.")]).ask("Cancel S-771.")),
        [CallState::Ok, failed(Repeated), failed(Repeated)]
    );
}

#[test]
fn a_chain_that_stops_halfway_is_asked_for_its_next_call_but_never_a_write() {
    let chosen = says(r#"{"name": "list_parcels", "parameters": {"sender_id": "S-771"}}"#);
    let stage = post_office().model([find(), says("Her id is S-771."), chosen, says(ANSWER)]);
    let run = stage.ask("Ada's parcels?");
    assert_eq!(
        (states(&run), run.answer().unwrap().as_str(), run.cost().requests),
        (vec![CallState::Ok, CallState::Ok], ANSWER, 4)
    );
    let requests = stage.requests();
    let allowed: Vec<&Value> = requests[2]["format"]["anyOf"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["properties"]["name"]["enum"][0])
        .collect();
    assert_eq!(
        requests[2].pointer("/format/anyOf/0/properties/parameters/properties/sender_id/enum"),
        Some(&json!(["S-771"]))
    );
    assert_eq!(allowed, ["list_parcels", "none"]);
    assert_eq!(roles(&requests[3]), ["system", "user", "assistant", "tool", "assistant", "tool", "user"]);
    assert_has(last_message(&requests[3]), &["The question was: Ada's parcels?"]);
}

#[test]
fn none_a_write_or_an_unreadable_reply_leaves_the_first_answer_standing() {
    let write = says(r#"{"name": "cancel_parcels", "parameters": {"sender_id": "S-771"}}"#);
    for response in [says(r#"{"name": "none"}"#), says("Eh?"), write, Turn::Unreachable] {
        let run = post_office().model([says("I have no access to that."), response]).ask("Ada's parcels?");
        assert_eq!(
            (run.answer().unwrap().as_str(), run.cost().requests, states(&run)),
            ("I have no access to that.", 2, vec![])
        );
    }
}

#[test]
fn small_talk_and_general_questions_cost_nothing() {
    let cases = [
        ("Tell me a joke.", "Why did the loop stop? It had a cap."),
        ("How many legs has a spider?", "It has eight."),
        ("How do I get the local time in Python?", "Use `datetime.now()`."),
        ("Thanks, bye", "You are welcome. Let me know if you need more."),
        ("Hello", "Hi! I will be glad to help."),
        ("How do I reverse a list?", "You can use reversed()."),
        ("What is vitamin B12 for?", "Nerves and blood."),
        ("What does $@ mean in bash?", "All the arguments."),
        ("Write a haiku about rain.", "Grey drops on the pane."),
    ];
    for (question, reply) in cases {
        let run = post_office().model([says(reply)]).ask(question);
        assert_eq!((run.outcome_kind(), run.cost().requests), (Some(OutcomeKind::Answered), 1), "{question}");
    }
}

#[test]
fn a_general_question_with_a_name_in_it_costs_one_request_and_keeps_its_answer() {
    let run =
        post_office().model([says("330 metres."), says(r#"{"name": "none"}"#)]).ask("How tall is the Eiffel Tower?");
    assert_eq!((run.answer().unwrap().as_str(), run.cost().requests), ("330 metres.", 2));
}

#[test]
fn the_sample_world_invites_a_lookup_that_was_left_out_and_rejects_nothing() {
    let turns = [city("get_weather", "Paris"), says("It is 16°C."), says(r#"{"name": "none"}"#)];
    let stage = Stage::guarded().model(turns.clone());
    let run = stage.ask("Weather in Paris and Tokyo?");
    let cities = "/format/anyOf/0/properties/parameters/properties/city/enum";
    assert_eq!(stage.requests()[2].pointer(cities), Some(&json!(["Tokyo"])));
    assert_eq!((run.answer().unwrap().as_str(), rejections(&run)), ("It is 16°C.", vec![]));
    let neither = Stage::guarded().defence(Defence::AskForCall, false);
    assert_eq!(neither.model(turns).ask("Weather in Paris and Tokyo?").cost().requests, 2);
}

#[test]
fn a_stored_guarded_becomes_the_new_one_and_a_mix_keeps_what_it_did() {
    let upgraded = |defences: Value| {
        let mut policy: Policy = serde_json::from_value(json!({ "defences": defences })).unwrap();
        policy.upgrade_from_version_1();
        policy
    };
    let guarded = json!([
        "return_errors", "helpful_errors", "coerce_types", "fall_back", "retry", "circuit_breaker",
        "repair_near_misses", "check_replies", "break_loops", "check_answer"
    ]);
    assert_eq!(upgraded(guarded).preset(), Some(Preset::Guarded));
    assert_eq!(json!(upgraded(json!(["check_answer"])).defences), json!(["check_answer", "digest"]));
    assert_eq!(json!(upgraded(json!(["retry"])).defences), json!(["retry"]));
}

#[test]
fn an_unusable_reply_in_mid_chain_is_asked_for_the_next_call_before_any_correction() {
    let chosen = says(r#"{"name": "list_parcels", "parameters": {"sender_id": "S-771"}}"#);
    let run = post_office()
        .model([find(), says("<tool_response>None</tool_response>"), chosen, says(ANSWER)])
        .ask("Ada's parcels?");
    assert_eq!((states(&run), rejections(&run)), (vec![CallState::Ok, CallState::Ok], vec![]));
}

fn nursery() -> Stage {
    Stage::guarded()
        .with(|it| it.scenario.tools_off = sample_tool_names())
        .tool("price_plant", strings(&["plant"]), json!({ "price": 18 }))
        .tool("track_delivery", strings(&["delivery_id"]), json!({ "van": "V-204", "stops_left": 37 }))
        .tool("opening_hours", strings(&["branch"]), json!({ "closes": "17:30" }))
}

fn sample_tool_names() -> Vec<String> {
    world(&Extras::default()).tools.offered().map(|spec| spec.name.clone()).collect()
}

/// The tools that the run's first invitation offered, and its format.
fn forced_call(stage: Stage, turns: impl IntoIterator<Item = Turn>, question: &str) -> Option<(Vec<String>, Value)> {
    let run = stage.model(turns.into_iter().chain([says(r#"{"name": "none"}"#)])).ask(question);
    let forced_request = run.iterations.iter().find_map(|it| it.forced_call.clone())?.forced_request;
    Some((forced_request.tools, forced_request.format))
}

fn price(plant: &str) -> Turn {
    calls("price_plant", json!({ "plant": plant }))
}

#[test]
fn the_second_of_two_things_is_asked_for_by_name() {
    let (tools, format) =
        forced_call(nursery(), [price("Fern"), says("It is $18.")], "Price a Fern and a Yucca.").unwrap();
    assert_eq!(tools, ["price_plant"]);
    assert_eq!(format.pointer("/anyOf/0/properties/parameters/properties/plant/enum"), Some(&json!(["Yucca"])));
    assert_eq!(forced_call(nursery(), [price("Fern"), says("It is $18.")], "Price a Fern and be brief."), None);
}

#[test]
fn an_id_that_no_call_touched_is_offered_to_the_tool_that_the_question_names_it_for() {
    let question = "What is a fern, and how far is delivery D-5521?";
    assert_eq!(forced_call(nursery(), [price("fern"), says("It is $18.")], question).unwrap().0, ["track_delivery"]);
}

#[test]
fn half_of_a_double_question_is_asked_for_only_if_the_draft_made_something_up() {
    let question = "What is a fern, and what are your hours?";
    let (tools, _) = forced_call(nursery(), [price("fern"), says("It is $18. We shut at 19:45.")], question).unwrap();
    assert_eq!(tools, ["opening_hours"]);
    assert_eq!(forced_call(nursery(), [price("fern"), says("It is $18.")], question), None);
}

#[test]
fn a_name_that_one_tool_does_not_know_is_offered_to_others_but_a_plain_miss_is_the_answer() {
    let unknown = || nursery().with(|it| it.scenario.own_tools[0].body = json!({ "error": "not sold" }).to_string());
    let (tools, _) = forced_call(unknown(), [price("Kew"), says("Sorry, no.")], "How late is Kew?").unwrap();
    assert_eq!(tools, ["opening_hours"]);
    let (tools, _) = forced_call(unknown(), [price("D-5521"), says("Sorry, no.")], "Where is D-5521?").unwrap();
    assert_eq!(tools, ["track_delivery"]);
    assert_eq!(forced_call(unknown(), [price("cactus"), says("Sorry, no.")], "How much is a cactus?"), None);
}

#[test]
fn a_reply_that_only_explains_how_to_use_a_tool_is_asked_to_use_it() {
    let draft = says("I cannot look that up. Use `opening_hours` for it.");
    assert!(forced_call(nursery(), [draft], "How late is Kew?").unwrap().0.contains(&"opening_hours".into()));
}

#[test]
fn the_results_are_restated_once_an_invited_call_gets_past_a_refused_one() {
    let chosen = says(r#"{"name": "get_city_population", "parameters": {"city": "Paris"}}"#);
    let stage = Stage::guarded();
    let wrong = calls("convert_currency", json!({ "amount": 1, "from_currency": "Paris", "to_currency": "USD" }));
    let stage = stage.model([wrong, says("Sorry, no."), chosen, says("Yes.")]);
    stage.ask("Is Paris big?");
    assert_has(last_message(&stage.requests()[3]), &["These are the results", "get_city_population for Paris"]);
}

#[test]
fn a_part_of_an_id_is_a_guess_and_a_term_or_a_regrouped_id_is_not() {
    let state = |question: &str, name: &str, value: &str| {
        let stage = Stage::guarded().tool("own", strings(&[name]), "Fine.");
        states(&stage.model([calls("own", json!({ name: value })), says("Fine.")]).ask(question))[0]
    };
    for (question, id) in [("Scrap LM-4471.", "LM-447"), ("Scrap 4471.", "447"), ("Scrap XLM-4.", "LM4")] {
        assert_eq!(state(question, "loom_id", id), failed(Unsourced), "{id}");
    }
    for (question, id) in
        [("Scrap lm 44 71.", "LM-4471"), ("Scrap loom three.", "3"), ("織機LM4471の状態は?", "LM4471")]
    {
        assert_eq!(state(question, "loom_id", id), CallState::Ok, "{id}");
    }
    for term in ["H2SO4", "2027-Q1", "#ff0000", "A4", "mp3"] {
        assert_eq!(state("Go.", "what", term), CallState::Ok, "{term}");
    }
}

#[test]
fn a_digest_leaves_out_a_refused_lookup_of_something_made_up() {
    let turns = [city("get_weather", "Gotham"), city("get_city_population", "Paris"), says("Thanks!"), says("Yes.")];
    let stage = Stage::guarded().defence(Defence::AskForCall, false).model(turns);
    stage.ask("How many people live in Paris?");
    let note = last_message(stage.requests().last().unwrap()).to_owned();
    assert!(note.contains("2,161,000") && !note.contains("Gotham"), "{note}");
}

#[test]
fn a_second_id_goes_to_the_tool_that_knew_its_like() {
    let first = calls("track_delivery", json!({ "delivery_id": "D-5521" }));
    let (tools, _) = forced_call(nursery(), [first, says("37 stops.")], "Where are D-5521, D-5533?").unwrap();
    assert_eq!(tools, ["track_delivery"]);
}

#[test]
fn a_name_that_was_given_as_an_id_goes_to_the_tool_that_speaks_of_its_owner() {
    let stage = nursery().tool("search_deliveries", strings(&["street"]), "None.").tool(
        "find_grower",
        strings(&["name"]),
        "None.",
    );
    let stage = stage.tool("get_stock", strings(&["grower_id"]), json!({ "error": "unknown" }));
    let wrong = calls("get_stock", json!({ "grower_id": "Ada" }));
    assert_eq!(forced_call(stage, [wrong, says("Sorry, no.")], "What has Ada got?").unwrap().0, ["find_grower"]);
}

#[test]
fn a_call_that_leaks_twice_is_asked_for_under_its_schema() {
    let leak = || says(r#"<|tool_call|>[{"name": "get_weather", "arguments": {"city": "Paris"#);
    let forced = says(r#"{"name": "get_weather", "parameters": {"city": "Paris"}}"#);
    let run = Stage::guarded().model([leak(), leak(), forced, says("It is 16°C.")]).ask("Is it warm there?");
    assert_eq!((rejections(&run), states(&run)), (vec![RejectionReason::LeakedCall], vec![CallState::Ok]));
}
