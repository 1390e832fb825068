//! Holds the conversation that a run writes to, and tells whoever watches it.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use rebound_base::time::Clock;
use rebound_llm::Reply;

use super::{Conversation, Entry, Event, Outcome};

/// Watches a journal. It is called from inside the loop, so it must return at once and leave drawing and saving for
/// later.
pub trait Observer {
    /// Hears that an event has been added.
    fn recorded(&self, _conversation: &Conversation) {}
    /// Hears a piece of the reply that is on its way. Pieces are not events, and the next event supersedes them.
    fn streamed(&self, _piece: &Reply) {}
}

impl Observer for () {}

/// Adds events to a conversation, each with the time on its clock.
pub struct Journal {
    conversation: Rc<RefCell<Conversation>>,
    clock: Rc<dyn Clock>,
    observer: Rc<dyn Observer>,
    partial: RefCell<String>,
}

impl Journal {
    /// Makes a journal that adds to `conversation`.
    pub fn new(conversation: Rc<RefCell<Conversation>>, clock: Rc<dyn Clock>, observer: Rc<dyn Observer>) -> Self {
        Self { conversation, clock, observer, partial: RefCell::default() }
    }

    /// Lends the conversation as it is now. The loan must end before the next event is recorded.
    pub fn conversation(&self) -> Ref<'_, Conversation> {
        self.conversation.borrow()
    }

    /// Adds an event, and tells the observer.
    pub fn record(&self, event: Event) {
        self.partial.take();
        self.conversation.borrow_mut().record(Entry { at: self.clock.now(), event });
        self.observer.recorded(&self.conversation());
    }

    /// Shows the observer a piece of a reply, and keeps its text in case the reply never ends.
    pub fn stream(&self, piece: &Reply) {
        self.partial.borrow_mut().push_str(&piece.content);
        self.observer.streamed(piece);
    }

    /// Takes the text that has been streamed since the last event.
    pub(crate) fn take_partial(&self) -> String {
        self.partial.take()
    }

    /// Ends the open run, if there is one, and gives each of its unfinished calls a result.
    pub fn close(&self, outcome: Outcome) {
        let events = self.conversation().closing_events(outcome);
        events.into_iter().for_each(|event| self.record(event));
    }
}
