use std::cell::RefCell;
use std::rc::Rc;

use rebound_core::trace::Run;
use rebound_demo::bundled;
use rebound_demo::memory::Memory;
use rebound_harness::stage::*;

fn made(run: &Run) -> String {
    run.calls().map(|call| call.asked.signature()).collect::<Vec<_>>().join(" ")
}

fn assert_makes(cases: &[(&str, &str)]) {
    for (question, calls) in cases {
        let run = Stage::guarded().ask(question);
        assert_eq!((made(&run).as_str(), rejections(&run)), (*calls, vec![]), "{question}");
    }
}

#[test]
fn it_finds_what_a_free_form_question_asks_for() {
    let cases = [
        ("is it cold in sydney today", "get_weather(sydney)"),
        ("Mumbai's population, please", "get_city_population(Mumbai)"),
        (
            "What time is it in New York, and how many people live there?",
            "get_local_time(New York) get_city_population(New York)",
        ),
        ("I'm off to Tokyo with £1,200. How much is that in yen?", "convert_currency(1200, GBP, JPY)"),
        ("How many euros is 75 Canadian dollars?", "convert_currency(75, CAD, EUR)"),
        ("Weather in Buenos Aires and Paris, Texas", "get_weather(Buenos Aires) get_weather(Paris, Texas)"),
        ("Change 20 CHF into rupees", "convert_currency(20, CHF, INR)"),
    ];
    assert_makes(&cases);
}

#[test]
fn it_answers_from_the_results_and_admits_failures() {
    let run =
        Stage::guarded().ask("What's the weather in London, Tokyo, and Atlantis right now? And convert 50 GBP to JPY.");
    assert_has(&run.answer().unwrap(), &["14°C", "22°C", "9,898.73", "could not get that for Atlantis"]);
}

#[test]
fn it_follows_up() {
    let stage = Stage::guarded();
    stage.ask("What's the weather in Paris?");
    assert_eq!(made(&stage.ask("And in Tokyo?")), "get_weather(Tokyo)");
}

#[test]
fn it_says_when_it_does_not_understand() {
    let run = Stage::guarded().ask("Write me a sonnet.");
    assert_has(&run.answer().unwrap(), &["did not understand", "not a language model"]);
    assert_eq!(made(&run), "");
}

#[test]
fn it_reads_amounts_and_places_as_people_write_them() {
    let cases = [
        ("five hundred and twenty-five dollars to euros", "convert_currency(525, USD, EUR)"),
        ("What are two thousand yen in pounds?", "convert_currency(2000, JPY, GBP)"),
        ("How many yen is a dollar worth?", "convert_currency(1, USD, JPY)"),
        ("Convert C$100 to EUR", "convert_currency(100, CAD, EUR)"),
        ("Convert 100 Singapore dollars to EUR", "convert_currency(100, Singapore dollars, EUR)"),
        ("100 Hong Kong dollars to EUR", "convert_currency(100, Hong Kong dollars, EUR)"),
        ("100 euros in new zealand dollars", "convert_currency(100, EUR, new zealand dollars)"),
        ("Convert 100 Mexican pesos to USD", "convert_currency(100, Mexican pesos, USD)"),
        ("Change 20 pesos into dollars", "convert_currency(20, PESOS, USD)"),
        ("100 United States dollars in yen", "convert_currency(100, USD, JPY)"),
        ("I paid 50 GBP for shoes. What is that in yen?", "convert_currency(50, GBP, JPY)"),
        ("Weather in Tokyo, Mexico City and Paris", "get_weather(Tokyo) get_weather(Mexico City) get_weather(Paris)"),
        ("weather in paris, texas", "get_weather(paris, texas)"),
        ("Population of London Ontario?", "get_city_population(London, Ontario)"),
        ("I live in Paris. What's the weather in Tokyo? And Sydney?", "get_weather(Tokyo) get_weather(Sydney)"),
        ("I'm off to Paris. What's the weather like?", "get_weather(Paris)"),
    ];
    assert_makes(&cases);
}

#[test]
fn a_new_subject_is_not_a_follow_up() {
    for question in ["Who wrote Hamlet?", "Thanks, Ada!"] {
        let stage = Stage::guarded();
        stage.ask("What's the weather in Paris?");
        let run = stage.ask(question);
        assert_eq!((made(&run).as_str(), rejections(&run)), ("", vec![]));
    }
}

#[test]
fn a_fact_to_remember_leaves_out_the_question_beside_it() {
    let store = Rc::new(RefCell::new(Memory::default()));
    let mut stage = Stage::guarded();
    stage.extras.memory = Some(store);
    let run = stage.ask("Remember I am Dr. Ana. I like tea. What is the weather in Paris?");
    assert_eq!(made(&run), "remember(I am Dr. Ana. I like tea) get_weather(Paris)");
}

#[test]
fn a_number_goes_to_the_parameter_of_an_own_tool_that_it_names() {
    for question in ["Split the bill: 4 people, 90 dollars", "Split a bill of 90 by 4"] {
        let mut stage = Stage::basic();
        stage.scenario.own_tools.push(bundled::example_tool());
        assert_eq!(made(&stage.ask(question)), "split_bill(90, 4)");
    }
}

#[test]
fn it_says_what_it_can_do_when_asked_for_writing() {
    for question in ["Write a poem about the weather in Paris.", "Why is it so rainy in London?"] {
        let run = Stage::basic().ask(question);
        assert_eq!(run.calls().count(), 0, "{question}");
        assert_has(&run.answer().unwrap(), &["I can look up"]);
    }
}

#[test]
fn the_outage_example_shows_london_from_the_cache_and_paris_failing_on_every_seed() {
    let example = rebound_demo::sample::examples::EXAMPLES.iter().find(|it| it.is_outage).unwrap();
    for seed in 0..50 {
        let stage = Stage::guarded().with(|it| {
            (it.scenario.seed, it.scenario.outage.on) = (seed, true);
            example.stage(&mut it.scenario);
        });
        let run = stage.ask(example.question);
        let statuses: Vec<_> = run.calls().take(2).map(|call| call.status().unwrap().name()).collect();
        assert_eq!(statuses, ["degraded", "error"]);
    }
}
