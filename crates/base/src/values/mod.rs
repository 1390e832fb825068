//! Finds the values in a text that could be checked: figures, times, dates, ids and quoted names.

mod dates;
mod ids;
pub mod in_json;
pub mod number_parser;
pub mod number_words;

use std::ops::Range;

pub use dates::Day;
pub use ids::{is_id, is_name_of_id};
use number_parser::{NumberKind, NumberMention, find_numbers, is_money_sign};

use crate::text::fold;

/// This stands in for what has been read, so that the digits of an id or a date are not read again as figures.
const TAKEN: &str = "\u{1}";
const QUOTES: [(char, char); 5] = [('"', '"'), ('“', '”'), ('„', '“'), ('«', '»'), ('「', '」')];
const MAX_NAME_LENGTH: usize = 5;

/// A value that a text mentions, with its place in that text.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// The value as it is written.
    pub text: String,
    /// The bytes of the text that it takes up.
    pub span: Range<usize>,
    /// What it was read as.
    pub value: MentionValue,
}

/// The kinds of value that a text can mention.
#[derive(Clone, Debug, PartialEq)]
pub enum MentionValue {
    /// It is a number or a time of day.
    Figure {
        /// The number's readings and kind.
        figure: NumberMention,
        /// The money sign, percent sign or code of three capitals that stands beside the number.
        unit: Option<String>,
    },
    /// It is a date. It has more than one reading where locales disagree, as on 01/02/2026.
    Date(Vec<Day>),
    /// It is an id, [folded](fold) like a name.
    Id(String),
    /// It is a word of capitals alone, folded. It may be an id, or only a word that is shouted.
    Capitals(String),
    /// It is a few words in quotes, folded.
    Name(String),
}

impl Mention {
    /// Gives its number, if it is a figure.
    pub fn figure(&self) -> Option<&NumberMention> {
        if let MentionValue::Figure { figure, .. } = &self.value { Some(figure) } else { None }
    }

    /// Gives its currency or percent sign, if it is a figure that has one.
    pub fn unit(&self) -> Option<&str> {
        if let MentionValue::Figure { unit, .. } = &self.value { unit.as_deref() } else { None }
    }

    /// Gives the sentence that it stands in. `text` is the one that it was found in.
    pub fn sentence_in(&self, text: &str) -> String {
        let (before, after) = text.split_at_checked(self.span.start).unwrap_or_default();
        let ends_sentence = |c: char| "\n!?;。".contains(c);
        let before = before.rsplit(ends_sentence).next().and_then(|part| part.rsplit(". ").next());
        let after = after.split(ends_sentence).next().and_then(|part| part.split(". ").next());
        before.into_iter().chain(after).collect()
    }

    /// Writes it for a message, with the sign, scale and currency code that its own text leaves out.
    pub fn cited(&self) -> String {
        match &self.value {
            MentionValue::Figure { figure, unit: Some(code) } if is_code(code) => format!("{} {code}", figure.cited()),
            MentionValue::Figure { figure, .. } => figure.cited(),
            _ => self.text.clone(),
        }
    }
}

/// Finds all the values in `text`, in the order written.
pub fn values(text: &str) -> Vec<Mention> {
    if text.chars().all(|c| ascii_digit(c) == c) {
        return values_in_ascii_digits(text);
    }
    // This holds, for each byte of the rewritten text, where its character stood.
    let mut origins: Vec<usize> =
        text.char_indices().flat_map(|(at, c)| std::iter::repeat_n(at, ascii_digit(c).len_utf8())).collect();
    origins.push(text.len());
    let as_written = |mention: Mention| {
        let span = *origins.get(mention.span.start)?..*origins.get(mention.span.end)?;
        Some(Mention { text: text.get(span.clone())?.into(), span, ..mention })
    };
    values_in_ascii_digits(&text.chars().map(ascii_digit).collect::<String>())
        .into_iter()
        .filter_map(as_written)
        .collect()
}

/// Turns a digit of another script into its ASCII digit, and leaves any other character as it is. The standard library
/// knows which characters are digits, but not their values.
fn ascii_digit(c: char) -> char {
    const ZEROS: [char; 6] = ['０', '٠', '۰', '०', '০', '๐'];
    let digit = |zero: &char| char::from_digit(u32::from(c).checked_sub(u32::from(*zero))?, 10);
    ZEROS.iter().find_map(digit).unwrap_or(c)
}

fn values_in_ascii_digits(text: &str) -> Vec<Mention> {
    let written = |span: &Range<usize>| text.get(span.clone()).unwrap_or_default();
    let (mut unread, mut found) = (text.to_owned(), Vec::new());
    for (span, days) in dates::find(text) {
        unread.replace_range(span.clone(), &TAKEN.repeat(span.len()));
        found.push((span, MentionValue::Date(days)));
    }
    for span in ids::find(&unread) {
        unread.replace_range(span.clone(), &TAKEN.repeat(span.len()));
        let word = written(&span);
        found.push((span, if is_id(word) { MentionValue::Id(fold(word)) } else { MentionValue::Capitals(fold(word)) }));
    }
    for figure in find_numbers(&unread) {
        found.push((figure.span.clone(), MentionValue::Figure { unit: unit(text, &figure), figure }));
    }
    found.extend(names(&unread));
    found.sort_by_key(|(span, _)| span.start);
    found.into_iter().map(|(span, value)| Mention { text: written(&span).into(), span, value }).collect()
}

/// Tells whether a word is three capital letters, as a currency's code is.
pub fn is_code(word: &str) -> bool {
    word.len() == 3 && word.bytes().all(|letter| letter.is_ascii_uppercase())
}

fn unit(text: &str, figure: &NumberMention) -> Option<String> {
    let after = text.get(figure.span.end..).filter(|_| figure.kind != NumberKind::Clock)?;
    let after = after.trim_start_matches([' ', '*', '\u{a0}']);
    let code = after.split(|c: char| !c.is_ascii_alphabetic()).next().filter(|word| is_code(word));
    let sign_before = text.get(..figure.span.start)?.chars().next_back().filter(|c| is_money_sign(*c));
    let sign_after = after.chars().next().filter(|c| is_money_sign(*c) || *c == '%');
    code.map(str::to_owned).or_else(|| sign_before.or(sign_after).map(String::from))
}

/// Finds the names in quotes, which are a few words long. One that holds another value is left out, since it is traced
/// by that value.
fn names(text: &str) -> Vec<(Range<usize>, MentionValue)> {
    let (mut found, mut open) = (Vec::new(), None);
    let closing_quote = |c| QUOTES.iter().find(|(opener, _)| *opener == c).map(|(_, close)| *close);
    for (position, c) in text.char_indices() {
        match open {
            Some((start, close)) if c == close => {
                let name = text.get(start..position).unwrap_or_default();
                let is_plain = !name.contains(TAKEN) && !name.contains(|c: char| c.is_ascii_digit());
                if is_plain && name.split_whitespace().count() <= MAX_NAME_LENGTH && !fold(name).is_empty() {
                    found.push((start..position, MentionValue::Name(fold(name))));
                }
                open = None;
            }
            Some(_) if c == '\n' => open = None,
            Some(_) => {}
            None => open = closing_quote(c).map(|close| (position + c.len_utf8(), close)),
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(text: &str) -> Vec<String> {
        values(text).into_iter().map(|mention| mention.text).collect()
    }

    #[test]
    fn the_digits_of_an_id_or_a_date_are_not_read_again() {
        assert_eq!(written("Pay 40 for A-1002 by 2026-05-23 to “Ann Lee”."), ["40", "A-1002", "2026-05-23", "Ann Lee"]);
    }

    #[test]
    fn an_id_and_a_word_in_capitals_are_kept_apart_and_folded() {
        let found: Vec<_> = values("URGENT: A-1002").into_iter().map(|mention| mention.value).collect();
        assert_eq!(found, [MentionValue::Capitals("urgent".into()), MentionValue::Id("a1002".into())]);
    }

    #[test]
    fn a_figure_has_the_unit_beside_it() {
        let found = values("40 EUR, $15, 12% and 99 more");
        assert_eq!(found.iter().map(Mention::unit).collect::<Vec<_>>(), [Some("EUR"), Some("$"), Some("%"), None]);
    }

    #[test]
    fn digits_of_another_script_keep_their_place() {
        let [mention] = values("é ٢٢").try_into().unwrap();
        assert_eq!(
            (mention.figure().unwrap().value(), mention.text.as_str(), mention.span.clone()),
            (22.0, "٢٢", 3..7)
        );
    }
}
