//! Runs the loop. [`next_step`] decides from the trace alone, and an [`AgentLoop`] does what it says until there are
//! calls to run. Rebound's own [`Agent`] runs those through the tool pipeline, and the proxy hands them to its client.

mod agent_loop;
mod driver;
pub mod history;
mod model_client;
mod relisting;
mod step;
mod world;

pub use agent_loop::{AgentLoop, Yield};
pub use driver::{Agent, RunRequest};
pub use history::History;
pub use model_client::ModelClient;
pub use step::{Step, next_step};
pub use world::World;
