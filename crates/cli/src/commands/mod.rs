//! TODO.

pub mod proxy;
pub mod test;
pub mod trials;
