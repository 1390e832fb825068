//! Draws the Compare dialog, and any two runs side by side.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_base::distinct;
use rebound_base::text::{list, thousands};
use rebound_base::time::format_duration;
use rebound_core::config::{Policy, Preset};
use rebound_core::trace::{Difference, Origin, OutcomeKind, Run};
use rebound_eval::compare::{descriptions, first_difference, nearest_card, outcome};
use rebound_llm::ModelSetup;

use super::Comparison;
use crate::components::{
    Binding, Button, Icon, all, fold, hint, live, maybe, nothing, select, table, tag, text_tag, when,
};
use crate::features::cards::CardButtons;
use crate::features::runs::Pane;
use crate::features::shell::App;
use crate::features::tools::code_approval;
use crate::features::{cards, lab, model_server};

/// Gives the preset that one click compares this policy with.
pub fn rival_preset(policy: &Policy) -> Preset {
    if policy.preset() == Some(Preset::Guarded) { Preset::Basic } else { Preset::Guarded }
}

/// Draws the dialog's content. It starts the rerun at once, unless that needs a model or the user's consent.
pub fn view(app: &'static App, comparison: &'static Comparison) -> AnyView {
    let (connection, tool_store) = (app.connection, app.setup.tool_store);
    let (left, right) = (comparison.original, comparison.rerun);
    let Some(run) = left.last_run() else { return nothing() };
    let earlier = right.last_run().filter(|rerun| rerun.start.origin == Origin::Rerun);
    let usual = Policy { defences: rival_preset(run.policy()).defences(), limits: run.policy().limits };
    let policy = Binding::new(earlier.as_ref().map_or(usual, |rerun| rerun.policy().clone()));
    let models = connection.models();
    let position =
        |wanted: &ModelSetup| models.iter().position(|it| (&it.name, it.demo) == (&wanted.name, wanted.demo));
    let usable = position(&earlier.as_ref().unwrap_or(&run).start.model).or_else(|| position(&connection.model()?));
    let model = Binding::new(usable.unwrap_or(0));
    let names = models.iter().map(ModelSetup::label).collect();
    let (choice, models_choice) =
        (lab::preset_choice("Rerun under", policy.clone()), select("With", names, model.clone()));
    let (original, edited) = (run.clone(), policy.clone());
    let start = move || {
        if let Some(model) = models.get(model.get()) {
            comparison.run_again(&original, policy.get(), model);
        }
    };
    // Without a model, or with code that nobody has agreed to, a rerun would differ in more than was asked for.
    let is_alike = usable.is_some() && run.start.scenario.own_tools.iter().all(|tool| tool_store.is_trusted(tool));
    // The run may be from a file, and its prompt must not reach the user's servers unasked.
    let servers = distinct(run.start.tools.iter().filter_map(|tool| tool.metadata.server.as_ref()));
    if earlier.is_none() && is_alike && servers.is_empty() {
        start();
    }
    let again = Button::new("Run again")
        .icon(Icon::Play)
        .class("primary")
        .disabled(move || right.running.get())
        .on_click(start);
    let stop = when(
        move || right.running.get(),
        move || Button::new("Stop the rerun").icon(Icon::Stop).on_click(move || right.stop()),
    );
    all([
        text_tag("p", "asked", run.question()),
        maybe(usable.is_none().then(|| model_server::diagnosis(connection, app.navigation))),
        code_approval::prompts(tool_store, &run.start.scenario.own_tools),
        tag("div", "row rerun", [choice, models_choice, again, stop]),
        maybe(
            (!servers.is_empty())
                .then(|| hint(&format!("A rerun may call the tools of {}, if connected.", list(servers)))),
        ),
        fold("Change single defences", move || lab::defence_switches(&edited, &[])),
        side_by_side(app, [left, right], "Rerun"),
    ])
}

/// Draws the last runs of two panes, with their first difference marked and put in words. `second` is the title of the
/// right one.
pub fn side_by_side(app: &'static App, [left, right]: [Pane; 2], second: &'static str) -> AnyView {
    let finished = move || Some([left.last_run()?, right.last_run().filter(|it| it.outcome.is_some())?]);
    let difference =
        ArcMemo::new(move |_| finished().and_then(|[original, rerun]| first_difference(&original, &rerun)));
    let marked = difference.clone();
    Effect::new(move || {
        let step_index = marked.get().map(|it| it.step_index);
        for pane in [left, right] {
            let nearest = step_index.zip(pane.last_run()).map(|(step, run)| nearest_card(&run, step));
            pane.marked.set(nearest);
        }
    });
    on_cleanup(move || right.marked.set(None));
    let side = |title, pane| {
        tag("section", "", [text_tag("h2", "side", title), cards::last_run(app, pane, CardButtons::None)])
    };
    all([
        live(move || maybe(finished().map(|runs| findings([left, right], runs, difference.get().as_ref())))),
        tag("div", "sides", [side("Original", left), side(second, right)]),
        fold("What each run cost", move || live(move || figures([left.last_run(), right.last_run()], second))),
    ])
}

fn findings([left, right]: [Pane; 2], [original, rerun]: [Arc<Run>; 2], difference: Option<&Difference>) -> AnyView {
    let headline = left.read(|left| right.read(|right| outcome::headline([left.runs(), right.runs()])));
    let runs = [&*original, &*rerun];
    let details = outcome::not_comparable(runs).is_none().then(|| {
        all([
            text_tag("p", "", &descriptions::sentence(runs, difference)),
            all(descriptions::caveats(runs).into_iter().map(hint)),
        ])
    });
    tag("div", "difference", [text_tag("strong", "headline", &headline.unwrap_or_default()), maybe(details)])
}

fn figures(runs: [Option<Arc<Run>>; 2], second: &str) -> AnyView {
    let line = |(side, run): (&str, Option<Arc<Run>>)| {
        let (run, cost) = run.map(|run| (run.clone(), run.cost()))?;
        let outcome = run.outcome_kind().map_or("running", OutcomeKind::name).into();
        let cells = [
            format!("{side}: {}", run.policy().name()),
            outcome,
            thousands(cost.iterations),
            thousands(cost.requests),
            thousands(cost.tokens),
            format_duration(cost.time),
        ];
        Some(cells.into_iter().map(IntoAny::into_any).collect())
    };
    table(
        "Both runs in figures",
        &["Run", "Outcome", "Iterations", "Requests", "Tokens", "Time"],
        ["Original", second].into_iter().zip(runs).filter_map(line).collect(),
    )
}
