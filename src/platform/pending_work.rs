//! Tracks work that would be lost if the page were left before it ends, such as reading a dropped file.
//!
//! While there is any, the browser asks before it leaves. If the user leaves anyway, the next page says what was cut
//! short.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use leptos::ev;
use leptos::prelude::*;
use rebound_base::text::list;

use super::window::WebStorage;

/// The key of the work that was cut short, one description to a line.
const CUT_SHORT: &str = "rebound.cut-short";

thread_local! {
    static BEGUN: RefCell<Vec<Weak<str>>> = const { RefCell::new(Vec::new()) };
}

/// A guard for work that counts as under way until this is dropped.
#[must_use]
pub struct PendingWork {
    _description: Rc<str>,
}

/// Notes that work has begun. `description` follows "while it was", as in "opening runs.json".
pub fn begin(description: String) -> PendingWork {
    let description = Rc::from(description);
    BEGUN.with_borrow_mut(|begun| {
        begun.retain(|work| work.strong_count() > 0);
        begun.push(Rc::downgrade(&description));
    });
    PendingWork { _description: description }
}

fn under_way() -> Vec<Rc<str>> {
    BEGUN.with_borrow(|begun| begun.iter().filter_map(Weak::upgrade).collect())
}

/// Gives the work that an earlier page left unfinished, in words, and forgets it.
pub fn take_cut_short() -> Option<String> {
    let cut_short = WebStorage::Local.get(CUT_SHORT).filter(|lines| !lines.is_empty())?;
    WebStorage::Local.set(CUT_SHORT, "").ok();
    Some(list(cut_short.lines()))
}

/// Makes the browser ask before it leaves while work is under way, and notes that work if it leaves anyway.
pub fn guard() {
    window_event_listener(ev::beforeunload, |event| {
        if !under_way().is_empty() {
            event.prevent_default();
        }
    });
    window_event_listener(ev::pagehide, |_| under_way().iter().for_each(|work| report_cut_short(work)));
}

/// Leaves word for the next page that this work did not end. `description` is worded as for [`begin`].
pub fn report_cut_short(description: &str) {
    let earlier = WebStorage::Local.get(CUT_SHORT).unwrap_or_default();
    WebStorage::Local.set(CUT_SHORT, &format!("{earlier}{}\n", description.replace('\n', " "))).ok();
}
