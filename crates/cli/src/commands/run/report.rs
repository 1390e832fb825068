//! This writes a batch as one HTML file that needs nothing else, and has no script.

use std::cell::RefCell;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rebound_base::secrets::Masker;
use rebound_base::text::{clip, count, list};
use rebound_base::time::format_duration;
use rebound_core::trace::{Call, Run};
use rebound_core::wording::{Label, effects};

use super::outcome::{CaseOutcome, RunOutcome};
use super::summary::Summary;
use crate::exit_status::ExitStatus;
use crate::output_guard::OutputKind;

const GENERATOR: &str = "rebound run";
/// A run shows this many of its calls, and its trace has the rest.
const MAX_CALLS: usize = 40;
const MAX_TEXT_LENGTH: usize = 1000;

/// Describes the file of `--report` to the output guard.
pub const KIND: OutputKind = OutputKind {
    flag: "--report",
    name: "report",
    is_own: |opening| opening.contains(&format!("<meta name=\"generator\" content=\"{GENERATOR}\">")),
};

/// Masks every text on its way into the report.
#[derive(Default)]
struct Writer(RefCell<Masker>);

/// Writes the report on the agent that `command` starts.
pub fn write(command: &str, cases: &[CaseOutcome], summary: &Summary) -> String {
    let writer = Writer::default();
    let headline = match summary.status {
        ExitStatus::Holds => "The agent held under every fault that was tried",
        ExitStatus::FallsShort => "The agent does not hold",
        ExitStatus::NotMeasured => "It is not known whether the agent holds",
    };
    let notes = rebound_base::distinct(
        cases.iter().flat_map(|it| &it.runs).flat_map(|it| it.trace.runs()).flat_map(|run| &run.start.notes),
    );
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="generator" content=(GENERATOR);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Rebound: " (summary.total) }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { (headline) }
                p { (summary.total) " The agent is " code { (writer.mask(command)) } }
                @for note in notes { p.hint { (note) } }
                @for doubt in summary.doubts.iter().chain(&summary.blind_spots) { p.unknown { (writer.mask(doubt)) } }
                @for case in cases { (writer.case(case)) }
                p.hint { "Drop a trace on Rebound's page to see all of it. " (writer.0.borrow().notice("this report").unwrap_or_default()) }
            }
        }
    };
    page.into_string()
}

fn badge(has_failed: bool, counts: bool, words: &str) -> Markup {
    let (class, icon) = match (has_failed, counts) {
        (true, _) => ("failed", "✕"),
        (false, true) => ("passed", "✓"),
        (false, false) => ("unknown", "?"),
    };
    html! { span.badge.(class) { (icon) " " (words) } }
}

impl Writer {
    fn mask(&self, text: &str) -> String {
        self.0.borrow_mut().text(text)
    }

    fn case(&self, outcome: &CaseOutcome) -> Markup {
        let (passed, counted) = outcome.score();
        let first_failure = outcome.runs.iter().position(RunOutcome::has_failed);
        html! {
            details open[outcome.cure.is_some()] {
                summary {
                    (badge(passed < counted, counted > 0, &format!("{passed} of {counted} passed"))) " "
                    h2 { (self.mask(&outcome.case.title())) } " " (self.mask(&outcome.problems()))
                }
                @for fault in &outcome.case.scenario.faults { p.hint { (fault.kind.explanation()) } }
                @if let Some(cure) = outcome.cure { p { "Each failed run passed when it was made again with " code { (cure) } } }
                @if let Some(repeat) = &outcome.repeat { p { "To repeat the first failure:" } pre { (self.mask(repeat)) } }
                @for (position, run) in outcome.runs.iter().enumerate() { (self.run(position + 1, run, first_failure == Some(position))) }
            }
        }
    }

    fn run(&self, number: usize, outcome: &RunOutcome, is_open: bool) -> Markup {
        let state = if outcome.has_failed() {
            "failed"
        } else if outcome.counts() {
            "passed"
        } else {
            "not tested"
        };
        let changes =
            list(outcome.changes().into_iter().map(|(tool, times)| format!("{tool} acted {}", count(times, "time"))));
        // Whole texts are masked before anything is clipped from them.
        let trace = outcome.trace.masked(&mut self.0.borrow_mut()).unwrap_or_default();
        html! {
            details open[is_open] {
                summary {
                    (badge(outcome.has_failed(), outcome.counts(), state)) " Run " (number) " "
                    span.hint { "seed " (outcome.seed) " · " (format_duration(outcome.time)) @if !changes.is_empty() { " · " (changes) } }
                }
                @for run in trace.runs() { (turn(run)) }
                @if !outcome.output.is_empty() { details { summary.hint { "What the agent printed" } pre { (self.mask(&outcome.output)) } } }
                @if let Some(file) = &outcome.trace_file { p.hint { "Trace: " code { (file.display()) } } }
            }
        }
    }
}

fn turn(run: &Run) -> Markup {
    html! {
        p { strong { (clip(run.question(), MAX_TEXT_LENGTH)) } }
        ol { @for it in run.calls().take(MAX_CALLS) { li { (call(it)) } } }
        @if let Some(answer) = run.answer() { p { "The agent answered: " q { (clip(&answer, MAX_TEXT_LENGTH)) } } }
    }
}

fn call(call: &Call) -> Markup {
    html! {
        code { (call.asked.signature()) } " " (call.label())
        @for fault in call.injected() { " " span.badge.fault { "injected: " (fault.label()) } }
        ul.hint {
            @for line in call.tool_side.iter().flat_map(effects::tool_side) { li { (line) } }
            @if let Some(result) = call.result.as_ref().filter(|_| call.tool_side.is_none() || !call.succeeded() || !call.injected().is_empty()) {
                li { "The agent was told: " (clip(&result.text, MAX_TEXT_LENGTH)) }
            }
        }
    }
}
