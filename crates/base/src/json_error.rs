//! Rewords serde's errors for someone who writes JSON and not Rust.

/// Each of serde's phrases, and the words that replace it. They are applied in this order.
const TERMS: [(&str, &str); 25] = [
    ("invalid type: ", "found "),
    ("invalid value: ", "found "),
    ("invalid length", "found a list of"),
    ("missing field", "it lacks"),
    ("duplicate field", "it has twice the field"),
    ("unknown field", "there is no field"),
    ("unknown variant", "there is no option"),
    (", expected one of", ". What would work is one of"),
    ("EOF while parsing", "it ends in the middle of"),
    ("floating point", "the number"),
    ("integer ", "the number "),
    ("found string", "found the text"),
    ("found boolean", "found"),
    ("found sequence", "found a list"),
    ("found map", "found an object"),
    ("unit variant", "a plain word"),
    ("newtype variant", "an object with a value"),
    ("a sequence", "a list in [ ]"),
    ("a map", "an object in { }"),
    ("a string", "text in quotes"),
    ("a boolean", "true or false"),
    ("expected f64", "expected a number"),
    ("expected u32", "expected a whole number from 0"),
    ("expected u64", "expected a whole number from 0"),
    ("expected usize", "expected a whole number from 0"),
];

/// Says where a JSON text is wrong, and how. The place comes first, so that it survives when a long list of options is
/// cut.
pub fn describe_json_error(error: &serde_json::Error) -> String {
    let whole = error.to_string();
    let cause = whole.rsplit_once(" at line ").map_or(whole.as_str(), |(cause, _)| cause);
    let cause = match cause.split_once("expected struct ").or_else(|| cause.split_once("expected enum ")) {
        Some((found, _)) => format!("{found}expected a map"),
        None => cause
            .replace("expected ident", "expected true, false or null")
            .replace("expected value", "expected a value"),
    };
    let cause = TERMS.into_iter().fold(cause, |cause, (from, to)| cause.replace(from, to)).replace('`', "\"");
    format!("in line {}, column {}, {cause}", error.line(), error.column())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_starts_with_its_place_and_has_no_rust_in_it() {
        let describe = |text| describe_json_error(&serde_json::from_str::<Vec<u32>>(text).unwrap_err());
        assert_eq!(describe("[\n\"7\"]"), "in line 2, column 3, found the text \"7\", expected a whole number from 0");
        assert_eq!(describe("[1"), "in line 1, column 2, it ends in the middle of a list");
    }
}
