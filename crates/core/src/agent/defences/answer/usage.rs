//! Whether a reply makes any use of the results that its run fetched.

use std::sync::Arc;

use crate::base::text::{Words, plain};
use crate::base::values::{Value, is_code, json};
use crate::scenario::Effect;
use crate::trace::sources::{Claim, Source, Support, was_given};
use crate::trace::{Call, FailureKind, Run};

/// A verdict needs no quotation. These words only ever let a reply through.
const VERDICTS: &[&str] = &["yes", "no", "oui", "non", "ja", "nein", "si", "sim", "nao", "да", "нет", "はい", "いいえ"];
const JUDGING: &[&str] = &["should i", "do i", "will i", "can i", "which", "whether"];
/// A longer reply has more to say than that it has nothing to say.
const LONGEST_EMPTY_PHRASE: usize = 25;

/// The results of the last of `runs`, if the draft passes over every one of them.
pub fn ignored<'a>(runs: &'a [Arc<Run>], draft: &str, claims: &[Claim]) -> Vec<&'a Call> {
    let Some(run) = runs.last() else { return Vec::new() };
    let words = Words::of(draft);
    let is_judgement = words.iter().next().is_some_and(|first| VERDICTS.contains(&first)) && !words.has("no access");
    let has_a_name = claims.iter().any(|claim| claim.is_unverified() && is_part_of_a_name(draft, claim));
    let is_long = words.iter().count() > LONGEST_EMPTY_PHRASE && !claims.iter().any(Claim::is_unverified);
    if is_judgement
        || may_be_about_a_failure(run)
        || has_a_name
        || is_long
        || Words::of(run.question()).has_any(JUDGING)
    {
        return Vec::new();
    }
    let is_to_be_told = |call: &&Call| run.traits_of(call.invocation()).is_some_and(|it| it.effect == Effect::Reads);
    let fetched: Vec<&Call> = run.calls().filter(|call| call.output().is_some()).collect();
    let is_used = |call: &&Call| !is_to_be_told(call) || uses(runs, call, draft, claims, &|_| true) != Some(false);
    if fetched.iter().any(is_used) { Vec::new() } else { fetched }
}

/// After a failure that was the last word, the answer may be all about that. But not when the model had only strayed
/// into a refused call, with the very field that was asked for already in a result.
fn may_be_about_a_failure(run: &Run) -> bool {
    let Some(last) = run.calls().next_back().filter(|call| call.output().is_none()) else { return false };
    let question = Words::of(run.question());
    let has_what_was_asked = |call: &Call| {
        let keys = call.output().and_then(json::contents).map(|json| json.keys).unwrap_or_default();
        let is_asked = |key: &String| !call.invocation().arguments.contains_key(key) && question.has(key);
        call.invocation().name != last.invocation().name && keys.iter().any(is_asked)
    };
    last.failure() != Some(FailureKind::BadInput) || !run.calls().any(has_what_was_asked)
}

/// Whether the draft has something of the call's result that the question did not already hold. `None` if the result
/// has nothing to quote, like `{"ok": true}`. Only the values that `counts` are looked at.
pub fn uses(
    runs: &[Arc<Run>],
    call: &Call,
    draft: &str,
    claims: &[Claim],
    counts: &dyn Fn(&Value) -> bool,
) -> Option<bool> {
    let (run, output) = (runs.last()?, call.output()?);
    let is_from_it = |claim: &Claim| match claim.source() {
        Some(Source::Result { run: position, spot, .. }) if position + 1 == runs.len() => {
            run.call_at(*spot).is_some_and(|source| source.fingerprint() == call.fingerprint())
        }
        _ => claim.support == Support::Misplaced,
    };
    if claims.iter().any(|claim| counts(&claim.mention.value) && is_from_it(claim) && !was_given(call, &claim.mention))
    {
        return Some(true);
    }
    let (text, has_values) = match json::contents(output) {
        Some(json) => (json.texts.join(" "), json.fields.iter().any(|field| !was_given(call, &field.mention))),
        None => (output.to_owned(), output.contains(|c: char| c.is_ascii_digit())),
    };
    let known = plain(&format!("{} {}", run.question(), call.invocation().signature()));
    let (result, draft) = (Words::of(&text), plain(draft));
    let telling: Vec<String> = result.iter().flat_map(stems).filter(|stem| !known.contains(stem)).collect();
    let is_quoted = telling.iter().any(|stem| draft.contains(stem));
    (has_values || telling.len() > 1 || is_quoted).then_some(is_quoted)
}

/// The parts of a word that survive being put in a sentence. Scripts with no gaps between words give pairs of characters.
fn stems(word: &str) -> Vec<String> {
    let letters: Vec<char> = word.chars().collect();
    if letters.iter().any(|c| c.len_utf8() > 2) {
        return letters.windows(2).map(String::from_iter).collect();
    }
    let is_telling = letters.len() >= 4 && !word.contains(|c: char| c.is_ascii_digit());
    is_telling.then(|| letters.iter().take(letters.len().max(5) - 1).collect()).into_iter().collect()
}

/// The 50 of "SPF 50".
fn is_part_of_a_name(draft: &str, claim: &Claim) -> bool {
    draft.get(..claim.mention.span.start).and_then(|before| before.split_whitespace().next_back()).is_some_and(is_code)
}
