//! The JSON Schema Test Suite's cases, each as a tool's parameter `v`.

use rebound_core::schema::{self, keywords};
use serde_json::Value;

use crate::{Target, row};

/// With no repairs. A schema that would turn its tool off fails all of its cases.
pub fn measure(groups: &[Value]) {
    let (mut agreed, mut cases) = (0, 0);
    for group in groups {
        for case in group["tests"].as_array().unwrap() {
            let given =
                [("v".to_owned(), serde_json::from_str(case["raw"].as_str().unwrap()).unwrap())].into_iter().collect();
            let is_valid =
                schema::check(&group["parameters"], &schema::without_unwanted_nulls(&group["parameters"], &given))
                    .is_ok();
            cases += 1;
            if keywords::validate(&group["parameters"]).is_ok() && case["valid"] == is_valid {
                agreed += 1;
            } else {
                eprintln!("disagrees: {}: {}", group["group"], case["name"]);
            }
        }
    }
    row("Schema cases that agree", agreed, cases, Target::AtLeast(98.0));
}
