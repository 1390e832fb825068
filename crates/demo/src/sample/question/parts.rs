//! Picks the topics, places, amounts and currencies out of a question, in the order written.

use rebound_base::text::fold;
use rebound_base::values::is_code;
use rebound_base::values::number_parser::{NumberKind, find_numbers};
use rebound_base::values::number_words::parse_number_words;

use crate::sample::{cities, currencies, local_time, population, weather};

/// What one word or phrase of a question stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum QuestionPart {
    /// It asks about the weather, the time or the population. The text is the name of the tool that knows about that.
    Topic(&'static str),
    /// It names a place, with its region if one follows.
    Place(String),
    /// It is a number that may be an amount of money.
    Amount(f64),
    /// It names a currency, which is given by its code if it is a sample one.
    Currency(String),
    /// It is any other word, which keeps apart what does not belong together.
    Word,
}

const WEATHER: &[&str] = &[
    "weather", "temperature", "temperatures", "forecast", "rain", "raining", "rainy", "sunny", "snowing", "cloudy",
    "umbrella", "hot", "cold", "warm", "warmer", "warmest", "colder", "coldest", "hotter", "hottest", "cooler",
    "degrees", "conditions",
];
const POPULATION: &[&str] = &[
    "population", "populations", "populous", "inhabitants", "residents", "bigger", "biggest", "larger", "largest",
    "smaller", "smallest",
];
/// These units mean a sample currency on their own, and another country's when they follow its name.
const OUR_UNITS: &[&str] = &["dollar", "dollars", "pound", "pounds", "rupee", "rupees"];
const OTHER_UNITS: &[&str] = &[
    "peso", "pesos", "franc", "francs", "krona", "kronor", "krone", "kroner", "crowns", "koruna", "dinar", "dinars",
    "dirham", "dirhams", "riyal", "riyals", "shilling", "shillings", "ruble", "rubles", "roubles", "lira", "yuan",
    "won", "rand", "baht", "rupiah", "ringgit", "dong", "zloty", "forint", "shekels", "naira",
];
const BEFORE_PLACE: &[&str] = &["in", "of", "for", "at", "than", "about"];
/// These words can follow "in" or start a sentence, and name no place.
const COMMON: &[&str] = &[
    "a", "about", "afternoon", "all", "also", "am", "an", "and", "any", "are", "at", "be", "both", "but", "by", "can",
    "celsius", "check", "cities", "city", "combined", "compare", "compared", "convert", "could", "current",
    "currently", "date", "day", "did", "do", "does", "each", "english", "evening", "fahrenheit", "find", "for", "from",
    "general", "get", "give", "has", "have", "he", "hello", "her", "here", "hey", "hi", "his", "how", "hows", "i",
    "if", "im", "in", "into", "is", "it", "its", "just", "least", "like", "list", "local", "look", "many", "me",
    "moment", "more", "morning", "much", "my", "need", "night", "now", "of", "ok", "on", "once", "one", "or", "order",
    "our", "people", "please", "plus", "present", "right", "she", "should", "show", "so", "tell", "than", "thank",
    "thanks", "that", "the", "their", "them", "then", "there", "these", "they", "this", "those", "time", "times", "to",
    "today", "together", "tomorrow", "tonight", "too", "total", "us", "utc", "versus", "vs", "was", "we", "what",
    "whats", "when", "where", "which", "who", "why", "will", "with", "would", "you", "your", "monday", "tuesday",
    "wednesday", "thursday", "friday", "saturday", "sunday", "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december", "spring", "summer", "autumn", "winter",
];

struct Token {
    written: String,
    folded: String,
    amount: Option<f64>,
}

impl Token {
    fn is_any(&self, words: &[&str]) -> bool {
        words.contains(&self.folded.as_str())
    }

    fn has_capital(&self) -> bool {
        self.written.starts_with(char::is_uppercase)
    }

    fn is_city(&self) -> bool {
        cities::find(&self.written).is_some()
    }

    fn is_currency(&self) -> bool {
        currencies::code(&self.written).is_some()
    }
}

/// Splits a question into its parts, in the order written.
pub fn question_parts(question: &str) -> Vec<QuestionPart> {
    let tokens = tokens(question);
    let (mut found, mut position, mut in_list) = (Vec::new(), 0, false);
    while let Some(rest @ [token, ..]) = tokens.get(position..) {
        let before = position.checked_sub(1).and_then(|it| tokens.get(it));
        let previous = before.map_or("", |token| token.folded.as_str());
        let expects_place = BEFORE_PLACE.contains(&previous) || in_list;
        let opens_sentence = before.is_none_or(|token| matches!(token.written.as_str(), "." | "?" | "!"));
        let (length, part) = (token.amount.map(|amount| (1, QuestionPart::Amount(amount))))
            .or_else(|| topic(previous, rest).map(|tool| (1, QuestionPart::Topic(tool))))
            .or_else(|| currency(previous, rest, &found, opens_sentence))
            .or_else(|| place(rest, expects_place, opens_sentence))
            .unwrap_or((1, QuestionPart::Word));
        let joins = token.written == "," || token.is_any(&["and", "or"]);
        in_list = joins && (in_list || matches!(found.last(), Some(QuestionPart::Place(_))));
        found.push(part);
        position += length;
    }
    found
}

fn tokens(question: &str) -> Vec<Token> {
    let (mut tokens, mut position) = (Vec::new(), 0);
    for figure in find_numbers(question) {
        tokens.extend(words(question.get(position..figure.span.start).unwrap_or_default()));
        let is_amount = matches!(figure.kind, NumberKind::Amount | NumberKind::SmallCount | NumberKind::Date);
        let amount = figure.values().next().filter(|_| is_amount);
        position = figure.span.end;
        tokens.push(Token { written: figure.text, folded: String::new(), amount });
    }
    tokens.extend(words(question.get(position..).unwrap_or_default()));
    // An article stands for 1 in "How many yen is a dollar?"
    let is_one =
        |pair: &[Token]| matches!(pair, [word, next] if word.is_any(&["a", "an", "per"]) && next.is_currency());
    let one = tokens.windows(2).position(is_one).filter(|_| tokens.iter().all(|token| token.amount.is_none()));
    if let Some(token) = one.and_then(|position| tokens.get_mut(position)) {
        token.amount = Some(1.0);
    }
    tokens
}

fn words(text: &str) -> Vec<Token> {
    let mut spaced = String::new();
    for c in text.replace('’', "'").replace("'s", "").chars() {
        match c {
            // The sign stays with the capitals before it, as in "C$".
            '$' if spaced.ends_with(|letter: char| letter.is_ascii_uppercase()) => spaced.push_str("$ "),
            _ if ",.?!;:()\"$€£¥₹".contains(c) => spaced.extend([' ', c, ' ']),
            _ => spaced.push(c),
        }
    }
    let lower = spaced.to_ascii_lowercase();
    let words: Vec<(&str, &str)> = spaced.split_whitespace().zip(lower.split_whitespace()).collect();
    let (mut tokens, mut position) = (Vec::new(), 0);
    while let Some(rest @ [(written, _), ..]) = words.get(position..) {
        let number = parse_number_words(rest.iter().map(|(_, lower)| *lower));
        let amount = number.map(|(_, amount)| amount);
        tokens.push(Token { written: (*written).into(), folded: fold(written), amount });
        position += number.map_or(1, |(length, _)| length);
    }
    tokens
}

fn topic(previous: &str, rest: &[Token]) -> Option<&'static str> {
    let (word, next) = (rest.first()?.folded.as_str(), rest.get(1).map_or("", |token| token.folded.as_str()));
    // "Time" and "day" have too many other uses to count on their own.
    let asks_when = matches!(word, "time" | "times" | "day" | "date")
        && !matches!(previous, "best" | "good" | "some" | "free" | "first" | "last" | "long" | "a" | "my" | "one")
        && (matches!(previous, "what" | "local" | "current" | "and")
            || matches!(next, "in" | "is" | "it" | "and" | "there" | "now" | "zone" | "difference" | ""));
    let asks_how_many = (word == "people" && matches!(previous, "many" | "more" | "fewer" | "most"))
        || (word == "big" && previous == "how");
    if WEATHER.contains(&word) {
        Some(weather::NAME)
    } else if POPULATION.contains(&word) || asks_how_many {
        Some(population::NAME)
    } else {
        (asks_when || matches!(word, "clock" | "timezone" | "weekday")).then_some(local_time::NAME)
    }
}

fn phrase(tokens: &[Token], length: usize) -> Option<String> {
    Some(tokens.get(..length)?.iter().map(|token| token.written.as_str()).collect::<Vec<_>>().join(" "))
}

fn is_word(token: &Token) -> bool {
    !token.folded.is_empty() && token.amount.is_none()
}

fn currency(
    previous: &str,
    rest: &[Token],
    found: &[QuestionPart],
    opens_sentence: bool,
) -> Option<(usize, QuestionPart)> {
    let token = rest.first()?;
    let words = rest.iter().take(3).take_while(|token| is_word(token)).count();
    let known = (1..=words.max(1)).rev().find_map(|length| Some((length, currencies::code(&phrase(rest, length)?)?)));
    if let Some((length, code)) = known {
        return Some((length, QuestionPart::Currency(code.into())));
    }
    // An unknown currency shows by where it stands: "50 XYZ", or "50 USD to doubloons".
    let follows_amount = matches!(found, [.., QuestionPart::Amount(_)]);
    let is_target = matches!(previous, "to" | "into" | "in")
        && matches!(
            found,
            [.., QuestionPart::Amount(_), QuestionPart::Currency(_), QuestionPart::Word]
                | [.., QuestionPart::Currency(_), QuestionPart::Amount(_), QuestionPart::Word]
        );
    let is_expected = follows_amount || is_target;
    if is_expected && is_code(&token.written) && !token.is_city() {
        return Some((1, QuestionPart::Currency(token.written.clone())));
    }
    let is_name = |token: &Token| is_word(token) && !token.is_any(COMMON) && !token.is_city() && !token.is_currency();
    // It also shows by its unit. "Hong Kong dollars" must never be read as plain dollars.
    let is_proper = !opens_sentence && token.has_capital();
    let is_unit = |token: &Token| {
        (token.is_any(OUR_UNITS) && (is_expected || is_proper)) || (token.is_any(OTHER_UNITS) && is_expected)
    };
    let qualifiers = rest.iter().take(2).take_while(|token| is_name(token)).count();
    if let Some(length) = (1..=qualifiers).find(|length| rest.get(*length).is_some_and(is_unit)) {
        return Some((length + 1, QuestionPart::Currency(phrase(rest, length + 1)?)));
    }
    let converts = rest.get(1).is_some_and(|next| next.is_any(&["to", "into", "in"]))
        && rest.get(2).is_some_and(Token::is_currency);
    let ends_clause = rest.get(1).is_none_or(|next| !is_word(next));
    let is_named = is_name(token) && ((follows_amount && converts) || (is_target && ends_clause));
    is_named.then(|| (1, QuestionPart::Currency(token.written.to_ascii_uppercase())))
}

fn place(rest: &[Token], expected: bool, opens_sentence: bool) -> Option<(usize, QuestionPart)> {
    let nameable = |token: &Token| is_word(token) && ![COMMON, WEATHER, POPULATION].iter().any(|it| token.is_any(it));
    let words = rest.iter().take(3).take_while(|token| is_word(token)).count();
    let known =
        (1..=words).rev().find(|length| phrase(rest, *length).is_some_and(|name| cities::find(&name).is_some()));
    let first = rest.first()?;
    let length = known.unwrap_or_else(|| match (first.has_capital(), expected) {
        (true, _) if expected || !opens_sentence => {
            let continues = |token: &&Token| {
                (nameable(token) || token.written == "City")
                    && (token.has_capital() || token.is_any(&["de", "del", "da"]))
            };
            rest.iter().take(4).take_while(continues).count()
        }
        (false, true) => rest.iter().take(2).take_while(|token| nameable(token)).count(),
        _ => 0,
    });
    let name = phrase(rest, length).filter(|_| length > 0)?;
    // "Paris, Texas" is one place, and "Paris, Tokyo" two.
    let has_comma = rest.get(length).is_some_and(|token| token.written == ",");
    let start = length + usize::from(has_comma);
    let region = (1..=2).rev().find_map(|words| {
        let after = rest.get(start..).filter(|after| after.iter().take(words).all(is_word))?;
        // Short codes such as "IN" are also words, and "Mexico City" is no region.
        let is_clear = |region: &String| region.len() > 3 || (has_comma && region.starts_with(char::is_uppercase));
        let goes_on = after
            .get(words)
            .is_some_and(|next| next.written == "City" || (next.has_capital() && nameable(next) && !next.is_city()));
        let region = phrase(after, words).filter(|it| cities::is_region(it) && is_clear(it) && !goes_on)?;
        Some((start + words, format!("{name}, {region}")))
    });
    let (length, name) = region.unwrap_or((length, name));
    Some((length, QuestionPart::Place(name)))
}
