//! Decides whether a reply makes any use of the results that its run fetched.

use std::sync::Arc;

use rebound_base::text::{Words, normalize};
use rebound_base::values::number_words::numbers_in_words;
use rebound_base::values::{MentionValue, in_json, is_code};

use crate::config::Effect;
use crate::grounding::{Claim, Source, Support, was_given};
use crate::trace::{Call, Run};

/// A verdict needs no quotation. These words only ever let a reply through.
const VERDICTS: &[&str] = &["yes", "no", "oui", "non", "ja", "nein", "si", "sim", "nao", "да", "нет", "はい", "いいえ"];
/// How a question opens that wants a judgement.
const JUDGING: &[&str] = &["should i", "do i", "will i", "can i", "is it", "would it"];
/// Phrases with which a model claims that it cannot help.
pub const REFUSING: &[&str] = &[
    "no access",
    "not have access",
    "not have the ability",
    "not have the capability",
    "real time",
    "unable to",
    "not able to",
    "i cannot",
    "i ca not",
    "as an ai",
    "language model",
    "not have any information",
    "not have information",
    "not have that information",
    "not have the",
];
/// A model that says this has not noticed its results.
const DISOWNING: &[&str] = &["as an ai", "language model", "real time access", "access to real time"];
/// A longer reply has more to say than that it has nothing to say.
const MAX_EMPTY_PHRASE_LENGTH: usize = 25;
/// Nearly any draft shares some word with more bytes of results than this, so comparing them would prove nothing.
const MAX_BYTES_COMPARED: usize = 48_000;

/// Lists the results of the last of `runs`, if the draft passes over every one of them.
pub fn ignored<'a>(runs: &'a [Arc<Run>], draft: &str, claims: &[Claim]) -> Vec<&'a Call> {
    let Some(run) = runs.last() else { return Vec::new() };
    let has_a_name = claims.iter().any(|claim| claim.is_unverified() && is_part_of_a_name(draft, claim));
    let is_long = Words::of(draft).iter().count() > MAX_EMPTY_PHRASE_LENGTH && !claims.iter().any(Claim::is_unverified);
    // However long it is, and whatever words it shares with a result by chance.
    let only_refuses = runs.len() == 1 && claims.is_empty() && Words::of(draft).has_any(DISOWNING);
    // The lookups may only have served a change, which is then all that there is to tell.
    let changes = run.calls().any(|call| run.effect_of(call.invocation()) != Effect::Reads);
    if changes || is_judgement(run, draft) || may_be_about_a_failure(runs) || has_a_name || (is_long && !only_refuses) {
        return Vec::new();
    }
    let fetched: Vec<&Call> = run.calls().filter(|call| call.output().is_some()).collect();
    if fetched.iter().filter_map(|call| call.output()).map(str::len).sum::<usize>() > MAX_BYTES_COMPARED {
        return Vec::new();
    }
    let is_used = |call: &&Call| {
        uses(runs, call, draft, claims, &|_| true).is_none_or(|uses| uses && !only_refuses)
            || call.output().is_some_and(|output| may_be_reworded(output, draft, claims))
    };
    if fetched.iter().any(is_used) { Vec::new() } else { fetched }
}

/// Whether the draft is a yes, a no, or a choice among the things that the calls were about.
fn is_judgement(run: &Run, draft: &str) -> bool {
    let (words, question) = (Words::of(draft), Words::of(run.question()));
    // "No problem" is no verdict.
    let is_verdict =
        words.iter().next().is_some_and(|first| VERDICTS.contains(&first)) && !normalize(draft).starts_with("no ");
    let opening = question.iter().take(2).collect::<Vec<_>>().join(" ");
    let mut subjects = run.calls().flat_map(|call| call.invocation().texts());
    let is_choice = question.has_any(&["which", "whether", "or"]) && subjects.any(|subject| words.has(subject));
    is_verdict || ((JUDGING.contains(&opening.as_str()) || is_choice) && !words.has_any(REFUSING))
}

/// After a failure that was the last word, the answer may be all about that. But not when a result stands apart from it:
/// it has the very field that was asked for, or it is about another thing that the question named.
fn may_be_about_a_failure(runs: &[Arc<Run>]) -> bool {
    let Some(run) = runs.last() else { return false };
    let Some(last) = run.calls().next_back().filter(|call| call.output().is_none()) else { return false };
    let question = Words::of(run.question());
    let is_from_question = |call: &Call| call.invocation().texts().any(|text| question.has(text));
    let has_what_was_asked = |call: &Call| {
        let keys = call.output().and_then(in_json::contents).map(|json| json.keys).unwrap_or_default();
        let is_asked = |key: &String| !call.invocation().arguments.contains_key(key) && question.has(key);
        call.invocation().name != last.invocation().name && keys.iter().any(is_asked)
    };
    let is_another_part = |call: &Call| {
        let is_other = call.invocation().arguments != last.invocation().arguments;
        runs.len() == 1 && call.output().is_some() && is_other && is_from_question(call) && is_from_question(last)
    };
    !last.was_refused() || !run.calls().any(|call| has_what_was_asked(call) || is_another_part(call))
}

/// Whether the draft could be the result in a form that is not traced: "none" for a zero, a number in words, a date that
/// follows from a date or a timestamp, or the same digits with other gaps.
fn may_be_reworded(output: &str, draft: &str, claims: &[Claim]) -> bool {
    const MIN_DIGITS: usize = 4;
    const TIMESTAMPS: std::ops::Range<f64> = 1e9..4e12;
    let Some(json) = in_json::contents(output) else { return false };
    let digits = |text: &str| text.matches(|c: char| c.is_ascii_digit()).collect::<String>();
    let (words, written) = (Words::of(draft), digits(draft));
    let words: Vec<&str> = words.iter().collect();
    let in_words: Vec<f64> = numbers_in_words(&words).collect();
    let has_date = claims.iter().any(|claim| matches!(claim.mention.value, MentionValue::Date(_)));
    let fits = |number: f64| number == 0.0 || in_words.contains(&number) || (has_date && TIMESTAMPS.contains(&number));
    let is_reworded = |field: &in_json::JsonField| {
        let known = digits(&field.mention.text);
        (known.len() >= MIN_DIGITS && written.contains(&known))
            || (has_date && matches!(field.mention.value, MentionValue::Date(_)))
            || field.mention.figure().is_some_and(|it| fits(it.value()))
    };
    json.lengths.contains(&0) || json.fields.iter().any(is_reworded)
}

/// Whether the draft has something of the call's result that the question did not already hold. `None` if the result
/// has nothing to quote, like `{"ok": true}`. Only the values that `counts` are looked at.
pub fn uses(
    runs: &[Arc<Run>],
    call: &Call,
    draft: &str,
    claims: &[Claim],
    counts: &dyn Fn(&MentionValue) -> bool,
) -> Option<bool> {
    let (run, output) = (runs.last()?, call.output()?);
    let is_from_it = |claim: &Claim| match claim.source() {
        Some(Source::Result { run: position, step_index, .. }) if position + 1 == runs.len() => {
            run.call_at(*step_index).is_some_and(|source| source.fingerprint() == call.fingerprint())
        }
        _ => claim.support == Support::Misplaced,
    };
    let is_new = |claim: &Claim| counts(&claim.mention.value) && !was_given(call, &claim.mention);
    if claims.iter().any(|claim| is_from_it(claim) && is_new(claim)) {
        return Some(true);
    }
    let (text, has_values) = match in_json::contents(output) {
        Some(json) => (json.texts.join(" "), json.fields.iter().any(|field| !was_given(call, &field.mention))),
        None => (output.to_owned(), output.contains(|c: char| c.is_ascii_digit())),
    };
    let known = normalize(&format!("{} {}", run.question(), call.invocation().signature()));
    let (result, draft) = (Words::of(&text), normalize(draft));
    let distinctive: Vec<String> = result.iter().flat_map(stems).filter(|stem| !known.contains(stem)).collect();
    let is_quoted = distinctive.iter().any(|stem| draft.contains(stem));
    (has_values || distinctive.len() > 1 || is_quoted).then_some(is_quoted)
}

/// Gives the parts of a word that survive being put in a sentence. Scripts with no gaps between words give pairs of
/// characters.
fn stems(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.chars().collect();
    if letters.iter().any(|c| c.len_utf8() > 2) {
        return letters.windows(2).map(String::from_iter).collect();
    }
    let is_distinctive = letters.len() >= 4 && !word.contains(|c: char| c.is_ascii_digit());
    is_distinctive.then(|| letters.iter().take(letters.len().max(5) - 1).collect()).into_iter().collect()
}

/// Whether a figure belongs to a name, like the 50 of "SPF 50".
fn is_part_of_a_name(draft: &str, claim: &Claim) -> bool {
    draft.get(..claim.mention.span.start).and_then(|before| before.split_whitespace().next_back()).is_some_and(is_code)
}
