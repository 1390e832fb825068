//! What the page has to tell the user.

use std::rc::Rc;

use leptos::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Notices {
    /// Shown until dismissed.
    pub shown: RwSignal<Vec<String>>,
    /// Only for screen readers.
    pub spoken: RwSignal<String>,
}

impl Notices {
    pub fn tell(self, text: impl Into<String>) {
        let text = text.into();
        if self.shown.with_untracked(|shown| !shown.contains(&text)) {
            self.shown.update(|shown| shown.push(text));
        }
    }

    pub fn teller(self) -> Rc<dyn Fn(String)> {
        Rc::new(move |text| self.tell(text))
    }

    pub fn dismiss(self, text: &str) {
        self.shown.update(|shown| shown.retain(|it| it != text));
    }
}
