//! Each command of the program has a module here, whose `run` carries it out.

pub mod proxy;
pub mod test;
pub mod trials;
