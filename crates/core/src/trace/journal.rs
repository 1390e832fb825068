//! The conversation that a run writes to, and whoever watches it.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use rebound_base::time::Clock;
use rebound_llm::Reply;

use super::{Conversation, Entry, Event, Outcome};

/// Called from inside the loop, so it must return at once and leave drawing and saving for later.
pub trait Observer {
    fn recorded(&self, _conversation: &Conversation) {}
    /// A piece of the reply on its way. Pieces are not events, and the next event supersedes them.
    fn streamed(&self, _piece: &Reply) {}
}

impl Observer for () {}

pub struct Journal {
    conversation: Rc<RefCell<Conversation>>,
    clock: Rc<dyn Clock>,
    observer: Rc<dyn Observer>,
    partial: RefCell<String>,
}

impl Journal {
    pub fn new(conversation: Rc<RefCell<Conversation>>, clock: Rc<dyn Clock>, observer: Rc<dyn Observer>) -> Self {
        Self { conversation, clock, observer, partial: RefCell::default() }
    }

    pub fn conversation(&self) -> Ref<'_, Conversation> {
        self.conversation.borrow()
    }

    pub fn record(&self, event: Event) {
        self.partial.take();
        self.conversation.borrow_mut().record(Entry { at: self.clock.now(), event });
        self.observer.recorded(&self.conversation());
    }

    pub fn stream(&self, piece: &Reply) {
        self.partial.borrow_mut().push_str(&piece.content);
        self.observer.streamed(piece);
    }

    /// The text streamed since the last event.
    pub fn take_partial(&self) -> String {
        self.partial.take()
    }

    pub fn close(&self, outcome: Outcome) {
        let events = self.conversation().closing_events(outcome);
        events.into_iter().for_each(|event| self.record(event));
    }
}
