//! Builds the sample world: four tools about cities and money, on sample tables or live data.

mod built_in;
mod cities;
mod convert_currency;
mod currencies;
pub mod examples;
pub mod live;
mod local_time;
mod population;
pub(crate) mod question;
pub(crate) mod weather;
mod world_clock;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use live::Services;
use rebound_core::agent::World;
use rebound_core::config::ToolCatalogue;
use rebound_core::tools::ToolRegistry;
use rebound_core::tools::mcp::McpServer;
use rebound_llm::Invocation;

use crate::memory::{self, Memory, MemoryStore};

/// The name under which the sample world is listed.
pub const NAME: &str = "Cities";
/// The line that describes the sample world in that list.
pub const DESCRIPTION: &str = "Weather, time, population and money. Its tools only read.";
/// The names of the four sample tools. They are kept, since working the tools' schemas out takes too long to do for
/// each keystroke.
pub static TOOL_NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| world(&Extras::default()).tools.specs().iter().map(|spec| spec.name.clone()).collect());

/// The parts of a world that lie beyond the sample tables. Each is absent unless the user has turned it on.
#[derive(Clone, Default)]
pub struct Extras {
    /// The public services, which the sample tools then use in place of their tables.
    pub live: Option<Rc<Services>>,
    /// The store for the `remember` and `forget` tools.
    pub memory: Option<Rc<dyn MemoryStore>>,
    /// The MCP servers whose tools are offered too.
    pub servers: Vec<McpServer>,
}

/// Builds the world for one run. It holds the memory as it is now, so the next run needs a new one.
pub fn world(Extras { live, memory, servers }: &Extras) -> World {
    let mut tools = ToolRegistry::default();
    tools.add(built_in::tool::<weather::Weather>(live.as_ref()));
    tools.add(built_in::tool::<local_time::LocalTime>(live.as_ref()));
    tools.add(built_in::tool::<population::Population>(live.as_ref()));
    tools.add(built_in::tool::<convert_currency::ConvertCurrency>(live.as_ref()));
    tools.add_backup(built_in::tool::<world_clock::WorldClock>(None));
    memory.iter().flat_map(memory::tools).for_each(|tool| tools.add(tool));
    let remembered = memory.as_ref().map(|store| store.read());
    World {
        tools,
        servers: servers.clone(),
        briefing: remembered.as_ref().and_then(Memory::briefing),
        remembered: remembered.map(|memory| memory.entries),
        live_data: live.is_some(),
    }
}

/// Lists every tool that Rebound ships, for whoever reads a file or checks a name.
pub fn catalogue() -> ToolRegistry {
    world(&Extras { memory: Some(Rc::new(RefCell::new(Memory::default()))), ..Extras::default() }).tools
}

/// Says what a call is about. It is for the demo model, which has no tool's metadata at hand.
pub(crate) fn subject(call: &Invocation) -> String {
    let is_conversion = call.name == convert_currency::NAME;
    call.subject(is_conversion.then_some(convert_currency::SUBJECT))
}

/// Lists the cities and currencies that the sample tables know.
pub fn subjects() -> impl Iterator<Item = &'static str> {
    cities::names().chain(currencies::codes())
}
