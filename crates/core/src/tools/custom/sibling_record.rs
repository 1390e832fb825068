//! Finds a neighbouring record in a state whose shape only its author knows.

use serde_json::Value;

/// Finds what names another record, where `value` names one as a key of a table or as a field of its rows.
pub fn sibling(state: &Value, value: &Value) -> Option<Value> {
    let rows: Vec<&Value> = match state {
        Value::Object(table) => {
            if let Some(key) = value.as_str().filter(|key| table.contains_key(*key)) {
                return table.keys().find(|other| *other != key).map(|other| other.as_str().into());
            }
            table.values().collect()
        }
        Value::Array(rows) => rows.iter().collect(),
        _ => return None,
    };
    let by_field = || {
        let (field, _) = rows.iter().filter_map(|row| row.as_object()).flatten().find(|(_, it)| *it == value)?;
        rows.iter().filter_map(|row| row.get(field)).find(|other| *other != value).cloned()
    };
    rows.iter().find_map(|row| sibling(row, value)).or_else(by_field)
}
