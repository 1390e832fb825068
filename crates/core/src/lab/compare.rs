//! Where two runs of one scenario first part ways.

use crate::base::text::count;
use crate::trace::{Call, Iteration, Run, summary};

#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// Counted from 0, like `call`.
    pub iteration: usize,
    pub call: Option<usize>,
    /// What happened there, on each side.
    pub sides: [String; 2],
}

/// Timing and token counts do not count as differences. Neither do results, since a clock moves on between runs.
pub fn first_difference(left: &Run, right: &Run) -> Option<Difference> {
    let sides = [left, right];
    let differ = |iteration, call, sides: [String; 2]| {
        let [left, right] = &sides;
        (left != right).then_some(Difference { iteration, call, sides })
    };
    let length = left.iterations.len().max(right.iterations.len());
    let in_iteration = |number: usize| {
        let iterations = sides.map(|run| run.iterations.get(number));
        let calls = iterations.iter().flatten().map(|iteration| iteration.calls.len()).max().unwrap_or(0);
        let call = |position| {
            iterations.map(|it| it.and_then(|it| it.calls.get(position)).map_or("no call".into(), describe_call))
        };
        let replies =
            sides.map(|run| run.iterations.get(number).map_or_else(|| describe_end(run), |it| describe_reply(it)));
        differ(number, None, replies)
            .or_else(|| (0..calls).find_map(|position| differ(number, Some(position), call(position))))
    };
    let last = length.saturating_sub(1);
    (0..length).find_map(in_iteration).or_else(|| differ(last, None, sides.map(describe_end))).or_else(|| {
        let sides = ["one answer".into(), "a differently worded answer".into()];
        (left.answer() != right.answer()).then_some(Difference { iteration: last, call: None, sides })
    })
}

fn describe_end(run: &Run) -> String {
    format!("the run ended as {}", run.outcome().unwrap_or("unfinished"))
}

fn describe_reply(iteration: &Iteration) -> String {
    let what = if iteration.calls.is_empty() {
        summary::headline(iteration).unwrap_or_else(|| "no reply".into())
    } else {
        "calls".into()
    };
    let tools = if iteration.plan.with_tools { "" } else { ", asked for without tools" };
    format!(
        "{what}{tools}{}",
        after(iteration.failed_requests.iter().filter(|(_, it)| it.retry_in_ms.is_some()).count())
    )
}

fn describe_call(call: &Call) -> String {
    let is_bare = call.result.as_ref().is_some_and(|result| result.text == crate::tools::BARE_ERROR);
    let told = if is_bare { ", with no reason given" } else { "" };
    let retries = call.failed_attempts.iter().filter(|(_, it)| it.retry_in_ms.is_some()).count();
    format!("{}: {}{}{told}", call.asked.signature(), call.label(), after(retries))
}

fn after(retries: usize) -> String {
    if retries == 0 { String::new() } else { format!(" after {}", count(retries + 1, "attempt")) }
}
