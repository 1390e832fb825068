//! Takes a quick first look for an answer's values in a text that is too long to read value by value.
//!
//! A cue only says where a value may be. The real reader then decides, on the few bytes around it.

use std::ops::{Range, RangeInclusive};

use chrono::Month;
use rebound_base::values::number_parser::{NumberKind, NumberMention, numeral_length};
use rebound_base::values::{Day, Mention, MentionValue};

/// How many lists the cues are spread over, so that most words of a text meet none.
const SLOTS: usize = 4096;
/// From here on, Unicode's scripts leave no gaps between words, so each character counts as one.
const FIRST_UNSPACED: char = '\u{2e80}';

#[derive(Clone)]
enum Cue {
    /// The hash of a word, after that of the word before it if that matters.
    Words(Option<u64>, u64),
    /// A numeral of this size, whatever its sign.
    Amount(RangeInclusive<f64>),
}

/// The cues of a list of values, each with the position of its value.
pub struct Prefilter(Vec<Vec<(usize, Cue)>>);

/// A run of digits or of letters. Leading zeros and case do not change its hash.
struct Word {
    span: Range<usize>,
    hash: u64,
}

impl Prefilter {
    /// Works out the cues of these values.
    pub fn of(values: &[&Mention]) -> Self {
        let mut slots = vec![Vec::new(); SLOTS];
        let all = values.iter().enumerate().flat_map(|(at, value)| cues(value).into_iter().map(move |cue| (at, cue)));
        for (position, cue) in all {
            let keys = match &cue {
                Cue::Words(_, hash) => *hash..=*hash,
                Cue::Amount(range) => size_class(*range.start())..=size_class(*range.end()),
            };
            for key in keys.take(SLOTS) {
                slots.get_mut(key as usize % SLOTS).into_iter().for_each(|slot| slot.push((position, cue.clone())));
            }
        }
        Self(slots)
    }

    /// Calls `found` with the position of a value, and a place in `text` where it may stand.
    pub fn scan(&self, text: &str, found: &mut dyn FnMut(usize, Range<usize>)) {
        let (mut position, mut before, mut numeral_end) = (0, None, 0);
        while let Some(Word { span, hash }) = next_word(text, position) {
            for (value, cue) in self.slot(hash) {
                if matches!(cue, Cue::Words(first, last) if *last == hash && (first.is_none() || *first == before)) {
                    found(*value, span.clone());
                }
            }
            if span.start >= numeral_end && is_amount(text.as_bytes(), &span) {
                numeral_end = span.start + numeral_length(text.get(span.start..).unwrap_or_default());
                let [whole, decimal] = sizes(text.as_bytes().get(span.start..numeral_end).unwrap_or_default());
                self.meet(whole, span.start..numeral_end, found);
                if decimal != whole {
                    self.meet(decimal, span.start..numeral_end, found);
                }
            }
            (position, before) = (span.end, Some(hash));
        }
    }

    fn meet(&self, size: f64, numeral: Range<usize>, found: &mut dyn FnMut(usize, Range<usize>)) {
        for (value, cue) in self.slot(size_class(size)) {
            if matches!(cue, Cue::Amount(range) if range.contains(&size)) {
                found(*value, numeral.clone());
            }
        }
    }

    fn slot(&self, key: u64) -> &[(usize, Cue)] {
        self.0.get(key as usize % SLOTS).map_or(&[], Vec::as_slice)
    }
}

fn cues(mention: &Mention) -> Vec<Cue> {
    let mut cues = match &mention.value {
        MentionValue::Figure { figure, .. } if figure.kind == NumberKind::Clock => {
            figure.values().flat_map(of_time).collect()
        }
        MentionValue::Figure { figure, unit } => return of_amount(figure, unit.as_deref()),
        MentionValue::Date(days) => days.iter().flat_map(of_day).collect(),
        MentionValue::Id(_) | MentionValue::Capitals(_) | MentionValue::Name(_) => Vec::new(),
    };
    cues.extend(of_text(&mention.text));
    cues
}

/// Gives the cues of an amount. The source may have the amount itself, the same numeral before "million", a percentage
/// as a share, or money in cents.
fn of_amount(figure: &NumberMention, unit: Option<&str>) -> Vec<Cue> {
    let factors: &[f64] = match unit {
        Some("%") => &[1.0, 0.01],
        Some(_) => &[1.0, 100.0],
        None => &[1.0],
    };
    let scaled = |range: RangeInclusive<f64>| factors.iter().map(move |it| range.start() * it..=range.end() * it);
    let numeral = figure.text.get(..numeral_length(&figure.text)).unwrap_or_default();
    let has_scale_word = numeral.len() < figure.text.len();
    let bare = sizes(numeral.as_bytes()).into_iter().filter(|_| has_scale_word).map(|size| size..=size);
    figure.sizes().flat_map(scaled).chain(bare).map(Cue::Amount).collect()
}

fn of_time(minutes: f64) -> Vec<Cue> {
    let (hour, minute) = (minutes as u64 / 60, minutes as u64 % 60);
    let on_a_dial = (hour + 11) % 12 + 1;
    let whole_hour = of_text(&format!("{on_a_dial} {}", if hour < 12 { "am" } else { "pm" })).filter(|_| minute == 0);
    [Cue::Words(Some(hour), minute), Cue::Words(Some(on_a_dial), minute)].into_iter().chain(whole_hour).collect()
}

fn of_day(&Day { month, day, .. }: &Day) -> Vec<Cue> {
    let name = Month::try_from(month as u8).map_or("", |month| month.name());
    let spellings = [&month.to_string(), name, name.get(..3).unwrap_or_default()];
    let orders =
        spellings.into_iter().filter(|it| !it.is_empty()).flat_map(|it| [format!("{it} {day}"), format!("{day} {it}")]);
    orders.filter_map(|text| of_text(&text)).collect()
}

/// Gives the cue of a text: the two longest words that stand together, which are the least likely to be part of
/// something else.
fn of_text(text: &str) -> Option<Cue> {
    let words: Vec<Word> = std::iter::successors(next_word(text, 0), |word| next_word(text, word.span.end)).collect();
    // In an id, the digits are what sets it apart from its neighbours.
    let weight = |word: &Word| {
        word.span.len() * if text.as_bytes().get(word.span.start).is_some_and(u8::is_ascii_digit) { 4 } else { 1 }
    };
    match words.iter().zip(words.iter().skip(1)).max_by_key(|(first, last)| weight(first) + weight(last)) {
        Some((first, last)) => Some(Cue::Words(Some(first.hash), last.hash)),
        None => Some(Cue::Words(None, words.first()?.hash)),
    }
}

/// Gives a number that is equal for sizes within a percent or two of each other, and rises with them.
fn size_class(size: f64) -> u64 {
    size.max(1e-6).to_bits() >> 46
}

/// Gives what a numeral comes to if all its marks group digits, and if the last is a decimal mark.
fn sizes(numeral: &[u8]) -> [f64; 2] {
    let (mut whole, mut divisor) = (0.0, 0.0);
    for byte in numeral {
        match byte {
            b'0'..=b'9' => (whole, divisor) = (whole * 10.0 + f64::from(byte - b'0'), divisor * 10.0),
            b'.' | b',' => divisor = 1.0,
            _ => {}
        }
    }
    [whole, if divisor > 0.0 { whole / divisor } else { whole }]
}

/// Whether the word is digits that belong neither to a name nor to a time of day.
fn is_amount(text: &[u8], word: &Range<usize>) -> bool {
    let is_digit = |position: usize| text.get(position).is_some_and(u8::is_ascii_digit);
    let before = text.get(word.start.wrapping_sub(1)).copied().unwrap_or(b' ');
    let is_minutes = before == b':' && is_digit(word.start.wrapping_sub(2));
    let is_hours = text.get(word.end) == Some(&b':') && is_digit(word.end + 1);
    is_digit(word.start) && !(before.is_ascii_lowercase() || is_minutes || is_hours)
}

/// Finds the first word from `position` on. Every byte of a long result passes through here, so ASCII is never decoded.
fn next_word(text: &str, position: usize) -> Option<Word> {
    const FNV_PRIME: u64 = 0x0100_0000_01b3;
    let (mut start, mut end, mut hash, mut is_number) = (position, position, 0_u64, false);
    while let Some(&byte) = text.as_bytes().get(end) {
        let is_open = end > start;
        match byte {
            b'0'..=b'9' if is_open && !is_number => break,
            b'0'..=b'9' => (hash, is_number) = (hash.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')), true),
            _ if is_number => break,
            b'a'..=b'z' | b'A'..=b'Z' => hash = (hash ^ u64::from(byte | 0x20)).wrapping_mul(FNV_PRIME),
            0x80.. => {
                let c = text.get(end..)?.chars().next()?;
                if is_open && (c >= FIRST_UNSPACED || !c.is_alphabetic()) {
                    break;
                }
                end += c.len_utf8() - 1;
                if !c.is_alphabetic() {
                    start = end + 1;
                } else if c >= FIRST_UNSPACED {
                    return Some(Word { span: start..end + 1, hash: u64::from(c).wrapping_mul(FNV_PRIME) });
                } else {
                    hash = (hash ^ u64::from(c.to_lowercase().next()?)).wrapping_mul(FNV_PRIME);
                }
            }
            _ if is_open => break,
            _ => start += 1,
        }
        end += 1;
    }
    (end > start).then_some(Word { span: start..end, hash })
}
