//! Builds views that come, go and change as the state does.

use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use rebound_base::time::{Clock, Timestamp};

use super::Binding;
use crate::platform::clock::BrowserClock;

type Shared<T> = Arc<dyn Fn() -> T + Send + Sync>;

/// Gives an empty view.
pub fn nothing() -> AnyView {
    ().into_any()
}

/// Gives the view if there is one, and otherwise an empty view.
pub fn maybe(view: Option<AnyView>) -> AnyView {
    view.unwrap_or_else(nothing)
}

/// Puts views one after another, with no element around them.
pub fn all(views: impl IntoIterator<Item = AnyView>) -> AnyView {
    views.into_iter().collect::<Vec<_>>().into_any()
}

/// Draws a text that follows whatever `read` reads.
pub fn text(read: impl Fn() -> String + Send + Sync + 'static) -> AnyView {
    fn erased(read: Shared<String>) -> AnyView {
        (move || read()).into_any()
    }
    erased(Arc::new(read))
}

/// Draws a view afresh whenever anything that `draw` reads changes.
pub fn live(draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    fn erased(draw: Shared<AnyView>) -> AnyView {
        (move || draw()).into_any()
    }
    erased(Arc::new(draw))
}

/// Draws a view afresh only when `key` gives something new, so that focus and open cards survive other changes.
pub fn watch<K: Clone + PartialEq + Send + Sync + 'static>(
    key: impl Fn() -> K + Send + Sync + 'static,
    draw: impl Fn(K) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn erased<K: Clone + PartialEq + Send + Sync + 'static>(
        key: Shared<K>,
        draw: Box<dyn Fn(K) -> AnyView + Send + Sync>,
    ) -> AnyView {
        // The memo only counts changes, so that one kind of memo serves every kind of key.
        let latest = Arc::new(std::sync::Mutex::new(None));
        let written = latest.clone();
        let changes = ArcMemo::new(move |before: Option<&u32>| {
            let key = Some(key());
            let changed = written.lock().is_ok_and(|mut latest| std::mem::replace(&mut *latest, key) != *latest);
            before.map_or(0, |before| before + u32::from(changed))
        });
        live(move || {
            changes.with(|_| ());
            let key = latest.lock().ok().and_then(|latest| latest.clone());
            untrack(|| maybe(key.map(&draw)))
        })
    }
    erased(Arc::new(key), Box::new(draw))
}

/// Draws a view for as long as `condition` holds.
pub fn when(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    draw: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    watch(condition, move |holds| maybe(holds.then(&draw)))
}

/// Draws the value of `key` while it has one, afresh whenever that changes, and otherwise draws nothing.
pub fn when_some<K: Clone + PartialEq + Send + Sync + 'static>(
    key: impl Fn() -> Option<K> + Send + Sync + 'static,
    draw: impl Fn(K) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    watch(key, move |key| maybe(key.map(&draw)))
}

/// Draws a view once `delay` has passed.
pub fn after(delay: Duration, draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let is_due = Binding::new(false);
    let timed = is_due.clone();
    set_timeout(move || timed.set(true), delay);
    when(move || is_due.get(), draw)
}

/// Draws one view for each position below `count`. Those that stay are left as they are.
pub fn each(
    count: impl Fn() -> usize + Send + Sync + 'static,
    draw: impl Fn(usize) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    fn erased(count: Shared<usize>, draw: Arc<dyn Fn(usize) -> AnyView + Send + Sync>) -> AnyView {
        let count = ArcMemo::new(move |_| count());
        view! { <For each=move || 0..count.get() key=|position| *position children=move |position| untrack(|| draw(position)) /> }.into_any()
    }
    erased(Arc::new(count), Arc::new(draw))
}

/// Draws one view for each item, in their order. An item that stays the same keeps its view, wherever it moves.
pub fn keyed<T: Clone + Eq + Hash + Send + Sync + 'static>(
    items: impl Fn() -> Vec<T> + Send + Sync + 'static,
    draw: impl Fn(T) -> AnyView + Clone + Send + Sync + 'static,
) -> AnyView {
    view! { <For each=items key=T::clone children=move |item| untrack(|| draw(item)) /> }.into_any()
}

/// Gives the time. Whatever reads it runs again after `period`, for as long as it keeps reading it.
pub fn now(period: Duration) -> Timestamp {
    let tick = ArcTrigger::new();
    tick.track();
    set_timeout(move || tick.notify(), period);
    BrowserClock.now()
}
