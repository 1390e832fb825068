//! Keeps the second half of a double click from landing on a control whose meaning has changed.
//!
//! A click often replaces what it landed on: Send becomes Stop, and the next row takes a deleted row's place. So the
//! second half of a double click reaches only a control that is meant to be pressed again and again.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, MouseEvent};

const CONTROLS: &str = "button, a, summary, label.button";
const REPEATABLE: &str = "[role=switch], [aria-expanded], summary, .repeats";

/// Starts filtering the clicks of the whole page.
pub fn install() {
    let mut last_pressed: Option<Element> = None;
    let on_click = Closure::<dyn FnMut(MouseEvent)>::new(move |event: MouseEvent| {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let control = target.and_then(|target| target.closest(CONTROLS).ok()?);
        if event.detail() < 2 {
            last_pressed = control;
            return;
        }
        let may_repeat =
            |control: &Element| Some(control) == last_pressed.as_ref() && control.matches(REPEATABLE) == Ok(true);
        if control.is_some_and(|control| !may_repeat(&control)) {
            event.prevent_default();
            event.stop_immediate_propagation();
        }
    });
    window().add_event_listener_with_callback_and_bool("click", on_click.into_js_value().unchecked_ref(), true).ok();
}
