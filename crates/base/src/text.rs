//! Compares names and words, and writes lists, counts and numbers in plain English.

#[cfg(target_arch = "wasm32")]
static DECOMPOSE: std::sync::OnceLock<fn(&str) -> String> = std::sync::OnceLock::new();

/// Lends this crate the host's Unicode NFD, which spares the page a download of the tables.
#[cfg(target_arch = "wasm32")]
pub fn decompose_with(nfd: fn(&str) -> String) {
    DECOMPOSE.get_or_init(|| nfd);
}

#[cfg(target_arch = "wasm32")]
fn decomposed(text: &str) -> String {
    DECOMPOSE.get().map_or_else(|| text.to_owned(), |nfd| nfd(text))
}

#[cfg(not(target_arch = "wasm32"))]
fn decomposed(text: &str) -> String {
    unicode_normalization::UnicodeNormalization::nfd(text).collect()
}

/// Puts a text in lower case, removes its accents and straightens its apostrophes.
pub fn normalize(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let straight_apostrophe = |c| if c == '’' { '\'' } else { c };
    decomposed(text).chars().filter(|c| !is_accent(c)).flat_map(char::to_lowercase).map(straight_apostrophe).collect()
}

/// Reduces a name to its letters and digits, so that `Crème-Brûlée` equals `creme brulee`.
pub fn fold(name: &str) -> String {
    normalize(name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A text that is prepared for finding whole words and phrases in it.
pub struct Words(String);

impl Words {
    /// Splits a text into its words, without case, accents or punctuation. "Don't" becomes "do not".
    pub fn of(text: &str) -> Self {
        let plain = normalize(text).replace("n't", " not");
        let words: Vec<&str> = plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        Self(format!(" {} ", words.join(" ")))
    }

    /// Tells whether the words of `phrase` stand in the text, whole and in a row. A phrase with no words never does.
    pub fn has(&self, phrase: &str) -> bool {
        let phrase = Self::of(phrase).0;
        !phrase.trim().is_empty() && self.0.contains(&phrase)
    }

    /// Tells whether the text [has](Self::has) at least one of these phrases.
    pub fn has_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.has(phrase))
    }

    /// Goes through the words in the order written.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_whitespace()
    }
}

/// Gives the same answer as `Words::of(text).has(phrase)`, but is quick in a long text if the phrase has digits, as an
/// id does.
pub fn has_phrase(text: &str, phrase: &str) -> bool {
    /// A phrase may take up this many bytes around its digits in the text, beyond its own length.
    const MARGIN: usize = 64;
    let digits = phrase.split(|c: char| !c.is_ascii_digit()).max_by_key(|digits| digits.len()).unwrap_or_default();
    if digits.is_empty() {
        return Words::of(text).has(phrase);
    }
    let is_digit = |position: usize| text.as_bytes().get(position).is_some_and(u8::is_ascii_digit);
    let mut whole =
        text.match_indices(digits).filter(|(at, _)| !is_digit(at.wrapping_sub(1)) && !is_digit(at + digits.len()));
    whole.any(|(at, _)| {
        let reach = MARGIN + 2 * phrase.len();
        let (start, end) = (text.floor_char_boundary(at.saturating_sub(reach)), text.ceil_char_boundary(at + reach));
        // A word that the edge may have cut in two is left out.
        let near = text.get(start..end).unwrap_or_default();
        let near = if start > 0 { near.trim_start_matches(char::is_alphanumeric) } else { near };
        Words::of(if end < text.len() { near.trim_end_matches(char::is_alphanumeric) } else { near }).has(phrase)
    })
}

/// Finds the smallest edit distance from `name` to any candidate, and all the candidates at that distance.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<(usize, Vec<&'a str>)> {
    let name = fold(&clip(name, 80));
    let scored: Vec<_> = candidates.into_iter().map(|it| (strsim::osa_distance(&name, &fold(it)), it)).collect();
    let least = scored.iter().map(|(distance, _)| *distance).min()?;
    Some((least, scored.into_iter().filter(|(distance, _)| *distance == least).map(|(_, it)| it).collect()))
}

/// Gives `text` from this byte on, or nothing if no character starts there.
pub(crate) fn tail(text: &str, position: usize) -> &str {
    text.get(position..).unwrap_or_default()
}

/// Keeps at most `limit` characters, and adds an ellipsis if any were left out.
pub fn clip(text: &str, limit: usize) -> String {
    let mut characters = text.chars();
    let mut kept: String = characters.by_ref().take(limit).collect();
    kept.extend(characters.next().map(|_| '…'));
    kept
}

/// Makes text from outside safe to cite in a message: short, in quotes and on one line.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(clip(text, 80)).to_string()
}

/// Joins items as a sentence does: "a", "a and b", "a, b and c".
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.as_ref().to_owned()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Writes a number with its noun in the singular or the plural: "1 call", "2 calls".
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// Writes a non-negative number with commas between its thousands.
pub fn thousands(number: impl ToString) -> String {
    let text = number.to_string();
    let whole = text.find('.').unwrap_or(text.len());
    let mut grouped = String::new();
    for (position, digit) in text.chars().enumerate() {
        if position > 0 && position < whole && (whole - position).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// Reads a finite number. It is read as JSON, since the standard library's parser would add 13 KB to the download.
pub fn decimal(text: &str) -> Option<f64> {
    let (sign, digits) =
        text.strip_prefix('-').map_or((1.0, text.strip_prefix('+').unwrap_or(text)), |digits| (-1.0, digits));
    if !digits.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    // JSON wants no leading zero, and a digit on each side of the point.
    let digits = digits.strip_suffix('.').unwrap_or(digits).trim_start_matches('0');
    let zero = if digits.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    serde_json::from_str::<f64>(&format!("{zero}{digits}")).ok().map(|number| sign * number)
}

/// Writes a share from 0 to 1 as the nearest whole percentage.
pub fn percent(share: f64) -> String {
    format!("{}%", (share * 100.0).round())
}

/// Splits a name in code into its lower-case words, so that `findRoom` and `find_room` have the same.
pub fn name_words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars().take(200) {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(c);
        after_lower = c.is_lowercase();
    }
    Words::of(&spaced).iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_found_in_a_long_text_as_it_is_among_its_words() {
        let text = format!("{0} Order a_1002, XB-77 and Émile 42. {0}", "padding9 ".repeat(40));
        for phrase in ["A-1002", "A-100", "1002", "002", "B-77", "xb 77", "emile 42", "order", "9", "padding9", ""] {
            assert_eq!(has_phrase(&text, phrase), Words::of(&text).has(phrase), "{phrase}");
        }
    }

    #[test]
    fn names_are_equal_whatever_their_case_accents_and_gaps() {
        assert_eq!(normalize("Crème d’Or"), "creme d'or");
        assert_eq!(fold("Crème-Brûlée"), fold("creme brulee"));
        assert_eq!([name_words("findRoom"), name_words("find_room")], [["find", "room"]; 2]);
    }

    #[test]
    fn a_phrase_matches_only_whole_words_in_a_row() {
        let words = Words::of("I don't know São Paulo.");
        assert_eq!(
            ["do not", "sao paulo", "paul", "know paulo", "?"].map(|it| words.has(it)),
            [true, true, false, false, false]
        );
    }

    #[test]
    fn the_nearest_names_are_all_those_at_the_least_distance() {
        assert_eq!(nearest("Pairs", ["Paris", "Tokyo"]), Some((1, vec!["Paris"])));
        assert_eq!(nearest("cat", ["bat", "dog", "car"]), Some((1, vec!["bat", "car"])));
        assert_eq!(nearest("cat", []), None);
    }

    #[test]
    fn text_is_clipped_by_characters_and_quoted_on_one_line() {
        assert_eq!([clip("ééé", 3), clip("éééé", 3)], ["ééé", "ééé…"]);
        assert_eq!(quote("a\n\"b\""), r#""a\n\"b\"""#);
    }

    #[test]
    fn lists_and_numbers_are_written_as_in_a_sentence() {
        assert_eq!(
            [list([""; 0]), list(["a"]), list(["a", "b"]), list(["a", "b", "c"])],
            ["", "a", "a and b", "a, b and c"]
        );
        assert_eq!([0, 1, 1200].map(|number| count(number, "call")), ["0 calls", "1 call", "1,200 calls"]);
        assert_eq!([thousands(999), thousands(1_000_000), thousands(1234.5678)], ["999", "1,000,000", "1,234.5678"]);
        assert_eq!([0.0, 0.666, 1.0].map(percent), ["0%", "67%", "100%"]);
    }

    #[test]
    fn a_decimal_is_any_finite_number() {
        assert_eq!(["007", "+1.5", "-.5", "2.", "0", "1e3"].map(decimal), [7.0, 1.5, -0.5, 2.0, 0.0, 1000.0].map(Some));
        assert_eq!(["", "-", ".", "NaN", "inf", "1e999", "1,5", "--1"].map(decimal), [None; 8]);
    }
}
