//! Rebound: a tool-calling agent that runs in the browser, and recovers in plain sight.
//!
//! Read `trace::Event` first, then `agent::step`. Only `browser` and `ui` name web crates; the rest is tested natively.

// Natively there is no page, so much is only reached from tests. The wasm32 build is the one that finds dead code.
#![cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports))]

mod agent;
#[cfg(target_arch = "wasm32")]
mod browser;
mod document;
mod faults;
mod lab;
mod language;
mod model;
mod question;
#[cfg(test)]
#[path = "../tests/scenarios/mod.rs"]
mod scenarios;
mod settings;
mod time;
mod tools;
mod trace;
#[cfg(target_arch = "wasm32")]
mod ui;

#[cfg(target_arch = "wasm32")]
fn main() {
    console_log::init_with_level(log::Level::Warn).ok();
    browser::crash::install_hook();
    leptos::mount::mount_to_body(ui::page);
}

#[cfg(not(target_arch = "wasm32"))]
fn main() {
    eprintln!("Rebound runs in a browser. Start it with `scripts/serve` or `trunk serve`.");
}
