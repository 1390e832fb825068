//! This is Rebound's page: a tool-calling agent that runs in the browser, and recovers in plain sight.
//!
//! The agent itself is in `rebound_core`. This crate gives it a browser, and draws its trace. `platform` wraps the
//! browser's APIs, `components` holds the parts that views are built from, and `features` builds the app from both.

#[cfg(target_arch = "wasm32")]
mod components;
#[cfg(target_arch = "wasm32")]
mod features;
#[cfg(target_arch = "wasm32")]
mod platform;
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code))]
mod settings;

// Natively there is no page, and only the tests read settings.

#[cfg(target_arch = "wasm32")]
fn main() {
    console_log::init_with_level(log::Level::Warn).ok();
    platform::panic_hook::install_hook();
    rebound_base::text::decompose_with(platform::intl::decomposed);
    leptos::mount::mount_to_body(features::shell::page);
}

#[cfg(not(target_arch = "wasm32"))]
fn main() {
    eprintln!("This is Rebound's page, which runs in a browser. Start it with `scripts/serve` or `trunk serve`.");
}
