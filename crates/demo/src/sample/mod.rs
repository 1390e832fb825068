//! The sample world: four tools about cities and money, on sample tables or live data.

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

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::LazyLock;

use live::Services;
use question::missing_calls::SamplePlanner;
use rebound_core::agent::World;
use rebound_core::config::ToolCatalogue;
use rebound_core::tools::ToolRegistry;
use rebound_core::tools::mcp::McpServer;
use rebound_llm::Invocation;

use crate::memory;
use crate::memory::{Memory, MemoryStore};

pub const NAME: &str = "Cities";
pub const DESCRIPTION: &str = "Weather, time, population and money. Its tools only read.";
/// Working the tools' schemas out takes too long to do for each keystroke.
pub static TOOL_NAMES: LazyLock<Vec<String>> =
    LazyLock::new(|| world(&Extras::default()).tools.specs().iter().map(|spec| spec.name.clone()).collect());

/// What lies beyond the sample tables. Each part is absent unless the user has turned it on.
#[derive(Clone, Default)]
pub struct Extras {
    pub live: Option<Rc<Services>>,
    pub memory: Option<Rc<dyn MemoryStore>>,
    pub servers: Vec<McpServer>,
}

/// For one run: it holds the memory as it is now.
pub fn world(Extras { live, memory, servers }: &Extras) -> World {
    let mut tools = ToolRegistry::default();
    tools.add(built_in::tool::<weather::Weather>(live.as_ref()));
    tools.add(built_in::tool::<local_time::LocalTime>(live.as_ref()));
    tools.add(built_in::tool::<population::Population>(live.as_ref()));
    tools.add(built_in::tool::<convert_currency::ConvertCurrency>(live.as_ref()));
    memory.iter().flat_map(memory::tools).for_each(|tool| tools.add(tool));
    let remembered = memory.as_ref().map(|store| store.read());
    World {
        tools,
        servers: servers.clone(),
        reader: Rc::new(SamplePlanner),
        briefing: remembered.as_ref().and_then(Memory::briefing),
        remembered: remembered.map(|memory| memory.entries),
        live_data: live.is_some(),
    }
}

/// Every tool that Rebound ships, for whoever reads a file or checks a name.
pub fn catalogue() -> ToolRegistry {
    world(&Extras { memory: Some(Rc::new(RefCell::new(Memory::default()))), ..Extras::default() }).tools
}

/// What a call is about, for the demo model and the question reader, which have no traits at hand.
pub(crate) fn subject(call: &Invocation) -> String {
    let is_conversion = call.name == convert_currency::NAME;
    call.subject(is_conversion.then_some(convert_currency::SUBJECT))
}

/// The cities and currencies that the sample tables know.
pub fn subjects() -> impl Iterator<Item = &'static str> {
    cities::names().chain(currencies::codes())
}
