//! Each command of the program has a module here, whose `run` carries it out.

pub mod mcp;
pub mod proxy;
pub mod run;
pub mod serve;
pub mod test;
pub mod trials;
pub mod writes;
