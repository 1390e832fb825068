//! Tells whoever saves and shows the proxy's conversations that something has changed.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};

use rebound_core::trace::{Conversation, Observer};

/// The items that have changed, and a count of all changes.
pub struct ChangeFeed<T> {
    /// A number that rises with every change.
    pub revision: Cell<u64>,
    /// The items that have changed since these were last taken, each once.
    pub changed: RefCell<Vec<Rc<T>>>,
    /// What is called after every change.
    pub on_change: Box<dyn Fn()>,
}

impl<T> ChangeFeed<T> {
    /// Counts a change, and tells whoever listens.
    pub fn announce(&self) {
        self.revision.update(|revision| revision + 1);
        (self.on_change)();
    }
}

/// Reports one item to the feed whenever its journal records an event.
pub struct Reporter<T>(pub Weak<T>, pub Weak<ChangeFeed<T>>);

impl<T> Observer for Reporter<T> {
    fn recorded(&self, _conversation: &Conversation) {
        let Some((item, feed)) = self.0.upgrade().zip(self.1.upgrade()) else { return };
        if !feed.changed.borrow().iter().any(|known| Rc::ptr_eq(known, &item)) {
            feed.changed.borrow_mut().push(item);
        }
        feed.announce();
    }
}
