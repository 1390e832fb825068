//! The arms that `--arm` adds.

use std::path::PathBuf;

use anyhow::Result;
use rebound_base::text::quote;
use rebound_core::config::Policy;
use rebound_demo::sample::catalogue;
use rebound_eval::trials::arm::Arm;
use rebound_eval::trials::questions;
use rebound_llm::server::diagnostics::base_url;

use crate::input_files;

#[derive(Clone, Default)]
pub struct ExtraArm {
    pub model: Option<String>,
    pub address: Option<String>,
    system: Option<PathBuf>,
    world: Option<PathBuf>,
}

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
    /// The files that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        self.system.iter().chain(&self.world).cloned()
    }

    /// Without its model, until a server has been asked.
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
