//! This reads `--arm`, which adds an arm with another model, server, system prompt or world.

use std::path::PathBuf;

use anyhow::Result;
use rebound_base::text::quote;
use rebound_core::config::Policy;
use rebound_demo::sample::catalogue;
use rebound_eval::trials::arm::Arm;
use rebound_eval::trials::questions;
use rebound_llm::server::diagnostics::base_url;

use crate::input_files;

/// Says how the arm of one `--arm` differs from the last policy's.
#[derive(Clone, Default)]
pub struct ExtraArm {
    /// The arm uses this model, or `demo`.
    pub model: Option<String>,
    /// The arm asks this model server instead of the one in `--address`.
    pub address: Option<String>,
    system: Option<PathBuf>,
    world: Option<PathBuf>,
}

/// Reads the flag's value: `KEY=VALUE` pairs with commas between them.
pub fn parse(text: &str) -> Result<ExtraArm, String> {
    let mut extra = ExtraArm::default();
    for part in text.split(',') {
        match part.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
            Some(("model", name)) => extra.model = Some(name.into()),
            Some(("address", address)) => extra.address = Some(base_url(address)),
            Some(("system", path)) => extra.system = Some(path.into()),
            Some(("world", path)) => extra.world = Some(path.into()),
            _ => return Err(format!("{} is not model=NAME, address=URL, system=FILE or world=SUITE", quote(part))),
        }
    }
    Ok(extra)
}

impl ExtraArm {
    /// Lists the files that the arm reads.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        self.system.iter().chain(&self.world).cloned()
    }

    /// Reads those files and makes the arm. It has no model yet, since a server must be asked for that.
    pub fn arm(&self, policy: &Policy) -> Result<Arm> {
        let mut arm = Arm { address: self.address.clone(), ..Arm::from(policy.clone()) };
        if let Some(path) = &self.system {
            let prompt = input_files::open(path, &questions::FORMAT, |text| Ok(text.trim().replace("\r\n", "\n")))?;
            arm.system = Some(prompt);
        }
        if let Some(path) = &self.world {
            arm = arm.in_world(&input_files::suite(path)?.world, &catalogue());
        }
        Ok(arm)
    }
}
