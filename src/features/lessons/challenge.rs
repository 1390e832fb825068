//! Draws a challenge, which is a lesson whose goal must be met on several seeds within a budget of requests.

use leptos::prelude::*;
use rebound_base::text::count;
use rebound_core::trace::Conversation;
use rebound_demo::lessons::challenge::ChallengeScore;
use rebound_demo::lessons::{Challenge, Lesson, LessonProgress};
use rebound_eval::trials::batch::Trial;

use super::{ChallengeAttempt, Lessons, ListedLesson};
use crate::components::{Binding, Button, Icon, Tone, all, badge, bullets, hint, maybe, row, tag, text_tag, watch};
use crate::features::tools::ToolStore;

/// Draws the goal, the button that starts an attempt, its score, and a button for each seed that opens the run.
pub fn view(
    lessons: &'static Lessons,
    tool_store: &'static ToolStore,
    listed: ListedLesson,
    challenge: Challenge,
    progress: Binding<LessonProgress>,
) -> AnyView {
    let (attempts, lesson) = (lessons.attempts, listed.lesson.clone());
    let (running, watched, restored) = (listed.key.clone(), listed.key.clone(), progress.clone());
    let start = Button::new(&format!("Try it on {}", count(challenge.seeds, "seed"))).icon(Icon::Play).class("primary");
    let start = start.disabled(move || attempts.at(&running).is_running).on_click(move || {
        lessons.pane.show_copy(Conversation::default());
        attempts.start(listed.key.clone(), listed.lesson.clone(), progress.clone(), tool_store);
    });
    all([
        text_tag("p", "", &format!("On every seed, with {} in all:", count(challenge.requests, "request"))),
        bullets(lesson.goal.iter().map(rebound_eval::grading::descriptions::condition).collect()),
        row([
            start,
            Button::new("Undo my changes").class("quiet").on_click(move || restored.update(|it| it.policy = None)),
        ]),
        hint("A challenge always runs on the scripted demo model, so the same policy gives the same result."),
        watch(move || attempts.at(&watched), move |attempt| result(lessons, &lesson, challenge, &attempt)),
    ])
}

fn result(lessons: &'static Lessons, lesson: &Lesson, challenge: Challenge, attempt: &ChallengeAttempt) -> AnyView {
    let ChallengeScore { met, requests, is_won } = challenge.score(lesson, &attempt.trials);
    let seed = |trial: &Trial| {
        let (icon, class) =
            if lesson.is_met_by(&trial.run) { (Icon::Check, "small good") } else { (Icon::Cross, "small trouble") };
        let conversation = trial.conversation.clone();
        let button = Button::new(&(trial.slot.repeat + 1).to_string()).icon(icon).class(class);
        button.on_click(move || lessons.pane.show_copy(Conversation::clone(&conversation)))
    };
    let mark = match (attempt.is_running, is_won) {
        (true, _) => badge(Tone::Plain, Icon::Waiting, "running"),
        (_, true) => badge(Tone::Good, Icon::Check, "Challenge won"),
        (_, false) => badge(Tone::Trouble, Icon::Cross, "not yet"),
    };
    let score =
        format!("{met} of {} met the goal, with {requests} of {} requests.", challenge.seeds, challenge.requests);
    let seeds = tag("div", "seeds", attempt.trials.iter().map(seed).collect::<Vec<_>>());
    maybe((!attempt.trials.is_empty()).then(|| all([row([mark, text_tag("span", "", &score)]), seeds])))
}
