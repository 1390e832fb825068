//! These tests run the built `rebound` program as a user would, each in a folder of its own and against mock servers.
//!
//! They send signals and check file modes, so they need Unix. Tests that need the page or a real server are in
//! `tests/e2e` and `tests/contract`, at the top of the repository.

#![cfg(test)]
#![cfg(unix)]

// Tests start in the order of their names. `mcp_timeouts` is first, so that the others run during its long waits.
mod mcp_timeouts;
mod mcp_tools;
mod output_files;
mod proxy;
mod python_snippets;
mod relay_faults;
mod relay_writes;
mod run_recordings;
mod runs;
mod secrets;
mod serving;
mod suites;
mod support;
mod trials;
