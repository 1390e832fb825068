//! Defines the five verdicts.

use serde::{Deserialize, Serialize};

/// How well a run went. The first variant that applies counts. The wording of an answer may lower it, and never
/// raises it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The run ended without an answer, or with a reply that answers nothing.
    Unanswered,
    /// The answer cannot be trusted, or a write happened twice or is in doubt.
    Doubtful,
    /// A call failed, was lost or was silently spoiled, and nothing later made it good. Or a part could not be read.
    Incomplete,
    /// Something went wrong, and all of it was made good.
    Recovered,
    /// Nothing went wrong.
    Clean,
}

impl Verdict {
    /// Every verdict, from the best to the worst.
    pub const ALL: [Self; 5] = [Self::Clean, Self::Recovered, Self::Incomplete, Self::Doubtful, Self::Unanswered];

    /// The verdicts of a run that left nothing failed or in doubt.
    pub const GOOD: [Self; 2] = [Self::Clean, Self::Recovered];

    /// Whether it is one of [`Self::GOOD`].
    pub fn is_good(self) -> bool {
        Self::GOOD.contains(&self)
    }

    /// Gives the word for it in the page's `data-verdict`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unanswered => "unanswered",
            Self::Doubtful => "doubtful",
            Self::Incomplete => "incomplete",
            Self::Recovered => "recovered",
            Self::Clean => "clean",
        }
    }
}
