//! Finds an answer's values in the results that were too long to read in full.

use std::collections::BTreeSet;
use std::ops::Range;

use rebound_base::text::fold;
use rebound_base::values::in_json::JsonToken;
use rebound_base::values::{Mention, MentionValue, in_json, values};

use super::prefilter::Prefilter;
use super::states;

/// How many places are read for one value, and for all of them, before the search gives up and leaves them unverified.
const MAX_TRIES: usize = 100;
const MAX_TRIES_IN_ALL: usize = 1500;
/// Once a figure is known to round from a result, so many more places are read in the hope of the exact one.
const TRIES_FOR_EXACT: usize = 3;
/// How many bytes on each side of a cue are read, beyond the length of the value itself.
const MARGIN: usize = 32;

/// What a search found in one result.
#[derive(Default)]
pub struct Found {
    /// Each value, with its key and its record if the result is JSON.
    pub values: Vec<(Mention, Option<(String, usize)>)>,
    /// The names that it has, folded.
    pub names: Vec<String>,
    /// How many items its lists have.
    pub lengths: BTreeSet<usize>,
}

/// A search for some values, which goes through one result after another.
pub struct LongResultSearch<'a> {
    cues: Prefilter,
    tries: Tries<'a>,
}

struct Tries<'a> {
    /// Each value, and how many more places may be read for it.
    wanted: Vec<(&'a Mention, usize)>,
    left: usize,
}

impl<'a> LongResultSearch<'a> {
    /// Starts a search for these values.
    pub fn new(wanted: Vec<&'a Mention>) -> Self {
        let cues = Prefilter::of(&wanted);
        let wanted = wanted.into_iter().map(|mention| (mention, MAX_TRIES)).collect();
        Self { cues, tries: Tries { wanted, left: MAX_TRIES_IN_ALL } }
    }

    /// Whether every value has been found or given up on.
    pub fn is_over(&self) -> bool {
        self.tries.left == 0 || self.tries.wanted.iter().all(|(_, tries)| *tries == 0)
    }

    /// Searches one result for the values that are still wanted.
    pub fn in_result(&mut self, text: &str) -> Found {
        let (Self { cues, tries }, mut found) = (self, Found::default());
        let is_json = in_json::walk(text, &mut |token| match token {
            JsonToken::List { length } => drop(found.lengths.insert(length)),
            JsonToken::Scalar(scalar) => {
                let inner = scalar.text();
                cues.scan(&inner, &mut |value, cue| {
                    let read = |place: Range<usize>| scalar.values_in(&inner, place);
                    let new = tries.read(value, &inner, cue, &read, &mut found.names);
                    let with_field = |mention| (scalar.placed(mention), Some((scalar.name(), scalar.record)));
                    found.values.extend(new.into_iter().map(with_field));
                });
            }
        });
        if !is_json {
            cues.scan(text, &mut |value, cue| {
                let read = |place: Range<usize>| values(text.get(place).unwrap_or_default());
                let new = tries.read(value, text, cue, &read, &mut found.names);
                found.values.extend(new.into_iter().map(|mention| (mention, None)));
            });
        }
        found
    }
}

impl Tries<'_> {
    /// Gives the values that stand on `cue` in `text`. Those beside it are left out, since the edge of the place may
    /// cut them.
    fn read(
        &mut self,
        value: usize,
        text: &str,
        cue: Range<usize>,
        values_in: &dyn Fn(Range<usize>) -> Vec<Mention>,
        names: &mut Vec<String>,
    ) -> Vec<Mention> {
        let Some((wanted, tries)) = self.wanted.get_mut(value).filter(|(_, tries)| *tries > 0 && self.left > 0) else {
            return Vec::new();
        };
        (*tries, self.left) = (*tries - 1, self.left - 1);
        let margin = MARGIN + wanted.text.len();
        let place =
            text.floor_char_boundary(cue.start.saturating_sub(margin))..text.ceil_char_boundary(cue.end + margin);
        if let MentionValue::Name(name) | MentionValue::Capitals(name) = &wanted.value
            && fold(text.get(place.clone()).unwrap_or_default()).contains(name)
        {
            names.push(name.clone());
            *tries = 0;
        }
        let moved = |it: Mention| Mention { span: it.span.start + place.start..it.span.end + place.start, ..it };
        let is_on_cue = |it: &Mention| it.span.start < cue.end && cue.start < it.span.end;
        let read: Vec<Mention> = values_in(place.clone()).into_iter().map(moved).filter(is_on_cue).collect();
        if let Some(stating) = read.iter().find(|known| states(wanted, known)) {
            let size = |mention: &Mention| mention.figure().map(|figure| figure.value());
            *tries = if size(wanted) == size(stating) { 0 } else { TRIES_FOR_EXACT.min(*tries) };
        }
        read
    }
}
