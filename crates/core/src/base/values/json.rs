//! The values in a JSON text, each with its place in the text and in the structure.

use serde::de::IgnoredAny;

use super::{Mention, Value, is_code, values};
use crate::base::figures::{Figure, MEASURES};
use crate::base::text::{decimal, name_words};

pub struct Field {
    pub mention: Mention,
    /// The nearest key.
    pub name: String,
    /// Where its object starts. Fields of one record share it.
    pub record: usize,
}

#[derive(Default)]
pub struct Contents {
    pub fields: Vec<Field>,
    /// How many items each list has.
    pub lengths: Vec<usize>,
    pub keys: Vec<String>,
    /// The strings that are values.
    pub texts: Vec<String>,
}

/// An object or list that is open.
#[derive(Default)]
struct Open {
    start: usize,
    key: String,
    commas: usize,
}

/// `None` unless `text` is a JSON object or list. serde_json gives no positions, so it only vouches for the syntax.
pub fn contents(text: &str) -> Option<Contents> {
    serde_json::from_str::<IgnoredAny>(text).ok().filter(|_| text.trim_start().starts_with(['{', '[']))?;
    let (mut contents, mut open, mut start) = (Contents::default(), vec![Open::default()], 0);
    while let Some(rest) = text.get(start..).filter(|rest| !rest.is_empty()) {
        let token = rest.get(..token_length(rest))?;
        let inner = open.last_mut()?;
        let mut mentions = Vec::new();
        match token {
            "{" | "[" => {
                let key = inner.key.clone();
                open.push(Open { start, key, commas: 0 });
            }
            "," => inner.commas += 1,
            "}" | "]" => {
                let closed = open.pop()?;
                let is_empty = text.get(closed.start + 1..start)?.trim().is_empty();
                contents.lengths.extend((token == "]").then_some(if is_empty { 0 } else { closed.commas + 1 }));
            }
            _ if token.starts_with('"') => {
                let string: String = serde_json::from_str(token).unwrap_or_default();
                mentions = in_string(&string, token, start);
                if rest.get(token.len()..)?.trim_start().starts_with(':') {
                    inner.key.clone_from(&string);
                    contents.keys.push(string);
                } else {
                    contents.texts.push(string);
                }
            }
            _ => mentions.extend(number(token, start, &inner.key)),
        }
        let inner = open.last()?;
        contents.fields.extend(mentions.into_iter().map(|mention| Field {
            mention,
            name: inner.key.clone(),
            record: inner.start,
        }));
        start += token.len();
    }
    contents.spread_currency();
    Some(contents)
}

impl Contents {
    /// A result that names one currency in a field of its own has its amounts in that.
    fn spread_currency(&mut self) {
        let mut codes = self.texts.iter().filter(|text| is_code(text));
        let Some(code) = codes.next().filter(|first| codes.all(|other| other == *first)) else { return };
        if !self.keys.iter().any(|key| name_words(key).iter().any(|word| word == "currency")) {
            return;
        }
        for field in &mut self.fields {
            if let Value::Figure { unit: unit @ None, figure } = &mut field.mention.value
                && figure.measure.is_none()
            {
                *unit = Some(code.clone());
            }
        }
    }
}

fn token_length(rest: &str) -> usize {
    if !rest.starts_with('"') {
        return rest.find(|c: char| !(c.is_ascii_alphanumeric() || "+-.".contains(c))).unwrap_or(rest.len()).max(1);
    }
    let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
    strings.next();
    strings.byte_offset().max(1)
}

/// Escapes shift the positions in a string, so then each value stands for all of it.
fn in_string(string: &str, token: &str, start: usize) -> Vec<Mention> {
    let moved = |mention: Mention| {
        let span = if token.contains('\\') {
            start..start + token.len()
        } else {
            start + 1 + mention.span.start..start + 1 + mention.span.end
        };
        Mention { span, ..mention }
    };
    values(string).into_iter().map(moved).collect()
}

fn number(token: &str, start: usize, key: &str) -> Option<Mention> {
    let span = start..start + token.len();
    let last_word = name_words(key).pop();
    let measure = MEASURES.into_iter().find(|measure| last_word.as_deref() == Some(measure));
    let figure = Figure { measure, ..Figure::exact(token.trim_start_matches('-'), span.clone(), decimal(token)?) };
    Some(Mention { text: token.into(), span, value: Value::Figure { figure, unit: None } })
}
