use Fate::*;
use rebound_core::config::Trigger;
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::grounding::{self, Source};
use rebound_core::trace::ContradictionKind;
use rebound_harness::stage::*;
use serde_json::{Value, json};

fn about<'a>(tool: &'a str, cities: &[&str]) -> Vec<(&'a str, Value)> {
    cities.iter().map(|city| (tool, json!({ "city": city }))).collect()
}

#[test]
fn a_correction_that_only_brings_the_same_call_is_followed_by_a_digest() {
    let paris = city("get_weather", "Paris");
    let run =
        Stage::guarded().model([paris.clone(), says("Thanks!"), paris, says("It is 16°C.")]).ask("Weather in Paris?");
    assert_eq!(run.iterations.iter().map(|it| it.options.from_digest).collect::<Vec<_>>(), [false, false, false, true]);
}

#[derive(Debug, PartialEq)]
enum Fate {
    Passes,
    Marked,
    Contradicts(ContradictionKind),
    Ignores,
}

/// What becomes of `draft`, written after these calls.
fn fate_on(stage: Stage, question: &str, made: &[(&str, Value)], draft: &str) -> Fate {
    let turns = made.iter().map(|(name, arguments)| calls(name, arguments.clone())).chain([says(draft)]);
    let stage = stage.defence(Defence::CheckAnswer, true).model(turns);
    let run = stage.ask(question);
    match run.iterations[made.len()].findings() {
        Some(findings) => findings.contradictions.first().map_or(Ignores, |it| Contradicts(it.rule)),
        None if grounding::claims(stage.conversation.borrow().runs(), draft)
            .iter()
            .any(|claim| claim.is_unverified()) =>
        {
            Marked
        }
        None => Passes,
    }
}

fn fate(question: &str, made: &[(&str, Value)], draft: &str) -> Fate {
    fate_on(Stage::basic(), question, made, draft)
}

fn after(result: Value, question: &str, draft: &str) -> Fate {
    fate_on(Stage::basic().tool("own", strings(&[]), result), question, &[("own", json!({}))], draft)
}

fn yen(question: &str, draft: &str) -> Fate {
    fate(
        question,
        &[("convert_currency", json!({ "amount": 50, "from_currency": "GBP", "to_currency": "JPY" }))],
        draft,
    )
}

#[test]
fn fair_ways_to_write_a_result_pass() {
    let drafts = [
        "£50 is **¥9,898.73**.",
        "About 9,899 yen.",
        "Roughly 9,900 JPY.",
        "9.898,73 JPY",
        "9 898,73 yen",
        "9898.73 JPY, a rate of 197.97.",
        "JPY9898.73",
    ];
    for draft in drafts {
        assert_eq!(yen("Convert 50 GBP to JPY.", draft), Passes, "{draft}");
    }
    let drafts = [
        "1. London: 8.98 million\n2. Tokyo: 14 million",
        "London has 8,982,000 and Tokyo 13,960,000: 22,942,000 in all, and 4,978,000 apart.",
        "Tokyo (13.96M) is 1.55 times London (9 million), or 55% larger.",
        "London and Tokyo have 8,982,000 and 13,960,000.",
    ];
    for draft in drafts {
        assert_eq!(
            fate("Populations of London and Tokyo?", &about("get_city_population", &["London", "Tokyo"]), draft),
            Passes,
            "{draft}"
        );
    }
    assert_eq!(fate("Weather in London?", &about("get_weather", &["London"]), "It is 14 °C (57 °F)."), Passes);
    assert_eq!(
        fate("Time in Mumbai?", &about("get_local_time", &["Mumbai"]), "It is 5:30 PM on Wednesday, July 15th, 2026."),
        Passes
    );
}

#[test]
fn right_answers_on_json_results_pass() {
    let lines = json!({ "lines": [{ "qty": 2, "price": 4.5 }, { "qty": 3, "price": 12 }] });
    let cases = [
        (json!({ "balance": -42.5 }), "Balance?", "The balance is -$42.50."),
        (json!({ "sales": [110, 125, 140] }), "Sales?", "110, 125 and 140, so 375 in 3 months."),
        (json!({ "ok": true }), "Do it.", "Done."),
        (json!({ "price": 37 }), "I want three.", "That is $111."),
        (json!({ "price": 80 }), "With 15% off?", "It is 68 €."),
        (lines, "What do I owe?", "45 in all."),
        (json!({ "due": "2026-03-09T14:30:00Z" }), "When?", "On 9th of March 2026 (09/03/2026), at 2:30 pm."),
        (json!({ "due": "2026-03-09" }), "Quand ?", "Le 9 mars 2026."),
        (json!({ "card": "visa_88217334", "share": 0.15 }), "Card?", "It ends in 7334, and pays 15%."),
        (json!({ "title": "Café Noir" }), "Name?", "It is called “cafe noir”."),
        (json!({ "sky": "晴れ" }), "天気は？", "今日は晴れです。"),
    ];
    for (result, question, draft) in cases {
        assert_eq!(after(result, question, draft), Passes, "{draft}");
    }
    assert_eq!(yen("Convert 50 GBP to JPY, for four people.", "39,594.92 JPY in all."), Passes);
}

#[test]
fn a_value_with_no_source_is_marked_and_let_through() {
    assert_eq!(after(json!({ "sky": "sunny", "uv": 9 }), "Sunscreen?", "Take SPF 50."), Marked);
    assert_eq!(after(json!({ "price": 37 }), "Price?", "It is $37, and \"Rapid Post\" takes 12 days."), Marked);
    let prices = json!([{ "price": 130, "seats": 9 }, { "price": 187, "seats": 17 }, { "price": 164, "seats": 23 }]);
    assert_ne!(after(prices, "Prices?", "$130 with 9 seats, $147 with 17, and $164 with 23."), Passes);
    assert_ne!(after(json!({ "opens": "09:30", "rooms": 39, "desks": 30 }), "When?", "At 39:30."), Passes);
    let two = |draft| fate("Weather in London and Tokyo?", &about("get_weather", &["London", "Tokyo"]), draft);
    assert_eq!(two("London is 22°C and Tokyo is 14°C."), Marked);
    assert_eq!(two("It is 22°C in Tokyo and 14°C in London, so 8°C apart."), Passes);
    assert_eq!(two("It is 8 °C."), Contradicts(ContradictionKind::NearMiss));
}

#[test]
fn a_near_miss_or_a_lost_sign_is_sent_back() {
    for draft in ["98,987.30 JPY.", "9,889.73 JPY.", "50 GBP is **9,898.73** EUR."] {
        assert_eq!(yen("Convert 50 GBP to JPY.", draft), Contradicts(ContradictionKind::NearMiss), "{draft}");
    }
    for draft in ["9,948.73 JPY", "9,848.73 JPY", "4,974 JPY"] {
        assert!(!matches!(yen("Convert 50 GBP to JPY.", draft), Passes | Marked), "{draft}");
    }
    assert_eq!(after(json!({ "ref": "ZK4P9Q" }), "Ref?", "It is ZK4P8Q."), Contradicts(ContradictionKind::NearMiss));
    assert_eq!(
        after(json!({ "due": "2026-03-09" }), "When?", "March 8, 2026."),
        Contradicts(ContradictionKind::NearMiss)
    );
    assert_eq!(after(json!({ "balance": -42.5 }), "Balance?", "It is 42.5."), Contradicts(ContradictionKind::LostSign));
    let tokyo = |draft| fate("Weather in Tokyo?", &about("get_weather", &["Tokyo"]), draft);
    assert_eq!(["It is 22 degrees.", "It is 72 degrees Fahrenheit."].map(tokyo), [Passes, Passes]);
    assert_eq!(
        ["It is 72°C.", "It is 22°F.", "It is minus 22°C."].map(tokyo),
        [ContradictionKind::NearMiss, ContradictionKind::NearMiss, ContradictionKind::LostSign].map(Contradicts)
    );
    for draft in ["It is 4:30 PM.", "It is 5:30 PM on Thursday."] {
        assert_eq!(
            fate("Time in Mumbai?", &about("get_local_time", &["Mumbai"]), draft),
            Contradicts(ContradictionKind::NearMiss)
        );
    }
}

#[test]
fn a_figure_for_a_failed_call_is_sent_back_and_an_admission_in_any_language_is_not() {
    let atlantis =
        |draft| fate("Weather in London and Atlantis?", &about("get_weather", &["London", "Atlantis"]), draft);
    assert_eq!(atlantis("London is 14°C. Atlantis is 25°C."), Contradicts(ContradictionKind::FailedCall));
    assert_eq!(atlantis("Londres : 14°C. Rien trouvé pour l'autre."), Passes);
    assert_eq!(atlantis("Je n'ai rien trouvé."), Ignores);
    assert_eq!(fate("Weather in Atlantis?", &about("get_weather", &["Atlantis"]), "Je n'ai rien trouvé."), Passes);
}

#[test]
fn a_reply_that_ignores_every_result_is_sent_back() {
    assert_eq!(yen("Convert 50 GBP to JPY.", "I have converted 50 GBP to JPY."), Ignores);
    let refusal = format!("As an AI, I have no databases. {}", "Please ask a forecaster instead. ".repeat(6));
    assert_eq!(fate("Weather in Tokyo?", &about("get_weather", &["Tokyo"]), &refusal), Ignores);
    assert_eq!(after(json!({ "status": "shipped", "items": 14 }), "Status?", "Thanks!"), Ignores);
    assert_eq!(
        fate(
            "People in London and Tokyo?",
            &about("get_city_population", &["London", "Tokyo"]),
            "Tokyo has 13,960,000."
        ),
        Passes
    );
}

#[test]
fn a_source_is_the_place_of_the_value_in_what_the_model_was_told() {
    let stage = Stage::basic()
        .tool("own", strings(&[]), r#"{"a": "é 7", "b": [1, -20.5]}"#)
        .model([calls("own", json!({})), says("-20.5")]);
    let run = stage.ask("Go.");
    let claims = grounding::claims(stage.conversation.borrow().runs(), "-20.5");
    let Some(Source::Result { step_index, span, .. }) = claims[0].source() else { panic!("{claims:?}") };
    assert_eq!(told(run.call_at(*step_index).unwrap()).get(span.clone()), Some("-20.5"));
}

#[test]
fn the_same_draft_again_ends_the_redrafts_and_is_shown_with_its_findings() {
    let stage = Stage::guarded()
        .fault(FaultKind::Outage, Trigger::Always)
        .model([city("get_weather", "Tokyo"), says("It is 44°C.")]);
    let run = stage.ask("Weather in Tokyo?");
    assert_eq!((rejections(&run).len(), run.warnings().unwrap().contradictions[0].given.as_str()), (3, "22°C"));
    let digest = &stage.requests()[3];
    assert_eq!((roles(digest), digest.get("tools")), (vec!["system", "user", "user"], None));
    assert_has(last_message(digest), &["get_weather for Tokyo gave: [cached] The weather"]);
    let without = Stage::guarded()
        .defence(Defence::Digest, false)
        .model([city("get_weather", "Tokyo"), says("It is 44°C.")])
        .ask("Weather in Tokyo?");
    assert!(without.iterations.iter().all(|iteration| !iteration.options.from_digest));
}

#[test]
fn figures_are_read_in_other_scripts() {
    for (stock, draft) in
        [(348, "在庫は348個です。"), (348, "在庫は３４８個です。"), (274, "العدد ٢٧٤."), (350_000, "35万個です。")]
    {
        assert_eq!(after(json!({ "stock": stock }), "?", draft), Passes, "{draft}");
    }
    assert_eq!(after(json!({ "stock": 348 }), "?", "在庫は３４９個です。"), Contradicts(ContradictionKind::NearMiss));
}

#[test]
fn a_larger_unit_or_a_sign_in_words_is_the_same_value() {
    let cases = [
        (json!({ "weight_g": 2350 }), "It weighs 2.35 kg."),
        (json!({ "duration_minutes": 150 }), "It takes 2 hours 30 minutes."),
        (json!({ "size_bytes": 5_242_880 }), "It has 5 MB."),
        (json!({ "change_pct": -3.7 }), "It fell by 3.7%."),
        (json!({ "balance": -318.4 }), "You are overdrawn by $318.40."),
        (json!({ "temp_c": -7 }), "Hace 7 grados bajo cero."),
    ];
    for (result, draft) in cases {
        assert_eq!(after(result, "Well?", draft), Passes, "{draft}");
    }
}

#[test]
fn the_same_figure_in_another_unit_is_sent_back() {
    let cases = [
        (json!({ "dose": "15 mg" }), "Give 15 g."),
        (json!({ "dose_mg": 15 }), "Give 15 ml."),
        (json!({ "price": 640, "currency": "EUR" }), "It is 640 USD."),
    ];
    for (result, draft) in cases {
        assert_eq!(after(result, "Well?", draft), Contradicts(ContradictionKind::NearMiss), "{draft}");
    }
}

#[test]
fn a_result_in_other_words_is_not_taken_for_ignored() {
    let cases = [
        (json!({ "in_stock": 0, "price": 19 }), "It is out of stock."),
        (json!({ "tickets": [], "owner": "Desk" }), "You have nothing open."),
        (json!({ "free": 2 }), "There are two."),
        (json!({ "departs": "17:45" }), "Il part à 17h45."),
        (json!({ "phone": "+441632960481" }), "Call +44 1632 960481."),
        (json!({ "at": 1_784_116_800 }), "On 15 July 2026."),
    ];
    for (result, draft) in cases {
        assert!(matches!(after(result, "Well?", draft), Passes | Marked), "{draft}");
    }
    assert_eq!(after(json!({ "due": "2027-05-14" }), "What is the day before?", "13 May."), Marked);
}

#[test]
fn common_words_in_a_question_or_a_reply_excuse_nothing() {
    let cases = [
        ("How much do I owe?", "I do not have access to that."),
        ("Can I see my balance?", "I cannot see it."),
        ("Which is heaviest?", "Bees are fascinating."),
        ("How many?", "No problem! Bees are fascinating."),
    ];
    for (question, draft) in cases {
        assert_eq!(after(json!({ "total": 318.4 }), question, draft), Ignores, "{question}");
    }
    assert_eq!(after(json!({ "total": 318.4 }), "Can I afford it?", "That should work."), Passes);
}
