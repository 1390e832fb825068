//! Blanks out the times, dates and new ids that differ in any two runs.

use rebound_base::values::number_parser::NumberKind;
use rebound_base::values::{Mention, MentionValue, values};
use rebound_core::trace::{NormalizedText, Run};

/// A number in these ranges is taken for the seconds or milliseconds since 1970, in this century.
const TIMESTAMPS: [std::ops::Range<f64>; 2] = [1e9..4.1e9, 1e12..4.1e12];

/// Pairs a text with a copy for comparing, in which the values that vary between runs are blanked out.
pub fn normalized(run: &Run, shown: String) -> NormalizedText {
    let (mut compared, mut start) = (String::new(), 0);
    for mention in
        values(&shown).iter().filter(|mention| varies_between_runs(mention) && !run.question().contains(&mention.text))
    {
        compared.extend([shown.get(start..mention.span.start).unwrap_or_default(), "_"]);
        start = start.max(mention.span.end);
    }
    compared.extend(shown.get(start..));
    NormalizedText { shown, compared }
}

fn varies_between_runs(mention: &Mention) -> bool {
    match &mention.value {
        MentionValue::Date(_) | MentionValue::Id(_) => true,
        MentionValue::Figure { figure, .. } => {
            matches!(figure.kind, NumberKind::Clock | NumberKind::Span)
                || TIMESTAMPS.iter().any(|it| it.contains(&figure.value()))
        }
        MentionValue::Capitals(_) | MentionValue::Name(_) => false,
    }
}
