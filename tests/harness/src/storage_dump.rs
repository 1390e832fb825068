//! Reads a dump of the browser's IndexedDB, as the fixtures hold one.

use serde_json::Value;

/// Each conversation's header and events, from a dump of IndexedDB.
pub fn records(dump: &str) -> Vec<(String, Vec<String>)> {
    let dump: Value = serde_json::from_str(dump).unwrap();
    let store = |name: &str| dump["stores"][name].as_array().unwrap().clone();
    let text = |record: &Value| record["value"].as_str().unwrap().to_owned();
    let events = |id: &Value| store("events").iter().filter(|event| event["key"][0] == *id).map(text).collect();
    store("conversations").iter().map(|header| (text(header), events(&header["key"]))).collect()
}
