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
pub struct News {
    pub revision: u64,
    /// Newest first.
    pub conversations: Vec<Listed>,
    /// Whose `entries` these are. They follow the page's own if it is the one shown.
    pub number: u64,
    pub entries: Vec<Entry>,
    pub staged: Staged,
    /// Those of the agents, for a fault to aim at.
    pub tools: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub number: u64,
    pub title: String,
    /// `None` while a run is open.
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Staged {
    pub faults: Vec<Fault>,
    pub outage: Outage,
    /// `None` leaves the proxy's.
    pub seed: Option<u32>,
    /// What the user has said about the agent's tools. For any other tool, the proxy's own scenario holds.
    #[serde(default)]
    pub tools: BTreeMap<String, ToolRules>,
}

impl Proxy {
    pub fn news(&self, Poll { shown: (shown, known), wanted, .. }: Poll) -> News {
        const MOST_TOOLS: usize = 100;
        let mut recordings = self.recordings.borrow().clone();
        recordings.sort_by_key(|recording| std::cmp::Reverse(recording.number));
        let Scenario { faults, outage, seed, tools, .. } = self.scenario.borrow().clone();
        let mut news = News {
            revision: self.revision.get(),
            staged: Staged { faults, outage, seed: Some(seed), tools },
            ..News::default()
        };
        for recording in &recordings {
            let title = recording.conversation().default_title();
            news.conversations.push(Listed { number: recording.number, title, verdict: recording.verdict.get() });
        }
        if let Some(open) = recordings.iter().find(|recording| wanted.is_none_or(|wanted| recording.number == wanted)) {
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
                    .take(MOST_TOOLS)
                    .map(|tool| tool.name.clone()),
            );
        }
        news
    }

    /// From each conversation's next run on.
    pub fn steer(&self, Staged { faults, outage, seed, tools }: Staged) -> Result<(), String> {
        let before = self.scenario.borrow().clone();
        let tools = self.first_rules.clone().into_iter().chain(tools).collect();
        let scenario = Scenario { faults, outage, tools, seed: seed.unwrap_or(before.seed), ..before };
        scenario.validate(self.built_in.as_ref())?;
        self.scenario.replace(scenario);
        self.announce();
        Ok(())
    }
}
