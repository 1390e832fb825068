//! Scrolls so that what is new stays in view.

use leptos::ev::{Event, MouseEvent, WheelEvent};
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, ResizeObserver, ScrollIntoViewOptions, ScrollLogicalPosition};

/// Scrolls just far enough to show `content`, once.
pub fn scrolled_into_view(content: AnyView) -> AnyView {
    let node = NodeRef::<Div>::new();
    node.on_load(|element| {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        element.scroll_into_view_with_scroll_into_view_options(&options);
    });
    view! { <div class="revealed" node_ref=node>{content}</div> }.into_any()
}

/// Draws a scrolling area that follows its growing content, until the reader looks at something else. `runs` says which
/// conversation is shown and how many runs it has. Following starts again whenever that changes.
pub fn auto_scroll(runs: Signal<(u32, usize)>, content: AnyView) -> AnyView {
    let (area, pinned, last_top) = (NodeRef::<Div>::new(), StoredValue::new(false), StoredValue::new(0));
    let runs = Memo::new(move |_| runs.get());
    Effect::new(move || pinned.set_value(runs.get().1 > 0));
    area.on_load(move |area| {
        let inner = area.first_element_child();
        let follow = Closure::<dyn Fn()>::new(move || {
            if pinned.try_get_value() == Some(true) {
                area.set_scroll_top(area.scroll_height());
                last_top.set_value(area.scroll_top());
            }
        });
        if let (Some(inner), Ok(observer)) = (inner, ResizeObserver::new(follow.into_js_value().unchecked_ref())) {
            observer.observe(&inner);
        }
    });
    let scrolled = move |event: Event| {
        let area: Element = event_target(&event);
        let (top, before) = (area.scroll_top(), last_top.try_get_value().unwrap_or(0));
        let at_end = area.scroll_height() - area.client_height() - top < 3;
        if (top > before && at_end) || (top < before && !at_end) {
            pinned.set_value(at_end);
        }
        last_top.set_value(top);
    };
    // A smooth scroll starts too slowly to be told from the content's own movement.
    let wheeled = move |event: WheelEvent| {
        if event.delta_y() < 0.0 && last_top.try_get_value() > Some(0) {
            pinned.set_value(false);
        }
    };
    // A card that is opened should stay where it is.
    let clicked = move |event: MouseEvent| {
        if event_target::<Element>(&event).closest("summary").is_ok_and(|it| it.is_some()) {
            pinned.set_value(false);
        }
    };
    view! {
        <div class="scroller" node_ref=area on:scroll=scrolled on:wheel=wheeled on:click=clicked>
            <div class="sheet">{content}</div>
        </div>
    }
    .into_any()
}
