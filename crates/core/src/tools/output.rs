//! Cuts what a tool returned down to what a model can take.

use rebound_base::json::by_name;
use rebound_base::text::{clip, count, list, thousands};
use serde_json::Value;

/// The most characters of a result that the model gets. One long result can push the question out of the context
/// window.
pub(crate) const MAX_LENGTH: usize = 8000;
/// How many items and fields, and how many characters of a text, to keep. Each is tried in turn.
const CUTS: [(usize, usize); 9] =
    [(usize::MAX, 2000), (200, 2000), (100, 1000), (50, 1000), (30, 500), (20, 300), (10, 200), (4, 100), (1, 60)];
/// An object with more fields than this is a table by key, and not one record.
const FIELDS_OF_A_RECORD: usize = 40;

/// A result that fits its limit.
pub struct Shortened {
    /// What is kept.
    pub text: String,
    /// What was left out, in words, if anything was.
    pub left_out: Option<String>,
}

/// Cuts a result down to `limit` characters. JSON stays JSON with fewer items, and other text keeps whole lines.
pub(crate) fn shorten(output: &str, limit: usize) -> Shortened {
    if output.chars().nth(limit).is_none() {
        return Shortened { text: output.into(), left_out: None };
    }
    let json = serde_json::from_str(output).ok();
    json.and_then(|json| by_structure(&json, limit)).unwrap_or_else(|| by_lines(output, limit))
}

fn by_structure(json: &Value, limit: usize) -> Option<Shortened> {
    CUTS.into_iter().find_map(|(items, characters)| {
        let mut cut = Cut { items, characters, left_out: Vec::new() };
        let text = cut.apply(json, "the result").to_string();
        let others = cut.left_out.len().saturating_sub(4);
        let more = (others > 0).then(|| format!("parts of {}", count(others, "other field")));
        let left_out = Some(list(cut.left_out.into_iter().take(4).chain(more))).filter(|it| !it.is_empty());
        text.chars().nth(limit).is_none().then_some(Shortened { text, left_out })
    })
}

fn by_lines(output: &str, limit: usize) -> Shortened {
    let head: String = output.chars().take(limit).collect();
    let whole = head.rsplit_once('\n').map(|(lines, _)| lines).filter(|lines| lines.len() > head.len() / 2);
    let kept = whole.unwrap_or(&head);
    let all = output.chars().count();
    let left_out = format!("the last {} of its {}", thousands(all - kept.chars().count()), count(all, "character"));
    Shortened { text: kept.into(), left_out: Some(left_out) }
}

struct Cut {
    items: usize,
    characters: usize,
    left_out: Vec<String>,
}

impl Cut {
    fn apply(&mut self, value: &Value, name: &str) -> Value {
        match value {
            Value::String(text) => {
                self.note(text.chars().count(), self.characters, "character", name);
                clip(text, self.characters).into()
            }
            Value::Array(items) => {
                self.note(items.len(), self.items, "item", name);
                items.iter().take(self.items).map(|item| self.apply(item, name)).collect()
            }
            Value::Object(fields) => {
                let kept = self.items.max(FIELDS_OF_A_RECORD);
                self.note(fields.len(), kept, "field", name);
                let first = by_name(fields).into_iter().take(kept);
                first.map(|(key, field)| (key.clone(), self.apply(field, key))).collect()
            }
            other => other.clone(),
        }
    }

    fn note(&mut self, size: usize, kept: usize, unit: &str, name: &str) {
        if size > kept {
            let (rest, whole) = (thousands(size - kept), count(size, unit));
            self.left_out.push(format!("the last {rest} of the {whole} of {}", clip(name, 40)));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_limit_counts_characters_and_a_result_at_the_limit_stays_whole() {
        let (whole, cut) = (shorten("ééé", 3), shorten("éééé", 3));
        assert_eq!((whole.text.as_str(), whole.left_out), ("ééé", None));
        assert_eq!((cut.text.as_str(), cut.left_out.is_some()), ("ééé", true));
    }

    #[test]
    fn text_is_cut_at_a_line_end_unless_that_would_lose_half_of_it() {
        assert_eq!(shorten("one two\nthree four", 10).text, "one two");
        assert_eq!(shorten("one\ntwo three four", 10).text, "one\ntwo th");
    }

    #[test]
    fn json_loses_items_from_its_end_and_keeps_its_other_fields() {
        let short = shorten(&json!({ "rows": (0..500).collect::<Vec<_>>(), "total": 500 }).to_string(), 50);
        assert_eq!(short.text, r#"{"rows":[0,1,2,3,4,5,6,7,8,9],"total":500}"#);
        assert_eq!(short.left_out.unwrap(), "the last 490 of the 500 items of rows");
    }
}
