//! Defines what the page and the proxy say to each other.

use std::collections::BTreeMap;

use rebound_base::distinct;
use rebound_core::config::{Fault, Outage, Scenario, ToolRules};
use rebound_core::trace::Entry;
use rebound_core::verdict::Verdict;
use serde::{Deserialize, Serialize};

use crate::Proxy;

/// The path under which the page and the two routes below are served. Every other path is the upstream's.
pub const ROOT: &str = "/rebound/";
/// The route that a page polls for updates.
pub const UPDATES: &str = "/rebound/news";
/// The route by which a page sets the faults.
pub const FAULTS: &str = "/rebound/faults";
/// What the fragment of the proxy's address starts with. Its token follows.
pub const PREFIX: &str = "watch=";

/// A page's request for an update. It is answered once the proxy has moved on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Poll {
    /// The revision that the page last saw.
    pub revision: u64,
    /// The conversation that the page has, and how many of its events.
    pub shown: (u64, usize),
    /// The conversation to show, or `None` for the newest.
    pub wanted: Option<u64>,
}

/// The answer to a [`Poll`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// The revision that this describes.
    pub revision: u64,
    /// Every conversation, newest first.
    pub conversations: Vec<SessionSummary>,
    /// The conversation that `entries` belong to.
    pub number: u64,
    /// Its events. They follow the page's own if it is the one shown.
    pub entries: Vec<Entry>,
    /// Whether the events are all of the conversation's, and take the place of the page's own.
    #[serde(default)]
    pub is_whole: bool,
    /// Whether the faults are those of a plan, which no page can change.
    #[serde(default)]
    pub is_planned: bool,
    /// What the proxy stages now.
    pub staged: FaultSettings,
    /// The agent's tools, for a fault to aim at.
    pub tools: Vec<String>,
    /// What the proxy could not read, and the defences that cannot act.
    #[serde(default)]
    pub notices: Vec<String>,
}

/// One conversation in a list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SessionSummary {
    /// Its number, counted from 1.
    pub number: u64,
    /// The start of its first question.
    pub title: String,
    /// Its last run's verdict, or `None` while that is open.
    pub verdict: Option<Verdict>,
}

/// The part of the proxy's scenario that a page can change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FaultSettings {
    /// The staged faults.
    pub faults: Vec<Fault>,
    /// The outage switch.
    pub outage: Outage,
    /// The seed, or `None` to leave the proxy's.
    pub seed: Option<u32>,
    /// What the user has said about the agent's tools. For any other tool, the proxy's own scenario holds.
    #[serde(default)]
    pub tools: BTreeMap<String, ToolRules>,
}

impl Proxy {
    /// Answers a page's poll.
    pub fn news(&self, Poll { shown: (shown, known), wanted, .. }: Poll) -> Update {
        const MAX_TOOLS: usize = 100;
        let mut sessions = self.sessions.borrow().clone();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.number));
        let Scenario { faults, outage, seed, tools, .. } = self.scenario.borrow().clone();
        let staged = FaultSettings { faults, outage, seed: Some(seed), tools };
        let mut update = Update { revision: self.revision(), staged, notices: self.notices.all(), ..Update::default() };
        for session in &sessions {
            let title = session.conversation().default_title();
            update.conversations.push(SessionSummary { number: session.number, title, verdict: session.verdict.get() });
        }
        if let Some(open) = sessions.iter().find(|session| wanted.is_none_or(|wanted| session.number == wanted)) {
            let conversation = open.conversation();
            update.number = open.number;
            update.entries =
                conversation.entries().iter().skip(if open.number == shown { known } else { 0 }).cloned().collect();
            let tools = conversation.runs().iter().rev().flat_map(|run| &run.start.tools);
            update.tools = distinct(tools.take(MAX_TOOLS).map(|tool| tool.name.clone()));
        }
        update
    }

    /// Changes what is staged, from each conversation's next run on.
    pub fn set_faults(&self, FaultSettings { faults, outage, seed, tools }: FaultSettings) -> Result<(), String> {
        let before = self.scenario.borrow().clone();
        let tools = self.first_rules.clone().into_iter().chain(tools).collect();
        let scenario = Scenario { faults, outage, tools, seed: seed.unwrap_or(before.seed), ..before };
        scenario.validate(self.built_in.as_ref())?;
        self.scenario.replace(scenario);
        self.feed.announce();
        Ok(())
    }
}
