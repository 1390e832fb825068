//! Says which defences are on, and under which limits.

use std::collections::BTreeSet;

use rebound_base::text::list;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer, Serialize};

use super::{LIMITS, Limit, Limits};
use crate::defences::{Defence, Hooks};

/// How an agent defends itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    /// The defences that are on.
    #[serde(deserialize_with = "read_defences")]
    pub defences: BTreeSet<Defence>,
    /// The numbers that bound a run.
    #[serde(default)]
    pub limits: Limits,
}

/// Reads a list of defences. One that names `read_question` is from before Switch tools, so if it was Guarded or close to
/// that, it gains it.
fn read_defences<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<Defence>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    let was_guarded = ["read_question", "ask_for_call"].iter().all(|old| names.iter().any(|name| name == old));
    let listed = names.iter().map(|name| Defence::deserialize(name.as_str().into_deserializer()));
    listed.chain(was_guarded.then_some(Ok(Defence::SwitchTools))).collect()
}

/// A set of defences that has a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Preset {
    /// No defence is on.
    Fragile,
    /// Errors go back to the model with advice, types are coerced, and a cache may stand in for a tool.
    Basic,
    /// Every defence is on, apart from those that the user must opt in to.
    Guarded,
}

impl Preset {
    /// Every preset, from the weakest to the strongest.
    pub const ALL: [Self; 3] = [Self::Fragile, Self::Basic, Self::Guarded];

    /// Gives its name on the page.
    pub fn name(self) -> &'static str {
        match self {
            Self::Fragile => "Fragile",
            Self::Basic => "Basic",
            Self::Guarded => "Guarded",
        }
    }

    /// Says in one sentence what it does.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Fragile => "No defences: the first failed call ends the run.",
            Self::Basic => "Tells the model what went wrong, and leaves the recovery to it.",
            Self::Guarded => "Retries, keeps a write from happening twice, and checks the answer.",
        }
    }

    /// Gives the defences that it turns on.
    pub fn defences(self) -> BTreeSet<Defence> {
        match self {
            Self::Fragile => BTreeSet::new(),
            Self::Basic => {
                [Defence::ReturnErrors, Defence::HelpfulErrors, Defence::CoerceTypes, Defence::FallBack].into()
            }
            Self::Guarded => Defence::ALL.into_iter().filter(|defence| !defence.about().is_opt_in).collect(),
        }
    }
}

impl From<Preset> for Policy {
    fn from(preset: Preset) -> Self {
        Self { defences: preset.defences(), limits: Limits::default() }
    }
}

impl Default for Policy {
    fn default() -> Self {
        Preset::Guarded.into()
    }
}

impl Policy {
    /// Whether this defence is on.
    pub fn has(&self, defence: Defence) -> bool {
        self.defences.contains(&defence)
    }

    /// Lists the defences that are on, with their hooks, in the order in which they are consulted.
    pub fn hooks(&self) -> impl Iterator<Item = (Defence, &'static dyn Hooks)> {
        let in_turn = |first: bool| self.defences.iter().filter(move |defence| defence.about().goes_first == first);
        in_turn(true).chain(in_turn(false)).map(|defence| (*defence, defence.hooks()))
    }

    /// Consults each defence until one gives something, and gives that with the defence.
    pub fn first<T>(&self, mut consult: impl FnMut(&dyn Hooks) -> Option<T>) -> Option<(Defence, T)> {
        self.hooks().find_map(|(defence, hooks)| Some((defence, consult(hooks)?)))
    }

    /// Gives the defence that lets a run go on after a failed call, if one is on.
    pub fn returning_errors(&self) -> Option<Defence> {
        self.defences.iter().copied().find(|defence| defence.hooks().returns_errors())
    }

    /// Whether a write that may have happened is kept from happening again.
    pub(crate) fn guards_writes(&self) -> bool {
        self.has(Defence::SafeWrites)
    }

    /// Whether a model that ignores a correction is asked from a digest.
    pub(crate) fn uses_digests(&self) -> bool {
        self.has(Defence::Digest)
    }

    /// Whether the user has chosen to be asked things in mid-run.
    pub(crate) fn asks_the_user(&self) -> bool {
        self.has(Defence::AskMe) || self.has(Defence::AskBeforeWriting)
    }

    /// Switches one defence on or off.
    pub fn set(&mut self, defence: Defence, on: bool) {
        if on {
            self.defences.insert(defence);
        } else {
            self.defences.remove(&defence);
        }
    }

    /// Gives the preset that it is, apart from the defences that the user must opt in to.
    pub fn base_preset(&self) -> Option<Preset> {
        let usual = self.defences.iter().copied().filter(|defence| !defence.about().is_opt_in).collect();
        Self { defences: usual, limits: self.limits }.preset()
    }

    /// Turns to a preset. What the user has opted in to, such as being asked before a write, stays on.
    pub fn choose(&mut self, preset: Preset) {
        self.defences.retain(|defence| defence.about().is_opt_in);
        self.defences.extend(preset.defences());
    }

    /// Brings a policy from an old file up to date. Format version 1 had fewer defences. Its Guarded becomes today's,
    /// and any other mix keeps what it did: the digest came with three of its defences.
    pub fn upgrade_from_version_1(&mut self) {
        use Defence::*;
        let mut with_new = self.defences.clone();
        with_new.extend([Digest, CheckSources, AskForCall, SwitchTools, SafeWrites, ReportFailures, MarkAsData]);
        if with_new == Preset::Guarded.defences() {
            self.defences = with_new;
            return;
        }
        if [CheckReplies, BreakLoops, CheckAnswer].into_iter().any(|defence| self.has(defence)) {
            self.set(Digest, true);
        }
    }

    /// Gives the preset that has exactly these defences, if there is one.
    pub fn preset(&self) -> Option<Preset> {
        Preset::ALL.into_iter().find(|preset| preset.defences() == self.defences)
    }

    /// Gives the preset that differs from this policy in the fewest defences.
    pub fn nearest_preset(&self) -> Preset {
        let distance = |preset: &Preset| preset.defences().symmetric_difference(&self.defences).count();
        Preset::ALL.into_iter().min_by_key(distance).unwrap_or(Preset::Guarded)
    }

    /// Names the nearest preset and how this policy differs from it, as in "Guarded without Safe writes".
    pub fn name(&self) -> String {
        let nearest = self.nearest_preset();
        let part = |word: &str, these: &BTreeSet<Defence>, without: &BTreeSet<Defence>| {
            let names = list(these.difference(without).map(|defence| defence.name()));
            (!names.is_empty()).then(|| format!(" {word} {names}"))
        };
        let (usual, own) = (&nearest.defences(), &self.defences);
        let changes: Vec<String> = part("with", own, usual).into_iter().chain(part("without", usual, own)).collect();
        format!("{}{}", nearest.name(), changes.join(","))
    }

    /// Says which limit is out of its range.
    pub fn validate(&self) -> Result<(), String> {
        let mut limits = self.limits;
        LIMITS.iter().try_for_each(|Limit { label, range, field }| match *field(&mut limits) {
            value if range.contains(&value) => Ok(()),
            value => Err(format!("\"{label}\" is {value}, but must be from {} to {}", range.start(), range.end())),
        })
    }
}
