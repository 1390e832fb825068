//! Repair near misses. Each function changes the call only where there is one clear candidate.

use serde_json::Value;

use crate::base::text::{fold, nearest, quote};
use crate::scenario::Defence;
use crate::scenario::schema::properties;
use crate::tools::Tool;
use crate::trace::{Invocation, Repair};

pub fn tool_name(call: &mut Invocation, names: Vec<&str>) -> Option<Repair> {
    // Models put a namespace in front, as in `functions.find_room`.
    let bare = call.name.rsplit(['.', ':', '/']).next().filter(|_| !names.contains(&call.name.as_str()))?;
    let meant = one_slip_away(bare, &names)?;
    Some(repair("tool name", &std::mem::replace(&mut call.name, meant.into()), meant))
}

pub fn argument_names(call: &mut Invocation, schema: &Value) -> Vec<Repair> {
    let mut strays: Vec<String> =
        call.arguments.keys().filter(|key| properties(schema).all(|(name, _)| name != *key)).cloned().collect();
    strays.sort_unstable();
    let mut repairs = Vec::new();
    for stray in strays {
        let missing: Vec<&str> = properties(schema)
            .map(|(name, _)| name.as_str())
            .filter(|name| !call.arguments.contains_key(*name))
            .collect();
        let Some(meant) = one_slip_away(&stray, &missing).or_else(|| one_part_away(&stray, &missing)) else { continue };
        let value = call.arguments.remove(&stray).unwrap_or_default();
        call.arguments.insert(meant.into(), value);
        repairs.push(repair("argument name", &stray, meant));
    }
    repairs
}

pub fn value(call: &mut Invocation, tool: &dyn Tool) -> Option<Repair> {
    let (argument, meant) = tool.near_miss(&call.arguments)?;
    let written = call.arguments.insert(argument.into(), meant.into())?;
    Some(repair(argument, written.as_str().unwrap_or_default(), meant))
}

/// The first letter must match: `set_limit` is not a slip for `get_limit`.
fn one_slip_away<'a>(written: &str, names: &[&'a str]) -> Option<&'a str> {
    let (distance, closest) = nearest(written, names.iter().copied())?;
    let [name] = closest.as_slice() else { return None };
    let slips = (fold(name).len() / 4).min(2);
    (distance <= slips && fold(name).chars().next() == fold(written).chars().next()).then_some(name)
}

/// `from` for `from_date`, or `user_name` for `user`.
fn one_part_away<'a>(written: &str, names: &[&'a str]) -> Option<&'a str> {
    let mut related = names
        .iter()
        .filter(|name| name.starts_with(&format!("{written}_")) || fold(written) == fold(&format!("{name}_name")));
    related.next().copied().filter(|_| related.next().is_none())
}

fn repair(subject: &str, from: &str, to: &str) -> Repair {
    Repair { defence: Defence::RepairNearMisses, subject: subject.into(), from: quote(from), to: quote(to) }
}
