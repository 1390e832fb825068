//! Splits a text into the words, numbers, times and dates that grading compares.

use rebound_base::text::{decimal, normalize};
use rebound_base::values::number_parser::is_money_sign;

/// One piece of an answer or a pattern.
#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    /// It is a word in lower case. In a script with no gaps between words, it is one character.
    Word(String),
    /// It is a number with its sign, however its digits were grouped.
    Number(f64),
    /// It is a time of day, in minutes from midnight.
    Time(u32),
    /// It is a date in digits, as written. Its parts do not count as numbers.
    Date(String),
    /// It is any other character, white space aside.
    Sign(char),
}

/// Splits a text into tokens, after evening out its case, accents, contractions and Markdown emphasis.
pub fn tokens(text: &str) -> Vec<Token> {
    let spellings = [
        ("a.m.", "am"),
        ("p.m.", "pm"),
        ("cannot", "can not"),
        ("can't", "can not"),
        ("n't", " not"),
        ("*", ""),
        ("`", ""),
        ("−", "-"),
        ("minus ", "-"),
        ("℃", "°c"),
        ("℉", "°f"),
    ];
    let text = spellings.into_iter().fold(normalize(text), |text, (from, to)| text.replace(from, to));
    let characters: Vec<char> = text.chars().collect();
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some((before, rest @ [first, ..])) = characters.split_at_checked(position) {
        let (length, token) = match first {
            _ if first.is_ascii_digit() => date(rest).or_else(|| time(rest)).unwrap_or_else(|| number(before, rest)),
            _ if is_letter(first) => word(rest),
            _ if first.is_alphabetic() => (1, Token::Word(first.to_string())),
            _ => (1, Token::Sign(*first)),
        };
        let leads_to_digit = || rest.iter().skip(1).find(|c| !is_money_sign(**c)).is_some_and(char::is_ascii_digit);
        let is_minus = ends_with_minus(characters.get(..=position).unwrap_or_default()) && leads_to_digit();
        if !first.is_whitespace() && !is_minus {
            found.push(token);
        }
        position += length;
    }
    found
}

/// Tells whether `c` is a letter of a script that has gaps between its words. The scripts without gaps have no case,
/// and lie beyond the first 2,048 characters.
fn is_letter(c: &char) -> bool {
    c.is_alphabetic() && (c.is_lowercase() || c.len_utf8() < 3)
}

fn word(text: &[char]) -> (usize, Token) {
    let word: String = text.iter().take_while(|c| is_letter(c)).collect();
    (word.chars().count(), Token::Word(word))
}

fn digits(text: &[char]) -> usize {
    text.iter().take_while(|c| c.is_ascii_digit()).count()
}

fn after(text: &[char], length: usize) -> &[char] {
    text.get(length..).unwrap_or_default()
}

/// Gives the length of `mark` and the digits behind it, if their number is one of `sizes`.
fn group(text: &[char], mark: char, sizes: &[usize]) -> Option<usize> {
    let size = digits(text.strip_prefix(&[mark])?);
    sizes.contains(&size).then_some(1 + size)
}

fn date(text: &[char]) -> Option<(usize, Token)> {
    let first = digits(text);
    let mark = text.get(first).copied().filter(|mark| "-/.".contains(*mark))?;
    let second = first + group(after(text, first), mark, &[1, 2])?;
    let length = second + group(after(text, second), mark, if first == 4 { &[1, 2] } else { &[2, 4] })?;
    Some((length, Token::Date(text.iter().take(length).collect())))
}

fn time(text: &[char]) -> Option<(usize, Token)> {
    let hour_digits = Some(digits(text)).filter(|digits| *digits <= 2)?;
    let mut length = hour_digits + group(after(text, hour_digits), ':', &[2])?;
    let part = |start, size| after(text, start).iter().take(size).collect::<String>().parse::<u32>().ok();
    let (mut hour, minute) = (part(0, hour_digits)?, part(hour_digits + 1, 2)?);
    length += group(after(text, length), ':', &[2]).unwrap_or(0);
    let gap = usize::from(text.get(length).is_some_and(|c| c.is_whitespace()));
    if let (size, Token::Word(half)) = word(after(text, length + gap))
        && (half == "am" || half == "pm")
    {
        hour = if hour > 12 { hour } else { hour % 12 + if half == "pm" { 12 } else { 0 } };
        length += gap + size;
    }
    Some((length, Token::Time(hour * 60 + minute)))
}

/// Reads a number, and gives its length too. A comma before three digits groups thousands, and before one or two it is
/// a decimal comma.
fn number(before: &[char], text: &[char]) -> (usize, Token) {
    let mut whole = digits(text);
    while let Some(more) = group(after(text, whole), ',', &[3]).or_else(|| lakh(after(text, whole))) {
        whole += more;
    }
    let point = after(text, whole).strip_prefix(&['.']).map(digits).filter(|digits| *digits > 0);
    let fraction = point.map(|digits| digits + 1).or_else(|| group(after(text, whole), ',', &[1, 2])).unwrap_or(0);
    let only_digits = |part: &[char], size| part.iter().take(size).filter(|c| c.is_ascii_digit()).collect::<String>();
    let written = format!("{}.{}0", only_digits(text, whole), only_digits(after(text, whole), fraction));
    let before = before.split_last().filter(|(last, _)| is_money_sign(**last)).map_or(before, |(_, earlier)| earlier);
    let sign = if ends_with_minus(before) { -1.0 } else { 1.0 };
    (whole + fraction, Token::Number(sign * decimal(&written).unwrap_or(f64::MAX)))
}

/// Gives the length of a group of two digits that another group follows, such as the ",23" of "1,23,456".
fn lakh(text: &[char]) -> Option<usize> {
    group(text, ',', &[2]).filter(|length| group(after(text, *length), ',', &[2, 3]).is_some())
}

/// Tells whether `text` ends in a minus sign. After a letter or a digit, a dash joins or spans instead.
fn ends_with_minus(text: &[char]) -> bool {
    let Some(earlier) = text.strip_suffix(&['-']) else { return false };
    !earlier.last().is_some_and(|c| c.is_ascii_alphanumeric() || "%°-".contains(*c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_one_token_however_it_is_written() {
        for (text, token) in [
            ("1,234.50", Token::Number(1234.5)),
            ("1,23,456", Token::Number(123_456.0)),
            ("3,5", Token::Number(3.5)),
            ("minus 5", Token::Number(-5.0)),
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
        assert_eq!(tokens("14-16"), [Token::Number(14.0), Token::Sign('-'), Token::Number(16.0)]);
    }

    #[test]
    fn contractions_are_spelt_out_and_a_script_without_gaps_is_split() {
        assert_eq!([tokens("can’t"), tokens("Cannot")], [tokens("can not"), tokens("can not")]);
        assert_eq!(tokens("東京"), [Token::Word("東".into()), Token::Word("京".into())]);
    }
}
