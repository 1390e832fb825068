//! Draws a batch's totals as charts. Every bar has its figure beside it in words.

use leptos::prelude::*;
use rebound_base::text::{percent, thousands};
use rebound_core::verdict::Verdict;
use rebound_core::wording::Label;
use rebound_eval::trials::batch::ArmStats;
use rebound_eval::trials::results::Results;

use crate::components::{all, hint, section, tag, text_tag};

/// The most values of k that are charted, since more would only crowd the chart. The JSON export has them all.
const MAX_K: usize = 6;
/// With more arms than this, only the success rate is charted, since the table says the rest better.
const MAX_ARMS: usize = 4;

/// One bar of a chart. `share` and `interval` are fractions of the chart's width.
struct Bar {
    arm: usize,
    label: String,
    share: f64,
    interval: Option<(f64, f64)>,
    figure: String,
}

/// Draws the charts of success, cost, pass^k and verdicts.
pub fn view(results: &Results) -> AnyView {
    let arms = || {
        let named = results.batch.arm_names().into_iter().zip(&results.arm_stats);
        named.enumerate().map(|(arm, (name, stats))| (arm, name, stats))
    };
    let bar = |arm, label, share, figure| Bar { arm, label, share, interval: None, figure };
    let success = arms().map(|(arm, name, stats)| {
        if stats.graded() == 0 {
            return bar(arm, name, 0.0, if stats.trials() == 0 { "no trials yet" } else { "not graded" }.into());
        }
        let (low, high) = stats.interval();
        let figure = format!(
            "{} ({}), likely {} to {}",
            percent(stats.rate()),
            stats.score().words(),
            percent(low),
            percent(high)
        );
        Bar { interval: Some((low, high)), ..bar(arm, name, stats.rate(), figure) }
    });
    let reliability = arms().flat_map(|(arm, name, stats)| {
        let chances = stats.pass_k();
        let (last, stride) = (chances.len(), chances.len().div_ceil(MAX_K).max(1));
        let shown = (1..).zip(chances).filter(move |(k, _)| (k - 1) % stride == 0 || *k == last);
        shown.map(move |(k, chance)| bar(arm, format!("{name}, {k} in a row"), chance, percent(chance)))
    });
    let cost = |title, total: fn(&ArmStats) -> f64, words: fn(f64) -> String| {
        let each = |stats: &ArmStats| stats.per_correct(total(stats));
        let most = results.arm_stats.iter().filter_map(each).fold(f64::EPSILON, f64::max);
        let bars = arms().map(|(arm, name, stats)| {
            bar(arm, name, each(stats).unwrap_or(0.0) / most, each(stats).map_or("none right".into(), words))
        });
        chart(title, "", bars.collect())
    };
    let verdicts = arms().flat_map(|(arm, name, stats)| {
        let counts = Verdict::ALL.map(|verdict| (verdict.label(), stats.with_verdict(verdict)));
        let counts = counts.into_iter().filter(|(_, runs)| *runs > 0);
        counts.map(move |(what, runs)| {
            bar(arm, format!("{name}: {what}"), runs as f64 / stats.trials() as f64, thousands(runs))
        })
    });
    let mut charts = vec![chart(
        "Right answers",
        "The line shows where the true rate lies, with 95% confidence (a Wilson interval).",
        success.collect(),
    )];
    if results.arm_stats.len() <= MAX_ARMS {
        charts.extend([
            cost("Requests per right answer", |stats| stats.requests as f64, |requests| format!("{requests:.1}")),
            cost("Tokens per right answer", |stats| stats.tokens as f64, |tokens| thousands(tokens.round())),
            chart(
                "Right several times in a row",
                "The chance that so many trials of one question are all right (pass^k).",
                reliability.collect(),
            ),
            chart("Verdicts", "How each run looked by itself. A run can be right and not all done, such as when the agent reports a failure that it could not get past.", verdicts.collect()),
        ]);
    }
    tag("div", "charts", charts)
}

fn chart(title: &str, note: &str, bars: Vec<Bar>) -> AnyView {
    let bars =
        if bars.is_empty() { hint("None so far.") } else { tag("div", "bars", [all(bars.into_iter().map(line))]) };
    section(title, [bars, hint(note)])
}

fn line(Bar { arm, label, share, interval, figure }: Bar) -> AnyView {
    let whisker = interval
        .map(|(low, high)| format!("M{0} 2v6M{0} 5H{1}M{1} 2v6", low * 100.0, high * 100.0))
        .unwrap_or_default();
    let picture = view! {
        <svg class=format!("arm-{arm}") viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true">
            <rect width=(share * 100.0).to_string() height="10" />
            <path d=whisker />
        </svg>
    };
    all([text_tag("span", "", &label), picture.into_any(), text_tag("span", "figure", &figure)])
}
