//! Remembers what was deleted, and how to bring it back.

use leptos::prelude::*;

use crate::components::Binding;

/// A stack of deletions, of which the newest comes back first.
#[derive(Clone, Copy, Default)]
pub struct Undo(RwSignal<Vec<Deletion>, LocalStorage>);

struct Deletion {
    message: String,
    restore: Box<dyn FnOnce()>,
}

impl Undo {
    /// Adds a deletion. `message` says what happened, and `restore` undoes it.
    pub fn offer(self, message: impl Into<String>, restore: impl FnOnce() + 'static) {
        self.0.update(|deletions| deletions.push(Deletion { message: message.into(), restore: Box::new(restore) }));
    }

    /// Takes an item out of a list, and offers to put it back where it was.
    pub fn remove<T: Clone + 'static>(
        self,
        list: &Binding<Vec<T>>,
        position: usize,
        message: impl FnOnce(&T) -> String,
    ) {
        let Some(item) = untrack(|| list.get()).get(position).cloned() else { return };
        list.update(|items| drop(items.remove(position)));
        let list = list.clone();
        self.offer(message(&item), move || list.update(|items| items.insert(position.min(items.len()), item)));
    }

    /// Gives the message of the newest deletion.
    pub fn newest(self) -> Option<String> {
        self.0.with(|deletions| Some(deletions.last()?.message.clone()))
    }

    /// Undoes the newest deletion.
    pub fn restore_newest(self) {
        let newest = self.0.write().pop();
        if let Some(deletion) = newest {
            (deletion.restore)();
        }
    }

    /// Gives up all deletions for good.
    pub fn forget_all(self) {
        self.0.set(Vec::new());
    }
}
