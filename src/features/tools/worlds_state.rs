//! Holds the worlds beside the sample one: those shipped, and those that the user has opened or made.

use std::sync::Arc;

use rebound_base::versioned::FileFormat;
use rebound_core::config::{CustomTool, Policy, WorldSpec};
use rebound_demo::{bundled, sample};
use rebound_eval::suite::{self, Suite};
use rebound_eval::trials::questions::Question;
use serde::{Deserialize, Serialize};

use crate::components::{Binding, bind};
use crate::features::notices::Notices;
use crate::features::storage::Stored;
use crate::features::undo::Undo;
use crate::settings::Persisted;

const FORMAT: FileFormat = FileFormat { name: "worlds", version: 2, limit_mb: 5 };

#[derive(Clone, Default, Serialize, Deserialize)]
struct Saved {
    suites: Vec<Arc<Suite>>,
    /// The tools of these worlds whose code the user has agreed to run.
    allowed: Vec<CustomTool>,
}

impl Persisted for Saved {}

/// The list of worlds. Each is kept as a suite, with any tests that it has.
#[derive(Clone, Copy)]
pub struct Worlds {
    saved: Stored<Saved>,
    undo: Undo,
}

impl Worlds {
    /// Loads the user's worlds from the browser's storage.
    pub fn new(notices: Notices) -> Self {
        Self { saved: Stored::load(&FORMAT, notices), undo: notices.undo }
    }

    /// Gives the shipped worlds, followed by the user's.
    pub fn all(self) -> Vec<Arc<Suite>> {
        self.saved.with(|saved| bundled::SUITES.iter().chain(&saved.suites).cloned().collect())
    }

    /// Finds the world of this name.
    pub fn get(self, name: &str) -> Option<Arc<Suite>> {
        self.all().into_iter().find(|suite| suite.world.name == name)
    }

    /// Adds a world, unless it is there already, and gives its name. That gets a number if another world has it.
    pub fn add(self, mut suite: Suite) -> String {
        let wanted = suite.world.name.clone();
        for number in 2.. {
            match self.get(&suite.world.name) {
                Some(known) if *known == suite => return suite.world.name,
                None if suite.world.name != sample::NAME => break,
                _ => suite.world.name = format!("{wanted} {number}"),
            }
        }
        let name = suite.world.name.clone();
        self.saved.update(|saved| saved.suites.push(Arc::new(suite)));
        name
    }

    /// Adds a test to the user's suite that has these tools, this state and this prompt, or else to a new one that runs
    /// under `policy`.
    pub fn add_test(self, world: WorldSpec, policy: &Policy, case: Question) -> Result<Arc<Suite>, String> {
        let essence = |it: &WorldSpec| (it.tools.clone(), it.built_in.clone(), it.state.clone(), it.system.clone());
        let known = self
            .saved
            .with(|saved| saved.suites.iter().find(|suite| essence(&suite.world) == essence(&world)).cloned());
        let mut suite =
            known.as_deref().cloned().unwrap_or(Suite { policy: Some(policy.clone()), ..Suite::of_world(world) });
        if !suite.cases.contains(&case) {
            suite.cases.push(case);
        }
        suite::read(&suite::write(&suite), &sample::catalogue()).map_err(|error| error.to_string())?;
        let name = match known {
            Some(known) => {
                self.saved.update(|saved| {
                    saved.suites.iter_mut().filter(|it| **it == known).for_each(|it| *it = Arc::new(suite.clone()))
                });
                suite.world.name
            }
            None => self.add(suite),
        };
        self.get(&name).ok_or_else(|| "the suite is gone".into())
    }

    /// Binds the suite of this name. A shipped one cannot be changed, and one that is gone reads as empty.
    pub fn suite(self, name: &str) -> Binding<Suite> {
        let (read, written) = (name.to_owned(), name.to_owned());
        bind(
            move || self.get(&read).map_or_else(|| Suite::of_world(WorldSpec::default()), Arc::unwrap_or_clone),
            move |changed: Suite| {
                self.saved.update(|saved| {
                    if let Some(suite) = saved.suites.iter_mut().find(|suite| suite.world.name == written) {
                        *suite = Arc::new(changed.clone());
                    }
                });
            },
        )
    }

    /// Removes one of the user's worlds, and offers Undo.
    pub fn remove(self, name: &str) {
        let suites = self.saved.binding().field(|saved| &mut saved.suites);
        if let Some(position) = suites.get().iter().position(|suite| suite.world.name == name) {
            self.undo.remove(&suites, position, |_| format!("Removed the world {name}."));
        }
    }

    /// Remembers that this tool's code may run, if the tool belongs to one of the user's worlds.
    pub fn allow(self, tool: &CustomTool) {
        if !self.is_trusted(tool)
            && self.saved.with(|saved| saved.suites.iter().any(|suite| suite.world.tools.contains(tool)))
        {
            self.saved.update(|saved| saved.allowed.push(tool.clone()));
        }
    }

    /// Says whether a tool's code is that of a shipped world, or has been allowed.
    pub fn is_trusted(self, tool: &CustomTool) -> bool {
        let is_among = |tools: &[CustomTool]| tools.iter().any(|it| it.has_code_of(tool));
        bundled::SUITES.iter().any(|suite| is_among(&suite.world.tools))
            || self.saved.with(|saved| is_among(&saved.allowed))
    }
}
