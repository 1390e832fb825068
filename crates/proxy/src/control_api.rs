//! What the page and the proxy say to each other.

use std::collections::BTreeMap;

use rebound_base::distinct;
use rebound_core::config::{Fault, Outage, Scenario, ToolRules};
use rebound_core::trace::Entry;
use rebound_core::verdict::Verdict;
use serde::{Deserialize, Serialize};

use crate::Proxy;

/// Under it are the page, and the two routes below. Every other path is the upstream's.
pub const ROOT: &str = "/rebound/";
pub const NEWS: &str = "/rebound/news";
pub const FAULTS: &str = "/rebound/faults";
/// What the fragment of the proxy's address starts with. Its token follows.
pub const PREFIX: &str = "watch=";

/// It is answered once the proxy has moved on from `revision`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Poll {
    pub revision: u64,
    /// The conversation that the page has, and how many of its events.
    pub shown: (u64, usize),
    /// `None` for the newest.
    pub wanted: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    pub revision: u64,
    /// Newest first.
    pub conversations: Vec<SessionSummary>,
    /// Whose `entries` these are. They follow the page's own if it is the one shown.
    pub number: u64,
    pub entries: Vec<Entry>,
    pub staged: FaultSettings,
    /// Those of the agents, for a fault to aim at.
    pub tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionSummary {
    pub number: u64,
    pub title: String,
    /// `None` while a run is open.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FaultSettings {
    pub faults: Vec<Fault>,
    pub outage: Outage,
    /// `None` leaves the proxy's.
    pub seed: Option<u32>,
    /// What the user has said about the agent's tools. For any other tool, the proxy's own scenario holds.
    #[serde(default)]
    pub tools: BTreeMap<String, ToolRules>,
}

impl Proxy {
    pub fn news(&self, Poll { shown: (shown, known), wanted, .. }: Poll) -> Update {
        const MAX_TOOLS: usize = 100;
        let mut sessions = self.sessions.borrow().clone();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.number));
        let Scenario { faults, outage, seed, tools, .. } = self.scenario.borrow().clone();
        let mut news = Update {
            revision: self.revision.get(),
            staged: FaultSettings { faults, outage, seed: Some(seed), tools },
            ..Update::default()
        };
        for session in &sessions {
            let title = session.conversation().default_title();
            news.conversations.push(SessionSummary { number: session.number, title, verdict: session.verdict.get() });
        }
        if let Some(open) = sessions.iter().find(|session| wanted.is_none_or(|wanted| session.number == wanted)) {
            let conversation = open.conversation();
            news.number = open.number;
            news.entries =
                conversation.entries().iter().skip(if open.number == shown { known } else { 0 }).cloned().collect();
            news.tools = distinct(
                conversation
                    .runs()
                    .iter()
                    .rev()
                    .flat_map(|run| &run.start.tools)
                    .take(MAX_TOOLS)
                    .map(|tool| tool.name.clone()),
            );
        }
        news
    }

    /// From each conversation's next run on.
    pub fn set_faults(&self, FaultSettings { faults, outage, seed, tools }: FaultSettings) -> Result<(), String> {
        let before = self.scenario.borrow().clone();
        let tools = self.first_rules.clone().into_iter().chain(tools).collect();
        let scenario = Scenario { faults, outage, tools, seed: seed.unwrap_or(before.seed), ..before };
        scenario.validate(self.built_in.as_ref())?;
        self.scenario.replace(scenario);
        self.announce();
        Ok(())
    }
}
