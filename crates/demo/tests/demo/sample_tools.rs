use std::rc::Rc;

use rebound_base::time::{SimulatedClock, Timestamp};
use rebound_core::tools::custom::parameters;
use rebound_core::trace::FailureKind;
use rebound_harness::stage::*;
use serde_json::{Value, json};

fn convert(amount: Value, from: &str, to: &str) -> rebound_core::trace::Call {
    Stage::basic().call("convert_currency", json!({ "amount": amount, "from_currency": from, "to_currency": to }))
}

#[test]
fn populations_have_thousands_separators() {
    let table = [
        ("London", "8,982,000"),
        ("Tokyo", "13,960,000"),
        ("São Paulo", "12,330,000"),
        ("Paris", "2,161,000"),
        ("New York", "8,336,000"),
        ("Sydney", "5,312,000"),
        ("Mumbai", "20,410,000"),
    ];
    for (city, people) in table {
        let call = Stage::basic().call("get_city_population", json!({ "city": city }));
        assert_eq!(told(&call), format!("The population of {city} is {people} (sample data)."));
    }
}

#[test]
fn money_is_decimal_and_rounds_halves_up() {
    let cases = [
        (json!(50), "GBP", "JPY", "50 GBP is 9,898.73 JPY"),
        (json!(0), "eur", "brl", "0 EUR is 0.00 BRL"),
        (json!(1.005), "USD", "USD", "1.005 USD is 1.01 USD"),
        (json!(0.5), "dollars", "CAD", "0.5 USD is 0.69 CAD"),
        (json!(1200.5), "CAD", "INR", "1,200.5 CAD is 72,906.28 INR"),
        (json!(100), "€", "AUD", "100 EUR is 164.13 AUD"),
    ];
    for (amount, from, to, sentence) in cases {
        assert_eq!(told(&convert(amount, from, to)), format!("{sentence} (sample rates)."));
    }
    for amount in [json!(-1), json!(1e300)] {
        assert_eq!(convert(amount, "USD", "JPY").failure(), Some(FailureKind::BadInput));
    }
}

#[test]
fn local_time_follows_daylight_saving() {
    let cases = [
        ("2026-03-29T00:59:00Z", "London", "00:59 on Sunday, 29 March 2026 (Europe/London)"),
        ("2026-03-29T01:00:00Z", "London", "02:00 on Sunday, 29 March 2026 (Europe/London)"),
        ("2026-11-01T06:00:00Z", "New York", "01:00 on Sunday, 1 November 2026 (America/New_York)"),
        ("2026-12-31T13:30:00Z", "Sydney", "00:30 on Friday, 1 January 2027 (Australia/Sydney)"),
        ("2026-07-01T12:00:00Z", "Mumbai", "17:30 on Wednesday, 1 July 2026 (Asia/Kolkata)"),
    ];
    for (utc, city, expected) in cases {
        let now = Timestamp(chrono::DateTime::parse_from_rfc3339(utc).unwrap().timestamp_millis() as u64);
        let mut stage = Stage::basic().with(|it| it.clock = Rc::new(SimulatedClock::starting_at(now)));
        assert_eq!(
            told(&stage.call("get_local_time", json!({ "city": city }))),
            format!("The local time in {city} is {expected}.")
        );
    }
}

#[test]
fn names_work_as_people_write_them() {
    let names = [
        ("sao-paulo", "São Paulo"),
        ("SA\u{303}O  PAULO, Brazil", "São Paulo"),
        ("NYC", "New York"),
        ("new_york, NY, USA", "New York"),
        (" london, U.K. ", "London"),
        ("Bombay", "Mumbai"),
    ];
    for (written, city) in names {
        let call = Stage::basic().call("get_weather", json!({ "city": written }));
        assert!(told(&call).starts_with(&format!("The weather in {city} is")), "{written}");
    }
}

#[test]
fn another_place_is_never_taken_for_ours() {
    for written in ["Paris, Texas", "London, Ontario", "Sydney, Canada", "Sidney", "Paros", "Newark", "York", ""] {
        assert_eq!(
            Stage::guarded().call("get_weather", json!({ "city": written })).failure(),
            Some(FailureKind::BadInput),
            "{written}"
        );
    }
}

#[test]
fn schemas_come_from_the_argument_types_and_survive_ollama() {
    let memory = Rc::new(std::cell::RefCell::new(rebound_demo::memory::Memory::default()));
    let run = Stage::basic().with(|it| it.extras.memory = Some(memory)).ask("Hi");
    let city = json!({ "type": "object", "properties": { "city": { "type": "string", "description": "The name of one city" } }, "required": ["city"] });
    assert_eq!(run.start.tools[0].parameters, city);
    assert_eq!(run.start.tools.len(), 6);
    for tool in &run.start.tools {
        assert_eq!(rebound_core::schema::keywords::validate(&tool.parameters), Ok(()));
        assert_eq!(parameters::warnings(&tool.parameters), [""; 0], "{}", tool.name);
    }
}
