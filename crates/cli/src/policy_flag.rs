//! This reads the values of `--policy` and `--policies`, such as `Basic+retry`.

use rebound_base::text::{fold, list, quote};
use rebound_core::config::{Policy, Preset};
use rebound_core::defences::Defence;

/// Holds the policies that `--policies` names, each of them once.
#[derive(Clone)]
pub struct Policies {
    /// The presets come first, in the page's order, and any mixes follow.
    pub arms: Vec<Policy>,
    /// This is the position in `arms` of the policy that was named last, on which the exit status depends.
    pub judged: usize,
}

/// Reads policies with commas between them.
pub fn policies(text: &str) -> Result<Policies, String> {
    let named = text.split(',').map(policy).collect::<Result<Vec<_>, _>>()?;
    let mut arms = rebound_base::distinct(named.clone());
    arms.sort_by_key(|arm| Preset::ALL.iter().position(|preset| Some(*preset) == arm.preset()).unwrap_or(usize::MAX));
    let judged = arms.iter().position(|arm| Some(arm) == named.last()).unwrap_or(0);
    Ok(Policies { arms, judged })
}

/// Reads one policy: a preset, and then any number of defences, each after a plus or a minus.
pub fn policy(text: &str) -> Result<Policy, String> {
    const SIGNS: [char; 3] = ['+', '-', '−'];
    let mut names = text.split(SIGNS);
    let name = names.next().unwrap_or_default();
    let preset = Preset::ALL.into_iter().find(|preset| fold(preset.name()) == fold(name));
    let presets = list(Preset::ALL.map(Preset::name));
    let preset = preset.ok_or_else(|| format!("There is no policy {}. The policies are {presets}.", quote(name)))?;
    let mut policy = Policy::from(preset);
    for (sign, name) in text.matches(SIGNS).zip(names) {
        policy.set(defence(name)?, sign == "+");
    }
    Ok(policy)
}

/// Finds a defence by its name on the page, or by its name in a file.
fn defence(name: &str) -> Result<Defence, String> {
    let in_files = |defence: Defence| serde_json::json!(defence).as_str().unwrap_or_default().to_owned();
    let found = Defence::ALL.into_iter().find(|it| [fold(it.name()), fold(&in_files(*it))].contains(&fold(name)));
    let defences = list(Defence::ALL.map(in_files));
    found.ok_or_else(|| format!("There is no defence {}. The defences are {defences}.", quote(name)))
}
