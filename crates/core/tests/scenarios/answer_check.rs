use rebound_core::trace::Findings;
use serde_json::{Value, json};

use super::stage::*;

/// What the check finds in `draft`, written after these calls.
fn findings(question: &str, made: &[(&str, Value)], draft: &str) -> Option<Findings> {
    let turns = made.iter().map(|(name, arguments)| calls(name, arguments.clone())).chain([says(draft)]);
    Stage::guarded().model(turns).ask(question).iterations[made.len()].findings().cloned()
}

fn about<'a>(tool: &'a str, cities: &[&str]) -> Vec<(&'a str, Value)> {
    cities.iter().map(|city| (tool, json!({ "city": city }))).collect()
}

fn yen(draft: &str) -> Option<Findings> {
    findings(
        "Convert 50 GBP to JPY.",
        &[("convert_currency", json!({ "amount": 50, "from_currency": "GBP", "to_currency": "JPY" }))],
        draft,
    )
}

fn people(draft: &str) -> Option<Findings> {
    findings(
        "What are the populations of London and Tokyo?",
        &about("get_city_population", &["London", "Tokyo"]),
        draft,
    )
}

#[test]
fn fair_ways_to_write_a_result_pass() {
    for draft in [
        "£50 is **¥9,898.73**.",
        "About 9,899 yen.",
        "Roughly 9,900 JPY.",
        "9.898,73 JPY",
        "9 898,73 yen",
        "9898.73 JPY, a rate of 197.97.",
    ] {
        assert_eq!(yen(draft), None, "{draft}");
    }
    let drafts = [
        "1. London: 8.98 million\n2. Tokyo: 14 million",
        "London has 8,982,000 and Tokyo 13,960,000: 22,942,000 in all, and 4,978,000 apart.",
        "Tokyo (13.96M) is 1.55 times London (9 million), or 55% larger.",
    ];
    for draft in drafts {
        assert_eq!(people(draft), None, "{draft}");
    }
    assert_eq!(findings("Weather in London?", &about("get_weather", &["London"]), "It is 14 °C (57 °F)."), None);
    assert_eq!(
        findings(
            "What time is it in Mumbai?",
            &about("get_local_time", &["Mumbai"]),
            "It is 5:30 PM on Wednesday, July 15th, 2026."
        ),
        None
    );
}

#[test]
fn an_altered_or_invented_figure_is_found() {
    assert_eq!(yen("That is 98,987.30 JPY.").unwrap().unsupported, ["98,987.30"]);
    assert_eq!(yen("That is 9,889.73 JPY.").unwrap().unsupported, ["9,889.73"]);
    assert_eq!(people("London has 8,982,000 and Tokyo 37 million.").unwrap().unsupported, ["37 million"]);
}

#[test]
fn a_wrong_time_or_weekday_is_found() {
    let time = |draft| {
        findings("What time is it in Mumbai?", &about("get_local_time", &["Mumbai"]), draft).map(|it| it.unsupported)
    };
    assert_eq!(time("It is 4:30 PM.").unwrap(), ["4:30 PM"]);
    assert_eq!(time("It is 5:30 PM on Thursday.").unwrap(), ["Thursday"]);
    assert_eq!(time("It is 17:30 on Wednesday, so Thursday is hours away."), None);
}

#[test]
fn an_ignored_result_or_failure_is_found() {
    assert_eq!(people("Tokyo has 13,960,000 people.").unwrap().ignored, ["get_city_population(London)"]);
    assert_eq!(yen("Thanks!").unwrap().ignored.len(), 1);
    let atlantis =
        |draft| findings("Weather in London and Atlantis?", &about("get_weather", &["London", "Atlantis"]), draft);
    assert_eq!(atlantis("London is 14°C.").unwrap().ignored, ["get_weather(Atlantis)"]);
    assert_eq!(atlantis("London is 14°C. I have no data for Atlantis."), None);
}

#[test]
fn a_refusal_or_guess_without_trying_a_fitting_tool_is_found() {
    assert_eq!(
        findings("How warm is it in Sydney?", &[], "I don't have real-time capabilities.").unwrap().untried,
        ["get_weather for Sydney"]
    );
    assert_eq!(
        findings("Population of Paris?", &[], "It is 2.1 million, as per the census.").unwrap().unsupported,
        ["2.1 million"]
    );
}

#[test]
fn ordinary_chat_is_questioned_once_at_most() {
    let requests = |question, reply| {
        let run = Stage::guarded().model([says(reply)]).ask(question);
        assert_eq!((run.answer().unwrap().as_str(), run.warnings()), (reply, None));
        run.iterations.len()
    };
    assert_eq!(requests("Tell me a joke.", "Why did the loop stop? It had a cap."), 1);
    assert_eq!(requests("Write a haiku about rain in Paris.", "Grey drops on the Seine."), 2);
    assert_eq!(requests("Show the JSON for get_weather.", "{\"name\": \"get_weather\", \"arguments\": {}}"), 1);
    assert_eq!(requests("How tall is the Eiffel Tower?", "It is 330 metres tall."), 2);
}

#[test]
fn redrafts_reuse_the_results_and_the_best_draft_is_shown_with_warnings() {
    let stage = Stage::guarded().model([
        city("get_weather", "Paris"),
        says("Thanks!"),
        says("It is 16°C, with 87% humidity."),
        says("It is 44°C."),
    ]);
    let run = stage.ask("Weather in Paris?");
    assert_eq!((run.calls().count(), rejections(&run)), (1, vec!["draft rejected"; 4]));
    assert_eq!(
        (run.answer().unwrap().as_str(), &run.warnings().unwrap().unsupported),
        ("It is 16°C, with 87% humidity.", &vec!["87".to_owned()])
    );
    let requests = stage.requests();
    assert_eq!(roles(&requests[2]), ["system", "user", "assistant", "tool", "user"]);
    assert_eq!((roles(&requests[3]), requests[3].get("tools")), (vec!["system", "user", "user"], None));
    assert_has(last_message(&requests[3]), &["rainy and 16°C"]);
}

#[test]
fn a_correction_that_only_brings_the_same_call_is_followed_by_a_digest() {
    let paris = city("get_weather", "Paris");
    let run =
        Stage::guarded().model([paris.clone(), says("Thanks!"), paris, says("It is 16°C.")]).ask("Weather in Paris?");
    assert_eq!(run.iterations.iter().map(|it| it.plan.from_digest).collect::<Vec<_>>(), [false, false, false, true]);
}

#[test]
fn a_call_for_another_sum_does_not_answer_the_question() {
    let made = [("convert_currency", json!({ "amount": 500, "from_currency": "GBP", "to_currency": "JPY" }))];
    assert_eq!(
        findings("Convert 50 GBP to JPY.", &made, "98,987.34 JPY.").unwrap().untried,
        ["convert_currency for 50 GBP to JPY"]
    );
    assert_eq!(findings("What is the rate between JPY and GBP?", &made, "500 GBP is 98,987.34 JPY."), None);
}

#[test]
fn a_temperature_keeps_its_scale_and_sign() {
    let tokyo = |draft| findings("Weather in Tokyo?", &about("get_weather", &["Tokyo"]), draft).is_none();
    assert_eq!(
        ["It is 22 degrees.", "It is 72 degrees Fahrenheit.", "It is 72°C.", "It is 22°F.", "It is minus 22°C."]
            .map(tokyo),
        [true, true, false, false, false]
    );
}

#[test]
fn a_temperature_is_cited_with_its_sign_and_scale() {
    let london = |draft| findings("Weather in London?", &about("get_weather", &["London"]), draft).unwrap().unsupported;
    assert_eq!([london("It is -14°C."), london("It is 14 degrees Fahrenheit.")].concat(), ["-14°C", "14°F"]);
}

#[test]
fn a_right_sum_in_the_wrong_currency_is_found() {
    assert_eq!(yen("50 GBP is **9,898.73** EUR.").unwrap().unsupported, ["9,898.73 EUR"]);
    assert_eq!(yen("50 JPY is 9,898.73 GBP.").unwrap().unsupported, ["50 JPY", "9,898.73 GBP"]);
    assert_eq!(yen("9,899 JPY buys 50 GBP, so 9,899 YEN."), None);
}

#[test]
fn a_currency_named_in_words_may_be_called_by_its_code() {
    let made = [("convert_currency", json!({ "amount": 5, "from_currency": "USD", "to_currency": "MXN" }))];
    assert_eq!(findings("5 USD to Mexican pesos", &made, "Sorry, I have no rate for that."), None);
}
