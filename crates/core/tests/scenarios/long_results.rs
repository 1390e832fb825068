//! A result that is too long to read value by value still backs an answer. `scripts/bench` has the times.

use rebound_core::grounding::{self, Evidence, Source};
use rebound_core::trace::Conversation;
use rebound_eval::import;
use serde_json::{Value, json};

/// A run for each result and its answer. An empty result stands for a short one that has no values.
fn imported(runs: &[(&str, &str)]) -> Conversation {
    let run = |(result, answer): &(&str, &str)| {
        [
            json!({ "role": "user", "content": "What does it say?" }),
            json!({ "role": "assistant", "tool_calls": [{ "id": "a", "function": { "name": "get_log", "arguments": "{}" } }] }),
            json!({ "role": "tool", "tool_call_id": "a", "content": if result.is_empty() { "ok" } else { result } }),
            json!({ "role": "assistant", "content": answer }),
        ]
    };
    let messages: Value = runs.iter().flat_map(run).collect();
    import::read(&messages.to_string()).unwrap()[0].conversation().unwrap()
}

/// Each value of the last answer, with the text that it was traced to.
fn traced(conversation: &Conversation) -> Vec<(String, Option<String>)> {
    let runs = conversation.runs();
    let claims = grounding::claims(runs, &runs.last().unwrap().answer().unwrap());
    let text = |source: &Source| match source {
        Source::Result { run, step_index, span } => {
            runs[*run].call_at(*step_index).unwrap().result.as_ref().unwrap().text.get(span.clone()).unwrap().to_owned()
        }
        other => format!("{other:?}"),
    };
    claims.iter().map(|claim| (claim.mention.text.clone(), claim.source().map(text))).collect()
}

/// About 100 KB of lines, none of which has a value that the tests ask for.
fn log() -> String {
    (0..2000)
        .map(|n| {
            format!("2025-01-02 03:{:02} job J-{} took {}.5 ms and ended well\n", 10 + n % 20, 500_000 + n, 20_000 + n)
        })
        .collect()
}

/// What a result says, and what an answer makes of it.
const RETOLD: [(&str, &str); 17] = [
    ("the total is 1234.56 EUR", "1,234.56 EUR"),
    ("insgesamt 1.234,56", "1234.56"),
    ("it has 8 912 345 people", "8.9 million"),
    ("it has 8.9 million people", "8.9 million"),
    ("it is -5.24 degrees", "-5.2"),
    ("a share of 0.375 of all", "37.5%"),
    ("order ab_77123 left", "AB-77123"),
    ("id 550e8400-e29b-41d4-a716-446655440000", "550e8400-e29b-41d4-a716-446655440000"),
    ("write to ann@example.com", "ann@example.com"),
    ("due 2026-05-23T10:00", "May 23, 2026"),
    ("due on 23 May 2026", "2026-05-23"),
    ("leaves at 14:05", "2:05 pm"),
    ("leaves at 7 pm", "19:00"),
    ("by Café Zürich today", "\"café zürich\""),
    ("in Нижний Новгород", "«Нижний Новгород»"),
    ("店は東京駅前です", "「東京駅」"),
    ("the total is 1234.56 EUR", "1,243.56 EUR"),
];

#[test]
fn a_value_deep_in_a_long_result_is_traced_as_in_a_short_one() {
    let log = log();
    for (position, (said, value)) in RETOLD.into_iter().enumerate() {
        let answer = format!("It says {value}");
        let in_json = |padding: &str| json!({ "log": padding, "rows": [{ "note": said }] }).to_string();
        for (short, long) in [(said.into(), format!("{log}{said}\n{log}")), (in_json(""), in_json(&log))] {
            let expected = traced(&imported(&[(&short, &answer)]));
            assert_eq!(expected[0].1.is_some(), position < RETOLD.len() - 1, "{said}");
            assert_eq!(traced(&imported(&[(&long, &answer)])), expected, "{said}");
        }
    }
}

#[test]
fn a_long_list_backs_its_numbers_its_length_and_sums_of_stated_figures() {
    let rows: Value = (0..4321).map(|n| json!({ "size": [n + 70_000, 234], "price_cents": 900_000 + 7 * n })).collect();
    let answer = "Of 4,321 rows, one costs 9,280.07 EUR. Sizes 74,001 and 74,002 make 148,003, and not 555,123.";
    let sources: Vec<_> = traced(&imported(&[(&rows.to_string(), answer)])).into_iter().map(|(_, it)| it).collect();
    let expected = [Some(""), Some("928007"), Some("74001"), Some("74002"), Some("74001"), None];
    assert_eq!(sources, expected.map(|source| source.map(str::to_owned)));
}

#[test]
fn a_long_result_of_an_earlier_run_is_searched_too() {
    let conversation = imported(&[(&log(), "Done."), ("", "Job J-501999 took 21,999.5 ms.")]);
    let sources: Vec<_> = traced(&conversation).into_iter().filter_map(|(_, source)| source).collect();
    assert_eq!(sources, ["J-501999", "21999.5"]);
}

#[test]
fn the_facts_that_are_held_do_not_grow_with_a_long_result() {
    let facts = |result: &str| Evidence::fresh(imported(&[(result, "Done.")]).runs()).facts.len();
    assert_eq!(facts(&log().repeat(2)), facts(&log()));
}
