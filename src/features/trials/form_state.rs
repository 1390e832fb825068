//! Holds the values of the Trials form, and builds the next batch from them.

use std::sync::LazyLock;

use leptos::prelude::*;
use rebound_base::distinct;
use rebound_base::versioned::FileFormat;
use rebound_core::config::{CustomTool, Example, Fault, Outage, Policy, Preset, Scenario, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::tools::mcp::{McpServer, Trust};
use rebound_demo::bundled;
use rebound_demo::sample::catalogue;
use rebound_eval::trials::arm::Arm;
use rebound_eval::trials::batch::Batch;
use rebound_eval::trials::questions::{self, Question};
use serde::{Deserialize, Serialize};

use super::ExtraArm;
use crate::features::lab::RunSetup;
use crate::features::model_server::Connection;
use crate::settings::Persisted;

/// The format in which the form is stored.
pub const FORMAT: FileFormat = FileFormat { name: "trial-settings", version: 1, limit_mb: 5 };

static BUILT_IN: LazyLock<Vec<Question>> = LazyLock::new(|| questions::read(bundled::QUESTIONS).unwrap_or_default());

/// Questions that the user has brought.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct QuestionSet {
    /// The place that they came from, in words, such as a file's name.
    pub source: String,
    /// The questions, each with what its answer must have.
    pub questions: Vec<Question>,
}

/// The values of the form, which are saved in the browser.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrialsForm {
    /// The name of the world to run in, which is empty for the sample world.
    pub world: String,
    /// The user's own questions, or `None` for the world's built-in set.
    pub own: Option<QuestionSet>,
    /// The text in the box for typing questions.
    pub typed: String,
    /// The only group of questions to ask, which is empty for every question.
    pub group: String,
    /// The presets that each get an arm.
    pub presets: Vec<Preset>,
    /// Whether the Lab's own mix of defences gets an arm.
    pub custom: bool,
    /// The arms that change something other than the policy.
    pub extra_arms: Vec<ExtraArm>,
    /// The number of times that each arm is asked each question.
    pub repeats: u32,
    /// The number of trials that run at the same time.
    pub at_once: u32,
    /// Whether an arm that has Learn from failures starts with the user's notes.
    pub with_notes: bool,
    /// The faults that every trial meets.
    pub faults: TrialFaults,
    /// The share of calls that fail, for flaky tools and lost replies.
    pub fault_rate: f64,
    /// The seed from which each trial's own is derived.
    pub seed: u32,
    /// Whether trials may use the connected MCP servers.
    pub with_servers: bool,
    /// Whether trials may call the servers' tools that change things. It is never saved, so that it is chosen afresh
    /// for each visit.
    #[serde(skip)]
    pub with_real_writes: bool,
}

/// Says which faults a batch stages.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum TrialFaults {
    /// It stages no faults.
    None,
    /// Tool calls fail at the form's rate.
    Flaky,
    /// Tools' replies are lost at the form's rate.
    LostReplies,
    /// It stages the Lab's faults and outage.
    FromLab,
}

impl Default for TrialsForm {
    fn default() -> Self {
        Self {
            world: String::new(),
            own: None,
            typed: String::new(),
            group: String::new(),
            presets: vec![Preset::Basic, Preset::Guarded],
            custom: false,
            extra_arms: Vec::new(),
            repeats: 3,
            at_once: 1,
            with_notes: false,
            faults: TrialFaults::None,
            fault_rate: 0.3,
            seed: 1,
            with_servers: false,
            with_real_writes: false,
        }
    }
}

impl Persisted for TrialsForm {}

impl TrialsForm {
    /// Gives the user's own questions, or else the world's. A world with no tests is asked its examples.
    pub fn questions(&self, setup: &RunSetup) -> Vec<Question> {
        let asked = |example: &Example| Question { question: example.question.clone(), ..Question::default() };
        let of_link = Self::link_with_tools(setup).filter(|_| self.world.is_empty());
        if let Some(Scenario { world, question, .. }) = of_link.filter(|_| self.own.is_none()) {
            let own_question = || vec![Question { question, ..Question::default() }];
            return bundled::suite_of(&world).map_or_else(own_question, |suite| suite.cases.clone());
        }
        match (&self.own, setup.tool_store.worlds.get(&self.world)) {
            (Some(own), _) => own.questions.clone(),
            (None, Some(suite)) if suite.cases.is_empty() => suite.world.examples.iter().map(asked).collect(),
            (None, Some(suite)) => suite.cases.clone(),
            (None, None) => BUILT_IN.clone(),
        }
    }

    /// Gives the scenario of the open link, if that brings tools which take the place of the sample world's.
    pub fn link_with_tools(setup: &RunSetup) -> Option<Scenario> {
        setup.link_lab.get().map(|lab| lab.scenario).filter(|scenario| !scenario.world.is_empty())
    }

    /// Says in words where the questions come from.
    pub fn source(&self) -> &str {
        self.own.as_ref().map_or("the built-in set", |own| &own.source)
    }

    /// Gives the MCP servers that the trials may use, trusted with writes only if the form allows that.
    pub fn servers(&self, setup: &RunSetup) -> Vec<McpServer> {
        let trust = if self.with_real_writes { Trust::All } else { Trust::Only(Vec::new()) };
        let servers = setup.servers_for_a_run().into_iter().filter(|_| self.with_servers);
        servers.map(|server| McpServer { trust: trust.clone(), ..server }).collect()
    }

    /// Gives the tools of the form's worlds and of a link, which may still need the user's consent.
    pub fn tools_to_approve(&self, setup: &RunSetup) -> Vec<CustomTool> {
        let names = [self.world.as_str()].into_iter().chain(self.extra_arms.iter().filter_map(ExtraArm::world));
        let in_worlds =
            names.filter_map(|name| setup.tool_store.worlds.get(name)).flat_map(|suite| suite.world.tools.clone());
        let lent = setup.link_lab.get().into_iter().flat_map(|lab| lab.scenario.own_tools);
        distinct(in_worlds.chain(lent))
    }

    /// Turns to these questions, or with `None` to the built-in set, and to all of their groups.
    pub fn choose(&mut self, own: Option<QuestionSet>) {
        (self.own, self.group) = (own, String::new());
    }

    /// Builds the batch that the form describes, or says why it cannot be run.
    pub fn batch(&self, setup: &RunSetup, connection: Connection) -> Result<Batch, String> {
        let model = connection.model().ok_or("no model is connected")?;
        let world = setup.tool_store.worlds.get(&self.world);
        let mut lab = setup.scenario_in(world.as_deref());
        lab.policy.limits =
            world.as_ref().and_then(|suite| suite.policy.as_ref()).map_or(lab.policy.limits, |it| it.limits);
        let presets = Preset::ALL.into_iter().filter(|preset| self.presets.contains(preset));
        let presets = presets.map(|preset| Policy { defences: preset.defences(), limits: lab.policy.limits });
        let custom = Some(lab.policy.clone()).filter(|policy| self.custom && policy.preset().is_none());
        let at_rate = |kind| (vec![Fault::new(kind, Trigger::Rate(self.fault_rate))], Outage::default());
        let (faults, outage) = match self.faults {
            TrialFaults::None => (Vec::new(), Outage::default()),
            TrialFaults::Flaky => at_rate(FaultKind::Flaky),
            TrialFaults::LostReplies => at_rate(FaultKind::ReplyLost),
            TrialFaults::FromLab => (lab.faults.clone(), lab.outage),
        };
        let mut arms: Vec<Arm> = presets.chain(custom).map(Arm::from).collect();
        let last = arms.last().map_or_else(|| lab.policy.clone(), |arm| arm.policy.clone());
        for extra in &self.extra_arms {
            arms.push(extra.arm(last.clone(), connection, setup.tool_store.worlds)?);
        }
        if let Some(tool) = self.tools_to_approve(setup).iter().find(|tool| !setup.tool_store.is_trusted(tool)) {
            return Err(format!("{} has code that you have not allowed yet", tool.name));
        }
        let notes =
            if self.with_notes { setup.tool_notes.with(|tool_notes| tool_notes.best(&lab.world)) } else { Vec::new() };
        let mut questions = self.questions(setup);
        questions.retain(|it| self.group.is_empty() || it.group == self.group);
        let base = Scenario { faults, outage, seed: self.seed, notes, ..lab };
        let batch = Batch { questions, arms, repeats: self.repeats as usize, base, model };
        let remote =
            setup.offered_by_servers().into_iter().filter(|_| self.with_servers).flat_map(|server| server.tools);
        let tools: Vec<String> =
            batch.tool_names(&catalogue()).into_iter().chain(remote.map(|(spec, _)| spec.name)).collect();
        batch.check_tool_names(&tools, "question")?;
        Ok(batch)
    }
}
