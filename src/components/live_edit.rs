//! Tracks the editing of a value that is saved with every keystroke.

use leptos::prelude::*;

use super::Binding;

/// Saves each valid text that is typed, and goes back to the value from before the edit while the text is invalid.
///
/// Keeping the last valid text instead would leave "I" of "I like tea" to someone who backspaces through it.
#[derive(Clone)]
pub struct LiveEdit<T> {
    value: Binding<T>,
    /// The edit that is under way, from its first keystroke until the field is left.
    edit: ArcStoredValue<Option<Edit<T>>>,
}

#[derive(Clone)]
struct Edit<T> {
    original: T,
    saved: T,
}

impl<T: Clone + PartialEq + 'static> LiveEdit<T> {
    /// Makes an editor of `value`, with no edit under way.
    pub fn new(value: Binding<T>) -> Self {
        Self { value, edit: ArcStoredValue::new(None) }
    }

    /// Takes a keystroke: the value that the text now stands for, or `None` if it is invalid.
    pub fn typed(&self, valid: Option<T>) {
        let current = untrack(|| self.value.get());
        // If something else has changed the value since the last keystroke, a new edit begins from there.
        let original = self.edit.get_value().filter(|edit| edit.saved == current).map_or(current, |edit| edit.original);
        self.value.set(valid.unwrap_or_else(|| original.clone()));
        self.edit.set_value(Some(Edit { original, saved: untrack(|| self.value.get()) }));
    }

    /// Says whether `value` is what the edit under way saved, so that the field's text should be left as it was typed.
    pub fn has_saved(&self, value: &T) -> bool {
        self.edit.with_value(|edit| edit.as_ref().is_some_and(|edit| edit.saved == *value))
    }

    /// Ends the edit, when the field is left.
    pub fn end(&self) {
        self.edit.set_value(None);
    }
}
