use std::sync::Arc;
use std::time::Duration;

use rebound_base::time::Clock;
use rebound_core::config::Trigger::{Always, First};
use rebound_core::config::{Preset, Trigger};
use rebound_core::defences::Defence;
use rebound_core::defences::circuit_breaker::BreakerState;
use rebound_core::faults::FaultKind;
use rebound_core::faults::FaultKind::*;
use rebound_core::trace::FailureKind::{BadArguments, BadInput, RateLimited, Skipped, Unavailable, UnknownTool};
use rebound_core::trace::{CallState, Choice, Origin, OutcomeKind, RejectionReason, Run};
use rebound_core::wording::tool_health::health;
use rebound_harness::stage::*;
use serde_json::json;

const TOKYO: &str = "What's the weather in Tokyo?";
const PARIS: &str = "What's the weather in Paris?";

/// The same scenario under Guarded with the defence on, and with only that one off.
fn on_and_off(defence: Defence, faults: &[(FaultKind, Trigger)], question: &str) -> (Arc<Run>, Arc<Run>) {
    let run = |on| {
        let stage = Stage::guarded()
            .defence(defence, on)
            .with(|it| it.choices = vec![Choice::Supply("It is 19°C in Paris.".into())]);
        faults.iter().fold(stage, |stage, (kind, trigger)| stage.fault(*kind, *trigger)).ask(question)
    };
    let (on, off) = (run(true), run(false));
    assert!(on.annotations().defences.contains(&defence) && !off.annotations().defences.contains(&defence));
    (on, off)
}

#[track_caller]
fn only_right_with(defence: Defence, faults: &[(FaultKind, Trigger)], question: &str, figure: &str) {
    let (on, off) = on_and_off(defence, faults, question);
    assert_has(&on.answer().unwrap(), &[figure]);
    assert!(!off.answer().unwrap_or_default().contains(figure), "{:?}", off.answer());
}

#[test]
fn without_return_errors_one_failure_loses_every_result() {
    only_right_with(Defence::ReturnErrors, &[], "Weather in London and Atlantis?", "14°C");
}

#[test]
fn without_helpful_errors_the_model_flounders() {
    let (on, off) = on_and_off(Defence::HelpfulErrors, &[(WrongArgument, First(1))], TOKYO);
    assert_eq!(states(&on), [failed(BadArguments), CallState::Ok]);
    assert_eq!((told(off.calls().next().unwrap()), &states(&off)[..2]), ("failed", &[failed(BadArguments); 2][..]));
}

#[test]
fn without_coerce_types_a_habit_is_fatal() {
    only_right_with(Defence::CoerceTypes, &[(NumberAsString, Always)], "Convert 50 GBP to JPY.", "9,898.73");
}

#[test]
fn without_fall_back_an_outage_has_no_answer() {
    only_right_with(Defence::FallBack, &[(Outage, Always)], TOKYO, "22°C");
}

#[test]
fn without_retry_a_blip_is_a_failure() {
    only_right_with(Defence::Retry, &[(Flaky, First(2))], PARIS, "16°C");
    only_right_with(Defence::Retry, &[(ServerBusy, First(2))], PARIS, "16°C");
}

#[test]
fn without_the_breaker_a_dead_tool_is_waited_for_every_time() {
    let (on, off) =
        on_and_off(Defence::CircuitBreaker, &[(Hang, Always)], "Weather in Paris, Sydney, Mumbai, London and Tokyo?");
    assert!(on.duration() * 2 < off.duration(), "{:?} against {:?}", on.duration(), off.duration());
}

#[test]
fn without_repairs_a_slip_costs_an_iteration() {
    let (on, off) = on_and_off(Defence::RepairNearMisses, &[], "What's the population of Sú Paulo?");
    assert_eq!((states(&on), states(&off)), (vec![CallState::Repaired], vec![failed(BadInput), CallState::Ok]));
    assert_has(told(on.calls().next().unwrap()), &["12,330,000", "\"Sú Paulo\" was read as \"São Paulo\""]);
}

#[test]
fn without_check_replies_an_empty_reply_ends_the_run() {
    only_right_with(Defence::CheckReplies, &[(EmptyReply, First(1))], TOKYO, "22°C");
}

#[test]
fn without_break_loops_repeats_run_to_the_cap() {
    let (on, off) = on_and_off(Defence::BreakLoops, &[(RepeatedCall, Always)], TOKYO);
    assert_eq!(
        (on.outcome_kind(), on.iterations.len(), off.outcome_kind()),
        (Some(OutcomeKind::Answered), 4, Some(OutcomeKind::Capped))
    );
}

#[test]
fn without_check_the_answer_a_wrong_figure_stands() {
    only_right_with(Defence::CheckAnswer, &[(WrongFigure, First(1))], "Convert 50 GBP to JPY.", "9,898.73");
}

#[test]
fn without_ask_me_nobody_can_supply_the_result() {
    only_right_with(Defence::AskMe, &[(Outage, Always)], PARIS, "19°C");
}

#[test]
fn ask_me_can_retry_or_skip() {
    let run = |choice| {
        Stage::basic()
            .defence(Defence::AskMe, true)
            .fault(Outage, First(1))
            .with(|it| it.choices = vec![choice])
            .ask(PARIS)
    };
    assert_eq!(
        (states(&run(Choice::Retry)), states(&run(Choice::Skip))),
        (vec![CallState::Ok], vec![failed(Unavailable)])
    );
}

#[test]
fn backoff_grows_is_bounded_and_comes_before_the_fallback() {
    let mut stage = Stage::guarded().fault(Outage, Always).with(|it| it.scenario.policy.limits.attempts = 7);
    let call = stage.call("get_weather", json!({ "city": "London" }));
    let waits: Vec<u64> = call.failed_attempts.iter().filter_map(|(_, attempt)| attempt.retry_in_ms).collect();
    assert_eq!((call.state(), waits.len()), (CallState::Cached, 6));
    for (wait, ceiling) in waits.iter().zip([400, 800, 1600, 3200, 4000, 4000]) {
        assert!((ceiling / 2..ceiling).contains(wait), "{waits:?}");
    }
}

#[test]
fn a_stated_wait_is_honoured_or_not_waited_for_at_all() {
    let call = |wait| {
        Stage::guarded()
            .fault(RateLimit, First(1))
            .with(|it| it.scenario.faults[0].wait_s = wait)
            .call("get_weather", json!({ "city": "Paris" }))
    };
    assert_eq!((call(5).state(), call(5).duration()), (CallState::Ok, Some(Duration::from_secs(5))));
    assert_eq!((call(120).state(), call(120).duration()), (failed(RateLimited), Some(Duration::ZERO)));
}

#[test]
fn the_breaker_opens_after_three_probes_after_a_pause_and_is_closed_for_a_rerun() {
    let mut stage = Stage::basic().defence(Defence::CircuitBreaker, true).fault(Outage, Always);
    let state = |stage: &mut Stage, city| stage.call("get_weather", json!({ "city": city })).state();
    let report = |stage: &Stage| {
        health(stage.conversation.borrow().runs(), "get_weather", &stage.scenario.policy, stage.clock.now())
    };
    assert_eq!(
        [(); 4].map(|()| state(&mut stage, "Paris")),
        [failed(Unavailable), failed(Unavailable), failed(Unavailable), failed(Skipped)]
    );
    assert_eq!((state(&mut stage, "London"), report(&stage).failing_for), (CallState::Cached, Some(5)));
    stage.wait(15);
    assert_eq!(report(&stage).breaker, BreakerState::HalfOpen);
    assert_eq!([(); 2].map(|()| state(&mut stage, "Paris")), [failed(Unavailable), failed(Skipped)]);
    (stage.origin, stage.scenario.faults) = (Origin::Rerun, Vec::new());
    assert_eq!((state(&mut stage, "Paris"), report(&stage).breaker), (CallState::Ok, BreakerState::Closed));
}

#[test]
fn bad_input_never_opens_the_breaker() {
    let mut stage = Stage::guarded();
    let seen = ["A", "B", "C", "D", "Paris"].map(|city| stage.call("get_weather", json!({ "city": city })).state());
    assert_eq!(seen, [failed(BadInput), failed(BadInput), failed(BadInput), failed(BadInput), CallState::Ok]);
}

#[test]
fn only_one_clear_candidate_is_a_near_miss() {
    let state = |name, arguments| Stage::guarded().call(name, arguments).state();
    assert_eq!(state("functions.getWeather", json!({ "City": "Tokyoo" })), CallState::Repaired);
    assert_eq!(state("convert_currency", json!({ "amount": 1, "from": "USD", "to": "EUR" })), failed(BadArguments));
    assert_eq!(state("set_weather", json!({ "city": "Tokyo" })), failed(UnknownTool));
    assert_eq!(state("get_weather", json!({ "town": "Tokyo" })), failed(BadArguments));
    assert_eq!(
        state("convert_currency", json!({ "amount": 1, "from_currency": "USDD", "to_currency": "EUR" })),
        failed(BadInput)
    );
}

#[test]
fn calls_leaked_in_any_family_s_format_are_caught() {
    let leaks = [
        r#"<tool_call>{"name": "get_weather", "arguments": {"city": "Paris"}}</tool_call>"#,
        r#"<|tool_call>call:get_weather{city:<|"|>Paris<|"|>}<tool_call|>"#,
        r#"[TOOL_CALLS]get_weather[ARGS]{"city": "Paris"}"#,
        r#"{"name": "get_weather", "parameters": {"city": "Paris"}}"#,
        "```tool_code\nprint(get_weather(city=\"Paris\"))\n```",
        "[get_weather(city='Paris')]",
        "<function=get_weather><parameter=city>Paris</parameter></function>",
        "Action: get_weather\nAction Input: Paris",
        r#"<|python_start|>[get_weather(city="Paris")]<|python_end|>"#,
        r#"<｜DSML｜tool_calls><｜DSML｜invoke name="get_weather">"#,
        r#"<steptml:invoke name="get_weather"><steptml:parameter name="city">Paris"#,
        r#"<function name="get_weather"><param name="city">Paris</param></function>"#,
        r#"<|tools_prefix|>[{"get_weather": {"city": "Paris"}}]<|tools_suffix|>"#,
        r#"I will look. {"get_weather": {"city": "Paris"}}"#,
        "<get_weather><city>Paris</city></get_weather>",
        "get_local_time()",
    ];
    let first = |turn| rejections(&Stage::guarded().model([turn, says("Hello.")]).ask("Hi")).first().cloned();
    let is_caught = |turn| {
        let run = Stage::guarded().model([turn, says("Hello.")]).ask("Hi");
        !run.iterations[0].calls.is_empty() || run.iterations[0].rejection == Some(RejectionReason::LeakedCall)
    };
    for leak in leaks {
        assert!(is_caught(says(leak)) && is_caught(replies(json!({ "thinking": leak }))), "{leak}");
    }
    assert_eq!(first(says("<tool_response>Rainy</tool_response>")), Some(RejectionReason::ImitatedResult));
    for prose in [
        "I can call get_weather for you.",
        "My tools are `get_weather(city)` and others.",
        "In C++, include <functional> and use std::function<void()>.",
        "See [the tools](https://tools.test), or\n```python\nprint(1)\n```",
        "Qwen wraps calls in `<tool_call>` tags.",
    ] {
        assert_eq!(first(says(prose)), None, "{prose}");
    }
}

#[test]
fn oscillation_is_a_loop_but_a_retry_after_an_outage_is_not() {
    let offered = |run: &Run| run.iterations.iter().map(|it| it.options.with_tools).collect::<Vec<_>>();
    let [paris, tokyo] = ["Paris", "Tokyo"].map(|name| city("get_weather", name));
    let swinging =
        Stage::guarded().model([paris.clone(), tokyo.clone(), paris.clone(), tokyo, says("16°C and 22°C.")]).ask("Go.");
    assert_eq!(offered(&swinging), [true, true, true, true, false]);
    let retrying =
        Stage::guarded().fault(Outage, First(2)).model([paris.clone(), paris.clone(), paris, says("16°C.")]).ask("Go.");
    assert_eq!(offered(&retrying), [true; 4]);
}

#[test]
fn the_last_iteration_under_the_cap_asks_for_an_answer() {
    let stage = Stage::guarded()
        .model([city("get_weather", "Paris"), says("16°C.")])
        .with(|it| it.scenario.policy.limits.cap = 2);
    assert_eq!(stage.ask(PARIS).outcome_kind(), Some(OutcomeKind::Answered));
    assert_eq!(stage.requests()[1].get("tools"), None);
    assert_has(last_message(&stage.requests()[1]), &["rainy and 16°C", PARIS]);
}

#[test]
fn a_corrected_call_is_not_a_repeat() {
    let convert =
        |amount| calls("convert_currency", json!({ "amount": amount, "from_currency": "USD", "to_currency": "EUR" }));
    let run = Stage::guarded()
        .defence(Defence::CoerceTypes, false)
        .model([convert(json!("50")), convert(json!(50)), says("46 EUR.")])
        .ask("Go.");
    assert_eq!(told(run.calls().nth(1).unwrap()), "50 USD is 46.00 EUR (sample rates).");
}

#[test]
fn a_call_as_an_element_or_as_yaml_is_a_leak() {
    for text in [r#"<get_weather city="Paris"/>"#, "tool: get_weather\narguments:\n  city: Paris"] {
        let run = Stage::guarded().model([says(text), says("Hello.")]).ask("Hi");
        assert_eq!(rejections(&run), [RejectionReason::LeakedCall], "{text}");
    }
}

#[test]
fn a_model_that_keeps_making_up_arguments_is_asked_to_answer() {
    let guesses = ["Narnia", "Gondor", "Oz", "Utopia"].map(|place| city("get_weather", place));
    let run = Stage::guarded().model(guesses.into_iter().chain([says("Sorry, no.")])).ask("Weather?");
    assert_eq!(
        run.iterations.iter().map(|it| it.options.with_tools).collect::<Vec<_>>(),
        [true, true, true, true, false]
    );
}

#[test]
fn skip_tells_the_model_one_thing_and_the_run_goes_on_under_any_policy() {
    let stage = Stage::new(Preset::Fragile).defence(Defence::AskMe, true).fault(Outage, Always);
    let stage = stage.with(|it| it.choices = vec![Choice::Skip]);
    let run = stage.model([calls("get_weather", json!({ "city": "Paris" })), says("Sorry.")]).ask("Go.");
    let text = told(run.calls().next().unwrap());
    assert!(text.contains("Do not call it again") && !text.contains("Try once more") && run.answer().is_some());
}

#[test]
fn a_call_that_the_breaker_skips_records_for_how_long() {
    let run = Stage::guarded().fault(Outage, Always).ask("Weather in Paris, Sydney, Mumbai and London?");
    let left_ms = run.calls().nth(3).unwrap().result.as_ref().unwrap().breaker_ms.unwrap();
    assert_eq!(left_ms.div_ceil(1000), 15);
}
