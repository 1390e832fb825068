//! What a run really changed, in words.

use serde_json::Value;

use crate::base::text::clip;
use crate::trace::Change;

pub fn change(Change { path, before, after }: &Change) -> String {
    let (place, shown) = (clip(&path.join(" › "), 120), |value: &Value| clip(&value.to_string(), 200));
    match (before, after) {
        (Some(before), Some(after)) => format!("{place}: {} → {}", shown(before), shown(after)),
        (None, Some(after)) => format!("{place}: added {}", shown(after)),
        (_, None) => format!("{place}: removed"),
    }
}
