//! Where two runs of one scenario first part ways.

pub mod descriptions;

use rebound_base::json::canonical;
use rebound_base::values::number_parser::Kind;
use rebound_base::values::{Mention, Value, values};
use rebound_core::trace::{Call, Difference, Iteration, Marks, Masked, Moment, Run, Spot};

/// Seconds or milliseconds since 1970, in this century.
const TIMESTAMPS: [std::ops::Range<f64>; 2] = [1e9..4.1e9, 1e12..4.1e12];

pub fn first_difference(left: &Run, right: &Run) -> Option<Difference> {
    let runs = [left, right];
    let iterations = left.iterations.len().max(right.iterations.len());
    let on_the_way = (0..iterations)
        .flat_map(|iteration| spots(runs, iteration))
        .map(|spot| Difference { spot, sides: runs.map(|run| moment(run, spot)) });
    let endings = runs.map(|run| Moment::Ended(run.outcome()));
    let answers = runs.map(|run| Moment::Answer(masked(run, run.answer().unwrap_or_default())));
    let last = Spot::Iteration(iterations.saturating_sub(1));
    let at_the_end = [endings, answers].map(|sides| Difference { spot: last, sides });
    on_the_way.chain(at_the_end).find(|Difference { sides: [left, right], .. }| left != right)
}

/// The card of `run` that stands for `spot`, which it may never have reached.
pub fn nearest_card(run: &Run, spot: Spot) -> Spot {
    if run.call_at(spot).is_some() {
        return spot;
    }
    Spot::Iteration(spot.iteration().min(run.iterations.len().saturating_sub(1)))
}

/// An iteration's reply, and then as many calls as either side has.
fn spots(runs: [&Run; 2], iteration: usize) -> impl Iterator<Item = Spot> {
    let calls = runs.iter().filter_map(|run| run.iterations.get(iteration)).map(|it| it.calls.len()).max().unwrap_or(0);
    std::iter::once(Spot::Iteration(iteration)).chain((0..calls).map(move |call| Spot::Call { iteration, call }))
}

fn moment(run: &Run, spot: Spot) -> Moment {
    match (run.iterations.get(spot.iteration()), spot) {
        (None, _) => Moment::Ended(run.outcome()),
        (Some(iteration), Spot::Iteration(_)) => of_reply(run, iteration),
        (Some(_), Spot::Call { .. }) => run.call_at(spot).map_or(Moment::NoCall, |call| of_call(run, call)),
    }
}

fn of_reply(run: &Run, iteration: &Iteration) -> Moment {
    let notes: Vec<&str> = iteration.plan.notes.iter().map(|note| note.text.as_str()).collect();
    Moment::Reply {
        gist: iteration.gist(),
        with_tools: iteration.plan.with_tools,
        retries: iteration.retries(),
        marks: iteration.marks(),
        told: masked(run, notes.join("\n")),
    }
}

fn of_call(run: &Run, call: &Call) -> Moment {
    let result = call.result.clone().unwrap_or_default();
    let whole = format!("{} {}", call.asked.name, canonical(&call.asked.arguments.clone().into()));
    Moment::Call {
        asked: Masked { shown: call.signature(), ..masked(run, whole) },
        state: call.state(),
        retries: call.retries(),
        marks: Marks { injected: call.injected(), defences: result.defences },
        told: masked(run, result.text),
    }
}

fn masked(run: &Run, shown: String) -> Masked {
    let (mut compared, mut start) = (String::new(), 0);
    for mention in values(&shown).iter().filter(|mention| moves_on(mention) && !run.question().contains(&mention.text))
    {
        compared.extend([shown.get(start..mention.span.start).unwrap_or_default(), "_"]);
        start = start.max(mention.span.end);
    }
    compared.extend(shown.get(start..));
    Masked { shown, compared }
}

fn moves_on(mention: &Mention) -> bool {
    match &mention.value {
        Value::Date(_) | Value::Id(_) => true,
        Value::Figure { figure, .. } => {
            matches!(figure.kind, Kind::Clock | Kind::Span) || TIMESTAMPS.iter().any(|it| it.contains(&figure.value()))
        }
        Value::Capitals(_) | Value::Name(_) => false,
    }
}
