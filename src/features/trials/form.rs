//! Draws the form that says what a batch of trials is to run.

use std::rc::Rc;

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::distinct;
use rebound_base::text::{clip, count, thousands};
use rebound_base::versioned::ReadError;
use rebound_demo::sample::{self, catalogue};
use rebound_eval::suite;
use rebound_eval::trials::questions::Question;
use rebound_eval::trials::{questions, results_file};

use super::{QuestionSet, TrialFaults, Trials, TrialsForm, arms_form};
use crate::components::{
    Binding, Button, Icon, all, error_message, file_button, fold, hint, live, maybe, nothing, number, row, section,
    select, switch, tag, text_area, text_tag, watch, when, whole_number,
};
use crate::features::lab::RunSetup;
use crate::features::notices::Topic;
use crate::features::shell::App;
use crate::features::tests;
use crate::features::tools::{Worlds, code_approval};
use crate::features::undo::Undo;

const MAX_PREVIEWED: usize = 100;
const FAULTS: [(&str, TrialFaults); 4] = [
    ("None", TrialFaults::None),
    ("Flaky tools", TrialFaults::Flaky),
    ("Lost replies", TrialFaults::LostReplies),
    ("As in the Lab", TrialFaults::FromLab),
];

/// Draws the questions, the arms and the conditions, with the buttons that start and stop a batch.
pub fn view(app: &'static App, trials: &'static Trials) -> AnyView {
    let &App { connection, notices, setup, .. } = app;
    let form = trials.form.binding();
    let start = move |each_defence| {
        spawn_local(async move {
            let refusal = trials.start(*connection, each_defence).await.err();
            notices.set(Topic::Starting, refusal.map(|cause| format!("The trials cannot start: {cause}.")));
        });
    };
    let buttons = move |running| {
        if running {
            return Button::new("Stop").icon(Icon::Stop).on_click(move || trials.stop());
        }
        let open = Rc::new(move |_: &str, text: &str| trials.open_file(text));
        let button = |label| Button::new(label).disabled(move || connection.model().is_none());
        all([
            button("Run trials").icon(Icon::Play).class("primary").on_click(move || start(false)),
            button("Measure each defence").icon(Icon::Shield).on_click(move || start(true)),
            file_button("Open results", &results_file::FORMAT, open, notices.file_reporter()),
        ])
    };
    let size = move || {
        let Ok(batch) = trials.form.with(|form| form.batch(setup, *connection)) else { return nothing() };
        let last = batch.arms.last().map(|arm| arm.policy.clone()).unwrap_or_default();
        let each = batch.questions.len() * batch.repeats * (last.defences.len() + 1);
        hint(&format!(
            "{} on {}. Measuring each defence of {} takes {}.",
            count(batch.size(), "run"),
            batch.model.label(),
            last.name(),
            thousands(each)
        ))
    };
    all([
        tag(
            "div",
            "trial-form",
            [question_set(app, trials, &form), arms_form::view(app, &form), conditions(trials, setup, &form)],
        ),
        preview(trials, setup),
        watch(
            move || trials.form.with(|form| form.tools_to_approve(setup)),
            move |tools| code_approval::prompts(setup.tool_store, &tools),
        ),
        row([watch(move || trials.running.get().is_some(), buttons)]),
        live(size),
    ])
}

fn question_set(app: &'static App, trials: &'static Trials, form: &Binding<TrialsForm>) -> AnyView {
    let &App { setup, notices, .. } = app;
    let (signal, group) = (trials.form, form.field(|it| &mut it.group));
    let load = move |name: &str, text: &str| {
        match questions::read(text) {
            Err(ReadError::Foreign { found, .. }) if found.contains("rebound.suite") => {
                let world = setup.tool_store.worlds.add(suite::read(text, &catalogue())?);
                put_own_away(trials, notices.undo);
                signal.update(|form| form.world = world);
            }
            read => use_questions(trials, notices.undo, QuestionSet { source: name.into(), questions: read? }),
        }
        Ok(())
    };
    let groups = move || {
        signal.with(|form| {
            distinct([String::new()].into_iter().chain(form.questions(setup).into_iter().map(|it| it.group)))
        })
    };
    let choice = move |groups: Vec<String>| {
        let names = groups.iter().map(|it| if it.is_empty() { "All" } else { it }.to_owned()).collect();
        select("Group", names, group.position_in(groups, 0))
    };
    let restore = move || put_own_away(trials, notices.undo);
    let chosen_world = form.clone();
    let worlds =
        move || (TrialsForm::link_with_tools(setup).map(|link| link.world), setup.tool_store.worlds.all().len());
    let built_in = when(
        move || signal.with(|form| form.own.is_some()),
        move || Button::new("Use the built-in set").class("small quiet").on_click(restore),
    );
    let parts = [
        watch(worlds, move |(of_link, _)| world_choice(setup.tool_store.worlds, of_link, &chosen_world)),
        live(move || {
            let (number, source) = signal.with(|form| (form.questions(setup).len(), form.source().to_owned()));
            hint(&format!("{} from {source}.", count(number, "question")))
        }),
        watch(groups, choice),
        whole_number("Trials each", 1..=1000, form.field(|it| &mut it.repeats)),
        row([file_button("Load your own", &questions::FORMAT, Rc::new(load), notices.file_reporter()), built_in]),
        fold("Type your own", move || typed_questions(trials, notices.undo)),
    ];
    section("Questions", parts)
}

fn world_choice(worlds: Worlds, of_link: Option<String>, form: &Binding<TrialsForm>) -> AnyView {
    let names = move || worlds.all().into_iter().map(|suite| suite.world.name.clone());
    let chosen = form.map(
        move |form| names().position(|name| name == form.world).map_or(0, |position| position + 1),
        move |form, chosen: usize| {
            form.world = chosen.checked_sub(1).and_then(|position| names().nth(position)).unwrap_or_default();
            form.group.clear();
        },
    );
    let first = of_link.map_or(sample::NAME.into(), |world| format!("{}, from the link", clip(&world, 40)));
    select("World", [first].into_iter().chain(names()).collect(), chosen)
}

/// Turns back to the world's own questions. If that drops the user's, Undo brings them back.
fn put_own_away(trials: &'static Trials, undo: Undo) {
    let own = trials.form.with(|form| form.own.clone());
    trials.form.update(|form| form.choose(None));
    if own.is_some() {
        undo.offer("Your own questions were put away.", move || trials.form.update(|form| form.choose(own)));
    }
}

/// Lists the first questions of the next batch, each with its rules as they were understood.
fn preview(trials: &'static Trials, setup: &'static RunSetup) -> AnyView {
    let draw = |questions: Vec<Question>| {
        let entry = |it: &Question| tag("li", "", [text_tag("p", "asked", &it.question), tests::description(it)]);
        let more = questions.len().checked_sub(MAX_PREVIEWED + 1).map(|more| hint(&format!("And {} more.", more + 1)));
        all([tag("ol", "preview", questions.iter().take(MAX_PREVIEWED).map(entry).collect::<Vec<_>>()), maybe(more)])
    };
    let list = move || watch(move || trials.form.with(|form| form.questions(setup)), draw);
    // The user's own questions are shown at once, since a rule may have been read otherwise than it was meant.
    watch(
        move || trials.form.with(|form| form.own.is_some()),
        move |is_own| {
            if is_own {
                section("Your questions, as they were read", [list()])
            } else {
                fold("See the questions and their rules", list)
            }
        },
    )
}

/// Makes these the questions of the next batch. If they replace others of the user's own, Undo brings those back.
fn use_questions(trials: &'static Trials, undo: Undo, new: QuestionSet) {
    let replaced = trials.form.with(|form| form.own.clone()).filter(|own| own.questions != new.questions);
    trials.form.update(|form| form.choose(Some(new)));
    if let Some(own) = replaced {
        let message = format!("Replaced the questions from {}.", own.source);
        undo.offer(message, move || trials.form.update(|form| form.choose(Some(own))));
    }
}

fn typed_questions(trials: &'static Trials, undo: Undo) -> AnyView {
    let (form, refusal) = (trials.form.binding(), Binding::new(None::<String>));
    let (area, refused) =
        (text_area("Questions, one to a line", "", 5, form.field(|it| &mut it.typed)), refusal.clone());
    let take = move |questions| {
        use_questions(trials, undo, QuestionSet { source: "what you typed".into(), questions });
    };
    let apply = move || {
        let read = trials.form.with(|form| questions::read(&form.typed));
        refusal.set(read.map(&take).err().map(|error| format!("They cannot be used: {error}.")));
    };
    let parts = [
        area,
        hint("After a question, => and what its answer must have. For example: Weather in Paris? => 16; rainy"),
        error_message(&refused),
        row([Button::new("Use these questions").class("small").on_click(apply)]),
    ];
    tag("div", "stack", parts)
}

fn conditions(trials: &'static Trials, setup: &'static RunSetup, form: &Binding<TrialsForm>) -> AnyView {
    let faults = form.field(|it| &mut it.faults).position_in(FAULTS.map(|(_, faults)| faults).into(), 0);
    let (offered, allowed) = (form.field(|it| &mut it.with_servers), form.field(|it| &mut it.with_real_writes));
    let servers = move || {
        let warning = "Every trial then really calls tools that change things. Otherwise they are refused.";
        all([switch("Use the MCP servers", "", offered.clone()), switch("Allow real writes", warning, allowed.clone())])
    };
    let rate = form.field(|it| &mut it.fault_rate);
    let parts = [
        select("Faults", FAULTS.map(|(name, _)| name.to_owned()).into(), faults),
        when(
            move || trials.form.with(|form| matches!(form.faults, TrialFaults::Flaky | TrialFaults::LostReplies)),
            move || number("Failure rate", 0.0..=1.0, 0.1, rate.clone()),
        ),
        whole_number("Seed of the batch", 0..=u32::MAX, form.field(|it| &mut it.seed)),
        when(move || !setup.servers.saved().get().is_empty(), servers),
        whole_number("Trials at once", 1..=16, form.field(|it| &mut it.at_once)),
        hint(
            "The seed decides which calls a fault strikes, and is the same for each set-up. Several trials at once are faster if the server allows it.",
        ),
    ];
    section("Conditions", parts)
}
