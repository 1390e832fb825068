//! What the tests of several crates share: the loop on a simulated clock, and checks on stored data.

#![allow(missing_docs)]
// A test is no place to go on after an error.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

pub mod migration;
pub mod stage;
pub mod storage_dump;
