//! Reads numbers that are written out in English words.

const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
                     sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

/// Reads the number that the first of these lower-case words spell. It gives how many words that takes, and the number.
pub fn parse_number_words<'a>(words: impl Iterator<Item = &'a str>) -> Option<(usize, f64)> {
    let (mut total, mut group, mut length, mut after_scale) = (0.0, 0.0_f64, 0, false);
    for (position, word) in words.enumerate().take(12) {
        match (word, word.split('-').map(below_hundred).sum::<Option<f64>>()) {
            ("and", _) if after_scale => continue,
            ("hundred", _) => group = group.max(1.0) * 100.0,
            ("thousand", _) => (total, group) = (total + group.max(1.0) * 1e3, 0.0),
            ("million", _) => (total, group) = (total + group.max(1.0) * 1e6, 0.0),
            (_, Some(value)) => group += value,
            _ => break,
        }
        (length, after_scale) = (position + 1, matches!(word, "hundred" | "thousand" | "million"));
    }
    (length > 0).then_some((length, total + group))
}

/// Gives the number that starts at each of these lower-case words, where one does.
pub fn numbers_in_words(words: &[&str]) -> impl Iterator<Item = f64> {
    (0..words.len()).filter_map(|start| Some(parse_number_words(words.iter().skip(start).copied())?.1))
}

fn below_hundred(word: &str) -> Option<f64> {
    let place = |names: &str| names.split(' ').position(|name| name == word);
    place(UNITS).or_else(|| Some(20 + 10 * place(TENS)?)).map(|number| number as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_takes_the_words_that_spell_it_and_no_more() {
        for (text, expected) in [
            ("zero", Some((1, 0.0))),
            ("forty-two euros", Some((1, 42.0))),
            ("two hundred and five yen", Some((4, 205.0))),
            ("one million three thousand", Some((4, 1_003_000.0))),
            ("hundred and then", Some((1, 100.0))),
            ("two and three", Some((1, 2.0))),
            ("many hundred", None),
        ] {
            assert_eq!(parse_number_words(text.split(' ')), expected, "{text}");
        }
    }
}
