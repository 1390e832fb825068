//! Holds the notices that are shown, at most one for each topic.

use std::rc::Rc;

use leptos::prelude::*;

use crate::features::undo::Undo;

/// The handle through which any feature tells the user something.
#[derive(Clone, Copy, Default)]
pub struct Notices {
    /// The notices on screen. Each stays until it is dismissed, or until its cause is gone.
    pub shown: RwSignal<Vec<Notice>>,
    /// The text that only screen readers announce, such as how a run ended.
    pub announcement: RwSignal<String>,
    /// The page's stack of deletions that can be undone.
    pub undo: Undo,
}

/// One message to the user.
#[derive(Clone, PartialEq)]
pub struct Notice {
    /// The subject, by which a newer notice replaces this one.
    pub topic: Topic,
    /// The sentences that are shown.
    pub text: String,
}

/// The subject of a notice. There is one notice at most about each, so that none outlives its cause.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    /// A file or a link was opened or saved, or could not be.
    File,
    /// A long file is being opened.
    Progress,
    /// A run or a batch could not start.
    Starting,
    /// A question has to wait for the run that is going.
    Busy,
    /// The chosen model is gone, and another stands in for it.
    Model,
    /// An edit of a remembered fact was refused.
    Memory,
    /// Something has happened to a conversation.
    Conversation,
    /// An earlier page did not finish some work.
    CutShort,
    /// The stored data of this name could not be read.
    Reading(&'static str),
    /// The data of this name could not be saved.
    Saving(&'static str),
}

impl Notices {
    /// Shows a notice, in place of any other on its topic.
    pub fn tell(self, topic: Topic, text: impl Into<String>) {
        self.set(topic, Some(text.into()));
    }

    /// Takes away the notice on this topic.
    pub fn clear(self, topic: Topic) {
        self.set(topic, None);
    }

    /// Shows the text as this topic's notice, or with `None` takes that notice away.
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

    /// Gives a callback for a file button, which takes the reason why a file was refused, or `None` if it opened.
    pub fn file_reporter(self) -> Rc<dyn Fn(Option<String>)> {
        Rc::new(move |refusal| self.set(Topic::File, refusal))
    }
}
