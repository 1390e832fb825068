//! Tells ids from words and figures by their shape.

use std::ops::Range;

use crate::text::name_words;

const MIN_CAPITALS: usize = 5;
/// An id with no letters needs this many digits, as a phone number has. With fewer, digits around a dash are more
/// likely a range.
const MIN_DIGITS: usize = 7;

/// Finds the place of each id in `text`, and of each long word in capitals, which may be one.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut start) = (Vec::new(), 0);
    // The backslash is Markdown's, before an underscore.
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-@.\\".contains(c);
    for piece in text.split_inclusive(|c| !is_part(c)) {
        let trimmed = piece.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let token = trimmed.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let first = start + piece.len() - trimmed.len();
        let is_capitals = token.len() >= MIN_CAPITALS && token.bytes().all(|letter| letter.is_ascii_uppercase());
        if is_id(token) || is_capitals {
            found.push(first..first + token.len());
        }
        start += piece.len();
    }
    found
}

/// Tells whether a field or parameter with this name holds an id, as `order_id` and `userUuid` do.
pub fn is_name_of_id(name: &str) -> bool {
    name_words(name).last().is_some_and(|word| matches!(word.as_str(), "id" | "ids" | "uuid"))
}

/// Tells whether a word has the shape of an id: letters with digits, an email address, or many digits around a dash.
pub fn is_id(token: &str) -> bool {
    let digits = token.bytes().filter(u8::is_ascii_digit).count();
    if token.contains(char::is_whitespace) {
        false
    } else if token.contains('@') {
        token.contains('.')
    } else if !token.contains(|c: char| c.is_ascii_alphabetic()) {
        digits >= MIN_DIGITS && token.trim_start_matches('-').contains('-')
    } else {
        digits > 0 && !is_figure_with_unit(token)
    }
}

/// Tells whether a word is only a number with a unit or an ending, such as "5kg", "3rd", "24-hour" or "22C".
fn is_figure_with_unit(token: &str) -> bool {
    let unit = token.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let is_word = unit.bytes().all(|letter| letter.is_ascii_lowercase() || letter == b'-');
    let is_short = unit.len() <= 3 || unit.starts_with('-');
    unit.len() < token.len() && ((is_word && is_short) || matches!(unit, "C" | "F" | "K" | "M" | "AM" | "PM" | "Z"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_told_from_words_figures_and_ranges() {
        for id in ["A-1002", "ch_3Mml", "ann@example.com", "555-123-4567"] {
            assert!(is_id(id), "{id}");
        }
        for other in ["order", "1002", "14-16", "5kg", "3rd", "24-hour", "22C", "A 1002", "@ann"] {
            assert!(!is_id(other), "{other}");
        }
    }

    #[test]
    fn ids_and_long_capitals_are_found_without_their_punctuation() {
        assert_eq!(find("(A-1002). USD URGENT"), [1..7, 14..20]);
    }

    #[test]
    fn a_name_is_that_of_an_id_by_its_last_word() {
        assert_eq!(
            ["order_id", "userUuid", "ids", "paid", "id_card"].map(is_name_of_id),
            [true, true, true, false, false]
        );
    }
}
