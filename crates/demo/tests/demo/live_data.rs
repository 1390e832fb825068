use std::rc::Rc;

use rebound_core::trace::CallState;
use rebound_core::trace::FailureKind::{BadInput, RateLimited, TimedOut, Unavailable, Unexpected};
use rebound_demo::sample::live::Services;
use rebound_harness::stage::*;
use serde_json::{Value, json};

fn ok(body: Value) -> Turn {
    Turn::Status(200, body.to_string())
}

fn places() -> Turn {
    let place = |admin1, country| json!({ "name": "Paris", "admin1": admin1, "country": country, "feature_code": "PPL", "latitude": 1.5, "timezone": "Far/East" });
    ok(json!({ "results": [place("Île-de-France", "France"), place("Texas", "United States")] }))
}

fn weather(celsius: f64) -> Turn {
    ok(json!({ "current": { "time": "2026-07-15T14:00", "temperature_2m": celsius, "weather_code": 3 } }))
}

/// All three services play from one list.
fn live(turns: impl IntoIterator<Item = Turn>) -> (Stage, Rc<Server>) {
    let (mut stage, server) = (Stage::basic(), Server::playing(turns));
    let services =
        Services::new(stage.clock.clone(), |_, _| chrono::FixedOffset::east_opt(20_700), &|_| server.clone());
    stage.extras.live = Some(Rc::new(services));
    (stage, server)
}

#[test]
fn a_result_names_the_place_and_the_date() {
    let (mut stage, server) = live([places(), weather(-3.5)]);
    let call = stage.call("get_weather", json!({ "city": "Paris, Texas" }));
    assert_eq!(
        told(&call),
        "The weather in Paris, Texas, United States is overcast and -3.5°C (Open-Meteo, as of 2026-07-15 14:00 local time)."
    );
    assert_has(told(&stage.call("get_local_time", json!({ "city": "Paris" }))), &["France is 17:45", "(Far/East)"]);
    assert_eq!(server.requests.borrow().len(), 2, "the place is looked up once");
}

#[test]
fn each_failure_becomes_the_right_kind() {
    let cases = [
        (vec![Turn::Silence], failed(TimedOut)),
        (vec![Turn::Unreachable], failed(Unavailable)),
        (
            vec![Turn::Status(429, json!({ "reason": "Minutely API request limit exceeded." }).to_string())],
            failed(RateLimited),
        ),
        (vec![Turn::Status(502, "<html>".into())], failed(Unavailable)),
        (vec![Turn::Status(200, "<html>".into())], failed(Unavailable)),
        (vec![ok(json!({ "generationtime_ms": 1 }))], failed(BadInput)),
        (vec![places(), ok(json!({ "current": {} }))], failed(Unavailable)),
        (vec![places(), Turn::Status(400, json!({ "error": true, "reason": "No." }).to_string())], failed(Unexpected)),
    ];
    for (turns, state) in cases {
        assert_eq!(live(turns.clone()).0.call("get_weather", json!({ "city": "Oslo" })).state(), state, "{turns:?}");
    }
}

#[test]
fn it_falls_back_to_the_last_good_value_and_returns_when_the_service_does() {
    let (mut stage, _) = live([places(), weather(20.0), Turn::Unreachable, weather(21.0)]);
    let ask = |stage: &mut Stage| told(&stage.call("get_weather", json!({ "city": "Paris" }))).to_owned();
    assert_has(&ask(&mut stage), &["20°C"]);
    stage.wait(900);
    assert_has(&ask(&mut stage), &["[cached]", "20°C", "15 min old"]);
    assert_has(&ask(&mut stage), &["21°C"]);
    assert_has(&ask(&mut live([Turn::Unreachable]).0), &["[cached]", "16°C", "the sample table"]);
}

#[test]
fn a_model_s_text_never_shapes_a_url() {
    let (mut stage, server) = live([ok(json!({}))]);
    stage.call("get_weather", json!({ "city": "a&count=1#/../b" }));
    let call = stage.call("convert_currency", json!({ "amount": 1, "from_currency": "../", "to_currency": "USD" }));
    assert_eq!((call.state(), server.requests.borrow().len()), (failed(BadInput), 1));
    assert_eq!(server.requests.borrow()[0].path, "/v1/search?name=a%26count%3D1%23%2F%2E%2E%2Fb&count=100&language=en");
}

#[test]
fn a_small_rate_is_asked_for_the_other_way_round_and_a_small_sum_keeps_its_digits() {
    let rate = |rate: f64| ok(json!({ "rate": rate, "date": "2026-07-15" }));
    let (mut stage, server) = live([rate(0.00014), rate(7400.0)]);
    let mut convert = |amount| {
        told(&stage.call("convert_currency", json!({ "amount": amount, "from_currency": "PYG", "to_currency": "USD" })))
            .to_owned()
    };
    assert_has(&convert(7_400_000), &["is 1,000.00 USD"]);
    assert_has(&convert(1), &["is 0.000135 USD"]);
    assert_eq!(server.requests.borrow()[1].path, "/v2/rate/USD/PYG");
}

#[test]
fn a_place_is_found_by_its_state_s_code_its_territory_or_its_size() {
    let place = |name, kind, admin1, code, population: u32| json!({ "name": name, "feature_code": kind, "admin1": admin1, "country_code": code, "population": population });
    let cases = [
        (
            "Richmond, CA",
            [place("Richmond", "PPL", "B.C.", "CA", 200), place("Richmond", "PPL", "California", "US", 100)],
            "California",
        ),
        (
            "San Juan, Puerto Rico",
            [place("San Juan", "PPLA", "Cuyo", "AR", 500), place("San Juan", "PPLC", "Island", "PR", 400)],
            "Island",
        ),
        ("Bali", [place("Bali", "PPL", "Bengal", "IN", 290), place("Bali", "ISL", "Sunda", "ID", 4200)], "Sunda"),
        ("Bern", [place("Bern", "ADM1", "Canton", "CH", 1000), place("Bern", "PPLC", "Town", "CH", 130)], "Town"),
    ];
    for (city, results, region) in cases {
        let (mut stage, _) = live([ok(json!({ "results": results }))]);
        assert_has(told(&stage.call("get_city_population", json!({ "city": city }))), &[region]);
    }
}

#[test]
fn an_error_in_a_200_is_not_kept_as_no_such_place() {
    let (mut stage, _) = live([ok(json!({ "error": true, "reason": "Busy." })), places(), weather(5.0)]);
    let seen = [(); 2].map(|()| stage.call("get_weather", json!({ "city": "Oslo" })).state());
    assert_eq!(seen, [failed(Unavailable), CallState::Ok]);
}

#[test]
fn a_rate_limit_lasts_until_the_clock_resets_it() {
    let (mut stage, _) =
        live([Turn::Status(429, json!({ "reason": "Hourly API request limit exceeded." }).to_string())]);
    stage.wait(50 * 60);
    assert_has(told(&stage.call("get_weather", json!({ "city": "Oslo" }))), &["rate limited for 10 min"]);
}
