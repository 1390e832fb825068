//! Keeps the keyboard's place when the control that it was on goes away.

use std::time::Duration;

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, Event, FocusOptions, HtmlElement};

/// The times after a click or a key at which the focus is checked. A view may be redrawn at once, or only when storage
/// has answered.
const CHECK_AFTER_MS: [u64; 3] = [0, 150, 600];

/// Starts checking, after each click and key, that the focus has not been lost.
pub fn install() {
    let on_use = Closure::<dyn Fn(Event)>::new(move |event: Event| {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let path: Vec<Element> = std::iter::successors(target, |element| element.parent_element()).collect();
        for wait in CHECK_AFTER_MS {
            let path = path.clone();
            set_timeout(move || rescue(&path).unwrap_or(()), Duration::from_millis(wait));
        }
    });
    let on_use = on_use.into_js_value();
    for name in ["click", "keydown"] {
        window().add_event_listener_with_callback_and_bool(name, on_use.unchecked_ref(), true).ok();
    }
}

/// Moves a lost focus to the nearest part of `path` that is still there. `path` leads from the control outwards.
fn rescue(path: &[Element]) -> Option<()> {
    let is_lost = document().active_element()?.tag_name() == "BODY" && !path.first()?.is_connected();
    let nearest = path.iter().find(|element| is_lost && element.is_connected())?.dyn_ref::<HtmlElement>()?;
    if nearest.tab_index() < 0 {
        nearest.set_tab_index(-1);
    }
    let options = FocusOptions::new();
    options.set_prevent_scroll(true);
    nearest.focus_with_options(&options).ok()
}
