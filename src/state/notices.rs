//! What the page has to tell the user.

use std::rc::Rc;

use leptos::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Notices {
    /// Shown until dismissed.
    pub shown: RwSignal<Vec<String>>,
    /// Only for screen readers.
    pub spoken: RwSignal<String>,
    last_refusal: StoredValue<String>,
}

impl Notices {
    pub fn tell(self, text: impl Into<String>) {
        let text = text.into();
        if self.shown.with_untracked(|shown| !shown.contains(&text)) {
            self.shown.update(|shown| shown.push(text));
        }
    }

    /// Takes why a file was refused, or `None` if it opened. Either outdates what was said of the file before.
    pub fn about_files(self) -> Rc<dyn Fn(Option<String>)> {
        Rc::new(move |refusal| {
            self.dismiss(&self.last_refusal.get_value());
            if let Some(refusal) = refusal {
                self.last_refusal.set_value(refusal.clone());
                self.tell(refusal);
            }
        })
    }

    pub fn dismiss(self, text: &str) {
        self.shown.update(|shown| shown.retain(|it| it != text));
    }
}
