//! Finds the values in a JSON text, each with its place in the text and in the structure.

use std::borrow::Cow;
use std::ops::Range;

use serde::de::IgnoredAny;

use super::number_parser::{MEASURES, NumberMention};
use super::{Mention, MentionValue, is_code, values};
use crate::json::string_length;
use crate::text::{decimal, name_words};

/// One value that was found in a JSON text.
pub struct JsonField {
    /// The value, with its place in the whole JSON text.
    pub mention: Mention,
    /// The nearest key before the value.
    pub name: String,
    /// The byte at which its object starts. The fields of one record share it.
    pub record: usize,
}

/// Everything in a JSON text that an answer could draw on.
#[derive(Default)]
pub struct JsonContents {
    /// The figures, dates, ids and names, in the order written.
    pub fields: Vec<JsonField>,
    /// The number of items in each list.
    pub lengths: Vec<usize>,
    /// The keys of all its objects.
    pub keys: Vec<String>,
    /// The strings that are values.
    pub texts: Vec<String>,
}

/// A part of a JSON text that [`walk`] meets.
pub enum JsonToken<'a> {
    /// The walk has met a key, a string or a number.
    Scalar(Scalar<'a>),
    /// The walk has reached the end of a list.
    List {
        /// The number of items in the list.
        length: usize,
    },
}

/// A key, a string or a number that has not been decoded yet.
pub struct Scalar<'a> {
    /// Its text as it is written, with any quotes.
    written: &'a str,
    start: usize,
    /// The nearest key, as it is written.
    key: &'a str,
    is_key: bool,
    /// The byte at which its object starts.
    pub record: usize,
}

/// An object or list that is open.
#[derive(Clone, Copy, Default)]
struct Container<'a> {
    start: usize,
    key: &'a str,
    commas: usize,
}

/// Visits the parts of a JSON object or list in order, and copies none. It returns false, with nothing visited, for any
/// other text. serde_json gives no positions, so it only vouches for the syntax.
pub fn walk<'a>(text: &'a str, visit: &mut dyn FnMut(JsonToken<'a>)) -> bool {
    if !text.trim_start().starts_with(['{', '[']) || serde_json::from_str::<IgnoredAny>(text).is_err() {
        return false;
    }
    let (bytes, mut outer, mut inner, mut start) = (text.as_bytes(), Vec::new(), Container::default(), 0);
    while let Some(&byte) = bytes.get(start) {
        let mut end = start + 1;
        match byte {
            b'{' | b'[' => {
                outer.push(inner);
                inner = Container { start, commas: 0, ..inner };
            }
            b',' => inner.commas += 1,
            b'}' => inner = outer.pop().unwrap_or_default(),
            b']' => {
                let is_empty = bytes.get(inner.start + 1..start).unwrap_or_default().trim_ascii_start().is_empty();
                visit(JsonToken::List { length: if is_empty { 0 } else { inner.commas + 1 } });
                inner = outer.pop().unwrap_or_default();
            }
            b'"' | b'-' | b'0'..=b'9' => {
                if byte == b'"' {
                    end = start + string_length(text.get(start..).unwrap_or_default());
                }
                while matches!(bytes.get(end), Some(b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')) {
                    end += 1;
                }
                let written = text.get(start..end).unwrap_or_default();
                let is_key = matches!(bytes.get(end..).unwrap_or_default().trim_ascii_start(), [b':', ..]);
                if is_key {
                    inner.key = written;
                }
                visit(JsonToken::Scalar(Scalar { written, start, key: inner.key, is_key, record: inner.start }));
            }
            _ => {}
        }
        start = end;
    }
    true
}

/// Collects what a JSON object or list holds. It gives `None` for any other text.
pub fn contents(text: &str) -> Option<JsonContents> {
    let mut contents = JsonContents::default();
    let is_json = walk(text, &mut |token| match token {
        JsonToken::List { length } => contents.lengths.push(length),
        JsonToken::Scalar(scalar) => {
            let text = scalar.text();
            let field = |it| JsonField { mention: scalar.placed(it), name: scalar.name(), record: scalar.record };
            contents.fields.extend(scalar.values_in(&text, 0..text.len()).into_iter().map(field));
            if scalar.is_string() {
                if scalar.is_key { &mut contents.keys } else { &mut contents.texts }.push(text.into());
            }
        }
    });
    contents.spread_currency();
    is_json.then_some(contents)
}

impl<'a> Scalar<'a> {
    /// Tells whether this is a key or a string, and not a number.
    pub fn is_string(&self) -> bool {
        matches!(self.written.as_bytes(), [b'"', ..])
    }

    /// Gives a string's decoded text, or a number as it is written.
    pub fn text(&self) -> Cow<'a, str> {
        if self.is_string() { decoded(self.written) } else { self.written.into() }
    }

    /// Gives the nearest key before it, or its own text if it is a key.
    pub fn name(&self) -> String {
        decoded(self.key).into()
    }

    /// Finds the values in one `place` of its [`text`](Self::text), with their spans counted from the start of that
    /// place.
    pub fn values_in(&self, text: &str, place: Range<usize>) -> Vec<Mention> {
        match self.is_string() {
            true => values(text.get(place).unwrap_or_default()),
            false => number(text, self.key).into_iter().collect(),
        }
    }

    /// Moves a value of its text to its place in the JSON. Escapes shift the positions in a string, so a value in a
    /// string that has any stands for all of it.
    pub fn placed(&self, mention: Mention) -> Mention {
        let span = if self.is_string() && !self.written.contains('\\') {
            self.start + 1 + mention.span.start..self.start + 1 + mention.span.end
        } else {
            self.start..self.start + self.written.len()
        };
        Mention { span, ..mention }
    }
}

fn decoded(string: &str) -> Cow<'_, str> {
    match string.as_bytes().contains(&b'\\') {
        true => serde_json::from_str::<String>(string).unwrap_or_default().into(),
        false => string.get(1..string.len().saturating_sub(1)).unwrap_or_default().into(),
    }
}

impl JsonContents {
    /// Gives a result's amounts its currency, if it names just one in a field of its own.
    fn spread_currency(&mut self) {
        let mut codes = self.texts.iter().filter(|text| is_code(text));
        let Some(code) = codes.next().filter(|first| codes.all(|other| other == *first)) else { return };
        if !self.keys.iter().any(|key| name_words(key).iter().any(|word| word == "currency")) {
            return;
        }
        for field in &mut self.fields {
            if let MentionValue::Figure { unit: unit @ None, figure } = &mut field.mention.value
                && figure.measure.is_none()
            {
                *unit = Some(code.clone());
            }
        }
    }
}

/// Reads a JSON number, with the measure that its key ends in. `key` is as it is written, with its quotes.
fn number(token: &str, key: &str) -> Option<Mention> {
    let ends_in = |measure: &&str| {
        // Splitting a name into words is slow, and few names end in these letters at all.
        let ending = key.trim_end_matches(|c: char| !c.is_alphanumeric()).as_bytes().rchunks(measure.len()).next();
        ending.is_some_and(|it| it.eq_ignore_ascii_case(measure.as_bytes()))
            && name_words(key).last().is_some_and(|word| word == measure)
    };
    let (span, measure) = (0..token.len(), MEASURES.into_iter().find(ends_in));
    let figure =
        NumberMention { measure, ..NumberMention::exact(token.trim_start_matches('-'), span.clone(), decimal(token)?) };
    Some(Mention { text: token.into(), span, value: MentionValue::Figure { figure, unit: None } })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_object_or_a_list_has_contents() {
        for text in ["12", "\"a\"", "{\"a\": 1", "[1] and more"] {
            assert!(contents(text).is_none(), "{text}");
        }
    }

    #[test]
    fn each_value_has_its_key_its_record_and_its_place() {
        let text = r#"[{"id": "A-1002", "total": -4.5}, {"total": 7}]"#;
        let fields = contents(text).unwrap().fields;
        let found: Vec<_> =
            fields.iter().map(|it| (it.name.as_str(), text.get(it.mention.span.clone()).unwrap(), it.record)).collect();
        assert_eq!(found, [("id", "A-1002", 1), ("total", "-4.5", 1), ("total", "7", 34)]);
    }

    #[test]
    fn a_list_s_length_ignores_the_commas_inside_its_items() {
        assert_eq!(contents(r#"[[ ], ["a,b"], {"a": 1, "b": 2}]"#).unwrap().lengths, [0, 1, 3]);
    }

    #[test]
    fn the_one_currency_goes_with_each_amount_that_is_no_measure() {
        let fields = contents(r#"{"currency": "EUR", "total": 40, "weight_kg": 2}"#).unwrap().fields;
        let units: Vec<_> = fields.iter().map(|it| (it.mention.unit(), it.mention.figure().unwrap().measure)).collect();
        assert_eq!(units, [(Some("EUR"), None), (None, Some("kg"))]);
    }
}
