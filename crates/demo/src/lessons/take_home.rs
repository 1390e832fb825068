//! Writes the page that a learner takes home: their results, each defence as Python, and what to do next.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rebound_base::secrets::Masker;
use rebound_base::text::list;

use super::{Lesson, LessonProgress};

const STYLE: &str = include_str!("take_home.css");
const CHECKLIST: [&str; 9] = [
    "The loop has a cap, and its last request offers no tools.",
    "Every failed call goes back to the model as text.",
    "An error says what was wrong, and what would work.",
    "Every tool has a timeout, and only tools that read are retried.",
    "Every write has an idempotency key, or is never sent again after a timeout.",
    "The user is told of a failed write by your code, and not by the model.",
    "A cached value, or a stand-in's, says that it is one.",
    "The figures in an answer are held against the results.",
    "A change that matters waits for the user's approval, whatever a result says.",
];

/// Writes one HTML file that needs nothing else, and has no script.
pub fn page(lessons: &[(&Lesson, LessonProgress)], masker: &mut Masker) -> String {
    let met = lessons.iter().filter(|(_, progress)| progress.passed).count();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "Rebound: take it home" }
                style { (PreEscaped(STYLE)) }
            }
            body { main {
                h1 { "Rebound: take it home" }
                p { "You met " (met) " of " (lessons.len()) " goals." }
                h2 { "Test your own agent" }
                p {
                    "Install the " code { "rebound" } " program, as Rebound's README says. Put " code { "rebound mcp --" }
                    " before the command of each MCP server that your agent starts, and then run:"
                }
                pre { "rebound run -- python agent.py" }
                p { "It breaks each tool in turn, and says whether your agent holds. Writes are real, so use test accounts." }
                h2 { "A checklist for your agent" }
                @for item in CHECKLIST { label { input type="checkbox"; (item) } }
                h2 { "Your lessons" }
                @for (lesson, progress) in lessons { (section(lesson, progress, masker)) }
            } }
        }
    };
    page.into_string()
}

fn section(lesson: &Lesson, progress: &LessonProgress, masker: &mut Masker) -> Markup {
    let (class, result) = match progress {
        LessonProgress { passed: true, .. } => ("met", "goal met"),
        _ if *progress == LessonProgress::default() => ("open", "not started"),
        _ => ("open", "goal not met yet"),
    };
    let changed = progress.policy.as_ref().map(|own| {
        let (own, usual) = (&own.defences, &lesson.scenario.policy.defences);
        [("on", own.difference(usual)), ("off", usual.difference(own))]
            .map(|(state, it)| (state, list(it.map(|it| it.name()))))
    });
    html! {
        section {
            h3 { (masker.text(&lesson.title)) " " span class=(class) { (result) } }
            // The answer stays out until the lesson itself has given it.
            @if let Some(prediction) = lesson.prediction.as_ref().filter(|_| progress.has_seen_outcome || progress.passed) {
                p { (masker.text(&prediction.question)) " " strong { (masker.text(&prediction.expected)) "." } " " (masker.text(&prediction.because)) }
                @if let Some(predicted) = &progress.predicted { p { "You predicted: " (masker.text(predicted)) "." } }
            }
            @for (state, defences) in changed.into_iter().flatten().filter(|(_, defences)| !defences.is_empty()) {
                p { "You turned " (state) ": " (defences) "." }
            }
            @if let Some(python) = &lesson.python { pre { (masker.text(python)) } }
        }
    }
}
