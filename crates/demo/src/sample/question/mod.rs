//! Works out which calls to the built-in tools an English question asks for, judging by its words alone.
//!
//! The demo model makes these calls, and Check the answer notices when a real model has not.

mod parts;

use parts::{QuestionPart, question_parts};
use rebound_base::distinct;
use rebound_base::text::{Words, clip};
use rebound_llm::Invocation;
use serde_json::{Value, json};

use super::convert_currency;

const MAX_QUESTION_LENGTH: usize = 2000;
const MAX_NEEDS: usize = 24;

/// Lists the calls that a question asks for. `earlier` holds those of the question before, for follow-ups such as "And
/// in Paris?".
pub fn needed_calls(question: &str, earlier: &[Invocation]) -> Vec<Invocation> {
    let question = clip(question, MAX_QUESTION_LENGTH);
    let conversions = conversions(&question_parts(&question), earlier);
    let lookups = lookups(&question_parts(&without_statements(&question)), earlier, is_follow_up(&question));
    distinct(lookups.into_iter().chain(conversions).take(MAX_NEEDS))
}

/// Tells whether the question asks for writing or an explanation, which no lookup gives.
pub fn is_essay(question: &str) -> bool {
    Words::of(question).has_any(&[
        "write", "poem", "haiku", "story", "joke", "essay", "explain", "why", "history", "usually", "how do i",
        "how to", "typically", "translate", "summarise", "summarize", "recommend",
    ])
}

/// Tells whether a text has places and nothing else of substance, as in "And what about Paris?".
fn is_follow_up(text: &str) -> bool {
    const FILLER: &[&str] = &[
        "and", "or", "what", "how", "about", "in", "for", "now", "then", "also", "too", "ok", "okay", "try", "please",
        "instead", "the", "same", "is", "it", "s",
    ];
    let places = Words::of(&places(text).join(" "));
    Words::of(text).iter().all(|word| FILLER.contains(&word) || places.has(word))
}

/// Leaves out sentences such as "I live in Paris.", if another asks a whole question by itself.
fn without_statements(question: &str) -> String {
    let has_topic = |sentence: &str| question_parts(sentence).iter().any(|part| matches!(part, QuestionPart::Topic(_)));
    let sentences = || question.split_inclusive(['.', '?', '!']);
    let is_whole = sentences().any(|it| has_topic(it) && !places(it).is_empty()) && !Words::of(question).has("there");
    sentences().filter(|it| !is_whole || has_topic(it) || is_follow_up(it)).collect()
}

/// Lists the places that a text names.
pub fn places(text: &str) -> Vec<String> {
    let parts = question_parts(&clip(text, MAX_QUESTION_LENGTH)).into_iter();
    parts.filter_map(|part| if let QuestionPart::Place(name) = part { Some(name) } else { None }).collect()
}

#[derive(Clone, Default)]
struct Group<'a> {
    tools: Vec<&'a str>,
    places: Vec<&'a str>,
}

/// Lists the calls about cities. Topics and places that stand together ask for every pairing. Where one kind is
/// missing, the last group's is meant.
fn lookups(parts: &[QuestionPart], earlier: &[Invocation], is_follow_up: bool) -> Vec<Invocation> {
    let (mut groups, mut group, mut topic_leads) = (Vec::new(), Group::default(), true);
    for part in parts.iter().filter(|it| matches!(it, QuestionPart::Topic(_) | QuestionPart::Place(_))) {
        let is_topic = matches!(part, QuestionPart::Topic(_));
        if is_topic == topic_leads && !group.tools.is_empty() && !group.places.is_empty() {
            groups.push(std::mem::take(&mut group));
        }
        if group.tools.is_empty() && group.places.is_empty() {
            topic_leads = is_topic;
        }
        match part {
            QuestionPart::Topic(tool) => group.tools.push(tool),
            QuestionPart::Place(name) => group.places.push(name),
            _ => {}
        }
    }
    groups.push(group);

    let about_cities = || earlier.iter().filter_map(|need| Some((need.name.as_str(), need.text("city")?)));
    let mut last = Group {
        tools: distinct(about_cities().map(|(tool, _)| tool).filter(|_| is_follow_up)),
        places: distinct(about_cities().map(|(_, city)| city)),
    };
    let mut needs = Vec::new();
    for Group { tools, places } in groups.into_iter().filter(|it| !(it.tools.is_empty() && it.places.is_empty())) {
        last.tools = if tools.is_empty() { last.tools } else { tools };
        last.places = if places.is_empty() { last.places } else { places };
        for tool in &last.tools {
            needs.extend(last.places.iter().map(|city| Invocation::new(tool, json!({ "city": city }))));
        }
    }
    needs
}

/// Lists the currency conversions. An amount goes with the currency beside it. The other currencies are what it is
/// wanted in.
fn conversions(parts: &[QuestionPart], earlier: &[Invocation]) -> Vec<Invocation> {
    let (mut sums, mut targets, mut rest) = (Vec::new(), Vec::new(), parts);
    while let [first, others @ ..] = rest {
        rest = match (first, others) {
            (QuestionPart::Currency(_), [QuestionPart::Amount(amount), QuestionPart::Currency(code), after @ ..])
            | (QuestionPart::Amount(amount), [QuestionPart::Currency(code), after @ ..])
            | (QuestionPart::Currency(code), [QuestionPart::Amount(amount), after @ ..]) => {
                sums.push((*amount, code.as_str(), targets.len()));
                after
            }
            (QuestionPart::Currency(code), _) => {
                targets.push(code.as_str());
                others
            }
            _ => others,
        };
    }
    if sums.is_empty() {
        let last = earlier.iter().rfind(|need| need.name == convert_currency::NAME);
        let carried =
            last.and_then(|need| Some((need.arguments.get("amount")?.as_f64()?, need.text("from_currency")?, 0)));
        // With two currencies and no amount, the question is about the rate.
        sums.extend(if targets.len() > 1 { targets.first().map(|from| (1.0, *from, 1)) } else { carried });
    }
    let mut needs = Vec::new();
    for (amount, from, first_target) in &sums {
        let end = sums.iter().map(|(_, _, first)| *first).find(|first| first > first_target).unwrap_or(targets.len());
        let own = targets.get(*first_target..end).filter(|own| !own.is_empty()).unwrap_or(&targets);
        let is_whole = amount.fract() == 0.0 && amount.abs() < 1e15;
        let amount = if is_whole { Value::from(*amount as i64) } else { Value::from(*amount) };
        let arguments = |to| json!({ "amount": amount, "from_currency": from, "to_currency": to });
        needs.extend(own.iter().map(|to| Invocation::new(convert_currency::NAME, arguments(to))));
    }
    needs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each call's tool and argument values, with gaps between them.
    fn calls(question: &str, earlier: &[Invocation]) -> Vec<String> {
        let written = |call: &Invocation| {
            let values: Vec<String> = call.arguments.values().map(|it| it.to_string().replace('"', "")).collect();
            format!("{} {}", call.name, values.join(" "))
        };
        needed_calls(question, earlier).iter().map(written).collect()
    }

    #[test]
    fn topics_and_places_that_stand_together_are_all_paired() {
        let expected =
            ["get_weather Paris", "get_weather Tokyo", "get_city_population Paris", "get_city_population Tokyo"];
        assert_eq!(calls("What are the weather and population of Paris and Tokyo?", &[]), expected);
        assert_eq!(calls("Weather in Paris, Texas?", &[]), ["get_weather Paris, Texas"]);
        assert_eq!(calls("I live in Paris. What is the weather in Tokyo?", &[]), ["get_weather Tokyo"]);
    }

    #[test]
    fn an_amount_goes_with_the_currency_beside_it() {
        assert_eq!(calls("Convert £50 to yen.", &[]), ["convert_currency 50 GBP JPY"]);
        assert_eq!(calls("Convert 2.5 USD to XYZ.", &[]), ["convert_currency 2.5 USD XYZ"]);
        assert_eq!(calls("How many yen is a dollar?", &[]), ["convert_currency 1 USD JPY"]);
    }

    #[test]
    fn only_a_follow_up_takes_the_topic_of_the_question_before() {
        let earlier = needed_calls("Weather in Tokyo?", &[]);
        assert_eq!(calls("And in Paris?", &earlier), ["get_weather Paris"]);
        assert_eq!(calls("I was born in Paris.", &earlier), [""; 0]);
    }
}
