//! Keeps what the user must be told at once: traffic that went unread, and defences that cannot act.

use std::cell::{Cell, RefCell};

/// An agent chooses its paths, so the number of different notices needs a limit.
const MAX_NOTICES: usize = 50;

/// The notices so far, each of them once.
#[derive(Default)]
pub struct Notices {
    texts: RefCell<Vec<String>>,
    unread_requests: Cell<usize>,
}

impl Notices {
    /// Adds a notice, and says whether it is new.
    pub(crate) fn add(&self, text: String) -> bool {
        let mut texts = self.texts.borrow_mut();
        let is_new = texts.len() < MAX_NOTICES && !texts.contains(&text);
        texts.extend(is_new.then_some(text));
        is_new
    }

    pub(crate) fn count_unread(&self) {
        self.unread_requests.update(|count| count + 1);
    }

    /// Lists the notices, oldest first. Each is a whole sentence or two.
    pub fn all(&self) -> Vec<String> {
        self.texts.borrow().clone()
    }

    /// Counts the requests that were passed on without being read.
    pub fn unread_requests(&self) -> usize {
        self.unread_requests.get()
    }
}
