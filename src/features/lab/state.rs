//! Works out what the next run is set to, from the user's own settings or from those of an open link.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::config::Scenario;
use rebound_core::defences::Defence;
use rebound_core::tools::TextResult;
use rebound_core::tools::mcp::McpServer;
use rebound_demo::memory::{self, Memory, MemoryStore};
use rebound_demo::sample::{TOOL_NAMES, catalogue};
use rebound_eval::suite::Suite;
use rebound_eval::tool_notes::ToolNotes;

use crate::components::{Binding, bind};
use crate::features::history::ChatHistory;
use crate::features::links::ScenarioLink;
use crate::features::notices::Notices;
use crate::features::storage::Stored;
use crate::features::tools::{McpServers, ServerTools, ToolStore};
use crate::platform::window;
use crate::settings::{self, LabSetup, Settings};

/// Everything that decides what the next run gets: its faults, policy, tools, memory and notes.
pub struct RunSetup {
    /// The user's saved settings.
    pub settings: Stored<Settings>,
    /// The link that is open in this tab.
    pub link: ScenarioLink,
    /// The link's set-up, while it applies to the chat. The Lab then shows and edits it.
    pub link_lab: Memo<Option<LabSetup>>,
    /// The user's own tools and worlds.
    pub tool_store: &'static ToolStore,
    /// The MCP servers that the user has connected.
    pub servers: McpServers,
    /// The facts that the agent has been asked to remember.
    pub memory: Stored<Memory>,
    /// The notes that Learn from failures has kept.
    pub tool_notes: Stored<ToolNotes>,
    /// The names of the tools of the agent behind a proxy, so that faults can target them.
    pub proxy_tools: RwSignal<Vec<String>>,
    /// The world of the conversation in the chat, which keeps the world that it began in.
    world_in_use: Memo<Option<String>>,
}

impl RunSetup {
    /// Loads the memory, the notes, the servers and this tab's link from the browser's storage.
    pub fn new(
        settings: Stored<Settings>,
        tool_store: &'static ToolStore,
        history: &'static ChatHistory,
        notices: Notices,
    ) -> Self {
        let world_in_use = Memo::new(move |_| history.pane.first_run().map(|run| run.start.scenario.world.clone()));
        let (link, memory) = (ScenarioLink::restore(notices.undo), Stored::load(&settings::MEMORY, notices));
        Self {
            settings,
            link,
            link_lab: Memo::new(move |_| link.lab_for_chat(history)),
            tool_store,
            servers: McpServers::new(notices),
            memory,
            tool_notes: Stored::load(&settings::NOTES, notices),
            proxy_tools: RwSignal::default(),
            world_in_use,
        }
    }

    /// Gives the world in use. It is `None` for the sample world, and while a link brings its own tools.
    pub fn world(&self) -> Option<Arc<Suite>> {
        let name = self.world_in_use.get().unwrap_or_else(|| self.lab(|lab| lab.world.clone()));
        self.tool_store.worlds.get(&name).filter(|_| self.link_lab.with(Option::is_none))
    }

    /// Reads the Lab's set-up, which is the link's while that applies and otherwise the user's own.
    pub fn lab<T>(&self, read: impl FnOnce(&LabSetup) -> T) -> T {
        self.link_lab.with(|link_lab| match link_lab {
            Some(lab) => read(lab),
            None => self.settings.with(|settings| read(&settings.lab)),
        })
    }

    /// Changes the set-up that the Lab shows.
    pub fn edit_lab(&self, change: impl FnOnce(&mut LabSetup)) {
        if let Some(mut lab) = self.link_lab.get_untracked() {
            change(&mut lab);
            self.link.edit(lab);
        } else {
            self.settings.update(|settings| change(&mut settings.lab));
        }
    }

    /// Binds whichever set-up the Lab shows at the time of each read and write.
    pub fn lab_binding(&'static self) -> Binding<LabSetup> {
        bind(move || self.lab(Clone::clone), move |changed| self.edit_lab(|lab| *lab = changed))
    }

    /// Binds the set-up that is in use now, for a change that comes later, when a link may have been opened or left.
    pub fn lab_in_use(&'static self) -> Binding<LabSetup> {
        if self.link_lab.with_untracked(Option::is_none) {
            return self.settings.binding().field(|settings| &mut settings.lab);
        }
        bind(move || self.link.lab().unwrap_or_default(), move |changed| self.link.edit(changed))
    }

    /// Binds the scenario that the Lab shows.
    pub fn scenario_binding(&'static self) -> Binding<Scenario> {
        self.lab_binding().field(|lab| &mut lab.scenario)
    }

    /// Names the built-in tools and the user's own, with those that the scenario turns off, but not the servers' tools.
    fn local_tool_names(&self) -> Vec<String> {
        let remembering = memory::TOOL_NAMES.into_iter().filter(|_| self.settings.with(|settings| settings.memory));
        let built_in = TOOL_NAMES.iter().cloned().chain(remembering.map(str::to_owned));
        built_in.chain(self.scenario().own_tools.into_iter().map(|tool| tool.name)).collect()
    }

    /// Lists each server's tools, under the names that a run would give them.
    pub fn offered_by_servers(&self) -> Vec<ServerTools> {
        self.servers.offered(self.local_tool_names().into_iter().collect())
    }

    /// Gives the MCP servers that a run may use. A link's run gets none, since its prompt must not be able to drive the
    /// user's real tools.
    pub fn servers_for_a_run(&self) -> Vec<McpServer> {
        if self.link_lab.with(Option::is_some) { Vec::new() } else { self.servers.for_a_run() }
    }

    /// Gives the memory that a run works on. A link's run gets a copy, so that it can neither remember nor forget for
    /// the user.
    pub fn memory_for_a_run(&self) -> Rc<dyn MemoryStore> {
        if self.link_lab.with(Option::is_some) {
            Rc::new(RefCell::new(self.memory.read()))
        } else {
            Rc::new(self.memory)
        }
    }

    /// Names the tools that a run would be offered now.
    pub fn tool_names(&self) -> Vec<String> {
        let (off, servers) = (self.scenario().tools_off, self.offered_by_servers());
        let remote = servers.into_iter().flat_map(|server| server.tools).map(|(spec, _)| spec.name);
        self.local_tool_names().into_iter().chain(remote).filter(|name| !off.contains(name)).collect()
    }

    /// Gives the scenario that the Lab is set to, with the own tools that are on. Its question is empty.
    pub fn scenario(&self) -> Scenario {
        self.scenario_in(self.world().as_deref())
    }

    /// Gives the Lab's scenario in this world, or in the sample world, without any tool whose code is not trusted.
    pub fn scenario_in(&self, suite: Option<&Suite>) -> Scenario {
        let mut scenario = Scenario { question: String::new(), ..self.lab(|lab| lab.scenario.clone()) };
        if self.link_lab.with(Option::is_none) {
            scenario.own_tools = self.tool_store.switched_on();
        }
        suite.inspect(|suite| suite.world.apply_to(&mut scenario, &catalogue()));
        scenario.own_tools.retain(|tool| self.tool_store.is_trusted(tool));
        scenario
    }

    /// Gives the scenario that asking `question` now would run.
    pub fn scenario_for(&self, question: String) -> Scenario {
        let mut scenario = Scenario { question, ..self.scenario() };
        if self.learns(&scenario) {
            scenario.notes = self.tool_notes.with(|tool_notes| tool_notes.best(&scenario.world));
        }
        if self.lab(|lab| lab.seed_pinned) { scenario } else { Scenario { seed: Self::new_seed(), ..scenario } }
    }

    /// Says whether a run of this scenario learns from failures. A link's run neither reads the user's notes nor adds
    /// to them.
    pub fn learns(&self, scenario: &Scenario) -> bool {
        scenario.policy.has(Defence::LearnFromFailures) && self.link_lab.with(Option::is_none)
    }

    /// Draws a random seed that is short enough to read out to a room.
    pub fn new_seed() -> u32 {
        window::random() % 100_000
    }
}

impl MemoryStore for Stored<Memory> {
    fn read(&self) -> Memory {
        untrack(|| self.with(Clone::clone))
    }

    fn change(&self, change: &dyn Fn(&mut Memory) -> TextResult) -> TextResult {
        self.update(change)
    }
}
