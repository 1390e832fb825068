//! Splits a text into the words, numbers, times and dates that grading compares. Numbers and times are read by the same
//! parser as in the answer check, so both know the same spellings.

use rebound_base::distinct;
use rebound_base::text::{decimal, normalize};
use rebound_base::values::number_parser::{NumberKind, NumberMention, find_numbers, is_money_sign, numeral_length};
use rebound_core::wording::amounts::tidy;

/// One piece of an answer or a pattern.
#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// It is a word in lower case. In a script with no gaps between words, it is one character.
    Word(String),
    /// It is a number with its sign and scale. It has several values where locales disagree, the English one first.
    Number(Vec<f64>),
    /// It is a time of day, in minutes from midnight.
    Time(u32),
    /// It is a date in digits, as written. Its parts do not count as numbers.
    Date(String),
    /// It is any other character, white space aside.
    Sign(char),
}

/// Splits a text into tokens, after evening out its case, accents, contractions and Markdown emphasis.
pub fn tokens(text: &str) -> Vec<Token> {
    split(text, |number| match number.kind {
        NumberKind::Clock => vec![Token::Time(number.value() as u32)],
        _ => vec![value_of(number)],
    })
}

/// Does the same, but keeps a scale word and the parts of a time as tokens of their own.
pub fn numerals_apart(text: &str) -> Vec<Token> {
    split(text, |number| match number.text.split_at_checked(numeral_length(&number.text)) {
        Some((_, "")) | None => vec![value_of(number)],
        Some(_) if number.kind == NumberKind::Clock => plain(&number.text),
        Some((_, scale)) => [vec![value_of(number)], plain(scale)].concat(),
    })
}

fn value_of(number: &NumberMention) -> Token {
    Token::Number(distinct(number.values().map(tidy)))
}

fn split(text: &str, read: fn(&NumberMention) -> Vec<Token>) -> Vec<Token> {
    let spellings =
        [("cannot", "can not"), ("can't", "can not"), ("n't", " not"), ("*", ""), ("`", ""), ("℃", "°c"), ("℉", "°f")];
    let text = spellings.into_iter().fold(normalize(text), |text, (from, to)| text.replace(from, to));
    let (mut found, mut start) = (Vec::new(), 0);
    for number in find_numbers(&text) {
        let (Some(before), Some(rest)) = (text.get(start..number.span.start), text.get(number.span.start..)) else {
            continue;
        };
        found.extend(plain(before));
        if let Some(date) = date_at(rest) {
            found.push(Token::Date(date.into()));
            start = number.span.start + date.len();
            continue;
        }
        if number.value() < 0.0 {
            drop_minus(&mut found);
        }
        found.extend(read(&number));
        start = number.span.end;
    }
    found.extend(plain(text.get(start..).unwrap_or_default()));
    found
}

/// Removes the minus sign before a negative number, which is part of its value. A money sign may stand between them.
fn drop_minus(before: &mut Vec<Token>) {
    let is_money = matches!(before.last(), Some(Token::Sign(sign)) if is_money_sign(*sign));
    let position = before.len().saturating_sub(1 + usize::from(is_money));
    match before.get(position) {
        Some(Token::Sign('-' | '−' | '–')) => drop(before.remove(position)),
        Some(Token::Word(word)) if word == "minus" => drop(before.remove(position)),
        _ => {}
    }
}

/// Splits a text into words, runs of digits and signs.
fn plain(text: &str) -> Vec<Token> {
    let characters: Vec<char> = text.chars().collect();
    let are_one = |a: &char, b: &char| (is_letter(*a) && is_letter(*b)) || (a.is_ascii_digit() && b.is_ascii_digit());
    let token = |piece: &[char]| match *piece.first()? {
        first if first.is_whitespace() => None,
        first if first.is_ascii_digit() => Some(Token::Number(vec![decimal(&String::from_iter(piece))?])),
        first if first.is_alphabetic() => Some(Token::Word(String::from_iter(piece))),
        first => Some(Token::Sign(first)),
    };
    characters.chunk_by(are_one).filter_map(token).collect()
}

/// Tells whether `c` is a letter of a script that has gaps between its words. The scripts without gaps have no case,
/// and lie beyond the first 2,048 characters.
fn is_letter(c: char) -> bool {
    c.is_alphabetic() && (c.is_lowercase() || c.len_utf8() < 3)
}

/// Gives the date in digits that `text` starts with, such as 2026-12-22 or 22/12/26.
fn date_at(text: &str) -> Option<&str> {
    let mark = text.chars().find(|c| !c.is_ascii_digit()).filter(|mark| "-/.".contains(*mark))?;
    let date = text.split(|c: char| !c.is_ascii_digit() && c != mark).next()?.trim_end_matches(mark);
    let sizes: Vec<usize> = date.split(mark).map(str::len).collect();
    matches!(sizes.as_slice(), [4, 1..=2, 1..=2] | [1..=2, 1..=2, 2 | 4]).then_some(date)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(value: f64) -> Token {
        Token::Number(vec![value])
    }

    #[test]
    fn a_value_is_one_token_however_it_is_written() {
        for (text, token) in [
            ("1,234.50", number(1234.5)),
            ("1,23,456", number(123_456.0)),
            ("3,5", number(3.5)),
            ("minus 5", number(-5.0)),
            ("9:05 p.m.", Token::Time(21 * 60 + 5)),
            ("12:00:30 AM", Token::Time(0)),
            ("2026-12-22", Token::Date("2026-12-22".into())),
            ("**São**", Token::Word("sao".into())),
        ] {
            assert_eq!(tokens(text), [token], "{text}");
        }
    }

    #[test]
    fn a_dash_between_numbers_is_no_minus() {
        assert_eq!(tokens("14-16"), [number(14.0), Token::Sign('-'), number(16.0)]);
    }

    #[test]
    fn contractions_are_spelt_out_and_a_script_without_gaps_is_split() {
        assert_eq!([tokens("can’t"), tokens("Cannot")], [tokens("can not"), tokens("can not")]);
        assert_eq!(tokens("東京"), [Token::Word("東".into()), Token::Word("京".into())]);
    }
}
