//! What the page has to tell the user.

use std::rc::Rc;

use leptos::prelude::*;

use crate::features::undo::Undo;

#[derive(Clone, Copy, Default)]
pub struct Notices {
    /// Shown until dismissed, or until their cause is gone.
    pub shown: RwSignal<Vec<Notice>>,
    /// Only for screen readers.
    pub announcement: RwSignal<String>,
    pub undo: Undo,
}

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub topic: Topic,
    pub text: String,
}

/// There is one notice at most about each, so that none outlives its cause.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    /// Opening or saving a file or a link.
    File,
    /// Starting a run or a batch.
    Starting,
    Model,
    Memory,
    /// Something that has happened to a conversation.
    Conversation,
    /// Work that an earlier page did not finish.
    CutShort,
    /// Each names what is stored.
    Reading(&'static str),
    Saving(&'static str),
}

impl Notices {
    pub fn tell(self, topic: Topic, text: impl Into<String>) {
        self.set(topic, Some(text.into()));
    }

    pub fn clear(self, topic: Topic) {
        self.set(topic, None);
    }

    pub fn set(self, topic: Topic, text: Option<String>) {
        self.shown.maybe_update(|shown| {
            let is_news = shown.iter().find(|it| it.topic == topic).map(|it| &it.text) != text.as_ref();
            if is_news {
                shown.retain(|it| it.topic != topic);
                shown.extend(text.map(|text| Notice { topic, text }));
            }
            is_news
        });
    }

    /// Takes why a file was refused, or `None` if it opened.
    pub fn file_reporter(self) -> Rc<dyn Fn(Option<String>)> {
        Rc::new(move |refusal| self.set(Topic::File, refusal))
    }
}
