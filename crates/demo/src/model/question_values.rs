//! Picks out the values in a question that a call could take: ids, a figure, a name and a quotation.

use rebound_base::text::{Words, name_words};
use rebound_base::values::{self, is_name_of_id, values};
use rebound_core::schema::keywords::types;
use serde_json::Value;

/// The values that one question gives.
pub struct QuestionValues {
    /// Its ids, each with the word before it if that says what kind of id it is.
    ids: Vec<(Option<String>, String)>,
    figure: Option<Value>,
    name: Option<String>,
    quotation: Option<String>,
    /// The parameter that an id with no such word is taken for.
    usual_id: String,
}

impl QuestionValues {
    /// Reads the values out of a question. `id_parameters` are the parameters that take an id, in all the tools.
    pub fn of(question: &str, id_parameters: &[&str]) -> Self {
        let mut parts = question.split(['"', '“', '”']);
        let (unquoted, quotation) = (parts.next().unwrap_or_default(), parts.next().map(str::to_owned));
        let is_a_kind = |word: &String| id_parameters.iter().any(|name| name_words(name).contains(word));
        let kind_before = |at: usize| Words::of(unquoted.get(..at)?).iter().last().map(str::to_owned).filter(is_a_kind);
        let mentions = values(unquoted);
        let ids = mentions.iter().filter(|mention| matches!(mention.value, values::MentionValue::Id(_)));
        let figure =
            mentions.iter().find_map(|mention| serde_json::from_str(&mention.figure()?.value().to_string()).ok());
        let is_name = |word: &&str| word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase);
        let words = unquoted.split_whitespace().skip(1);
        let words = words.map(|word| word.trim_end_matches("'s").trim_matches(|c: char| !c.is_alphabetic()));
        let name: Vec<&str> = words.skip_while(|word| !is_name(word)).take_while(is_name).collect();
        Self {
            ids: ids.map(|id| (kind_before(id.span.start), id.text.clone())).collect(),
            figure,
            name: (!name.is_empty()).then(|| name.join(" ")),
            quotation,
            usual_id: id_parameters.first().copied().unwrap_or_default().into(),
        }
    }

    /// Picks the value that suits a parameter, judging by its name and its schema.
    pub fn value_for(&self, parameter: &str, schema: &Value) -> Option<Value> {
        let words = name_words(parameter);
        let fits =
            |kind: &Option<String>| kind.as_ref().map_or(parameter == self.usual_id, |kind| words.contains(kind));
        match types(schema).first().copied() {
            Some("number" | "integer") => self.figure.clone(),
            _ if is_name_of_id(parameter) => {
                self.ids.iter().find(|(kind, _)| fits(kind)).map(|(_, id)| id.as_str().into())
            }
            _ if words.iter().any(|word| word == "name") => self.name.clone().map(Value::from),
            _ => schema.pointer("/enum/0").cloned().or_else(|| self.quotation.clone().map(Value::from)),
        }
    }
}
