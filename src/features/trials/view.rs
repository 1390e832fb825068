//! Lays out the Trials page.

use leptos::prelude::*;
use leptos::task::spawn_local;
use rebound_base::secrets::Masker;
use rebound_base::text::list;
use rebound_base::time::Clock;
use rebound_core::wording::faults;
use rebound_demo::sample::catalogue;
use rebound_eval::export::MaskedResults;
use rebound_eval::trials::batch::Batch;
use rebound_eval::trials::results::{DEMO_CAVEAT, Results};
use rebound_eval::trials::{results_csv, results_file};

use super::{BatchProgress, MAX_BATCHES, SavedBatch, Trials, charts, form, question_table, summary_and_failures};
use crate::components::{
    Button, Icon, all, bind, hint, live, maybe, problem, progress, row, select, tag, text_tag, watch, when,
};
use crate::features::export::Download;
use crate::features::links::banner;
use crate::features::shell::App;
use crate::features::{export, model_server};
use crate::platform::clock::BrowserClock;
use crate::platform::intl;

/// Draws the form, the choice of saved batches, and the results of the one that is shown.
pub fn page(app: &'static App, trials: &'static Trials) -> AnyView {
    let &App { connection, navigation, setup, .. } = app;
    trials.restore();
    let report = move |_| {
        let batch = trials.results.with(|results| results.as_ref().map(|results| results.batch.clone()));
        maybe(batch.map(|batch| report(app, trials, &batch)))
    };
    let content = [
        text_tag("h2", "title", "Trials"),
        text_tag(
            "p",
            "lead",
            "One run proves little. Ask every question several times under each set-up, with the same faults, and count the right answers.",
        ),
        model_server::diagnosis(connection, navigation),
        banner::reminder(setup, "Trials take its prompt, limits and tools, and leave your servers out."),
        form::view(app, trials),
        watch(move || trials.saved.with(|saved| saved.newest_first.clone()), move |saved| batch_choice(trials, saved)),
        watch(move || trials.shown.get(), report),
    ];
    tag("div", "scroller", [tag("div", "sheet broad", content)])
}

fn batch_choice(trials: &'static Trials, saved: Vec<SavedBatch>) -> AnyView {
    let choice = move |saved: Vec<SavedBatch>| {
        let name =
            |it: &SavedBatch| format!("{} {}: {}", intl::day_of(it.started), intl::time_of(it.started), it.title);
        let (names, listed) = (saved.iter().map(name).collect(), saved.clone());
        let chosen = bind(
            move || listed.iter().position(|it| Some(it) == trials.shown.get().as_ref()).unwrap_or(0),
            move |position| saved.get(position).map_or((), |batch| spawn_local(trials.show_saved(batch.clone()))),
        );
        row([select("Batch", names, chosen), hint(&format!("The last {MAX_BATCHES} are kept in this browser."))])
    };
    let has_choice = saved.len() > 1;
    when(move || has_choice && trials.running.get().is_none(), move || choice(saved.clone()))
}

fn report(app: &'static App, trials: &'static Trials, batch: &Batch) -> AnyView {
    let &App { connection, navigation, .. } = app;
    let results = trials.results;
    let drawn = move |draw: fn(&'static Trials, &Results) -> AnyView| {
        live(move || maybe(results.with(|it| it.as_ref().map(|it| draw(trials, it)))))
    };
    let export = move |label, ending: &'static str, media_type, write: fn(&Results) -> String| {
        let write = move |masker: &mut Masker| {
            let masked = results.with(|it| it.as_ref().map(|it| MaskedResults::of(it, masker.clone())));
            let masked = masked.ok_or("the results are no longer open")??;
            *masker = masked.masker;
            let Batch { base, model, .. } = &masked.results.batch;
            let name = export::file_name(&format!("trials {} {}", base.world, model.name), ending, masker);
            Ok(Download { name, media_type, text: write(&masked.results) })
        };
        export::button(Button::new(label).icon(Icon::Download).class("small"), connection, Box::new(write))
    };
    let is_unfinished =
        move || trials.running.get().is_none() && results.with(|it| it.as_ref().is_some_and(|it| !it.is_complete()));
    let is_own = move || trials.shown.with(|it| it.as_ref().is_some_and(|it| !it.is_from_file));
    let off = faults::switched_off(&batch.base);
    let mut faults = faults::faults(&batch.base, &catalogue());
    faults.extend(batch.questions.iter().any(|it| !it.faults.is_empty()).then(|| "each question's own faults".into()));
    let staged = if faults.is_empty() { "no faults".into() } else { format!("injected: {}", faults.join("; ")) };
    all([
        text_tag("h2", "title", "Results"),
        hint(&format!("{} · sample data · {staged} · seed {}", batch.model.label(), batch.base.seed)),
        maybe((!off.is_empty()).then(|| problem(&format!("Off in the Lab: {}.", list(off))))),
        maybe(batch.model.demo.then(|| problem(DEMO_CAVEAT))),
        drawn(status),
        when(
            move || is_unfinished() && !trials.is_running_elsewhere() && is_own(),
            move || row([Button::new("Continue").icon(Icon::Play).on_click(move || trials.resume(*connection))]),
        ),
        drawn(|_, results| all([summary_and_failures::summary(results), charts::view(results)])),
        summary_and_failures::failures(trials, navigation),
        question_table::view(trials, navigation, batch),
        row([
            export("Export JSON", "json", "application/json", |results| results_file::write(results, &catalogue())),
            export("Export CSV", "csv", "text/csv", results_csv::write),
        ]),
    ])
}

fn status(trials: &'static Trials, results: &Results) -> AnyView {
    let (done, planned) = (results.trials.len(), results.batch.size());
    if trials.is_running_elsewhere() {
        let words = "Another tab is running this batch. All of its results show here when it ends.";
        return text_tag("p", "trial-status", words);
    }
    let Some(BatchProgress { since, done_before }) = trials.running.get() else {
        let error = trials.error.get().map(|error| problem(&error.to_string()));
        return all([
            text_tag("p", "trial-status", &rebound_eval::trials::progress::ended(done, planned)),
            maybe(error),
        ]);
    };
    let pace = BrowserClock.now().since(since).checked_div(done.saturating_sub(done_before) as u32);
    all([
        progress("Trials", done as f64 / planned as f64),
        text_tag("p", "trial-status", &rebound_eval::trials::progress::running(done, planned, pace)),
    ])
}
